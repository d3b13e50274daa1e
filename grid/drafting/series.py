"""The `[series.*]` tables of a file: one for each series, or a group where there are many."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from grid.drafting.entry import Entry, File, span_of
from grid.drafting.parts import Parts
from grid.drafting.text import slug
from sources.errors import InputError
from sources.panels.long_table import USUAL_HEADERS
from sources.tables import AmbiguityError, Table
from sources.tables.keys import SeriesKeys
from sources.tables.series import series_batch
from sources.tables.table import folded, listed
from sources.tables.vintages import vintage_days

Pace = Literal["several a day", "daily", "weekly", "monthly", "sparse"]

FAMILY = "own"
_PRICE_HEADERS = (*USUAL_HEADERS["adjusted_close"], "close")
_MOST_COLUMNS_APART = 25
"""Columns often differ in their timing, so each has a table of its own for as long as that stays readable."""
_MOST_NAMES_APART = 2
_NOTES_OF_A_GROUP = 3


@dataclass
class SeriesEntry(Entry):
    pace: Pace = "daily"
    is_stamped: bool = False
    is_price: bool = False
    """Its header says so."""
    is_positive: bool = False
    is_often_negative: bool = False
    is_read: bool = False
    members: list[str] = field(default_factory=list)
    """Of a group."""

    @property
    def is_sparse(self) -> bool:
        return self.pace not in ("several a day", "daily")

    @property
    def can_be_target(self) -> bool:
        return self.pace in ("daily", "weekly", "monthly")


def unread(name: str, keys: dict[str, Any], question: str) -> SeriesEntry:
    return _with_feature_keys(SeriesEntry("series", name, keys, questions=[question]))


def draft_series(file: File, parts: Parts) -> list[SeriesEntry]:
    """Of a file of bars only the closing prices are taken."""
    prices = [column for column in parts.named(*_PRICE_HEADERS) if column in parts.values]
    columns = [file.table.column(file.keys["column"])] if "column" in file.keys else prices or parts.values
    is_price = bool(prices) and set(columns) <= set(prices)
    if len(parts.values) < 2 or vintage_days(columns):
        choices: dict[str, dict[str, Any]] = {"": {}}
    else:
        choices = {_label(file.table, column, columns, is_price): {"column": column} for column in columns}
        if len(choices) < len(columns):
            choices = {column: {"column": column} for column in columns}

    if parts.by:
        entries = [entry for label, keys in choices.items() for entry in _by_name(file, parts.by, label, keys)]
    else:
        entries = _by_column(file, choices, is_price)
    for entry in entries:
        entry.is_price = is_price and entry.is_positive
        _with_feature_keys(entry)
    entries[0].remarks += file.left_out([*parts.taken, *parts.values], "only numbers make a series")
    others = [column for column in file.table.columns if column in columns or column not in parts.values]
    entries[0].remarks += file.left_out(others, "to add one, copy its table and change `column`")
    return entries


def _label(table: Table, column: str, columns: list[str], is_price: bool) -> str:
    """What tells the column from the others that are taken: of "Close BBB", the ticker."""
    if len(columns) == 1:
        return ""
    if not is_price:
        return column
    *said, _ = table.aliases.get(column, (column,))
    return " ".join(word for word in said if folded(word) not in _PRICE_HEADERS) or column


def _by_column(file: File, choices: dict[str, dict[str, Any]], is_price: bool) -> list[SeriesEntry]:
    entries = {}
    for label, keys in choices.items():
        name = label if is_price and label else f"{file.stem} {label}"
        entries[keys.get("column", "")] = _tried(file, file.table, name, keys, is_alone=len(choices) == 1)
    if len(entries) <= _MOST_COLUMNS_APART:
        return list(entries.values())
    groups = _grouped(file.stem, file.keys, entries)
    for group in groups:
        is_whole = len(groups) == 1 and len(group.members) == len(entries) and not is_price
        if group.members:
            group.keys["columns"] = ["*"] if is_whole else group.members
    return groups


def _by_name(file: File, by: str, label: str, keys: dict[str, Any]) -> list[SeriesEntry]:
    table, entries = file.table, {}
    rows_of_names = table.text(by).to_frame("name").with_row_index().drop_nulls()
    for name, rows in rows_of_names.group_by("name", maintain_order=True).agg("index").rows():
        part = replace(table, cells=table.cells[rows], places=table.places[rows])
        entries[name] = _tried(file, part, f"{name} {label}", keys | {"where": {by: name}}, is_alone=False)
    if len(entries) <= _MOST_NAMES_APART:
        return list(entries.values())
    groups = _grouped(f"{file.stem} {label}", file.keys | keys | {"by": by}, entries)
    for group in groups:
        if group.members and len(group.members) < len(entries):
            group.keys["only"] = group.members
    return groups


def _grouped(name: str, keys: dict[str, Any], entries: dict[str, SeriesEntry]) -> list[SeriesEntry]:
    """A group for each pace, since its members share their timing. Those that cannot be read are named."""
    by_pace: dict[Pace, dict[str, SeriesEntry]] = defaultdict(dict)
    for member, entry in entries.items():
        if entry.is_read:
            by_pace[entry.pace][member] = entry
    faulty = {member: entry.questions[0] for member, entry in entries.items() if not entry.is_read}
    if not by_pace:
        whole = keys if "by" in keys else keys | {"columns": ["*"]}
        return [SeriesEntry("series", slug(name), dict(whole), questions=[next(iter(faulty.values()))])]
    groups = []
    for pace, members in by_pace.items():
        # The first member with a note stands for all that share it.
        noted: dict[str, str] = {}
        for member, entry in members.items():
            noted |= {note: member for note in entry.remarks if note not in noted}
        notes = [f"{note} ({member})" if "by" in keys else note for note, member in noted.items()]
        more = len(notes) - _NOTES_OF_A_GROUP
        groups.append(
            SeriesEntry(
                "series",
                slug(name if len(by_pace) == 1 else f"{name} {pace}"),
                dict(keys),
                summary=f"a group of {len(members):,} series ({listed(list(members), 3)}), {pace}",
                remarks=notes[:_NOTES_OF_A_GROUP] + ([f"`miner ingest` shows {more:,} more notes"] if more > 0 else []),
                pace=pace,
                is_stamped=all(entry.is_stamped for entry in members.values()),
                is_positive=all(entry.is_positive for entry in members.values()),
                is_often_negative=all(entry.is_often_negative for entry in members.values()),
                is_read=True,
                members=list(members),
            )
        )
    if faulty:
        first = next(iter(faulty.values()))
        groups[0].remarks.append(f"{groups[0].name}: left out {listed(list(faulty), len(faulty))}. The first: {first}")
    return groups


def _tried(file: File, table: Table, name: str, choice: dict[str, Any], *, is_alone: bool) -> SeriesEntry:
    entry = SeriesEntry("series", slug(name), file.keys | choice)
    keys = {key: value for key, value in entry.keys.items() if key in SeriesKeys.allowed_keys()}
    try:
        batch = series_batch(table, SeriesKeys.model_validate(keys))
    except InputError as error:
        # One spoilt column among many need not stop the rest.
        if is_alone and not isinstance(error, AmbiguityError):
            raise
        entry.questions.append(str(error))
        return entry
    rows, gap = batch.rows, _usual_gap_days(batch.rows)
    entry.is_read, entry.pace, entry.remarks = True, _pace(gap), list(batch.notes)
    entry.is_stamped, entry.is_positive = "stamp" in rows, bool((rows["value"] > 0).all())
    entry.is_often_negative = (rows["value"] < 0).sum() * 10 > rows.height
    pace = f"about every {gap} days" if entry.pace == "sparse" else entry.pace
    stamps = ", with the time each was known" if entry.is_stamped else ""
    entry.summary = f"{rows['observed_at'].n_unique():,} values {span_of(rows)}, {pace}{stamps}"
    return entry


def _usual_gap_days(rows: pl.DataFrame) -> int:
    gaps = rows["observed_at"].unique().sort().diff().drop_nulls().dt.total_hours().sort()
    return round(gaps[(len(gaps) - 1) // 2] / 24) if len(gaps) else 1


def _pace(gap_days: int) -> Pace:
    if gap_days <= 1:
        return "daily" if gap_days else "several a day"
    if gap_days == 7:
        return "weekly"
    return "monthly" if 28 <= gap_days <= 31 else "sparse"


def _with_feature_keys(entry: SeriesEntry) -> SeriesEntry:
    move = "return" if entry.is_price else "change"
    short, long, window = (1, 4, 24) if entry.is_sparse else (5, 21, 63)
    entry.keys |= {"family": FAMILY, "transforms": [f"{move}:{short}", f"{move}:{long}", f"zscore:{window}"]}
    if entry.can_be_target or not entry.is_stamped:
        entry.unsaid.append('clock = "16:00 America/New_York"')
    if not entry.is_stamped:
        entry.unsaid.append("delay_days = ?  # required" if entry.is_sparse else "delay_days = ?")
    entry.unsaid.append("revised = false")
    return entry
