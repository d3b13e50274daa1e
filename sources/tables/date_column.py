"""Which column holds the dates."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import lru_cache

from sources.errors import InputError
from sources.tables.cells import AmbiguityError
from sources.tables.date_format import suggested_format
from sources.tables.date_forms import looks_like_date
from sources.tables.limits import MAX_COLUMNS
from sources.tables.numeric_dates import numeric_form
from sources.tables.raw import DATE_HEADER
from sources.tables.table import Table, folded, listed, once_a_table

_COLUMNS_TRIED = 5


def find_date_column(table: Table, *, besides: Collection[str] = ()) -> str:
    columns = date_columns(table, besides=besides)
    if not columns:
        if len(table.columns) == 1:
            raise InputError(f"{table.name} has one column only; separate dates from values by commas or tabs")
        for column in table.columns[:_COLUMNS_TRIED]:
            if form := suggested_format(table.sample(column)):
                raise AmbiguityError(f'{table.name} has its dates in a rare form; set date_format = "{form}"')
        raise InputError(
            f"{table.name} has no column of dates; write them as 2024-01-31, spell their form with date_format, "
            f"or set date_column to one of {listed(table.columns)}{table.hints.about_encoding()}"
        )
    if len(columns) > 1 and not _say_the_same(table, columns):
        raise AmbiguityError(
            f"{table.name} has several columns of dates; set date_column to one of {listed(columns)}"
            " (and known_at, if another says when each value came out)"
        )
    return columns[0]


def date_columns(table: Table, *, besides: Collection[str] = ()) -> list[str]:
    """The columns with the best claim. Volumes can look like epochs, so numbers need a header or an order as well."""
    if plain := [column for column in _plainly_dates(table) if column not in besides]:
        return plain
    numeric = [column for column in _perhaps_dates(table) if column not in besides]
    return (
        [column for column in numeric if _is_headed(column)]
        or [column for column in numeric if _holds_days(table, column)]
        or [column for column in numeric if _runs_like_time(table, column)]
    )


@once_a_table
def _plainly_dates(table: Table) -> list[str]:
    return [
        column
        for column in table.columns
        if _most(tuple(table.sample(column)), looks_like_date) or (_is_headed(column) and _holds_days(table, column))
    ]


@once_a_table
def _perhaps_dates(table: Table) -> list[str]:
    """Their numbers may stand for dates."""
    return [column for column in table.columns if _most(tuple(table.sample(column)), _is_coded)]


def _is_headed(column: str) -> bool:
    return DATE_HEADER.search(folded(column)) is not None


def _holds_days(table: Table, column: str) -> bool:
    cells = table.sample(column)
    return _most(tuple(cells), _is_coded) and all(_coded_as(cell) == "%Y%m%d" for cell in cells[1:-1] or cells)


@lru_cache(maxsize=2 * MAX_COLUMNS)  # each block of a table with several columns of dates asks it of every column
def _most(cells: tuple[str, ...], test: Callable[[str], bool]) -> bool:
    return sum(map(test, cells)) * 2 >= len(cells) > 0


@lru_cache(maxsize=MAX_COLUMNS)
def _coded_as(cell: str) -> str | None:
    try:
        return numeric_form(float(cell))
    except ValueError:
        return None


def _is_coded(cell: str) -> bool:
    return _coded_as(cell) is not None


def _runs_like_time(table: Table, column: str) -> bool:
    """In order, or else epochs that all fall on a midnight."""
    with suppress(InputError):
        moments = table.moments(column)
        times = moments.local.drop_nulls()
        are_epochs = moments.written["offset_minutes"].is_not_null().any()
        return times.is_sorted() or times.is_sorted(descending=True) or (are_epochs and moments.are_dates)
    return False


def _say_the_same(table: Table, columns: list[str]) -> bool:
    """Whether the first holds dates, and the others only repeat them, as the open and close times of daily bars do."""
    with suppress(InputError):
        first, *others = (table.moments(column) for column in columns)
        return first.are_dates and all(
            other.are_daily and other.local.dt.truncate("1d").equals(first.local) for other in others
        )
    return False
