"""Reading a published run. It needs no lock, and sees one whole run even while the next is swapped in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from miner.results.schemas import NOT_IN_EARLY_RUNS, TABLES
from miner.workspace.home import Workspace
from miner.workspace.published import RESULTS_CURE, RunFolder
from sources.errors import InputError, WorkspaceError
from sources.store.parquet import parse


@dataclass(frozen=True)
class Results(RunFolder):
    """The tables of one published run."""

    @staticmethod
    def latest(workspace: Workspace, study: str) -> "Results":
        latest = workspace.published.latest(study)
        if not latest or not (workspace.results / study).is_dir():
            raise InputError(f"study {study!r} has no results in {workspace.path}; run it first, or pass --home")
        if not latest.folder.is_dir():
            raise WorkspaceError(f"{latest.folder}, the latest run, is missing. {RESULTS_CURE}")
        return Results(latest.folder, latest.hashes)

    def predates(self, table: str) -> bool:
        name = f"{table}.parquet"
        return table in NOT_IN_EARLY_RUNS and name not in self.hashes and not (self.folder / name).exists()

    def table(self, name: str) -> pl.DataFrame:
        if self.predates(name):
            return TABLES[name].frame()
        path = self.file(f"{name}.parquet")
        if (table := parse(path.read_bytes())) is None:
            raise WorkspaceError(f"{path} is damaged. {RESULTS_CURE}")
        return TABLES[name].conformed(table)

    @property
    def specs(self) -> pl.DataFrame:
        return self.table("specs")

    @property
    def findings(self) -> pl.DataFrame:
        return self.table("findings")

    @property
    def checklist(self) -> pl.DataFrame:
        return self.table("checklist")

    @property
    def payoffs(self) -> pl.DataFrame:
        return self.table("payoffs")

    @property
    def strategies(self) -> pl.DataFrame:
        return self.table("strategies")

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self.table("run").row(0, named=True)

    def finding(self, finding_id: str) -> dict[str, Any]:
        """By its id, or by enough of the start of it."""
        matches = self.findings.filter(pl.col("finding_id").str.starts_with(finding_id))
        if matches.height != 1:
            problem = "names several findings" if matches.height else "is no finding"
            raise InputError(
                f"{finding_id!r} {problem} of study {self.summary['study']!r}; `miner findings` lists them"
            )
        return matches.row(0, named=True)

    def spec(self, spec_id: str) -> dict[str, Any] | None:
        """By its id, or by the start of it if that fits no other spec."""
        matches = self.specs.filter(pl.col("spec_id").str.starts_with(spec_id))
        return matches.row(0, named=True) if matches.height == 1 else None


def studies_in(workspace: Workspace) -> list[str]:
    return [study for study in workspace.published.studies() if (workspace.results / study).is_dir()]


def runs_of(workspace: Workspace, study: str) -> list[Results]:
    """Oldest first, replays too."""
    return [Results(run.folder, run.hashes) for run in workspace.published.runs(study) if run.folder.is_dir()]
