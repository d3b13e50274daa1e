"""One run: what was asked for, and when it stands."""

import json
import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from grid.layout import LaidOut
from grid.specs import Grid
from grid.study import Study
from miner.workspace.clock import present
from miner.workspace.entries import BATCHES_OPENED, FROZEN
from miner.workspace.home import Workspace
from miner.workspace.ledger import Ledger
from sources.errors import InputError
from sources.store.catalog import Catalog


@dataclass(frozen=True)
class Reading:
    """A user's request to spend a holdout."""

    finding_id: str
    prediction: str


@dataclass(frozen=True)
class Options:
    holdout: bool = True
    reason: str | None = None
    """Why the study was amended."""
    reading: Reading | None = None
    presentation: bool = True
    """Whether to work out what informs the reader and no grade: the placebo, the portraits and the report."""
    keep_runs: int = 30


@dataclass(frozen=True)
class Run:
    workspace: Workspace
    grid: Grid
    as_of: datetime
    started_at: datetime
    replay: bool
    """Earlier than the study's last run. It counts its trials and changes nothing else."""
    options: Options
    written: str
    file: str | None = None
    """The study's, if it has one."""

    @property
    def ledger(self) -> Ledger:
        return self.workspace.ledger

    @property
    def reads_no_holdout_because(self) -> str | None:
        """None if it may freeze findings and read their holdouts."""
        if self.replay:
            return "a replay reads no holdout"
        return None if self.options.holdout else "this run was told to read no holdout"


def begin(study: LaidOut, workspace: Workspace, as_of: datetime | None, options: Options) -> Run:
    now = present(workspace.ledger)
    as_of = require_past(as_of) if as_of else now
    grid = grid_for(study, workspace.store.catalog(), workspace.ledger)
    _require_ingested(study, grid)
    replay = is_replay(workspace.ledger, study.name, as_of)
    file = str(study.file) if isinstance(study, Study) and study.file else None
    return Run(workspace, grid, as_of, now, replay=replay, options=options, written=study.written, file=file)


def is_replay(ledger: Ledger, study: str, as_of: datetime) -> bool:
    return bool((ledger.table(BATCHES_OPENED).filter(study=study)["as_of"] > as_of).any())


def grid_for(study: LaidOut, catalog: Catalog, ledger: Ledger) -> Grid:
    """Release 0.1.0 gave a weekly target the daily horizons and lags. It keeps them if a finding was frozen there."""
    grid = Grid.of(study.name, study.layout, catalog)
    if all(target.cadence != "weekly" for target in grid.layout.targets):
        return grid
    frozen = ledger.table(FROZEN).select("target_id", "lead").rows()
    of_the_release = {target_id for target_id, terms in frozen if "version" not in json.loads(terms)}
    targets = [
        replace(now, horizons=written.horizons, lags=written.lags) if grid.id_of(now) in of_the_release else now
        for now, written in zip(grid.layout.targets, study.layout.targets, strict=True)
    ]
    return replace(grid, layout=replace(grid.layout, targets=targets))


def _require_ingested(study: LaidOut, grid: Grid) -> None:
    for feed in study.layout.feeds:
        if (holding := grid.holdings[feed.name]).lost:
            raise InputError(
                f"{holding.in_words()} was lost, and is not back ({holding.error or 'not fetched yet'}); ingest the "
                "study when its source answers, or take the series out"
            )
        if holding.timing != str(feed.timing):
            raise InputError(f"series {feed.name!r} is new or has a new timing; ingest study {study.name!r} first")
    for formula in study.layout.formulas:
        if grid.id_of_formula(formula) not in grid.clans:
            raise InputError(f"formula {formula.name!r} is new or edited; ingest study {study.name!r} first")


def parse_as_of(given: datetime | str | None, called: str = "as_of") -> datetime | None:
    """The one reading of an as-of time, for the command, Python and the form. `called` is the user's name for it."""
    if given is None:
        return None
    text = str(given)
    try:
        # `datetime` takes any character after the date, and so would read a count of milliseconds as a time.
        date.fromisoformat(re.split("[Tt ]", text)[0])
        return require_past(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        raise InputError(f"{called} {given!r} is no time; write it as 2024-03-01 or 2024-03-01T16:00-05:00") from None


def require_past(as_of: datetime) -> datetime:
    """In UTC, which is also how a time without a zone is read."""
    as_of = as_of.astimezone(UTC) if as_of.tzinfo else as_of.replace(tzinfo=UTC)
    if as_of > datetime.now(UTC):
        raise InputError(
            f"the as-of time {as_of:%Y-%m-%d %H:%M:%S} UTC is in the future; leave it out to use the present"
        )
    return as_of
