"""From a file of any accepted kind to a table. The kind is told from the content, since names mislead."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

import polars as pl

from sources.errors import InputError
from sources.tables.archive import is_archive, members
from sources.tables.date_format import with_iso_dates
from sources.tables.delimited import read_delimited
from sources.tables.files import decompressed, file_content, matching_files
from sources.tables.layout import Ragged, find_table
from sources.tables.limits import MAX_BYTES, check_limit, check_shape
from sources.tables.table import Table

__all__ = ["Ragged", "parse_table", "read_table"]

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Reading(TypedDict, total=False):
    """All but `ragged` are the keys of `FileKeys`."""

    ragged: Ragged
    sheet: str | None
    member: str | None
    encoding: str | None
    table: int | None
    header_row: int | None
    date_format: str | None


def read_table(path: Path, **reading: Unpack[Reading]) -> Table:
    files = ((str(file), file_content(file)) for file in matching_files(path))
    return _as_one_table(files, str(path), reading)


def parse_table(content: bytes, name: str, **reading: Unpack[Reading]) -> Table:
    check_limit(name, len(content), MAX_BYTES, "bytes")
    return _as_one_table([(name, content)], name, reading)


def _as_one_table(files: Iterable[tuple[str, bytes]], name: str, reading: Reading) -> Table:
    tables: list[Table] = []
    rows = columns = 0
    for file, content in _unpacked(files, reading.get("member")):
        tables.append(_parsed(content, file, reading))
        rows, columns = rows + tables[-1].height, max(columns, len(tables[-1].columns))
        check_shape(name, rows, columns)
    return Table.stack(tables, name)


def _unpacked(files: Iterable[tuple[str, bytes]], member: str | None) -> Iterator[tuple[str, bytes]]:
    for name, packed in files:
        content = decompressed(packed, name)
        if not is_archive(content, name):
            yield name, content
            continue
        for inner_name, inner in members(content, name, member):
            if is_archive(inner, inner_name):
                raise InputError(f"{inner_name} is an archive within an archive; unpack it")
            yield inner_name, inner


def _parsed(content: bytes, name: str, reading: Reading) -> Table:
    date_format = reading.get("date_format")
    if content.startswith(b"PAR1"):
        return _read_parquet(content, name).with_dates_in(date_format)
    if content.startswith(_WORKBOOK_SIGNATURES):
        from sources.tables.workbook import read_workbook

        raw = read_workbook(content, name, reading.get("sheet"))
    else:
        raw = read_delimited(content, name, reading.get("encoding"))
    if date_format:
        raw = replace(raw, cells=with_iso_dates(raw.cells, date_format, raw.name, raw.lines))
    return find_table(raw, reading.get("ragged", "refuse"), reading.get("table"), reading.get("header_row"))


def _read_parquet(content: bytes, name: str) -> Table:
    # polars' own reader can abort the process on a damaged file.
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        footer = pq.read_metadata(pa.BufferReader(content))
        check_shape(name, footer.num_rows, footer.num_columns)
        size = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
        check_limit(name, size, MAX_BYTES, "bytes when decompressed")
        # As a dictionary, a text that repeats is held once.
        texts = [column.path for column in footer.schema if column.logical_type.type == "STRING"]
        stored = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
        stored.validate(full=True)
        return Table.from_frame(pl.DataFrame(stored).cast({pl.Categorical: pl.String}), name)
    except (pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} is a damaged Parquet file ({cause}); download or save it again") from None
