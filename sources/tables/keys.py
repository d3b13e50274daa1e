"""The keys of a study that say how to read a file, whatever it holds, and which cells are a series."""

from typing import Annotated

from pydantic import AfterValidator, Field

from sources.model import Model
from sources.release import Zone
from sources.source import StudyPath
from sources.tables.date_format import checked_format
from sources.tables.date_forms import DateOrder
from sources.tables.numbers import DecimalMark
from sources.tables.read import read_table
from sources.tables.repeats import Duplicates
from sources.tables.series_rows import Where
from sources.tables.table import Table

_Counted = Annotated[int, Field(ge=1, strict=True)]


def _checked_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise ValueError(f"{encoding!r} is no encoding; write one such as 'gbk', 'cp932' or 'cp1251'") from None
    return encoding


class CellKeys(Model):
    """Rare ways of writing a date or a number. Frames have them as well as files."""

    date_format: Annotated[str, AfterValidator(checked_format)] | None = None
    replace: dict[Annotated[str, Field(pattern=r"\S")], float | str] = Field(default_factory=dict)


class FileKeys(CellKeys):
    path: StudyPath
    """A file, or a pattern for several that hold one table between them."""
    sheet: str | None = None
    member: str | None = None
    """A file in a zip archive, or a pattern for several."""
    encoding: Annotated[str, AfterValidator(_checked_encoding)] | None = None
    table: _Counted | None = None
    """Which of the tables that stand one below another."""
    header_row: _Counted | None = None

    def read(self) -> Table:
        return read_table(
            self.path,
            sheet=self.sheet,
            member=self.member,
            encoding=self.encoding,
            table=self.table,
            header_row=self.header_row,
            date_format=self.date_format,
        ).replacing(self.replace)


class SeriesKeys(CellKeys):
    """Which cells of a table are the series, and the answers to whatever the table leaves open."""

    column: str | None = None
    known_at: str | None = None
    date_column: str | None = None
    time_column: str | None = None
    date_order: DateOrder | None = None
    zone: Zone | None = None
    decimal: DecimalMark | None = None
    where: Where = Field(default_factory=dict)
    duplicates: Duplicates = "refuse"
    missing: tuple[float | str, ...] = ()
    vintage_files: bool = False
    """Each file is the whole series as it stood in the day, month or quarter that its name holds."""
    vintage_day: Annotated[int, Field(ge=1, le=92, strict=True)] | None = None
    """The day of its month or quarter by which each vintage was out."""
