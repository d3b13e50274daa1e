"""The versions of a series that comes as a column, or a file, for each vintage."""

from datetime import date, datetime, time

import polars as pl

from sources.errors import InputError
from sources.store.vintages import is_first_of
from sources.tables.keys import SeriesKeys
from sources.tables.moments import LOCAL_TIME, Moments
from sources.tables.table import Table, listed
from sources.tables.vintages import day_of_a_file


def rows_of_vintage_columns(
    table: Table, dated: pl.DataFrame, vintages: dict[str, date], keys: SeriesKeys, zone: str
) -> tuple[pl.DataFrame, list[str]]:
    """A row for each value when it first appears, and whenever it changes."""
    stamps = _ends_of(list(vintages.values()), keys.zone or zone)
    standing = pl.repeat(None, table.height, dtype=pl.Float64, eager=True)
    versions = []
    for column, stamp in zip(vintages, stamps, strict=True):
        values = table.numbers(column, decimal=keys.decimal, missing=keys.missing)
        table.require(
            values.is_null() | (dated["observed_at"] <= stamp),
            column,
            f"is dated after the vintage of {stamp:%Y-%m-%d}; if the columns are not vintages, set column to one",
        )
        is_new = values.is_not_null() & values.ne_missing(standing)
        versions.append(dated.with_columns(value=values, stamp=pl.lit(stamp, stamps.dtype)).filter(is_new))
        standing = values.fill_null(standing)
    notes = [f"read {len(vintages):,} columns as vintages, {_when_known(keys)}"]
    if withdrawn := (standing.is_not_null() & values.is_null()).sum():
        notes.append(f"{withdrawn:,} dates are absent from the last vintage, and keep the value that they last had")
    return pl.concat(versions), notes


def rows_of_vintage_files(
    table: Table, dated: pl.DataFrame, column: str, keys: SeriesKeys, zone: str
) -> tuple[pl.DataFrame, list[str]]:
    """The same, from a table of several files."""
    files: dict[date, str] = {}
    for origin in table.origins:
        if not (day := day_of_a_file(origin.name, keys.vintage_day)):
            raise InputError(
                f"{origin.name} is a vintage, and its name must hold its one day, month or quarter, as in 2024-03.csv; "
                "rename it, or narrow `path`"
            )
        if files.setdefault(day, origin.name) != origin.name:
            raise InputError(f"{files[day]} and {origin.name} are both the vintage of {day}; keep one")
    stamps = _ends_of(list(files), keys.zone or zone).gather(table.places["origin"])
    values = table.numbers(column, decimal=keys.decimal, missing=keys.missing)
    table.require(
        values.is_null() | (dated["observed_at"] <= stamps),
        column,
        "is dated after the vintage that its file is named for; if the files are not vintages, leave out vintage_files",
    )
    versions = dated.with_columns(value=values, stamp=stamps).drop_nulls("value").sort("observed_at", "stamp")
    notes = [f"read {len(files):,} files as vintages, {_when_known(keys)}"]
    if lacking := table.lacking(column):
        notes.append(f"{len(lacking):,} of them have no column {column!r}: {listed(lacking, 3)}")
    return versions.filter(is_first_of("observed_at", "value")), notes


def _ends_of(days: list[date], zone: str) -> pl.Series:
    midnights = pl.Series([datetime.combine(day, time()) for day in days], dtype=LOCAL_TIME)
    return Moments.of(midnights, has_time=False).known(zone, intraday=False)


def _when_known(keys: SeriesKeys) -> str:
    day = f"day {keys.vintage_day} of " if keys.vintage_day else ""
    return f"each known at the end of {day}the period that it names"
