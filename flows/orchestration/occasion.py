"""What sets a run apart from an ordinary one of the present, so that nobody takes its grades for today's."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from flows.job import Job
from miner.results.runs import Results
from miner.run import is_replay


@dataclass(frozen=True)
class Occasion:
    replay: bool = False
    label: str = ""
    """A few words for the run's name. Empty for an ordinary run."""
    notice: str = ""
    """The same in full."""

    @classmethod
    def before(cls, job: Job) -> Self:
        replay = job.as_of is not None and is_replay(job.workspace.ledger, job.study.name, job.as_of)
        return cls._of(job, job.as_of or datetime.now(UTC), replay)

    @classmethod
    def after(cls, job: Job, results: Results) -> Self:
        """Another run may have gone first while this one waited for the lock, and made it a replay."""
        return cls._of(job, results.summary["as_of"], results.summary["replay"])

    @classmethod
    def _of(cls, job: Job, as_of: datetime, replay: bool) -> Self:
        day, time = f"as of {as_of:%Y-%m-%d}", f"as of {as_of:%Y-%m-%d %H:%M} UTC"
        if replay:
            return cls(
                True, f"replay {day}", f"A replay, {time}: these are not today's grades, and no holdout is read."
            )
        if not job.options.holdout:
            return cls(False, f"no holdout, {day}", f"Run with no_holdout, {time}: nothing new can be confirmed.")
        if job.as_of:
            return cls(False, day, f"Run {time}: nothing later is used.")
        return cls()
