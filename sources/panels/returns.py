"""A panel of returns as the closes that they compound to."""

import polars as pl

from sources.panels.long_table import LongTable
from sources.units import WHOLE, ReturnUnit

MISSING_IN_PERCENT = -99.99
LEFT_OF_A_TOTAL_LOSS = 1e-9
"""A close must stay above 0, or the loss would be taken for a missing bar."""


def growth(long: LongTable, unit: ReturnUnit) -> pl.Series:
    """One plus each row's return."""
    stated = long.numbers(column := long.required("return"))
    is_possible = (stated >= -WHOLE[unit]) & (stated != MISSING_IN_PERCENT)
    cure = 'if it is in percent, set unit = "percent"; ' if unit == "fraction" else ""
    problem = f"is no return that can be had; {cure}if it stands for no value, list it under `missing`"
    long.table.require(is_possible.fill_null(True), column, problem)
    return (1 + stated / WHOLE[unit]).clip(LEFT_OF_A_TOTAL_LOSS)


def compounded(rows: pl.DataFrame) -> pl.DataFrame:
    """Of rows in the store's order, whose `close` holds their growth."""
    return rows.with_columns(pl.col("close").cum_prod().over("entity"))
