"""From a file of any accepted kind to a table. The kind is told from the content, since names mislead."""

from pathlib import Path

import polars as pl

from sources.errors import InputError
from sources.tables.delimited import read_delimited
from sources.tables.files import decompressed, file_content, matching_files
from sources.tables.layout import Ragged, find_table
from sources.tables.limits import MAX_BYTES, check_limit, check_shape
from sources.tables.table import Table

__all__ = ["Ragged", "parse_table", "read_table"]

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: Path, *, sheet: str | None = None, ragged: Ragged = "refuse") -> Table:
    tables: list[Table] = []
    rows = columns = 0
    for file in matching_files(path):
        tables.append(parse_table(file_content(file), str(file), sheet=sheet, ragged=ragged))
        rows, columns = rows + tables[-1].height, max(columns, len(tables[-1].columns))
        check_shape(str(path), rows, columns)
    return Table.stack(tables, str(path))


def parse_table(content: bytes, name: str, *, sheet: str | None = None, ragged: Ragged = "refuse") -> Table:
    check_limit(name, len(content), MAX_BYTES, "bytes")
    content = decompressed(content, name)
    if content.startswith(b"PAR1"):
        return _read_parquet(content, name)
    if content.startswith(_WORKBOOK_SIGNATURES):
        from sources.tables.workbook import read_workbook

        return find_table(read_workbook(content, name, sheet), ragged)
    return find_table(read_delimited(content, name), ragged)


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
