"""Series that stand side by side, each with its own column of dates, as a terminal exports them."""

import re
from dataclasses import replace

from sources.errors import InputError
from sources.tables.date_column import date_columns
from sources.tables.table import Table, folded, once_a_table

_UNNAMED = re.compile(r"column \d+|unnamed: \d+")
_COPY_NUMBER = re.compile(r"(\.\d+| \(\d+\))+$")


@once_a_table
def blocks(table: Table) -> dict[str, list[str]]:
    """Each column of dates and the columns after it. Empty unless the dates are headed alike: others, such as a
    date of release, have another meaning."""
    dates = date_columns(table)
    if len(dates) < 2 or len({_header(table, date) for date in dates}) > 1:
        return {}
    starts = [table.columns.index(date) for date in dates]
    ends = [*starts[1:], len(table.columns)]
    found = {date: table.columns[start + 1 : end] for date, start, end in zip(dates, starts, ends, strict=True)}
    are_named = all(columns and _header(table, columns[0]) for columns in found.values())
    return found if are_named else {}


def _header(table: Table, column: str) -> str:
    """As the header's own row has it, before it was made distinct."""
    name = (table.aliases.get(column) or [column])[-1]
    return "" if _UNNAMED.fullmatch(folded(column)) else _COPY_NUMBER.sub("", folded(name))


def block_of(table: Table, column: str, date_column: str | None) -> Table:
    """Without the dates of the other blocks. The block's own no longer answer to the name that stands over it."""
    if not (found := blocks(table)):
        return table
    aliases = {name: others for name, others in table.aliases.items() if name not in found}
    values = replace(table, aliases=aliases).column(column)
    own = next((date for date, columns in found.items() if values in columns), None)
    if own is None:
        return table
    if date_column and (named := table.column(date_column)) != own:
        if named not in found:
            return table
        if not table.text(named).equals(table.text(own)):
            raise InputError(f"{table.name}: the dates of {values!r} are in {own!r}, not {named!r}; remove date_column")
    return table.with_other_columns(table.cells.drop(found.keys() - {own}), aliases=aliases)
