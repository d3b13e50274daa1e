"""The part that each column of a user's file seems to play: date, name or value."""

from dataclasses import dataclass
from typing import Self

from sources.panels.long_table import USUAL_HEADERS
from sources.tables import Table
from sources.tables.clashes import holds_times_of_day, separating_columns
from sources.tables.keys import SeriesKeys
from sources.tables.series_columns import entity_columns, value_columns, with_date_column
from sources.tables.series_rows import distinct_names
from sources.tables.side_by_side import blocks
from sources.tables.table import folded

_FIGURES_OF_A_BAR = {header for role, headers in USUAL_HEADERS.items() if role != "name" for header in headers}


@dataclass(frozen=True)
class Parts:
    table: Table
    taken: list[str]
    """The columns of dates, times and names."""
    values: list[str]
    by: str | None = None
    """The column that says which of several series a row belongs to."""
    dates_repeat: bool = False

    @classmethod
    def of(cls, table: Table, keys: SeriesKeys) -> Self:
        if side_by_side := list(blocks(table)):
            return cls(table, side_by_side, value_columns(table, side_by_side))
        known_at = table.known_at_column(keys.known_at)
        stamps = [known_at] if known_at else []
        dated, date_column, parts = with_date_column(
            table, keys.date_column, besides=stamps, time_column=keys.time_column
        )
        times = dated.cells.select(date_column, *stamps)
        taken = [date_column, *parts, *stamps]
        named = entity_columns(table)
        several = [column for column in named if len(distinct_names(table, column)) > 1]
        figures = [column for column in table.columns if folded(column) in _FIGURES_OF_A_BAR]
        ids = [
            column
            for column in separating_columns(table, times, [*taken, *figures])
            if not holds_times_of_day(table, column)
        ]
        # A ticker may be used twice, and then the id that tells all rows apart is the better name.
        by = next(iter([column for column in several if column in ids] or ids or several), None)
        taken += [by] if by else []
        dates_repeat = times.n_unique() * 2 <= table.height
        return cls(table, taken, value_columns(dated, [*taken, *named]), by, dates_repeat)

    @property
    def names(self) -> list[str]:
        return distinct_names(self.table, self.by) if self.by else []

    def named(self, *headers: str) -> list[str]:
        """All the columns under the first of these headers that any has, in whichever row of the header."""
        for header in headers:
            found = [
                column
                for column in self.table.columns
                if header in map(folded, (column, *self.table.aliases.get(column, ())))
            ]
            if found:
                return found
        return []

    def first_named(self, *headers: str) -> str | None:
        return next(iter(self.named(*headers)), None)
