"""A first study, drafted from the user's files. It states nothing about timing: only the user knows that."""

import os
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
import tomli_w

from sources.errors import InputError
from sources.model import suggestion
from sources.tables import AmbiguityError, Table, matching_files, read_table
from sources.tables.series import SeriesKeys, series_batch
from sources.tables.series_columns import entity_columns, value_columns, with_date_column
from sources.tables.series_rows import distinct_names
from sources.tables.table import listed
from sources.tables.vintages import vintage_days

MOST_SERIES_PER_FILE = 25
_PRICE_HEADERS = ("adj close", "adjusted close", "adjclose", "close")
_FILE_ENDING = re.compile(r"(\.(csv|tsv|txt|xlsx?|parquet))?(\.gz)?$", re.IGNORECASE)
_FAMILY, _CLASS = "own", "market"

_OPENING = """\
name = {name}

[protocol]
holdout = "manual"  # a holdout is read once only; nothing spends one but `miner holdout read`

[grid]
horizons = [5, 10, 21]  # rows of the target's own calendar
lags = [0, 1, 3, 5]     # days

# Only you can say when each series came out. Too early a time looks like an edge, so if in doubt say later.
#   clock       when on its date a value is struck. Unsaid, it is known at 23:59:59 UTC on that date.
#   delay_days  days from a value's date to its release. A series sparser than daily is refused without it.
#   revised     whether the publisher changes past values. Unsaid, no finding on the series can be robust.
"""


@dataclass
class DraftSeries:
    name: str
    keys: dict[str, Any]
    remarks: list[str] = field(default_factory=list)
    question: str | None = None
    """What has to be settled before the file can be read."""
    rows: pl.DataFrame | None = None
    is_price: bool = False

    @property
    def usual_gap_days(self) -> int:
        if self.rows is None:
            return 1
        gaps = self.rows["observed_at"].unique().sort().diff().drop_nulls().dt.total_hours().sort()
        return round(gaps[(len(gaps) - 1) // 2] / 24) if len(gaps) else 1

    @property
    def is_stamped(self) -> bool:
        return self.rows is not None and "stamp" in self.rows

    @property
    def can_be_target(self) -> bool:
        return self.usual_gap_days == 1


@dataclass(frozen=True)
class Draft:
    text: str
    series: list[DraftSeries]
    questions: list[str]


def draft_study(paths: Sequence[Path], output: Path, costs: dict[str, float]) -> Draft:
    """`costs` has the series that are targets, each with its cost in basis points."""
    paths = list(dict.fromkeys(file for path in paths for file in _files_in(path)))
    series = [entry for path in paths for entry in _series_in(path, output.parent)]
    taken: set[str] = set()
    for entry in series:
        stem, copy = entry.name, 1
        while entry.name in taken:
            copy += 1
            entry.name = f"{stem}_{copy}"
        taken.add(entry.name)
    for target in costs.keys() - taken:
        raise InputError(f"these files have no series {target!r} to be a target; {suggestion(target, taken)}")
    folder = output.resolve().parent.name
    name = _slug(folder if output.stem == "study" else output.stem)[:60].strip("_")
    blocks = [_OPENING.format(name=_toml(name))]
    for entry in series:
        blocks.append(_series_block(entry))
        if entry.name in costs:
            blocks.append(_target_block(entry, costs[entry.name]))
        elif entry.can_be_target:
            lines = _target_block(entry, None).splitlines()
            blocks.append(f"# To predict {entry.name}, uncomment these lines and state its cost:\n" + _comment(lines))
    return Draft("\n".join(blocks), series, _questions(series, paths, has_target=bool(costs)))


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := [file for file in matching_files(path / "*") if file.name != _FILE_ENDING.sub("", file.name)]:
        return files
    raise InputError(f"{path} holds no CSV, Excel or Parquet file; name the files themselves")


def _series_in(path: Path, folder: Path) -> list[DraftSeries]:
    stem = _slug(_FILE_ENDING.sub("", re.sub(r"\[.*?\]", "", path.name) if not path.exists() else path.name))
    keys = {"source": "file", "path": _path_from(folder, path)}
    if re.search("[\\ud800-\\udfff]", keys["path"]):
        raise InputError(f"{str(path)!r} has a name that is not UTF-8, which a study cannot hold; rename it")
    try:
        table = read_table(path)
        choices = _choices(table)
    except AmbiguityError as error:
        return [DraftSeries(stem, keys, question=str(error))]
    series = [_tried(table, stem, keys, choice, choices) for choice in choices[:MOST_SERIES_PER_FILE]]
    if len(choices) > len(series):
        series[0].remarks.append(
            f"{path} holds {len(choices):,} series and the first {len(series)} are listed; copy one to add more"
        )
    return series


def _path_from(folder: Path, path: Path) -> str:
    # The folders are resolved, since ".." from a linked folder leads to its real parent.
    file = path.parent.resolve() / path.name
    relative = Path(os.path.relpath(file, folder.resolve()))
    # A path that begins with "~" would be read as a home folder.
    return (file if relative.parts.count("..") > 2 or str(relative).startswith("~") else relative).as_posix()


def _choices(table: Table) -> list[dict[str, Any]]:
    """The keys of each series in a table. Of a file of bars only the closing price is taken."""
    known_at = [column] if (column := table.find("known_at")) else []
    dated, date_column, parts = with_date_column(table, None, besides=known_at)
    entities = entity_columns(table)
    columns = value_columns(dated, [*known_at, date_column, *parts, *entities])
    by_column: list[dict[str, Any]] = [{}]
    if len(columns) > 1 and not vintage_days(columns):
        price = table.find(*_PRICE_HEADERS)
        by_column = [{"column": column} for column in ([price] if price in columns else columns)]
    for entity in entities:
        if len(names := distinct_names(table, entity)) > 1:
            return [keys | {"where": {entity: name}} for name in names for keys in by_column]
    return by_column


def _tried(
    table: Table, stem: str, keys: dict[str, Any], choice: dict[str, Any], choices: list[dict[str, Any]]
) -> DraftSeries:
    words = list(choice.get("where", {}).values()) or [stem]
    if any(other.get("column") != choice.get("column") for other in choices):
        words.append(choice["column"])
    entry = DraftSeries(_slug("_".join(words)), keys | choice)
    try:
        batch = series_batch(table, SeriesKeys.model_validate(choice))
    except AmbiguityError as error:
        entry.question = str(error)
    except InputError as error:
        if len(choices) == 1:
            raise
        entry.question = str(error)  # one spoilt column among many need not stop the rest
    else:
        entry.rows, entry.remarks = batch.rows, list(batch.notes)
        entry.is_price = table.find(*_PRICE_HEADERS) is not None and bool((batch.rows["value"] > 0).all())
    return entry


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.lower())[:80].strip("_") or "series"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").removesuffix("\n")


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def printable(text: str) -> str:
    """With no line break or control code, which a file could use to escape a comment or drive the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def _comment(lines: Sequence[str]) -> str:
    return "".join(f"# {printable(line)}\n" for line in lines)


def described(entry: DraftSeries) -> str:
    if entry.rows is None:
        return "cannot be read yet"
    if entry.rows.is_empty():
        return "no values"
    dates, gap = entry.rows["observed_at"], entry.usual_gap_days
    pace = "several a day" if gap == 0 else "daily" if gap == 1 else f"about every {gap} days"
    stamps = ", with the time each was known" if entry.is_stamped else ""
    return f"{dates.n_unique():,} values from {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}, {pace}{stamps}"


def _series_block(entry: DraftSeries) -> str:
    move = "return" if entry.is_price else "change"
    short, long, window = (1, 4, 24) if entry.usual_gap_days > 1 else (5, 21, 63)
    keys = entry.keys | {"family": _FAMILY, "transforms": [f"{move}:{short}", f"{move}:{long}", f"zscore:{window}"]}
    remarks = [described(entry), *([entry.question] if entry.question else []), *entry.remarks]
    unsaid = ['clock = "16:00 America/New_York"'] if entry.can_be_target or not entry.is_stamped else []
    if not entry.is_stamped:
        unsaid.append("delay_days = ?  # required" if entry.usual_gap_days > 1 else "delay_days = ?")
    return (
        f"[series.{_key(entry.name)}]\n"
        + _comment([line for remark in remarks for line in textwrap.wrap(remark, 116, break_long_words=False)])
        + "".join(f"{key} = {_toml(value)}\n" for key, value in keys.items())
        + _comment([*unsaid, "revised = false"])
    )


def _target_block(entry: DraftSeries, cost_bps: float | None) -> str:
    name = _toml(entry.name)
    return f"""\
[targets.{_key(entry.name)}]
series = {name}
class = "{_CLASS}"
cost_bps = {"?" if cost_bps is None else f"{cost_bps:g}"}  # of one trade, one way; or, in its place: tradable = false
kind = "price"  # or "yield", whose outcomes are differences
[[pairs]]  # what is not paired is never tested
family = "{_FAMILY}"
classes = ["{_CLASS}"]
targets = [{name}]
reason = "A first look at my own files."
"""


def _questions(series: list[DraftSeries], paths: Sequence[Path], *, has_target: bool) -> list[str]:
    questions = list(dict.fromkeys(entry.question for entry in series if entry.question))
    if not has_target:
        daily = [entry.name for entry in series if entry.can_be_target]
        questions.append(
            f"Which are targets? Uncomment the [targets] lines under at least one of {listed(daily)}, with its cost."
            if daily
            else "Which are targets? None of these files has one value a day; add a file of daily prices."
        )
    unstamped = [entry for entry in series if not entry.is_stamped]
    if sparse := [entry.name for entry in unstamped if entry.usual_gap_days > 1]:
        questions.append(f"How long is the release delay of {listed(sparse)}? Set delay_days; a run needs it.")
    if daily := [entry.name for entry in unstamped if entry.usual_gap_days <= 1]:
        questions.append(
            f"Is there a release delay for {listed(daily)}? Unless you set clock and delay_days, "
            "each value counts as public at the end of its date, in UTC."
        )
    questions.append("Do past values get revised? Set revised for each series; unsaid, no finding can be robust.")
    patterns = Counter(str(path.with_name(re.sub(r"(?<!\d)(19|20)\d\d(?!\d)", "????", path.name))) for path in paths)
    questions += [
        f"Are the {count} files {pattern} years of one series? If so, start again with that pattern in quotes."
        for pattern, count in patterns.items()
        if count > 1
    ]
    return questions
