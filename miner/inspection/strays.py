"""Dates that lie far from all the others, or in the future: a placeholder such as 1900-01-01, or a slip."""

from datetime import timedelta

from grid.far_dates import far_from_the_rest
from miner.inspection.remarks import Remark
from miner.inspection.series import Series, written
from sources.store.catalog import Holding
from sources.words import some_of

DATES_SHOWN = 3


def leave_out_strays(series: Series) -> tuple[Series, Remark]:
    is_stray = far_from_the_rest(series.days)
    if not is_stray.any():
        return series, series.remark("stray_dates", "passed", "no date lies far from all the others")
    dates = [written(day) for day in series.days[is_stray]]
    detail = f"rows dated far from all the others are left out: {some_of(dates, DATES_SHOWN)}"
    return series.without(is_stray), series.remark("stray_dates", "mended", detail)


def future_dates(series: Series, holding: Holding) -> Remark:
    # No date is later anywhere on Earth than tomorrow's in UTC.
    if not holding.last or not holding.fetched_at or holding.last <= holding.fetched_at + timedelta(days=1):
        return series.remark("future_dates", "passed", "no date is in the future")
    detail = f"its dates run into the future, to {holding.last:%Y-%m-%d}; a row is not read before its date has come"
    return series.remark("future_dates", "noted", detail, "their true dates, unless the values are fixed in advance")
