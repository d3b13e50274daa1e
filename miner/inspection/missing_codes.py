"""Numbers such as -999, which some files write where they have no value."""

from dataclasses import replace

import polars as pl

from miner.inspection.remarks import Remark
from miner.inspection.series import Series
from sources.tables.suspects import MISSING_CODES, lies_apart

CHECK = "missing_codes"
HIGHEST_CODE = -99
"""A -1 may be a true value, and a 999 may stand for "that many or more"."""
OPENING_VALUES = 60
"""Rows among or before the first so many values are judged by those, since fewer show no range."""


def leave_out_missing_codes(series: Series) -> tuple[Series, Remark]:
    """Of a feature. A target refuses such a return, and counts no move to or from such a price."""
    values = series.rows["value"]
    may_have_codes = not series.is_price and (values <= HIGHEST_CODE).any()
    if not may_have_codes or not (is_left_out := _are_codes(series.rows)).any():
        return series, series.remark(CHECK, "passed", "no code for a missing value lies far from the other values")
    named = " or ".join(f"{code:g}" for code in values.filter(is_left_out).unique().sort())
    detail = f"{is_left_out.sum():,} rows hold {named}, far from all earlier values, and are left out as empty"
    return replace(series, rows=series.rows.filter(~is_left_out)), series.remark(CHECK, "mended", detail)


def _are_codes(rows: pl.DataFrame) -> pl.Series:
    """Each is judged by the values that were out before it, or whether it is there would tell of later ones."""
    arrival = rows.select(pl.arg_sort_by("known_at", maintain_order=True)).to_series()
    values = rows["value"].gather(arrival)
    is_code = values.is_in(MISSING_CODES)
    others = values.fill_nan(None).set(is_code, None)
    opening = others.drop_nulls().head(OPENING_VALUES)
    if opening.is_empty():
        return pl.repeat(False, rows.height, eager=True)
    lowest, highest = opening.sort().gather([0, -1])
    low = others.fill_null(lowest).cum_min().clip(upper_bound=lowest)
    high = others.fill_null(highest).cum_max().clip(lower_bound=highest)
    is_left_out: pl.Series = is_code & (values <= HIGHEST_CODE) & lies_apart(values, low, high)
    return is_left_out.gather(arrival.arg_sort())
