"""How a stored series is read. The store is left as it is, so a series that an earlier release stored is read alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from grid.layout import LaidOut
from miner.inspection.back_filling import find_back_filling
from miner.inspection.evening_bars import date_bars_by_their_close
from miner.inspection.filling import read_filled_periods
from miner.inspection.interpolation import find_interpolation
from miner.inspection.missing_codes import leave_out_missing_codes
from miner.inspection.names import find_a_snapshot, for_each_name
from miner.inspection.periods import wait_for_the_periods_end
from miner.inspection.remarks import Remark
from miner.inspection.series import Series
from miner.inspection.shut_days import leave_out_shut_days
from miner.inspection.strays import future_dates, leave_out_strays
from miner.inspection.whole_sample import find_a_fit_with_hindsight
from sources.fetching import Feed
from sources.own.calendar import Calendar
from sources.panels.column import PanelColumn
from sources.progress import Progress, counted_off
from sources.public.adapter import Adapter
from sources.store.catalog import Holding
from sources.store.vintages import Store

Check = Callable[[Series], tuple[Series, Remark]]

CHECKS: tuple[Check, ...] = (
    leave_out_missing_codes,
    find_a_fit_with_hindsight,
    leave_out_strays,
    read_filled_periods,
    find_back_filling,
    find_interpolation,
    leave_out_shut_days,
    date_bars_by_their_close,
    wait_for_the_periods_end,
)
"""Each is handed the rows as the one before left them."""


def inspected(feed: Feed, holding: Holding, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[Remark]]:
    """The rows of a feed's `value` field as they are to be read, and what each check says of them."""
    if rows.is_empty() or isinstance(feed.source, Calendar):
        return rows, []
    series, remarks = Series(feed.name, rows, feed.timing, is_price=feed.one_a_day), []
    for check in _checks_for(feed, rows):
        series, remark = check(series)
        if feed.is_only_a_target and remark.role == "feature":
            remark = replace(remark, outcome="noted")
        remarks.append(remark)
    return series.rows, [*remarks, future_dates(series, holding)]


def remarks_on_stored(study: LaidOut, store: Store, progress: Progress = lambda _: None) -> list[Remark]:
    """All that can be said without a cut: no target's outcomes are inspected."""
    held = store.catalog().of_study(study.name)
    stored = [(feed, held[feed.name]) for feed in study.layout.feeds if feed.name in held]
    return [
        remark
        for feed, holding in counted_off(stored, progress, "Inspected {} series")
        for remark in inspected(feed, holding, store.vintages(holding))[1]
    ]


def _checks_for(feed: Feed, rows: pl.DataFrame) -> Sequence[Check]:
    if rows["entity"][-1]:
        checks = [
            find_a_fit_with_hindsight,
            read_filled_periods,
            find_back_filling,
            find_interpolation,
            date_bars_by_their_close,
        ]
        of_a_column = [find_a_snapshot] if isinstance(feed.source, PanelColumn) else []
        of_each_name = [partial(for_each_name, check) for check in checks]
        return [leave_out_missing_codes, *of_each_name, *of_a_column, wait_for_the_periods_end]
    if isinstance(feed.source, Adapter):
        return [leave_out_strays, leave_out_shut_days]  # an adapter knows when its own values come out
    return CHECKS
