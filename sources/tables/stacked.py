"""Tables that stand one below another in a file, as Ken French's monthly and annual returns do."""

from dataclasses import dataclass

import polars as pl

from sources.errors import InputError
from sources.tables.cells import MISSING_MARKS, AmbiguityError, computed, quoted
from sources.tables.header import found_head
from sources.tables.raw import DATE_HEADER, MOST_NOTE_ROWS, Body, RawTable
from sources.tables.table import folded

_TABLES_NAMED = 12


@dataclass(frozen=True)
class _Start:
    top: int
    """The table's first row, which may be a title."""
    title: str
    first_date: str


def chosen_table(raw: RawTable, body: Body, number: int | None, header_row: int | None) -> tuple[RawTable, list[str]]:
    """The rows of one table, and a note if it was not asked for by number."""
    starts = _starts(raw, body)
    notes = []
    if header_row and not number:
        number = max(1, len([start for start in starts if raw.lines[start.top] <= header_row]))
    if number is None and len(starts) > 1:
        choices = ", ".join(
            f"{place} ({raw.row_word} {raw.lines[start.top]}, {quoted(start.title)})"
            for place, start in enumerate(starts[:_TABLES_NAMED], 1)
        )
        # Years below months only sum them up. Tables with dates of one kind are rivals.
        if any(len(start.first_date) >= len(starts[0].first_date) for start in starts[1:]) or not all(
            start.first_date.isdigit() for start in starts[1:]
        ):
            raise AmbiguityError(f"{raw.name} holds {len(starts)} tables; set table to one of {choices}")
        notes.append(f"{raw.name}: read the first of its tables; for another, set table to one of {choices}")
    number = number or 1
    if number > len(starts):
        raise InputError(f"{raw.name} holds {len(starts)} table(s), so it has no table {number}; lower `table`")
    edges = [*(start.top for start in starts), raw.cells.height]
    return raw.part(edges[number - 1], edges[number]), notes


def _starts(raw: RawTable, body: Body) -> list[_Start]:
    height = raw.cells.height
    head = found_head(raw, body)
    if not body.is_dated or not body.numeric or head.start >= height:
        return [_Start(0, "", "")]
    first_header = None if head.header is None else raw.row(head.header)
    starts = [_Start(0, _title(raw, head.header or 0, 0), raw.row(head.start)[body.key])]
    end = head.start
    for index in _undated_rows(raw, body):
        if index <= end or not _is_header(raw, body, index):
            continue
        top, end = index, index + 1
        while top > max(head.start, index - MOST_NOTE_ROWS) and body.is_note(raw.row(top - 1)):
            top -= 1
        while end < min(height, index + MOST_NOTE_ROWS) and body.is_label(raw.row(end)):
            end += 1
        if end == height or not body.has_key(raw.row(end)):
            continue
        row = raw.row(index)
        has_title = any(not raw.row(above)[0].startswith("# ") for above in range(top, index))
        is_joined_on = row == first_header and row[body.key] and not has_title
        stands_apart = has_title or raw.follows_a_gap(index) or DATE_HEADER.search(folded(row[body.key]))
        if stands_apart and not is_joined_on:
            starts.append(_Start(top, _title(raw, index, top), raw.row(end)[body.key]))
    return starts


def _undated_rows(raw: RawTable, body: Body) -> pl.Series:
    keys = raw.cells.to_series(body.key)
    # A comparison rules out most rows several times faster than a pattern.
    suspects = (~keys.is_between(pl.lit("0"), pl.lit(":"))).fill_null(True).arg_true()
    has_digit = computed(keys.gather(suspects), pl.first().str.contains("[0-9]")).fill_null(False)
    return suspects.filter(~has_digit).head(MOST_NOTE_ROWS)


def _is_header(raw: RawTable, body: Body, index: int) -> bool:
    row = raw.row(index)
    names = [row[column] for column in body.numeric if row[column].lower() not in MISSING_MARKS]
    return bool(names) and body.is_label(row) and not row[0].startswith("# ")


def _title(raw: RawTable, header: int, top: int) -> str:
    return " ".join(filter(None, raw.row(max(header - 1, top))))
