"""The rows of a long table that belong to one series."""

from dataclasses import replace

import polars as pl

from sources.errors import InputError
from sources.model import suggestion
from sources.tables.cells import AmbiguityError, plainly_spaced
from sources.tables.series_columns import entity_columns
from sources.tables.table import Table, listed, once_a_table

Where = dict[str, str | int | tuple[str | int, ...]]


def chosen_rows(table: Table, where: Where, date_column: str) -> Table:
    for column, wanted in where.items():
        written = pl.Series(map(str, wanted if isinstance(wanted, tuple) else [wanted]), dtype=pl.String)
        names = plainly_spaced(written).str.strip_chars().to_list()
        table = _rows_named(table, column, names, date_column)
    # Two tickers that share no date would otherwise be spliced into one series without a word.
    for column in [] if where else entity_columns(table):
        if len(names := distinct_names(table, column)) > 1:
            several = f"{table.name} holds several series ({column} is {listed(names, 5)})"
            raise AmbiguityError(f"{several}; {how_to_choose(column, names[0])}")
    return table


def distinct_names(table: Table, column: str) -> list[str]:
    return table.text(column).drop_nulls().unique(maintain_order=True).to_list()


def how_to_choose(column: str, example: str) -> str:
    return f'choose one, as in where = {{ "{column}" = "{example}" }}'


def _rows_named(table: Table, column: str, names: list[str], date_column: str) -> Table:
    if lacking := table.lacking(column):
        raise InputError(f"{lacking[0]} has no column {column!r}, which `where` names; rename it")
    cells, known = _names_in(table, column)
    for name in names or [""]:
        if not (known == name).any():
            cure = suggestion(name, known[:10_000]) + table.hints.about_encoding(name)
            raise InputError(f"{table.name} has no row where {column} is {name!r}; {cure}")
    keep = cells.is_in(names).fill_null(False)
    notes = [f"{cells.null_count():,} row(s) have no {column}, and are left out"] if cells.has_nulls() else []
    # "spy" among "SPY" is a slip of the hand if it fills dates that SPY lacks, and another security if it shares any.
    dates = table.cells[date_column]
    for spelling in known.filter(_bare(known).is_in(_bare(pl.Series(names)).implode()) & ~known.is_in(names)):
        rows = (cells == spelling).fill_null(False)
        if not dates.filter(rows).is_in(dates.filter(keep).implode()).any():
            keep |= rows
            notes.append(f"{rows.sum():,} row(s) where {column} is {spelling!r} are taken as part of the series")
    return replace(table.filter(keep), notes=table.notes_with(notes))


@once_a_table
def _names_in(table: Table, column: str) -> tuple[pl.Series, pl.Series]:
    """Each row's, and each once."""
    cells = table.text(column)
    return cells, cells.drop_nulls().unique().sort()


def _bare(names: pl.Series) -> pl.Series:
    return names.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
