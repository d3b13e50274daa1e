"""The Python interface. Every run goes through the same workspace, lock and ledger as the command's.

The statistics, DuckDB and the report are imported where they are used, so that loading results stays quick.
"""

import html
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import ValidationError

from grid.defaults import with_defaults
from grid.series_table import Series
from grid.study import Study, parse_study
from miner.ingestion import ingest
from miner.known_studies import find_study
from miner.results import query
from miner.results.arrivals import IN_PYTHON, notes_on
from miner.results.book import Book
from miner.results.runs import Results
from miner.run import Options, parse_as_of
from miner.workspace.home import Workspace
from sources.errors import InputError
from sources.model import suggestion
from sources.own.frame import FrameSource
from sources.tables.keys import SeriesKeys

Keys = Mapping[str, Any]
Home = Path | str | None
"""The workspace. By default MINER_HOME, else the one on record."""
Names = str | Sequence[str]


class DataWarning(UserWarning):
    """Something that an ingest noticed, and that the command would have printed."""


def build_study(
    name: str,
    *,
    series: Mapping[str, Keys] | None = None,
    defaults: Keys | None = None,
    **tables: Keys | Sequence[Keys],
) -> Study:
    """A study from the tables of a study file. A series' `source` may also be a polars or pandas frame."""
    try:
        whole = with_defaults(series or {}, defaults or {})
    except ValueError as error:
        raise InputError(f"study {name!r}: {error}") from None
    entries = {label: _with_its_source(label, keys) for label, keys in whole.items()}
    return parse_study({"name": name, "series": entries, **tables}, called=f"study {name!r}")


def _with_its_source(name: str, keys: Keys) -> dict[str, Any]:
    if not isinstance(keys, Mapping):
        raise InputError(f'series {name!r} must be a dict of keys, such as {{"source": frame}}')
    if isinstance(keys.get("source", ""), str):
        return dict(keys)
    own, reading = Series.allowed_keys(), SeriesKeys.allowed_keys()
    if unknown := keys.keys() - own - reading:
        key = min(unknown, key=str)
        raise InputError(f"series {name!r}: unknown key {key!r}; {suggestion(key, own | reading)}")
    try:
        source = FrameSource.of(keys["source"], f"the frame of {name!r}", {k: keys[k] for k in keys if k in reading})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"series {name!r}, {problem['loc'][0]}: {problem['msg']}") from None
    return {key: keys[key] for key in keys if key in own} | {"source": source}


def run_study(
    study: Study | Path | str,
    *,
    home: Home = None,
    as_of: datetime | str | None = None,
    holdout: bool = True,
    reason: str | None = None,
    restate: Names = (),
) -> Results:
    """Ingest, test and grade, as `miner run --direct` does. `holdout=False` is its `--no-holdout`."""
    from miner.pipeline import mine

    loaded, time = _loaded(study, home, needs_sources=True), parse_as_of(as_of)
    workspace = Workspace.locate(home, remember=True)
    for note in notes_on(ingest(loaded, workspace, restate=_listed(restate)), IN_PYTHON):
        warnings.warn(note, DataWarning, stacklevel=2)
    return mine(loaded, workspace, time, options=Options(holdout=holdout, reason=reason))


def read_holdout(study: Study | Path | str, finding_id: str, prediction: str, *, home: Home = None) -> Results:
    """Write the prediction to the ledger, and then read the finding's holdout. It can be read once, ever."""
    from miner import manual_read

    return manual_read.read_holdout(_loaded(study, home), Workspace.locate(home), finding_id, prediction)[0]


def load_results(
    study: str, *, home: Home = None, as_of: datetime | str | None = None, run: str | None = None
) -> Results:
    """A study's latest run, the one that stood at `as_of`, or the one with this id."""
    return query.chosen_runs(Workspace.locate(home), study, as_of=parse_as_of(as_of), run=run)[0]


def load_book(*, home: Home = None) -> Book:
    """What `miner book` shows: the netted positions of all studies' robust edges, and their live record."""
    return Book.of(Workspace.locate(home))


def screen_rows(study: Study | Path | str, spec_id: str, *, home: Home = None) -> pl.DataFrame:
    """The rows from which a spec's `rho` was computed. They end at the cut."""
    from miner.audit.rows import Audit

    return Audit(_loaded(study, home), Workspace.locate(home)).rows(spec_id)


def sql(statement: str, *, home: Home = None) -> pl.DataFrame:
    """One query over the views of `miner sql`."""
    from miner.results.sql import run_query

    return run_query(Workspace.locate(home), statement)


@dataclass(frozen=True)
class Plot:
    """A self-contained page. A notebook shows it as a cell's value."""

    html: str = field(repr=False)

    def save(self, path: Path | str) -> None:
        Path(path).write_text(self.html, "utf-8")

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width:100%;height:860px;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def plot_finding(results: Results, finding_id: str) -> Plot:
    """A finding's charts and checklist, as the report shows them."""
    from miner.results.report.page import finding_page

    names = ("run", "findings", "checklist", "details", "curves", "specs", "inspection")
    tables = {name: results.table(name) for name in names}
    return Plot(finding_page(tables, results.finding(finding_id)["finding_id"]))


def _loaded(study: Study | Path | str, home: Home, *, needs_sources: bool = False) -> Study:
    return study if isinstance(study, Study) else find_study(study, home, needs_sources=needs_sources)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
