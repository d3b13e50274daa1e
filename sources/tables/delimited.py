"""From the bytes of a CSV or TSV file to a raw table of text."""

import csv
import io
import re
from itertools import islice

import polars as pl

from sources.errors import InputError
from sources.tables.date_forms import looks_like_date
from sources.tables.limits import MAX_LINE_BYTES, check_limit, check_shape
from sources.tables.numbers import looks_like_number
from sources.tables.raw import RawTable

_SEPARATORS = ",;\t|"
_WESTERN = ("windows-1252", "latin-1")
_SAMPLE_BYTES = 2**15
_SAMPLE_LINES = 200


def read_delimited(content: bytes, name: str, encoding: str | None = None) -> RawTable:
    line_count = _count_lines(content)
    _check_before_decoding(content, line_count, name)
    content, undecoded = (_decoded(content, name, encoding), b"") if encoding else _as_utf8(content, name)
    _require_a_table(content, name)
    if b"\r" in content[:_SAMPLE_BYTES] and re.search(rb"\r[^\n]", content[:_SAMPLE_BYTES]):
        content = re.sub(rb"\r+\n", b"\n", content).replace(b"\r", b"\n")
        line_count = _count_lines(content)
    sample = _edge_lines(content, name)
    separator = _separator(sample)
    width = max(len(_split(line, separator)) for line in sample)
    check_shape(name, line_count, width)
    # polars takes a quote after a space for part of the text.
    cells = None if any(f'{separator} "' in line for line in sample) else _read(content, separator, width)
    if cells is None:
        content, width = _requoted(content, separator, name)
        check_shape(name, line_count, width)
        cells = _read(content, separator, width)
    if cells is None:
        raise InputError(f"{name} is not well-formed CSV; open it in a spreadsheet and save it again")
    lines = pl.int_range(1, cells.height + 1, dtype=pl.UInt32, eager=True)
    if cells.height < line_count:
        lines = _lines_past_quoted_breaks(cells, lines, separator, name)
    return RawTable(name, cells, lines, separator, undecoded)


def _count_lines(content: bytes) -> int:
    import numpy as np  # several times quicker than bytes.count

    codes = np.frombuffer(content, np.uint8)
    end = b"\n" if b"\n" in content else b"\r"
    breaks = sum(int(np.count_nonzero(codes[at : at + 2**20] == ord(end))) for at in range(0, len(codes), 2**20))
    return breaks if content.endswith(end) else breaks + 1


def _check_before_decoding(content: bytes, line_count: int, name: str) -> None:
    """Decoding takes several times the file's size, so the limits are first tried on a typical line of the bytes."""
    *whole, rest = content[: MAX_LINE_BYTES + 1].splitlines() or [b""]
    check_limit(name, len(rest), MAX_LINE_BYTES, "bytes in a line")
    typical = whole[len(whole) // 2] if whole else b""
    check_shape(name, line_count, max(typical.count(separator) for separator in _SEPARATORS.encode()))


def _decoded(content: bytes, name: str, encoding: str) -> bytes:
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError as error:
        raise InputError(f"{name} is not in the encoding {encoding!r} ({error}); set another, or none") from None


def _as_utf8(content: bytes, name: str) -> tuple[bytes, bytes]:
    """The text, and its first bytes as they were if nothing in it says how it is encoded."""
    if content.isascii():
        return content, b""
    from bs4.dammit import UnicodeDammit

    # A byte-order mark decides, else the first of these that fits. Statistical detection misreads short files.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", *_WESTERN])
    if decoded.unicode_markup is None:
        raise InputError(f"{name} is too large to decode in the memory at hand; split it")
    if decoded.original_encoding == "utf-8":
        return decoded.markup, b""
    return decoded.unicode_markup.encode(), content[:_SAMPLE_BYTES] if decoded.original_encoding in _WESTERN else b""


def _require_a_table(content: bytes, name: str) -> None:
    if b"\0" in content:
        raise InputError(f"{name} is not text, or is damaged; save it as CSV (UTF-8), Excel or Parquet")
    if re.match(rb"\s*(<!doctype|<html|<\?xml|[\[{]\s*[\[{\"])", content[:200], re.IGNORECASE):
        raise InputError(f"{name} is a web page, XML or JSON, not a table; save the data as CSV, Excel or Parquet")


def _edge_lines(content: bytes, name: str) -> list[str]:
    """Whole lines from both ends, where titles and notes are."""
    stream = io.BytesIO(content)
    lines = list(islice(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), _SAMPLE_LINES))
    check_limit(name, max(map(len, lines), default=0), MAX_LINE_BYTES, "bytes in a line")
    lines += content[max(stream.tell(), len(content) - _SAMPLE_BYTES) :].split(b"\n")[1:][-30:]
    return [line.decode().rstrip("\r\n") for line in lines] or [""]


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True)) or [""]
    except csv.Error:
        return line.split(separator)


def _separator(sample: list[str]) -> str:
    """The one that lays bare the most dates and numbers. Counting alone cannot tell "2020-01-02;1,5" from two cells."""
    text = "".join(sample)
    present = [separator for separator in _SEPARATORS if separator in text]
    if len(present) < 2:
        return present[0] if present else ","

    def score(separator: str) -> tuple[int, int]:
        rows = [row for line in sample[:: 1 + len(sample) // 30] if len(row := _split(line, separator)) > 1]
        cells = [cell.strip() for row in rows for cell in row[:40]]
        return sum(5 * looks_like_date(cell) + looks_like_number(cell) for cell in cells), len(rows)

    return max(present, key=score)


def _read(content: bytes, separator: str, width: int) -> pl.DataFrame | None:
    """None if polars finds a longer row, or quotes that break the rules."""
    schema = {f"column_{index}": pl.String for index in range(width)}
    try:
        return pl.read_csv(
            content,
            has_header=False,
            separator=separator,
            schema=schema,
            missing_columns="insert",
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError:
        return None


def _requoted(content: bytes, separator: str, name: str) -> tuple[bytes, int]:
    """The file as the more forgiving csv module reads it, written by the rules, and the width of its longest row."""
    output = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    writer = csv.writer(output, delimiter=separator, lineterminator="\n")
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    width, start = 1, 1
    try:
        for row in reader:
            width, start = max(width, len(row)), reader.line_num + 1
            writer.writerow(row)
    except csv.Error:
        raise _unclosed_quote(name, start) from None
    output.seek(0)
    return output.buffer.read(), width


def _lines_past_quoted_breaks(cells: pl.DataFrame, lines: pl.Series, separator: str, name: str) -> pl.Series:
    breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
    lines = lines + breaks.cum_sum() - breaks
    # A cell may hold a line break. One that holds what looks like further rows has swallowed them.
    gap = re.escape(separator)
    row_inside = rf"\n(?:[^\n]*{gap})?\s*\d+[-/. ]?\w+[-/. ]?\d+[^\n{gap}]*(?:{gap}|\n|$)"
    swallows = pl.all().str.contains(row_inside) & pl.all().str.contains(rf"\n[^\n]*\S{gap}\S")
    faulty = cells.select(pl.any_horizontal(swallows)).to_series()
    if faulty.any():
        raise _unclosed_quote(name, lines.filter(faulty)[0])
    return lines


def _unclosed_quote(name: str, line: int) -> InputError:
    return InputError(f'{name}, line {line}: a quote (") is not closed and swallows the next rows; close or delete it')
