"""The cells of a file or sheet, and how its rows of data are told from the others."""

import re
from dataclasses import dataclass, replace

import polars as pl

from sources.tables.date_forms import looks_like_date
from sources.tables.numbers import has_decimal_comma, looks_like_number
from sources.tables.numeric_dates import numeric_form
from sources.tables.table import folded

Row = tuple[str, ...]

DATE_HEADER = re.compile(r"date|datum|fecha|time|epoch|period|^(day|month|year|quarter|week.*|t|ts|dt|ds|yyyy.*)$")
_SUMMARY = re.compile(r"(grand )?totals?|sum|average|mean|median|min|max|count|rows|records|gesamt|summe")
_SENTENCE = re.compile(r"\W*[^\W\d]+:? .*[^\W\d]{3}")  # "Retrieved on March 3, 2024" has a number in its second cell
MOST_NOTE_ROWS = 1000


@dataclass(frozen=True)
class RawTable:
    """Every cell of a file or sheet as text, before anything is known of its layout."""

    name: str
    cells: pl.DataFrame
    lines: pl.Series
    separator: str | None
    """None for a workbook."""
    undecoded: bytes = b""
    """The first bytes of a text that was not UTF-8, and whose encoding the study does not state."""

    def row(self, index: int) -> Row:
        return tuple((cell or "").strip() for cell in self.cells.row(index))

    def part(self, start: int, end: int) -> "RawTable":
        return replace(self, cells=self.cells[start:end], lines=self.lines[start:end])

    def follows_a_gap(self, index: int) -> bool:
        return index > 0 and bool(self.lines[index] > self.lines[index - 1] + 1)

    @property
    def row_word(self) -> str:
        return "line" if self.separator else "row"


def _is_numeric_date(cell: str) -> bool:
    return re.fullmatch(r"\d{4,19}(\.\d+)?", cell, re.ASCII) is not None and numeric_form(float(cell)) is not None


@dataclass(frozen=True)
class Body:
    """What the rows of data look like, from a sample of the whole raw table."""

    key: int
    """The column by which a row of data is known: of dates if there is one."""
    is_dated: bool
    key_is_number: bool
    numeric: tuple[int, ...]
    """The other columns that hold numbers."""
    has_decimal_commas: bool

    @classmethod
    def of(cls, raw: RawTable) -> "Body":
        step = max(1, raw.cells.height // 12)
        rows = [raw.row(index) for index in range(step // 2, raw.cells.height, step)]
        columns = list(zip(*rows, strict=True))
        numbers = [sum(map(looks_like_number, column)) for column in columns]
        # Dates come early in a row, and looking at every cell of a wide sheet would take longer than reading it.
        dates = [sum(map(looks_like_date, column)) for column in columns[:200]]
        coded = [sum(map(_is_numeric_date, column)) for column in columns[:200]]
        counts = next((counts for counts in (dates, coded) if max(counts) * 2 > max(numbers)), None)
        if counts is None and any(dates):
            counts = dates
        best = counts or numbers
        key = best.index(max(best))
        numeric = tuple(index for index, count in enumerate(numbers) if count and index != key)
        commas = any(has_decimal_comma(cell) for row in rows for cell in row)
        return cls(key, counts is not None, counts is not dates, numeric, commas)

    def has_key(self, row: Row) -> bool:
        return looks_like_date(row[self.key]) or (self.key_is_number and looks_like_number(row[self.key]))

    def has_numbers(self, row: Row) -> bool:
        return any(looks_like_number(row[index]) for index in self.numeric)

    def is_data(self, row: Row) -> bool:
        if not self.has_key(row):
            return False
        if self.numeric:
            return self.has_numbers(row)
        return len([cell for cell in row if cell]) > 1

    def is_label(self, row: Row) -> bool:
        """A row with numbers and no date is data with a bad date, unless it says what else it is."""
        if self.has_key(row):
            return False
        key = folded(row[self.key])
        return not self.has_numbers(row) or row[0].endswith(":") or (key.isalpha() and bool(DATE_HEADER.search(key)))

    def is_note(self, row: Row) -> bool:
        if self.has_key(row):
            return False
        first = next((cell for cell in row if cell), "")
        is_summary = any(_SUMMARY.fullmatch(folded(cell).rstrip(":")) for cell in (first, row[self.key]))
        is_sentence = first.startswith("# ") or first.endswith(":") or (self.key == 0 and _SENTENCE.match(first))
        return is_summary or bool(is_sentence) or not self.has_numbers(row)


def holds_dated_rows(raw: RawTable) -> bool:
    if raw.cells.is_empty():
        return False
    body = Body.of(raw)
    return body.is_dated and bool(body.numeric)
