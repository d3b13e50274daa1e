"""The part that each column of a table plays in a series: date, name or value."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from sources.tables.cells import MISSING_MARKS
from sources.tables.date_column import date_columns, find_date_column
from sources.tables.date_forms import looks_like_date
from sources.tables.numbers import looks_like_a_value, looks_like_number
from sources.tables.table import Table, folded, once_a_table

_ENTITY_HEADERS = ("ticker", "symbol", "asset", "instrument", "pair", "series", "series id", "station", "isin")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")
_ROW_NUMBER_HEADER = re.compile(r"column 1|unnamed: 0|index level 0")


def with_date_column(
    table: Table, named: str | None, *, besides: Collection[str], time_column: str | None = None
) -> tuple[Table, str, list[str]]:
    """The table, its column of dates, and the columns that went into that one if the date was spread over several."""
    calendar = [column for column in _called(table, "year", "month", "day") if column not in besides]
    has_year_and_month = [folded(column) for column in calendar[:2]] == ["year", "month"]
    if named:
        column = table.column(named)
    elif has_year_and_month and not date_columns(table, besides=[*besides, *_naming_years(table)]):
        table, column = _with_the_calendar_joined(table, *calendar)
        if not time_column:
            return table, column, calendar
    else:
        column = find_date_column(table, besides=besides)
    clock = table.column(time_column) if time_column else _usual_time_column(table, besides=[column, *besides])
    if clock is None:
        return table, column, calendar
    table, joined = _with_the_clock_joined(table, column, clock)
    return table, joined, [column, clock] + (calendar if time_column else [])


@once_a_table
def _called(table: Table, *names: str) -> list[str]:
    return [column for name in names for column in table.columns if folded(column) == name]


@once_a_table
def _naming_years(table: Table) -> list[str]:
    return [column for column in table.columns if "year" in folded(column)]


@once_a_table
def _with_the_calendar_joined(table: Table, *calendar: str) -> tuple[Table, str]:
    parts = [table.text(part).str.strip_suffix(".0") for part in calendar]
    return _joined(table, calendar, pl.concat_str(parts, separator="-"))


@once_a_table
def _with_the_clock_joined(table: Table, column: str, clock: str) -> tuple[Table, str]:
    is_written = table.cells[column].dtype == pl.String and any(map(looks_like_date, table.sample(column)))
    day = table.text(column) if is_written else table.moments(column).local.dt.date()
    day = day.cast(pl.String).str.strip_suffix(" 00:00:00")
    both = pl.concat_str([day, _times_of_day(table.text(clock))], separator=" ").fill_null(day)
    return _joined(table, [column, clock], both)


def _usual_time_column(table: Table, besides: Collection[str]) -> str | None:
    clocks = [column for column in _called(table, "time") if column not in besides]
    if clocks and (sample := table.sample(clocks[0])) and _TIME_OF_DAY.fullmatch(sample[0]):
        return clocks[0]
    return None


def _times_of_day(text: pl.Series) -> pl.Series:
    """With colons. Digits alone are hours, HHMM or HHMMSS, as the longest of them shows."""
    text = text.str.replace(r"^1899-12-3[01] ", "")  # the day that a workbook gives to a time alone
    if text.str.contains(r"^\d+(\.0)?$").all():
        digits = text.str.strip_suffix(".0")
        longest = pl.select(pl.lit(digits.str.len_bytes()).max()).item() or 0
        digits = digits.str.zfill(longest + longest % 2) + ("00" if longest <= 2 else "")
        return digits.str.replace(r"^(\d\d)(\d\d)(\d\d)?$", "${1}:${2}:${3}").str.strip_suffix(":")
    return text.str.replace(r"^(\d\d?)[.h](\d\d)$", "${1}:${2}")


def _joined(table: Table, parts: Sequence[str], text: pl.Expr) -> tuple[Table, str]:
    name = " + ".join(parts)
    origins = tuple(
        replace(origin, columns=origin.columns | {folded(name)})
        if origin.columns >= set(map(folded, parts))
        else origin
        for origin in table.origins
    )
    return replace(table, cells=table.cells.with_columns(text.alias(name)), origins=origins), name


@once_a_table
def entity_columns(table: Table) -> list[str]:
    """The columns that say which series a row belongs to."""
    return [
        column
        for column in table.columns
        if folded(column) in _ENTITY_HEADERS
        and (folded(column) in ("ticker", "symbol") or not any(map(looks_like_number, table.sample(column))))
    ]


def value_columns(table: Table, besides: Collection[str]) -> list[str]:
    """The columns that could be the series. An empty one counts, lest its neighbour be read in its place."""
    others = [column for column in table.columns if column not in besides]
    if len(others) == 1:
        return others
    return [column for column in others if _holds_values(table, column) and not _counts_rows(table, column)]


def _holds_values(table: Table, column: str) -> bool:
    if table.cells[column].dtype.is_numeric():
        return True
    sample = [cell for cell in table.sample(column) if cell.lower() not in MISSING_MARKS]
    # An interval such as "5m", or a ticker such as "3M", is no column of magnitudes.
    dressed = {cell for cell in sample if looks_like_a_value(cell)}
    return not sample or any(map(looks_like_number, sample)) or len(dressed) * 2 > max(len(sample), 2)


def _counts_rows(table: Table, column: str) -> bool:
    if not _ROW_NUMBER_HEADER.fullmatch(folded(column)):
        return False
    numbers = table.text(column).cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and numbers.is_sorted() and numbers.n_unique() == len(numbers)
