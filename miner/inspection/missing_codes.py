"""Numbers such as -999, which some files write where they have no value."""

from dataclasses import replace

import polars as pl

from miner.inspection.remarks import Remark
from miner.inspection.series import Series
from sources.tables.suspects import codes_apart

CHECK = "missing_codes"
HIGHEST_CODE = -99
"""A -1 may be a true value, and a 999 may stand for "that many or more"."""


def leave_out_missing_codes(series: Series) -> tuple[Series, Remark]:
    """Of a feature. A target refuses such a return, and counts no move to or from such a price."""
    values = series.rows["value"]
    may_have_codes = not series.is_price and (values <= HIGHEST_CODE).any()
    codes = [code for code in codes_apart(values) if code <= HIGHEST_CODE] if may_have_codes else []
    if not codes:
        return series, series.remark(CHECK, "passed", "no code for a missing value lies far from the other values")
    rows = series.rows.filter(~pl.col("value").is_in(codes))
    named = " or ".join(f"{code:g}" for code in codes)
    detail = f"{len(values) - rows.height:,} rows hold {named}, far from all other values, and are left out as empty"
    return replace(series, rows=rows), series.remark(CHECK, "mended", detail)
