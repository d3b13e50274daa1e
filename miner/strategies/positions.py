"""Strategies that are given as positions in a target. Each is entered at the first price after it was known."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from grid.strategies import StrategySet
from grid.timeline import STALE_AFTER_GAPS, Times, microseconds
from miner.stats.best_of_many import Records
from miner.stats.performance import random_timing_p
from miner.strategies.book import Book
from miner.targets.interface import Baseline, Inspectable, Obstacle, Payoffs, Periods, Portrayal, Rows, Target
from sources.errors import InputError
from sources.source import UTC_TIME
from sources.tables.records import Columns

BASIS_POINT = 1e-4
LARGEST_POSITION = 1e12


@dataclass(frozen=True, kw_only=True)
class PositionBook(Book):
    held: Records
    traded: Records
    """The size of the change of position as each period begins."""
    known_at: Times
    rows: Rows
    target: Target

    def _cut_to(self, periods: slice) -> Self:
        return replace(
            super()._cut_to(periods),
            held=self.held[:, periods],
            traded=self.traded[:, periods],
            known_at=self.known_at[periods],
            rows=self.rows[periods],
        )

    @property
    def unsaid(self) -> frozenset[str]:
        return frozenset()

    def payoffs(self, row: int) -> Payoffs:
        payoffs, traded = super().payoffs(row), self.traded[row, self.alive(row)].astype(np.float64)
        assert self.definition.target
        cost = traded * self.definition.target.settings["cost_bps"].value * BASIS_POINT
        return replace(payoffs, cost=None if self.definition.tags else cost, trades=int(np.count_nonzero(traded)))

    def portrayal(self, row: int) -> Portrayal:
        alive = self.alive(row)
        return Portrayal(periods=Periods(self.end[alive], self.held[row, alive].astype(np.float64)))

    def late_payoffs(self, row: int) -> Payoffs:
        held = np.append(np.nan, self.held[row])[None, :-1].astype(np.float32)
        gross = (held * self.rows.outcome).astype(np.float32)
        return replace(self, held=held, traded=_changes(held), gross=gross).payoffs(0)

    def obstacles(self, row: int) -> list[Obstacle]:
        held = self.held[row].astype(np.float64)
        if not (largest := np.fmax.reduce(np.abs(held), initial=0)):
            return []
        return self.target.trading.obstacles(self.rows, held / largest, self.known_at)

    def baselines(self, row: int, payoffs: Payoffs) -> list[Baseline]:
        by_chance = random_timing_p(self.held[row, self.alive(row)].astype(np.float64), payoffs.exposure[0])
        chance = Baseline("random timing", 1 - by_chance, 1 - self.definition.protocol.random_timing_p)
        return [*super().baselines(row, payoffs), chance]


def book_of_positions(definition: StrategySet, columns: Columns, target: Target) -> PositionBook:
    """A position stands until its strategy's next one, or until it is stale."""
    if np.fmax.reduce(np.abs(columns.values), axis=None) > LARGEST_POSITION:
        raise InputError(f"{columns.called} has a position too large to compute with; give shares of capital")
    rows = target.rows(1)
    rows = rows[~np.isnan(rows.outcome)]
    dates = pl.Series("date", columns.days).cast(UTC_TIME).to_frame()
    known_at = microseconds(dates.select(definition.keys.timing().released(pl.col("date"))).to_series())
    latest = np.searchsorted(known_at, rows.start) - 1
    usual_gap = np.median(np.diff(known_at)) if len(known_at) > 1 else 0
    shelf_life = max(STALE_AFTER_GAPS * usual_gap, target.cadence.stale_after)
    is_held = (latest >= 0) & (rows.start <= known_at[-1] + shelf_life)
    rows, latest = rows[is_held], latest[is_held]

    held = np.empty((len(columns.names), len(rows)), np.float32)
    for row, positions in enumerate(columns.values):
        stated = np.maximum.accumulate(np.where(np.isnan(positions), -1, np.arange(len(positions))))
        is_over = rows.start > known_at[stated[-1]] + shelf_life
        held[row] = np.where((stated[latest] < 0) | is_over, np.nan, positions[stated[latest]])
    remarks = target.remarks() if isinstance(target, Inspectable) else []
    return PositionBook(
        definition=definition,
        names=columns.names,
        start=rows.start,
        end=rows.end,
        gross=(held * rows.outcome).astype(np.float32),
        market=rows.outcome,
        cadence=target.cadence,
        remarks=[remark for remark in remarks if remark.outcome != "passed"],
        held=held,
        traded=_changes(held),
        known_at=known_at[latest],
        rows=rows,
        target=target,
    )


def _changes(held: Records) -> Records:
    return np.abs(np.diff(np.nan_to_num(held), axis=1, prepend=np.float32(0)))
