"""What `miner run` is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from grid.study import Study
from miner.ingestion import ingest
from miner.results.runs import Results
from miner.run import Options
from miner.runner import Runner
from miner.workspace.home import Workspace
from sources.ingest import Arrival


@dataclass(frozen=True)
class Job:
    study: Study
    workspace: Workspace
    as_of: datetime | None = None
    options: Options = field(default_factory=Options)
    restate: tuple[str, ...] = ()
    progress: Callable[[str], None] = lambda _: None
    on_arrivals: Callable[[list[Arrival]], None] = lambda _: None
    skip_ingest: bool = False
    dask: str | None = None
    """A scheduler's address, or "local"."""
    server_lasts: bool = True
    """Whether the Prefect server outlives the run, so that its automations may hear of a change of grade."""

    def ingest(self, runner: Runner) -> list[Arrival]:
        arrivals = runner.call("ingest", ingest, self.study, self.workspace, restate=self.restate, progress=runner.say)
        self.on_arrivals(arrivals)
        return arrivals

    def mine(self, runner: Runner) -> Results:
        from miner.pipeline import mine  # slow to import, and `miner ingest` does without it

        if not self.skip_ingest and not self.study.is_record:
            self.ingest(runner)
        return mine(self.study, self.workspace, self.as_of, runner, self.options)
