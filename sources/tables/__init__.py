"""Tables as people save them: CSV, TSV, Excel or Parquet, gzipped, zipped or not. Every fault is an `InputError`.

Getting a `Table`:

    keys.read()                                              what a study's `FileKeys` name
    read_table(path, **reading)                              a file, or all the files of a glob as one table
    parse_table(content, name, **reading)                    the bytes of a download
    Table.from_frame(frame, name)                            a polars frame
    Table.stack(tables)                                      several as one, columns matched by name
    matching_files(path), digest_files(path)                 what a path or glob names, and a digest of those bytes

`ragged="cut"` drops cells past the end of the header, for publishers known to leave them.

Using one. Names match whatever their case or padding, and each result is a Series as long as the table:

    table.columns, table.height, table.notes
    table.find("symbol", "ticker")                  the first of these that is a column, or None
    table.column("close")                           the column's own name, or an error with a did-you-mean
    table.text("team")                              stripped; null where empty
    table.numbers("close", decimal=None, missing=())   finite Float64; null where empty or NA
    table.moments("date", order=None)               dates or times; `.observed(zone)` gives them in UTC
    table.filter(mask)                              some of the rows, which keep their line numbers
    table.place(row)                                "prices.csv, line 17", for messages
    table.require(holds, "close", "is negative; ...")  an error that names the first row where `holds` is false
    find_date_column(table)                         the one column that holds dates, whatever its header

In a table of several files, a column that one file lacks is null in its rows; `table.lacking(name)` lists those files.
Where a key such as `date_order` would settle it, the error is an `AmbiguityError`.
`sources.tables.series` turns a table into a `Batch`.
"""

from sources.tables.cells import AmbiguityError
from sources.tables.date_column import find_date_column
from sources.tables.date_forms import DateOrder
from sources.tables.files import digest_files, matching_files
from sources.tables.numbers import DecimalMark
from sources.tables.read import Ragged, parse_table, read_table
from sources.tables.table import Table

__all__ = [
    "AmbiguityError",
    "DateOrder",
    "DecimalMark",
    "Ragged",
    "Table",
    "digest_files",
    "find_date_column",
    "matching_files",
    "parse_table",
    "read_table",
]
