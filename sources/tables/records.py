"""A table of many strategies' records, wide or long, as one matrix. They are too many to be stored as series."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sources.errors import InputError
from sources.model import Model
from sources.tables.date_column import find_date_column
from sources.tables.date_forms import DateOrder
from sources.tables.limits import MAX_CELLS, check_limit
from sources.tables.numbers import DecimalMark, looks_like_number
from sources.tables.table import Table, listed

Days = NDArray[np.datetime64]


class RecordKeys(Model):
    date_column: str | None = None
    by: str | None = None
    """In a long table, the column that names the strategy."""
    column: str | None = None
    """In a long table, the column of values."""
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    missing: tuple[float | str, ...] = ()


@dataclass(frozen=True)
class Columns:
    called: str
    days: Days
    names: list[str]
    values: NDArray[np.float64]
    """A row for each name and a column for each day, oldest first. NaN where there is no value."""


def columns_of(table: Table, keys: RecordKeys) -> Columns:
    date = table.column(keys.date_column) if keys.date_column else find_date_column(table)
    days = table.moments(date, order=keys.date_order).local.dt.date()
    table.require(days.is_not_null(), date, "is no date; fill it in, or delete the row")
    others = [name for name in table.columns if name != date]
    if not others or not table.height:
        raise InputError(f"{table.name} needs rows with a date and a column of numbers for each strategy")
    distinct, place = np.unique(days.to_numpy(), return_inverse=True)
    if by := _names_column(table, keys, others, dates_repeat=len(distinct) < table.height):
        return _from_long(table, keys, by, [name for name in others if name != by], distinct, place)

    table.require(days.is_first_distinct(), date, "is the second row of its day; give one row a day, week or month")
    names = [name for name in others if not _only_counts_rows(table, name)]
    values = np.empty((len(names), len(distinct)))
    for row, name in enumerate(names):
        values[row, place] = table.numbers(name, decimal=keys.decimal, missing=keys.missing).to_numpy()
    return Columns(table.name, distinct, names, values)


def _names_column(table: Table, keys: RecordKeys, others: list[str], *, dates_repeat: bool) -> str | None:
    if keys.by:
        return table.column(keys.by)
    if not dates_repeat:
        return None
    return next((name for name in others if _is_text(table, name)), None)


def _is_text(table: Table, name: str) -> bool:
    cells = table.sample(name)
    return 2 * sum(map(looks_like_number, cells)) < len(cells)


def _only_counts_rows(table: Table, name: str) -> bool:
    """As the index that pandas saves before the dates does."""
    if name != table.columns[0] or _is_text(table, name):
        return False
    return table.height > 2 and bool((table.numbers(name).to_numpy() == np.arange(table.height)).all())


def _from_long(
    table: Table, keys: RecordKeys, by: str, others: list[str], days: Days, place: NDArray[np.intp]
) -> Columns:
    others = [table.column(keys.column)] if keys.column else [n for n in others if not _only_counts_rows(table, n)]
    if len(others) != 1:
        raise InputError(f"{table.name} is long; say which of {listed(others)} to judge, with `column` (--column)")
    labels = table.text(by)
    table.require(labels.is_not_null(), by, "names no strategy; fill it in, or delete the row")
    names = labels.unique(maintain_order=True).to_list()
    check_limit(table.name, len(names) * len(days), MAX_CELLS, "strategies × dates")
    row = labels.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    is_first = pl.Series(row * len(days) + place).is_first_distinct()
    table.require(is_first, by, "has a second row on this day; give one row a day, week or month")
    values = np.full((len(names), len(days)), np.nan)
    values[row, place] = table.numbers(others[0], decimal=keys.decimal, missing=keys.missing).to_numpy()
    return Columns(table.name, days, names, values)
