"""From a table to the batch of one series."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

import polars as pl

from sources.errors import InputError
from sources.source import Batch
from sources.tables.cells import AmbiguityError
from sources.tables.clashes import cure_for_clash
from sources.tables.keys import SeriesKeys
from sources.tables.local_midnights import question_local_midnights
from sources.tables.moments import Moments, midnight_of
from sources.tables.repeats import Row, find_repeats
from sources.tables.series_columns import value_columns, with_date_column
from sources.tables.series_rows import chosen_rows, how_to_choose
from sources.tables.side_by_side import block_of
from sources.tables.suspects import suspected_codes, suspected_splits
from sources.tables.table import Table, listed
from sources.tables.vintage_rows import rows_of_vintage_columns, rows_of_vintage_files
from sources.tables.vintages import day_of_a_file, vintage_days

# A date begins 14 hours before midnight UTC at the earliest, in Kiribati.
_EARLIEST_DAWN = timedelta(hours=14)
_LEAP_IN_GAPS, _LEAP_IN_DAYS = 3, 10
_TOO_EARLY = "is before the row's own date; mend it, or date a forecast by the day it was made"


@dataclass(frozen=True)
class _Columns:
    dates: str
    values: list[str]
    """One, unless each is a vintage."""
    known_at: str | None
    vintages: dict[str, date]
    used: list[str]
    """These, and all others that the keys name or the date is made of."""


def series_batch(
    data: Table | pl.DataFrame,
    keys: SeriesKeys,
    *,
    zone: str = "UTC",
    name: str = "the frame",
    now: datetime | None = None,
) -> Batch:
    """The rows of one series, sorted. `zone` is that of the series' clock, and `name` names a frame in messages."""
    table = Table.from_frame(data, name).with_dates_in(keys.date_format) if isinstance(data, pl.DataFrame) else data
    table = table.replacing(keys.replace)
    if not table.height:
        raise InputError(f"{table.name} has no rows of data; download or save it again")
    table, chosen = _choose_cells(table, keys)
    date_column, columns, known_at = chosen.dates, chosen.values, chosen.known_at

    dates = table.moments(date_column, order=keys.date_order)
    rows = (
        dates.observed(keys.zone or zone, home=None if zone == "UTC" else zone)
        .to_frame("observed_at")
        .with_row_index("row")
    )
    notes = [] if keys.zone else question_local_midnights(table, date_column, dates, zone)
    if chosen.vintages:
        rows, of_vintages = rows_of_vintage_columns(table, rows, chosen.vintages, keys, zone)
        notes += of_vintages
    elif keys.vintage_files:
        table = replace(table, notes=table.notes[:1])  # hundreds of files would each say the same
        rows, of_vintages = rows_of_vintage_files(table, rows, columns[0], keys, zone)
        notes += of_vintages
    else:
        rows = rows.with_columns(value=table.numbers(columns[0], decimal=keys.decimal, missing=keys.missing))
        if known_at:
            rows = rows.with_columns(stamp=_stamps(table, known_at, rows, dates, keys, zone))
        if empty := rows["value"].null_count():
            notes.append(f"{empty:,} of {rows.height:,} rows have no value in {columns[0]!r}, and are left out")
            rows = rows.drop_nulls("value")
    if rows.is_empty():
        raise InputError(f"{table.name} has no value in column {listed(columns, 3)}; name another, or save it again")
    if rows["observed_at"].has_nulls():
        place = table.place(rows.filter(pl.col("observed_at").is_null())["row"][0])
        raise InputError(f"{place}: a value has no date in column {date_column!r}; give it one or delete the row")
    if dates.are_periods and "stamp" not in rows:
        notes.append("months, quarters and years are dated by their first day, and not known before their last")

    rows, repeats = _one_value_each(table, rows, keys, chosen.used)
    if now:
        _refuse_a_leap_into_the_future(table, rows, now)
    notes += repeats
    notes += suspected_codes(rows["value"])
    if not chosen.vintages and not keys.vintage_files:
        latest = rows.unique("observed_at", keep="last", maintain_order=True) if "stamp" in rows else rows
        notes += suspected_splits(latest)
    return Batch(
        rows.drop("row"),
        stamped_by="publisher" if "stamp" in rows else "rule",
        notes=table.notes_with(notes),
    )


def _choose_cells(table: Table, keys: SeriesKeys) -> tuple[Table, _Columns]:
    """The rows of the series, and the part that each column plays."""
    if keys.column:
        table = block_of(table, keys.column, keys.date_column)
    known_at = table.known_at_column(keys.known_at)
    taken = [table.column(column) for column in (known_at, keys.column, *keys.where) if column]
    table, date_column, date_parts = with_date_column(
        table, keys.date_column, besides=taken, time_column=keys.time_column
    )
    table = chosen_rows(table, keys.where, date_column)
    columns = [table.column(keys.column)] if keys.column else value_columns(table, [*taken, date_column, *date_parts])
    vintages = {} if known_at or keys.vintage_files else vintage_days(columns, keys.vintage_day)
    if keys.vintage_files and known_at:
        raise InputError(f"{table.name} has release times in column {known_at!r}; leave out vintage_files")
    if len(columns) != 1 and not vintages:
        if columns:
            raise InputError(f"{table.name} has several columns of values; set column to one of {listed(columns)}")
        raise InputError(f"{table.name} has no column of values; add one, or name it with column")
    if keys.vintage_day and not vintages and not keys.vintage_files:
        raise InputError(
            f"vintage_day is set, and {table.name} is not read as vintages; leave out `column` if each column is one, "
            "or set vintage_files = true if each file is"
        )
    table.require_in_every_file(date_column)
    if known_at:
        table.require_in_every_file(known_at)
    if not vintages and not keys.vintage_files:
        table.require_in_every_file(columns[0])
    return table, _Columns(date_column, columns, known_at, vintages, [*taken, *columns, date_column, *date_parts])


def _refuse_a_leap_into_the_future(table: Table, rows: pl.DataFrame, now: datetime) -> None:
    """Once stored, such a row would be read when its date came. A calendar, which runs on evenly, is let through."""
    times = rows["observed_at"]
    if rows.height < 2 or times[-1] <= now + _EARLIEST_DAWN:
        return
    gaps = times.diff().dt.total_days()
    leap = max(_LEAP_IN_GAPS * (gaps.filter(gaps > 0).quantile(0.9, "lower") or 0), _LEAP_IN_DAYS)
    leaps = rows.filter((times > now + _EARLIEST_DAWN) & (gaps > leap))
    if leaps.height:
        raise InputError(
            f"{table.place(leaps['row'][0])}: {leaps['observed_at'][0]:%Y-%m-%d} is in the future, and far from the "
            "date before it; mend it or delete the row"
        )


def _stamps(table: Table, column: str, rows: pl.DataFrame, dates: Moments, keys: SeriesKeys, zone: str) -> pl.Series:
    moments = table.moments(column, order=keys.date_order)
    has_value = rows["value"].is_not_null()
    if moments.are_periods:
        table.require(~has_value, column, "is in a column of months, quarters or years; give the day of release")
    stamps = moments.known(keys.zone or zone, intraday=not dates.are_dates and not dates.are_daily)
    table.require(stamps.is_not_null() | ~has_value, column, "is empty beside a value; say when that came out")
    day = rows.select(midnight_of(pl.col("observed_at"))).to_series()
    table.require((stamps >= day - _EARLIEST_DAWN) | ~has_value, column, _TOO_EARLY)
    return stamps


def _one_value_each(
    table: Table, rows: pl.DataFrame, keys: SeriesKeys, used: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """Sorted, with one row for each date and stamp."""
    key = [column for column in ("observed_at", "stamp") if column in rows]
    if rows["observed_at"].is_sorted(descending=True) and rows["observed_at"].diff().ne(timedelta(0)).all():
        return rows.reverse(), []
    if len(key) > 1 or not rows["observed_at"].is_sorted():
        rows = rows.sort(key, maintain_order=True)
    repeats = find_repeats(rows, key, ["value"], keys.duplicates)
    if not repeats.count:
        return rows, []
    if repeats.clash and keys.duplicates == "refuse":
        raise _conflict(table, rows.select("row", *key), used, *repeats.clash)
    how = f"the {keys.duplicates} of each is kept" if repeats.clash else "with the same value, and count once"
    notes = [f"{repeats.count:,} row(s) repeat a date, {how}"]
    # A study may have set `duplicates` for a few rows, and so hide that the file holds several series.
    if repeats.clash and repeats.count * 3 > rows.height:
        cure = _cure(table, rows.select("row", *key), used, *repeats.clash)
        if "where =" in cure:
            notes.append(f"`duplicates` may be merging several series: {cure}")
    return repeats.kept, notes


def _cure(table: Table, keyed: pl.DataFrame, used: list[str], first: Row, second: Row) -> str:
    return cure_for_clash(table, keyed, (first["row"], second["row"]), besides=used, choose=how_to_choose)


def _conflict(table: Table, keyed: pl.DataFrame, used: list[str], first: Row, second: Row) -> InputError:
    cure = _cure(table, keyed, used, first, second)
    if "duplicates" in cure:
        cure += ". Versions are told apart by a known_at column"
    if len(table.origins) > 1 and all(day_of_a_file(origin.name) for origin in table.origins):
        cure = f"set vintage_files = true, if each file is a vintage; or {cure}"
    when = f"{first['observed_at']:%Y-%m-%d %H:%M:%S} UTC".removesuffix(" 00:00:00 UTC")
    return AmbiguityError(
        f"{table.place(second['row'])}: {when} has the value {second['value']}, "
        f"but {first['value']} at {table.place(first['row'])}; {cure}"
    )
