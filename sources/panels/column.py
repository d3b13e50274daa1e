"""A column of the user's own, as a feature of a panel's names."""

from collections.abc import Iterator

import polars as pl

from sources.errors import InputError
from sources.panels.bars import closing_time
from sources.panels.long_table import LongTable, LongTableKeys
from sources.source import Batch, Request, Source
from sources.sparse import refuse_if_sparse
from sources.tables import digest_files


class PanelColumn(Source, LongTableKeys):
    """A value is known once its bar has closed, or later if a `known_at` column or the study says so."""

    column: str
    known_at: str | None = None
    is_timed: bool = False
    """The study says when its values come out."""

    def fingerprint(self) -> str:
        return digest_files(self.path)

    def fetch(self, request: Request) -> Iterator[Batch]:
        long = LongTable.read(self)
        table, values = long.table, long.numbers(self.column).to_frame("value")
        if not values["value"].count():
            raise InputError(f"{table.name} has no value in column {self.column!r}; name another, or save it again")
        known_at = table.known_at_column(self.known_at)
        if known_at:
            stamps = table.moments(known_at, order=self.date_order).known(self.zone.key, intraday=False)
            has_stamp = stamps.is_not_null() | values["value"].is_null()
            table.require(has_stamp, known_at, "is empty beside a value; say when that came out")
            values = values.with_columns(stamp=stamps)
        taken = [table.column(column) for column in (self.column, known_at) if column]
        rows, bar = long.keyed(values, besides=taken)
        rows, notes = long.one_row_each(rows.drop_nulls("value"), bar, request.now)
        if not known_at and not self.is_timed:
            refuse_if_sparse(rows, f"{table.name}: column {self.column!r}")
        stamp = pl.max_horizontal(closing_time(bar), "stamp") if known_at else closing_time(bar)
        rows = rows.select("entity", "observed_at", "value", stamp=stamp)
        if known_at:
            rows = rows.unique(["entity", "observed_at", "stamp"], keep="last", maintain_order=True)
        yield Batch(rows, stamped_by="publisher" if known_at else "rule", notes=long.table.notes_with(notes))
