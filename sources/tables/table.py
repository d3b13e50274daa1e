"""A table of cells that remembers where each row came from."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

import polars as pl

from sources.errors import InputError
from sources.model import suggestion
from sources.tables.cells import (
    AmbiguityError,
    AmbiguousCellError,
    CellError,
    computed,
    plainly_spaced,
    quoted,
    refuse_first,
    spread_sample,
)
from sources.tables.date_format import suggested_format, with_iso_dates
from sources.tables.date_forms import DateOrder
from sources.tables.dates import parse_moments
from sources.tables.hints import Hints
from sources.tables.limits import MAX_COLUMNS
from sources.tables.moments import Moments
from sources.tables.numbers import DecimalMark, Replacements, evident_mark, parse_numbers
from sources.tables.numeric_dates import NOT_A_DATE
from sources.words import some_of

Asked = ParamSpec("Asked")
Answer = TypeVar("Answer")


@lru_cache(maxsize=2 * MAX_COLUMNS)
def folded(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


def once_a_table(ask: Callable[Concatenate["Table", Asked], Answer]) -> Callable[Concatenate["Table", Asked], Answer]:
    """The table keeps the answer, since each of the thousands of series in a wide one asks the same."""

    @wraps(ask)
    def remembered(table: "Table", /, *args: Asked.args, **kwargs: Asked.kwargs) -> Answer:
        if (question := (ask, args, *kwargs.items())) not in table.answers:
            table.answers[question] = ask(table, *args, **kwargs)
        return cast(Answer, table.answers[question])

    return remembered


@dataclass(frozen=True)
class Origin:
    """One of the files that a table was read from."""

    name: str
    columns: frozenset[str]
    row_word: str = "line"


@dataclass(frozen=True)
class Table:
    name: str
    cells: pl.DataFrame
    """Text as it was written, but for Parquet files and frames, which keep their types."""
    places: pl.DataFrame
    """For each row, its `origin` (an index into `origins`) and its `line` there."""
    origins: tuple[Origin, ...]
    notes: tuple[str, ...] = ()
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What else the header rows call each column."""
    point_is_usual: bool = True
    """False where semicolons or decimal commas suggest that "1.234" may be over a thousand."""
    replacements: Replacements = field(default_factory=dict)
    hints: Hints = field(default_factory=Hints)

    @classmethod
    def of(cls, name: str, cells: pl.DataFrame, lines: pl.Series, row_word: str) -> Self:
        places = lines.cast(pl.UInt32).to_frame("line").with_columns(origin=pl.lit(0, pl.UInt32))
        return cls(name, cells, places, (Origin(name, frozenset(map(folded, cells.columns)), row_word),))

    @classmethod
    def from_frame(cls, frame: pl.DataFrame, name: str) -> Self:
        frame = frame.with_columns(_within_the_calendar(cells) for cells in frame if cells.dtype.is_temporal())
        return cls.of(name, frame, pl.int_range(1, frame.height + 1, eager=True), "row")

    @classmethod
    def stack(cls, tables: Sequence["Table"], name: str | None = None) -> "Table":
        if len(tables) == 1:
            return tables[0]
        spellings: dict[str, str] = {}
        types: dict[str, set[pl.DataType]] = {}
        frames, places, origins = [], [], list[Origin]()
        for table in tables:
            if len(set(map(folded, table.columns))) < len(table.columns):
                raise InputError(f"{table.name} has columns that differ only in case or spacing; rename one")
            frames.append(table.cells.rename({old: spellings.setdefault(folded(old), old) for old in table.columns}))
            for column, dtype in frames[-1].schema.items():
                types.setdefault(column, set()).add(dtype)
            places.append(table.places.with_columns(pl.col("origin") + len(origins)))
            origins += table.origins
        # Text is the one type that loses nothing, whether a file holds dates, zoned times or numbers.
        mixed = [column for column, dtypes in types.items() if len(dtypes) > 1]
        frames = [frame.cast({column: pl.String for column in mixed if column in frame}) for frame in frames]
        return cls(
            name or f"{tables[0].name} and {len(tables) - 1} more",
            pl.concat(frames, how="diagonal"),
            pl.concat(places),
            tuple(origins),
            tuple(note for table in tables for note in table.notes),
            {spellings[folded(column)]: names for table in tables for column, names in table.aliases.items()},
            all(table.point_is_usual for table in tables),
            hints=tables[0].hints,
        )

    def replacing(self, replacements: Replacements) -> Self:
        return replace(self, replacements=replacements) if replacements and replacements != self.replacements else self

    def with_dates_in(self, form: str | None) -> Self:
        if form is None:
            return self
        return replace(self, cells=with_iso_dates(self.cells, form, self.name, self.places["line"]))

    @cached_property
    def answers(self) -> dict[Hashable, Any]:
        """For `once_a_table`. A changed copy starts with none."""
        return {}

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.columns

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        """A column's own name counts before another's alias."""
        named: dict[str, list[str]] = {}
        for column in self.columns:
            named.setdefault(folded(column), []).append(column)
        also_called: dict[str, list[str]] = {}
        for column, aliases in self.aliases.items():
            for alias in set(map(folded, aliases)):
                also_called.setdefault(alias, []).append(column)
        return also_called | named

    @property
    def height(self) -> int:
        return self.cells.height

    def find(self, *names: str) -> str | None:
        for name in names:
            matches = self._by_folded_name.get(folded(name), [])
            if name in matches:
                return name
            if len(matches) > 1:
                raise InputError(f"{self.name} has several columns called {name!r}; name one of {listed(matches)}")
            if matches:
                return matches[0]
        return None

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            line = self.hints.lines_above.get(folded(name))
            cure = f"if line {line} is the header, set header_row = {line}" if line else suggestion(name, self.columns)
            raise InputError(f"{self.name} has no column {name!r}; {cure}{self.hints.about_encoding(name)}")
        return found

    def known_at_column(self, named: str | None) -> str | None:
        """The column that says when each value came out: the one that the study names, or one called `known_at`."""
        return self.column(named) if named else self.find("known_at")

    def lacking(self, name: str) -> list[str]:
        column = folded(self.column(name))
        return [origin.name for origin in self.origins if column not in origin.columns]

    def require_in_every_file(self, column: str) -> None:
        if lacking := self.lacking(column):
            raise InputError(f"{lacking[0]} has no column {column!r}, as other files of {self.name} do; rename it")

    def notes_with(self, more: Iterable[str]) -> tuple[str, ...]:
        """Its own notes, and then these under its name."""
        return self.notes + tuple(f"{self.name}: {note}" for note in more)

    def filter(self, keep: pl.Series) -> Self:
        return replace(self, cells=self.cells.filter(keep), places=self.places.filter(keep))

    def with_other_columns(self, cells: pl.DataFrame, **changes: Any) -> Self:
        """Columns are added or left out, and none is changed, so what was sampled of them still holds."""
        changed = replace(self, cells=cells, **changes)
        changed._samples.update(self._samples)
        return changed

    def place(self, row: int) -> str:
        origin = self.origins[self.places["origin"][row]]
        return f"{origin.name}, {origin.row_word} {self.places['line'][row]}"

    def require(self, holds: pl.Series, name: str, problem: str) -> None:
        """Refuse the first row where `holds` is false. `problem` goes on from the cell, as in "is negative; ..."."""
        with self._reading(name):
            refuse_first(~holds, problem)

    def text(self, name: str) -> pl.Series:
        with self._reading(name) as cells:
            return computed(plainly_spaced(cells.cast(pl.String)), pl.first().str.strip_chars().replace("", None))

    def numbers(
        self, name: str, *, decimal: DecimalMark | None = None, missing: Sequence[float | str] = ()
    ) -> pl.Series:
        with self._reading(name) as cells:
            return parse_numbers(
                cells,
                decimal=decimal,
                missing=missing,
                replacements=self.replacements,
                point_is_usual=self.point_is_usual,
                mark_elsewhere=self._evident_mark,
            ).alias(cells.name)

    @once_a_table
    def moments(self, name: str, *, order: DateOrder | None = None) -> Moments:
        with self._reading(name) as cells:
            try:
                return parse_moments(cells, order)
            except CellError as error:
                if error.problem != NOT_A_DATE:
                    raise
                if form := suggested_format(self.sample(cells.name)):
                    raise AmbiguousCellError(error.row, f'is in a rare form; set date_format = "{form}"') from None
                if error.row == 0:
                    raise CellError(0, f"is not a date; {self._cure_for_first_date(cells)}") from None
                raise

    def _cure_for_first_date(self, cells: pl.Series) -> str:
        if self.hints.header_line and not any(map(str.isdigit, str(cells[0]))):
            return f"mend it, or set header_row = {self.hints.header_line} to skip all down to the first date"
        return f'mend it, or spell its form as in date_format = "%d.%m.%Y"{self.hints.about_encoding()}'

    def sample(self, column: str) -> list[str]:
        """Some filled cells from all over a column, as text."""
        if column not in self._samples:
            cells = self.cells[column]
            filled = spread_sample(cells, 20).cast(pl.String).to_list() if _is_flat(cells) else []
            self._samples[column] = [text for cell in filled if (text := cell.strip())]
        return self._samples[column]

    @cached_property
    def _samples(self) -> dict[str, list[str]]:
        """Each series of a wide table looks at all its columns."""
        return {}

    @once_a_table
    def _evident_mark(self) -> DecimalMark | None:
        texts = [
            cell for column, dtype in self.cells.schema.items() if dtype == pl.String for cell in self.sample(column)
        ]
        return evident_mark(pl.Series(texts, dtype=pl.String))

    @contextmanager
    def _reading(self, name: str) -> Iterator[pl.Series]:
        cells = self.cells[self.column(name)]
        if not _is_flat(cells):
            raise InputError(
                f"{self.name}: column {cells.name!r} holds {cells.dtype}; save it as numbers, dates or text"
            )
        try:
            yield cells
        except CellError as error:
            cell = quoted(cells.slice(error.row, 1).cast(pl.String).item())
            kind = AmbiguityError if isinstance(error, AmbiguousCellError) else InputError
            raise kind(f"{self.place(error.row)}: {cell} in column {cells.name!r} {error.problem}") from None


def _within_the_calendar(cells: pl.Series) -> pl.Series:
    """polars panics when it prints a time that is ages away. Clipped, it is still refused as out of range."""
    per_day = {"ms": 86_400_000, "us": 86_400_000_000}.get(getattr(cells.dtype, "time_unit", ""))
    if cells.dtype != pl.Date and not (cells.dtype == pl.Datetime and per_day):
        return cells
    farthest = 700_000 * (per_day or 1)
    return cells.to_physical().clip(-farthest, farthest).cast(cells.dtype)


def _is_flat(cells: pl.Series) -> bool:
    return not (cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration))


def listed(names: Sequence[object], most: int = 12) -> str:
    return some_of([quoted(name) for name in names], most)
