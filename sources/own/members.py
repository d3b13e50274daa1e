"""One table that holds several series: a long one, with a column of their names, or a wide one, with a column each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property

import polars as pl
from pydantic import SerializeAsAny

from sources.errors import InputError
from sources.model import suggestion
from sources.own.file import FileSource
from sources.own.frame import FrameSource
from sources.source import Batch, Request, Shared, Source
from sources.sparse import is_daily_with_holes
from sources.tables import Table
from sources.tables.series import series_batch
from sources.tables.series_columns import value_columns, with_date_column
from sources.tables.series_rows import chosen_rows
from sources.tables.side_by_side import blocks
from sources.tables.table import folded

TableSource = FileSource | FrameSource


class MemberSource(Source):
    """The rows of a table whose column `by` holds `member`; with no `by`, its column `member`."""

    table: SerializeAsAny[TableSource]
    by: str | None = None
    member: str

    @property
    def whole(self) -> Source:
        return self.table

    def fetch(self, request: Request) -> Iterator[Batch]:
        split = request.shared.once((id(self.table), self.by), lambda: Split(self.table, self.by, request.shared))
        if not split.has(self.member):
            if request.stored("value").height:
                yield Batch(pl.DataFrame(), notes=(f"{split.table.name} no longer has it; what is stored is kept",))
                return
            raise InputError(
                f"{split.table.name} has no member {self.member!r}; {suggestion(self.member, split.names)}"
            )
        keys = self.table if self.by else self.table.model_copy(update={"column": self.member})
        part = split.part(self.member)
        batch = series_batch(part, keys, zone=request.zone, now=request.now)
        yield replace(batch, is_daily=is_daily_with_holes(batch.rows["observed_at"], part.height))


class Split:
    """A table, read once for all its members."""

    def __init__(self, source: TableSource, by: str | None, shared: Shared) -> None:
        self.table = table_of(source, shared)
        self._source = source
        self._by = by

    @cached_property
    def names(self) -> list[str]:
        """Of every member that has a value: in a long table by name, and in a wide one from the left."""
        if self._by:
            return sorted(self._rows_by_name)
        if side_by_side := blocks(self.table):
            table, dates = self.table, list(side_by_side)
        else:
            table, date_column, date_parts = self._dated
            dates = [date_column, *date_parts]
        columns = value_columns(table, [*self._taken, *dates])
        return [column for column in columns if table.text(column).count()]

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """The columns that these name, each as it is written or as a pattern such as "px_*"."""
        chosen: list[str] = []
        for pattern in patterns:
            if column := self.table.find(pattern):
                chosen.append(column)
            elif matches := [name for name in self.names if fnmatchcase(folded(name), folded(pattern))]:
                chosen += matches
            else:
                raise InputError(
                    f"{self.table.name} has no column of values {pattern!r}; {suggestion(pattern, self.names)}"
                )
        return list(dict.fromkeys(chosen))

    def has(self, member: str) -> bool:
        return member in self._rows_by_name if self._by else self.table.find(member) is not None

    def part(self, member: str) -> Table:
        if not self._by:
            return self.table
        rows = self._rows_by_name[member]
        return replace(self.table, cells=self.table.cells[rows], places=self.table.places[rows])

    @cached_property
    def _taken(self) -> list[str]:
        """The columns that hold no values."""
        known_at = self.table.known_at_column(self._source.known_at)
        return [self.table.column(column) for column in (known_at, self._by, *self._source.where) if column]

    @cached_property
    def _dated(self) -> tuple[Table, str, list[str]]:
        keys = self._source
        return with_date_column(self.table, keys.date_column, besides=self._taken, time_column=keys.time_column)

    @cached_property
    def _rows_by_name(self) -> dict[str, pl.Series]:
        table, by = self.table, self._by or ""
        table.require_in_every_file(by)
        if self._source.where:
            _, date_column, _ = self._dated
            chosen = set(chosen_rows(self._dated[0], self._source.where, date_column).text(by).drop_nulls())
        else:
            chosen = None
        has_value = pl.repeat(True, table.height, eager=True)
        if self._source.column:
            has_value = table.text(self._source.column).is_not_null()
        names = table.text(by)
        table.require(
            names.is_not_null() | ~has_value, by, "is empty beside a value; name its member or delete the row"
        )
        rows = pl.DataFrame({"name": names, "has_value": has_value}).with_row_index("row")
        members = rows.group_by("name").agg("row", pl.col("has_value").any()).filter("has_value")
        return {
            name: rows
            for name, rows in zip(members["name"], members["row"], strict=True)
            if chosen is None or name in chosen
        }


def table_of(source: TableSource, shared: Shared) -> Table:
    if isinstance(source, FrameSource):
        return Table.from_frame(source.frame, source.called).with_dates_in(source.date_format).replacing(source.replace)
    return shared.once(source.reading, source.read)
