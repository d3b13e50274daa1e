"""Which rows of a raw table name its columns, and the names that they give."""

import re
from collections import Counter
from dataclasses import dataclass

from sources.errors import InputError
from sources.tables.cells import MISSING_MARKS
from sources.tables.raw import DATE_HEADER, MOST_NOTE_ROWS, Body, RawTable, Row
from sources.tables.table import folded

_ROWS_TO_SHOW_USE = 50


@dataclass(frozen=True)
class Head:
    header: int | None
    """The row with the names."""
    labels: range
    """All the rows that say something of each column."""
    start: int
    """The first row of data."""


def stated_head(raw: RawTable, body: Body, line: int) -> Head:
    """The data begins with the first date below the header."""
    found = (raw.lines == line).arg_true()
    if found.is_empty():
        raise InputError(f"{raw.name} has nothing in {raw.row_word} {line}, which header_row names; count from 1")
    header = found[0]
    below = range(header + 1, min(raw.cells.height, header + MOST_NOTE_ROWS))
    start = next((index for index in below if body.has_key(raw.row(index))), header + 1)
    return Head(header, range(header, start), start)


def found_head(raw: RawTable, body: Body) -> Head:
    above: list[Row] = []
    for index in range(min(raw.cells.height, MOST_NOTE_ROWS)):
        if body.is_data(row := raw.row(index)):
            break
        above.append(row)
    candidates = [index for index, row in enumerate(above) if body.is_label(row)]
    has_no_data = len(above) == min(raw.cells.height, MOST_NOTE_ROWS)
    if not body.is_dated and not body.numeric and (has_no_data or not candidates):
        return Head(0, range(1), 1)
    if not candidates:
        # pandas writes ",0" above a series with no name.
        return Head(0, range(1), 1) if above and not above[0][body.key] else Head(None, range(0), 0)

    header = _best_header(raw, body, above, candidates)

    def is_metadata(index: int) -> bool:
        """Such as "Decimals;4". It belongs to the head only between two of its other rows."""
        return index in candidates or re.fullmatch(r"\D+", above[index][body.key]) is not None

    first = last = header
    for index in range(header + 1, len(above)):
        if not is_metadata(index):
            break
        if index in candidates:
            last = index
    for index in reversed(range(header)):
        if raw.follows_a_gap(index + 1) or not is_metadata(index):
            break
        if index in candidates:
            first = index
    return Head(header, range(first, last + 1), last + 1)


def _best_header(raw: RawTable, body: Body, above: list[Row], candidates: list[int]) -> int:
    dated = [row for row in above if body.has_key(row)]
    dated += map(raw.row, range(len(above), min(raw.cells.height, len(above) + _ROWS_TO_SHOW_USE)))
    used = [column for column, cells in enumerate(zip(*dated, strict=True)) if any(cells) and column != body.key]

    def merit(index: int) -> tuple[int, bool, bool, int, int]:
        row = above[index]
        named = [row[column] for column in body.numeric or range(len(row)) if row[column].lower() not in MISSING_MARKS]
        is_units = all(re.fullmatch(r"[(\[].*[)\]]", cell) for cell in named)
        names_dates = bool(DATE_HEADER.search(folded(row[body.key]))) and len(row[body.key]) < 30
        return len(named), not is_units, names_dates, len([column for column in used if row[column]]), index

    header = max(candidates, key=merit)
    # Yahoo's header is three rows: Price, Ticker and Date. The first has the names.
    if folded(above[header][body.key]) == "ticker" and header - 1 in candidates:
        return header - 1
    return header


def label_rows(raw: RawTable, head: Head) -> dict[int, Row]:
    """A merged cell is saved in its first column only. Here it stands over each column that it spans."""
    rows = {index: raw.row(index) for index in head.labels}
    if head.header is None:
        return rows
    fullest = max(rows, key=lambda index: (_count_filled(rows[index]), index == head.header))
    for index in range(head.labels.start, fullest):
        is_title = not any(rows[index][1:])
        if not is_title:
            rows[index] = _spread(rows[index], rows[fullest])
    return rows


def _count_filled(row: Row) -> int:
    return len([cell for cell in row if cell])


def _spread(row: Row, below: Row) -> Row:
    spread = list(row)
    for column in range(1, len(row)):
        if not spread[column] and below[column] and below[column - 1]:
            spread[column] = spread[column - 1]
    uses = Counter(filter(None, below))
    first_of_a_set = next((column for column, label in enumerate(below) if uses[label] > 1), None)
    # A label that was typed over the middle or the end of its columns does not say where they begin.
    if first_of_a_set is not None and not row[first_of_a_set] and tuple(spread) != row:
        return ("",) * len(row)
    return tuple(spread)


def column_names(top: Row, labels: list[Row]) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """A distinct name for each column, and all that the header rows call it."""
    said = [tuple(" ".join(row[index].split()) for row in labels if row[index]) for index in range(len(top))]
    uses = Counter(map(folded, top))
    names = [
        f"column {index + 1}" if not label else " ".join(label.split() if uses[folded(label)] == 1 else said[index])
        for index, label in enumerate(top)
    ]
    while clashes := {name for name, count in Counter(map(folded, names)).items() if count > 1}:
        names = [f"{name} ({index + 1})" if folded(name) in clashes else name for index, name in enumerate(names)]
    by_position = [(f"{label} ({index + 1})",) if label else () for index, label in enumerate(top)]
    return names, {name: said[index] + by_position[index] for index, name in enumerate(names)}
