"""A stored series with no study at hand, as `miner data show` prints it."""

import polars as pl

from miner.inspection.evening_bars import date_bars_by_their_close
from miner.inspection.filling import read_filled_periods
from miner.inspection.names import for_each_name
from miner.inspection.periods import wait_for_the_periods_end
from miner.inspection.series import Series
from sources.release import Timing
from sources.store.catalog import Holding


def as_timed(holding: Holding, rows: pl.DataFrame) -> pl.DataFrame:
    """Every row of a `value` field, with the date and the `known_at` that a run gives it."""
    if rows.is_empty():
        return rows
    series = Series(holding.name, rows, Timing.parse(holding.timing))
    for check in (read_filled_periods, date_bars_by_their_close):
        series, _ = for_each_name(check, series) if rows["entity"][-1] else check(series)
    series, _ = wait_for_the_periods_end(series)
    return series.rows
