"""From the bytes of an Excel workbook to a raw table of text."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator

import fastexcel
import polars as pl

from sources.errors import InputError
from sources.model import suggestion
from sources.tables.cells import AmbiguityError
from sources.tables.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_limit, check_shape
from sources.tables.raw import RawTable, holds_dated_rows
from sources.tables.table import folded, listed

_FRONT_MATTER = re.compile(r"(table of )?contents|notes?|read ?me|about|info|meta ?data|cover")
_FILLED_CELL = re.compile(rb""" r=["']([A-Z]+)(\d{1,10})["'][^>/]*>""")
_SHARED_TEXT = re.compile(rb"<si\b.*?(?=<si\b|\Z)", re.DOTALL)
_SHARED_TEXT_USE = re.compile(rb' t="s"[^>]*><v>(\d{1,10})<')
_UNPACKED = "bytes when decompressed"
_DAMAGE = (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def read_workbook(content: bytes, name: str, sheet: str | None) -> RawTable:
    check_limit(name, len(content), MAX_WORKBOOK_BYTES, "bytes in a workbook")
    try:
        if content.startswith(b"PK"):
            _check_archive(content, name)
        return _chosen_sheet(fastexcel.read_excel(content), name, sheet)
    except BaseException as error:
        # A cut-off .xls makes calamine panic, and the class of a Rust panic cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be opened as a workbook ({cause}); save it again with no password") from None


def _check_archive(content: bytes, name: str) -> None:
    """A small workbook can fill the memory: a sheet is held as a full rectangle, and a shared text once per use."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        size = sum(member.file_size for member in members)
        check_limit(name, size, MAX_WORKBOOK_BYTES, _UNPACKED)
        uses: Counter[bytes] = Counter()
        text_sizes: list[int] = []
        for member in members:
            if member.filename.lower().endswith("sharedstrings.xml"):
                text_sizes = [text.end() - text.start() for text in _SHARED_TEXT.finditer(archive.read(member))]
                continue
            rows = columns = 0
            for piece in _pieces(archive, member):
                if "worksheets/" in member.filename and (found := _FILLED_CELL.findall(piece)):
                    letters, numbers = zip(*found, strict=True)
                    rows = max(rows, *map(int, set(numbers)))
                    columns = max(columns, *map(_column_number, set(letters)))
                    check_shape(name, rows, columns, MAX_WORKBOOK_CELLS)
                    uses.update(_SHARED_TEXT_USE.findall(piece))
    size += sum(text_sizes[int(index)] * count for index, count in uses.items() if int(index) < len(text_sizes))
    check_limit(name, size, MAX_WORKBOOK_BYTES, _UNPACKED)


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Read to the end, a member that understates its size fails its checksum. Pieces overlap by more than a tag."""
    with archive.open(member) as stream:
        piece = b""
        while fresh := stream.read(2**22):
            yield (piece := piece[-200:] + fresh)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def _chosen_sheet(book: fastexcel.ExcelReader, name: str, sheet: str | None) -> RawTable:
    if sheet is not None:
        matches = [title for title in book.sheet_names if folded(title) == folded(sheet)]
        if not matches:
            raise InputError(f"{name} has no sheet {sheet!r}; {suggestion(sheet, book.sheet_names)}")
        return _raw_table(book, name, sheet if sheet in matches else matches[0])
    titles = [title for title in book.sheet_names if not _FRONT_MATTER.fullmatch(folded(title))] or book.sheet_names
    if len(titles) == 1:
        return _raw_table(book, name, titles[0])
    with_data: list[RawTable] = []
    for title in titles:
        if len(with_data) < 2 and holds_dated_rows(raw := _raw_table(book, name, title)):
            with_data.append(raw)
    if len(with_data) != 1:
        raise AmbiguityError(f"{name} has several sheets; set sheet to one of {listed(titles)}")
    return with_data[0]


def _raw_table(book: fastexcel.ExcelReader, name: str, title: str) -> RawTable:
    sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
    check_shape(name, sheet.height, sheet.width, MAX_WORKBOOK_CELLS)
    text = sheet.to_polars()
    # As text a number is cut to nine decimals, and as a number a text or a date is lost: it takes both readings.
    exact = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="float").to_polars()
    restored = [
        pl.when(pl.col(column).cast(pl.Float64, strict=False) != numbers)
        .then(pl.lit(numbers).cast(pl.String))
        .otherwise(pl.col(column))
        .alias(column)
        for column, numbers in zip(text.columns, exact, strict=True)
    ]
    where = name if len(book.sheet_names) == 1 else f"{name}, sheet {title!r}"
    return RawTable(where, text.select(restored), pl.int_range(1, text.height + 1, eager=True), separator=None)
