"""The ledger's frozen rules and verdicts, and how each is found again under any name."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime
from typing import Self

import numpy as np
import polars as pl

from grid.protocol import Protocol
from grid.specs import Grid, Spec, specs_in
from miner.checklist.findings import Finding
from miner.holdout.frozen import Frozen, Purpose
from miner.holdout.ideas import are_one_idea, pairs_of
from miner.holdout.verdicts import Score, Verdict, judge, sharpe_after_the_read
from miner.run import Run
from miner.stats.false_discovery import q_values
from miner.stats.hac import one_sided_p
from miner.workspace.entries import FROZEN, VERDICTS, WATCH_EVENTS
from miner.workspace.ledger import Ledger


class Reads:
    """Every frozen rule, verdict and crossing of a watch in the workspace; in a replay, those that stood by then."""

    def __init__(self, ledger: Ledger, grid: Grid, until: datetime | None = None) -> None:
        self._grid = grid
        table = ledger.table(FROZEN).filter(pl.col("as_of") <= until if until else True)
        self.frozen = {row[0]: Frozen(*row) for row in table.select(field.name for field in fields(Frozen)).rows()}
        verdicts = ledger.table(VERDICTS).select("read_id", *(field.name for field in fields(Verdict)))
        self.verdicts = {read_id: Verdict(*row) for read_id, *row in verdicts.rows() if read_id in self.frozen}
        events = ledger.table(WATCH_EVENTS).filter(pl.col("at") <= until if until else True)
        self.events: dict[tuple[str, str], datetime] = {
            (read_id, event): at for read_id, event, at in events.select("read_id", "event", "at").rows()
        }

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.ledger, run.grid, run.as_of if run.replay else None)

    @property
    def spent(self) -> list[Frozen]:
        return [frozen for frozen in self.frozen.values() if frozen.purpose == "read"]

    def on_target(self, target_id: str) -> list[Frozen]:
        """Holdout reads on this target or its kin."""
        return [frozen for frozen in self.spent if self._grid.are_kin(frozen.target_id, target_id)]

    def of_same_pair(self, finding: Finding, purpose: Purpose = "read") -> Frozen | None:
        """The first record of its series and target, or of their kin."""
        pairs = pairs_of(self._grid, finding)
        for frozen in self.frozen.values():
            if frozen.purpose == purpose and are_one_idea(self._grid, frozen.pairs, pairs):
                return frozen
        return None

    def in_study(self, frozen: list[Frozen]) -> list[tuple[Frozen, Spec]]:
        """Those whose spec this study has, under the names that it has now."""
        if not frozen:
            return []
        rows = self._grid.specs.filter(pl.col("spec_id").is_in([each.spec_id for each in frozen]))
        specs = {spec.spec_id: spec for spec in specs_in(rows)}
        return [(each, specs[each.spec_id]) for each in frozen if each.spec_id in specs]


def record_verdicts(ledger: Ledger, reads: Reads, scored: Mapping[str, tuple[Score, Protocol]]) -> None:
    """Judge these reads together, beside every read ever made in the workspace. One with no verdict counts as p = 1."""
    p = {read_id: verdict.p for read_id, verdict in reads.verdicts.items()}
    p |= {read_id: one_sided_p(found.t) for read_id, (found, _) in scored.items()}
    q: dict[str, float] = {}
    for pool in {frozen.pool for frozen in reads.spent}:
        members = [frozen.read_id for frozen in reads.spent if frozen.pool == pool]
        q.update(
            zip(members, q_values(np.array([p.get(member, 1.0) for member in members]), len(members)), strict=True)
        )
    rows = [
        vars(found)
        | {"watched_sharpe": sharpe_after_the_read(reads.frozen[key], found, protocol)}
        | {"read_id": key, "p": p[key], "q": q[key], "holdout": judge(reads.frozen[key], found, q[key], protocol)}
        for key, (found, protocol) in scored.items()
    ]
    ledger.append(VERDICTS, VERDICTS.frame(rows))
