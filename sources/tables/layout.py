"""Finding the table among a file's cells: its header, and the titles, notes and empty rows around and within it."""

from dataclasses import replace
from typing import Literal

import polars as pl

from sources.errors import InputError
from sources.tables.cells import quoted
from sources.tables.header import Head, column_names, found_head, label_rows, stated_head
from sources.tables.hints import Hints
from sources.tables.raw import MOST_NOTE_ROWS, Body, RawTable, Row
from sources.tables.stacked import chosen_table
from sources.tables.table import Table, folded

Ragged = Literal["refuse", "cut"]


def find_table(raw: RawTable, ragged: Ragged, number: int | None = None, header_row: int | None = None) -> Table:
    raw = _without_blank_rows(raw)
    if raw.cells.is_empty():
        raise InputError(f"{raw.name} is empty; download or save it again")
    body = Body.of(raw)
    part, notes = chosen_table(raw, body, number, header_row)
    if part.cells.height < raw.cells.height:
        raw, body = part, Body.of(part)
    head = stated_head(raw, body, header_row) if header_row else found_head(raw, body)
    header, start = head.header, head.start
    end = raw.cells.height
    if body.is_dated:
        while end > max(start, raw.cells.height - MOST_NOTE_ROWS) and body.is_note(raw.row(end - 1)):
            end -= 1
    cells, lines = raw.cells[start:end], raw.lines[start:end]
    skipped = [index for index in (*range(start), *range(end, raw.cells.height)) if index != header]
    inner = _inner_notes(cells, body, None if header is None else raw.row(header))
    if len(inner):
        keep = ~pl.int_range(cells.height, dtype=pl.UInt32, eager=True).is_in(inner.implode())
        cells, lines = cells.filter(keep), lines.filter(keep)
        skipped += (inner + start).to_list()

    labels = label_rows(raw, head)
    top = labels[header] if header is not None else ("",) * cells.width
    names, aliases = column_names(top, list(labels.values()))
    cells = cells.rename(dict(zip(cells.columns, names, strict=True)))
    unnamed = [name for name, label in zip(names, top, strict=True) if not label]
    unused = [name for name in unnamed if not _is_filled(cells[name]).any()]
    past_header = names[max((index + 1 for index, label in enumerate(top) if label), default=len(names)) :]
    if raw.separator:
        surplus = [name for name in past_header if name not in unused]
        if surplus and ragged == "refuse":
            row, name = min((_is_filled(cells[name]).arg_true()[0], name) for name in surplus)
            raise InputError(
                f"{raw.name}, line {lines[row]}: {quoted(cells[name][row])} lies past the last column of the header, "
                f"so the row's cells may have shifted; put quotes around a value that holds {raw.separator!r}, "
                "name the column, or set header_row if another line is the header"
            )
        unused += surplus
    table = Table.of(raw.name, cells.drop(unused), lines, raw.row_word)
    return replace(
        table,
        notes=(*notes, *_skipped_note(raw, sorted(skipped))),
        hints=_hints(raw, head),
        aliases={name: others for name, others in aliases.items() if name not in unused},
        point_is_usual=raw.separator is None or (raw.separator != ";" and not body.has_decimal_commas),
    )


def _is_filled(cells: pl.Series) -> pl.Series:
    return cells.str.contains(r"\S").fill_null(False)


def _without_blank_rows(raw: RawTable) -> RawTable:
    """Narrows the suspects a column at a time, so that a full table costs one pass over one column."""
    if raw.cells.is_empty():
        return raw
    blank = (raw.cells.to_series(0) < "!").fill_null(True).arg_true()  # empty, or begins with a space
    for column in raw.cells.columns:
        if blank.is_empty():
            break
        blank = blank.filter(~_is_filled(raw.cells[column].gather(blank)))
    if blank.is_empty():
        return raw
    keep = pl.repeat(True, raw.cells.height, eager=True).scatter(blank, False)
    return replace(raw, cells=raw.cells.filter(keep), lines=raw.lines.filter(keep))


def _inner_notes(cells: pl.DataFrame, body: Body, top: Row | None) -> pl.Series:
    """The rows among the data that are comments, or the header again, as when files were joined end to end."""
    first = cells.to_series(0)
    is_note = first.str.starts_with("# ")
    if top is not None and top[body.key]:
        is_note |= cells.to_series(body.key) == top[body.key]
    suspects = is_note.arg_true()
    if suspects.is_empty():
        return suspects
    rows = cells[suspects].select(pl.all().fill_null("").str.strip_chars())
    is_header = pl.all_horizontal(pl.nth(index) == label for index, label in enumerate(top)) if top else pl.lit(False)
    is_comment = pl.first().str.starts_with("# ") & ~pl.nth(body.key).str.contains(r"^\d")
    return suspects.filter(rows.select(is_header | is_comment).to_series())


def _skipped_note(raw: RawTable, skipped: list[int]) -> tuple[str, ...]:
    if not skipped:
        return ()
    shown = [
        f"{raw.row_word} {raw.lines[index]} {quoted(' '.join(filter(None, raw.row(index))))}"
        for index in (skipped if len(skipped) <= 4 else [*skipped[:2], *skipped[-2:]])
    ]
    among = "among them " if len(skipped) > 4 else ""
    return (f"{raw.name}: skipped {len(skipped):,} {raw.row_word}(s) of titles or notes: {among}{', '.join(shown)}",)


def _hints(raw: RawTable, head: Head) -> Hints:
    header_line = None if head.header is None else raw.lines[head.header]
    other_rows = [index for index in range(head.start) if index != head.header]
    lines = {folded(cell): raw.lines[index] for index in other_rows for cell in raw.row(index) if cell}
    return Hints(raw.undecoded, header_line, lines)
