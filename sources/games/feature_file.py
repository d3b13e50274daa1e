"""A user's own feature of teams or games."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Self

import polars as pl
from pydantic import model_validator

from sources.errors import InputError
from sources.games.records import as_key, names_in
from sources.release import Zone
from sources.source import Batch, Request, Source
from sources.sparse import refuse_if_sparse
from sources.tables import DateOrder, DecimalMark, Table, digest_files
from sources.tables.keys import FileKeys
from sources.tables.repeats import find_repeats

LAST_ZONE = "Etc/GMT+12"
"""Where a date ends last."""


class FeatureFile(Source, FileKeys):
    """Keyed by `team` and date, by `game` (its id), or by `home`, `away` and the game's date."""

    column: str
    team: str | None = None
    game: str | None = None
    home: str | None = None
    away: str | None = None
    date: str = "date"
    known_at: str | None = None
    zone: Zone | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    missing: tuple[float | str, ...] = ()
    is_timed: bool = False
    """The study says when values come out, so the file need not."""

    @model_validator(mode="after")
    def _has_one_key(self) -> Self:
        named = [column for column in (self.team, self.game, self.home) if column]
        if len(named) != 1 or bool(self.home) != bool(self.away):
            raise ValueError("name the column `team`, or `game` (its id), or both `home` and `away`")
        return self

    @property
    def keyed_by(self) -> str:
        if self.team:
            return "team"
        return "id" if self.game else "pairing"

    def fingerprint(self) -> str:
        return digest_files(self.path)

    def fetch(self, request: Request) -> Iterator[Batch]:
        table, zone = self.read(), self.zone or request.zone
        values = table.numbers(self.column, decimal=self.decimal, missing=self.missing)
        if not values.count():
            raise InputError(f"{table.name} has no value in column {self.column!r}; check the name")
        table = table.filter(values.is_not_null())
        known_at = table.known_at_column(self.known_at)
        rows = values.drop_nulls().to_frame("value").with_row_index("row")
        if known_at:
            rows = rows.with_columns(stamp=self._times(table, known_at, zone, known=True))
        # An id needs no date, and all versions of one game's value are then versions of the first.
        by_id_alone = self.game and known_at and not table.find(self.date)
        day = pl.col("stamp").min().over("entity") if by_id_alone else self._times(table, self.date, zone, known=False)
        rows = rows.with_columns(entity=self._entities(table)).with_columns(observed_at=day)
        if known_at and self.team:
            on_its_day = rows["stamp"] >= rows["observed_at"].dt.truncate("1d") - timedelta(hours=14)
            table.require(on_its_day, known_at, "is before the row's own date; date a forecast by the day it was made")
        rows = _without_repeats(table, rows)
        if not known_at and not self.is_timed:
            self._require_daily(table, rows)
        yield Batch(rows, stamped_by="publisher" if known_at else "rule", notes=table.notes)

    def _times(self, table: Table, column: str, zone: str, *, known: bool) -> pl.Series:
        moments = table.moments(column, order=self.date_order)
        is_day = moments.local.is_not_null() & (not moments.are_periods)
        table.require(is_day, column, "is no day, but stands beside a value; fill it in or delete the row")
        if not known:
            return moments.observed(zone)
        # A date ends in UTC before that evening's games begin in America, and the value may be their result.
        is_unplaced = moments.are_dates and zone == "UTC" and not self.zone
        return moments.known(LAST_ZONE if is_unplaced else zone, intraday=False)

    def _entities(self, table: Table) -> pl.Expr:
        parts = []
        for column in filter(None, (self.team, self.game, self.home, self.away)):
            parts.append(names := names_in(table, column))
            table.require(names.is_not_null(), column, "is empty beside a value; fill it in or delete the row")
        days = [table.moments(self.date, order=self.date_order).local.dt.date()] if self.home else []
        return as_key(*map(pl.lit, [*days, *parts]))

    def _require_daily(self, table: Table, rows: pl.DataFrame) -> None:
        if not self.team:
            raise InputError(
                f"{table.name} does not say what was known before each game. Add a `known_at` column, or give the "
                "`clock` by which a value is out on its date."
            )
        refuse_if_sparse(rows, f"{table.name}: each team")


def _without_repeats(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    key = [column for column in ("entity", "observed_at", "stamp") if column in rows]
    repeats = find_repeats(rows.sort(*key, "row"), key, ["value"])
    if repeats.clash:
        first, second = repeats.clash
        raise InputError(
            f"{table.place(second['row'])}: {first['entity']!r} has the value {second['value']}, but {first['value']} "
            f"at {table.place(first['row'])}; delete one, or tell versions apart with a known_at column"
        )
    return repeats.kept.drop("row")
