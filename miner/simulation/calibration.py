"""How often the whole pipeline is fooled by noise, and how often it finds an edge that is there."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from multiprocessing import get_context
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy.optimize import isotonic_regression
from scipy.special import betaincinv

from grid.specs import Grid
from miner.checklist.revisions import open_to_revision
from miner.results.runs import Results
from miner.run import grid_for
from miner.runner import thread_count
from miner.simulation.planted import WithTwins, true_sharpe
from miner.simulation.worlds import Planted, World, Worlds
from miner.stats.power import first_to_reach

T = TypeVar("T")


@dataclass(frozen=True)
class Rate:
    hits: int
    tries: int

    @property
    def share(self) -> float:
        return self.hits / self.tries if self.tries else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at 95%."""
        low = betaincinv(self.hits, self.tries - self.hits + 1, 0.025) if self.hits else 0
        high = betaincinv(self.hits + 1, self.tries - self.hits, 0.975) if self.hits < self.tries else 1
        return float(low), float(high)

    def __str__(self) -> str:
        return f"{self.share:.1%} ({self.hits:,} of {self.tries:,}; {self.interval[0]:.1%} to {self.interval[1]:.1%})"


@dataclass(frozen=True)
class Outcome:
    """Of one world. Findings on a `baseline_only` target are left out: those are there to be found even in noise."""

    robust: bool
    promising_or_better: bool
    planted: int
    planted_robust: int
    edges: tuple[tuple[float, bool], ...] = ()
    """The true Sharpe ratio of each planted edge, and whether it was found. Only a world with a twin has them."""
    reach: float | None = None
    """As the run worked it out."""

    @classmethod
    def of(cls, world: World, results: Results) -> "Outcome":
        findings = results.findings.filter(~pl.col("tags").list.contains("baseline_only"))
        robust = set(findings.filter(grade="robust").select("series", "target").rows())
        hopeful = bool(robust) or "promising" in findings["grade"]
        return cls(
            bool(robust),
            hopeful,
            len(world.planted),
            len(robust.intersection(world.planted)),
            reach=results.summary["reach"],
        )


def mine_once(world: World) -> Outcome:
    with world.ingested() as workspace:
        outcome = Outcome.of(world, results := world.mine(workspace))
        if not world.without_edges:
            return outcome
        grid, edges = grid_for(world, workspace.store.catalog(), workspace.ledger), []
        for series, target in _covered_by_the_reach(world.planted, grid, results):
            if (sharpe := true_sharpe(world, grid, results, series, target)) is not None:
                # A target has one edge. If a series much like its own takes the holdout read, that is no null result.
                edges.append((sharpe, "robust" in results.findings.filter(target=target)["grade"]))
        return replace(outcome, edges=tuple(edges))


def _covered_by_the_reach(planted: Sequence[Planted], grid: Grid, results: Results) -> list[Planted]:
    """Those of which the run's own reach speaks, so that the two figures can be compared."""
    run, in_doubt = results.summary, open_to_revision(grid)
    left_out = set(run["out_of_reach"] if run["reach"] else [])
    if run["tradable_specs"]:
        left_out |= {name for name, target in grid.targets.items() if target.tags}
    return [(series, target) for series, target in planted if series not in in_doubt and target not in left_out]


@dataclass(frozen=True)
class Calibration:
    false_robust: Rate
    false_promising: Rate
    """Noise runs with a finding that is `promising` or better."""
    power: dict[float, Rate]
    by_sharpe: dict[float, Rate] = field(default_factory=dict)
    """The same edges in groups of equal number, by their mean true Sharpe ratio."""
    reckoned_reach: float | None = None
    """What the median run on noise gave as its own reach."""

    @property
    def smallest_edge(self) -> float | None:
        return _found_four_times_in_five(self.power)

    @property
    def reach(self) -> float | None:
        return _found_four_times_in_five(self.by_sharpe)


def _found_four_times_in_five(curve: dict[float, Rate]) -> float | None:
    """Up to its peak a curve of power only rises, so a dip there is noise. Past the peak, edges are taken for leaks."""
    sizes = sorted(curve)
    peak = max(sizes, key=lambda size: (curve[size].share, size), default=0)
    rising = [size for size in sizes if size <= peak]
    return first_to_reach(np.array(rising), isotonic_regression([curve[size].share for size in rising]).x)


def _by_sharpe(outcomes: list[Outcome], groups: int) -> dict[float, Rate]:
    """Edges of one size differ in Sharpe ratio, as a fast feature is worth less to a rule that holds for days."""
    edges = np.array(sorted(edge for outcome in outcomes for edge in outcome.edges))
    if not len(edges):
        return {}
    parts = np.array_split(edges, min(groups, len(edges)))
    return {float(part[:, 0].mean()): Rate(int(part[:, 1].sum()), len(part)) for part in parts}


def _median_reach(outcomes: list[Outcome]) -> float | None:
    median = float(np.median([outcome.reach or np.inf for outcome in outcomes] or [np.inf]))
    return median if np.isfinite(median) else None


def calibrate(
    worlds: Worlds, noise_runs: int, edge_runs: int, seed: int = 0, progress: Callable[[str], None] = lambda _: None
) -> Calibration:
    edges = [0.0] * noise_runs + [edge for edge in worlds.edge_sizes for _ in range(edge_runs)]
    by_edge: dict[float, list[Outcome]] = {}
    for done, (edge, outcome) in enumerate(
        zip(edges, simulate(WithTwins(worlds), edges, seed, mine_once), strict=True), 1
    ):
        by_edge.setdefault(edge, []).append(outcome)
        progress(f"mined {done:,} of {len(edges):,} worlds")
    noise = by_edge.pop(0.0, [])
    return Calibration(
        Rate(sum(outcome.robust for outcome in noise), len(noise)),
        Rate(sum(outcome.promising_or_better for outcome in noise), len(noise)),
        {
            edge: Rate(sum(o.planted_robust for o in each), sum(o.planted for o in each))
            for edge, each in by_edge.items()
        },
        _by_sharpe([outcome for each in by_edge.values() for outcome in each], len(by_edge)),
        _median_reach(noise),
    )


def simulate(worlds: Worlds, edges: Sequence[float], seed: int, judge: Callable[[World], T]) -> Iterator[T]:
    """Draw and judge a world for each edge size, each from its own seed, so that any number of processes agree."""
    draws = [(seed, number, edge) for number, edge in enumerate(edges)]
    if thread_count() == 1:
        yield from (_judged(worlds, judge, *draw) for draw in draws)
        return
    pool = ProcessPoolExecutor(thread_count(), get_context("spawn"), _become_worker, (worlds, judge))
    try:
        yield from pool.map(_judged_by_worker, draws)
    finally:
        pool.shutdown(cancel_futures=True)


def _judged(worlds: Worlds, judge: Callable[[World], T], seed: int, number: int, edge: float) -> T:
    return judge(worlds.draw(np.random.default_rng([seed, number]), edge))


_worker_job: list[Any] = []


def _become_worker(*job: Any) -> None:
    os.environ["MINER_THREADS"] = "1"
    _worker_job.extend(job)


def _judged_by_worker(draw: tuple[int, int, float]) -> Any:
    return _judged(_worker_job[0], _worker_job[1], *draw)
