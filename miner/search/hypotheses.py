"""Screening hypotheses. Each is a grid of one spec; together they are one family, across the workspace."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from grid.specs import Spec, specs_in
from miner.run import Run
from miner.runner import Runner
from miner.search.backtest import Backtest
from miner.search.bars import IS_HYPOTHESIS, GridsSeen, seen_by_grids
from miner.search.daily_payoffs import DailyPayoffs
from miner.search.features import Feature
from miner.search.figures import Neighbour
from miner.search.gauntlet import backtest, fit
from miner.search.screen import FamilyPast, screen
from miner.search.subject import Subject
from miner.stats.effect import Effect, effect_of, out_of_sample_r2
from miner.stats.false_discovery import q_values
from miner.stats.hac import regression_lags
from miner.workspace.entries import HYPOTHESES

FEWEST_ROWS = 30
"""A hypothesis is measured on this many rows. With fewer than `min_rows` it then fails `sample_size`."""


@dataclass(frozen=True)
class Measured:
    """What is measured of a hypothesis beside the gauntlet."""

    effect: Effect
    oos_r2: float | None
    payoffs: DailyPayoffs
    neighbours: list[Neighbour]
    seen: GridsSeen | None
    at_one_row: Backtest
    """A leak is plainest there, and a grid would have shown it."""


def screen_hypotheses(
    run: Run, specs: pl.DataFrame, subjects: Mapping[str, Subject], tested: pl.DataFrame, runner: Runner
) -> tuple[pl.DataFrame, dict[str, Measured]]:
    """Their rows with the screen's figures, and by spec id those that could be tested.

    `tested` is all that the workspace has tested, tonight's grid included.
    """
    hypotheses = specs_in(specs)
    seen = seen_by_grids(run.grid, hypotheses, tested)
    by_target: dict[str, list[Spec]] = {}
    for spec in hypotheses:
        by_target.setdefault(spec.target, []).append(spec)
    jobs = {name: (subjects[name], each, seen) for name, each in by_target.items()}
    found = {key: each for part in runner.map("hypotheses", _screen_each, jobs).values() for key, each in part.items()}
    specs = specs.hstack(pl.concat(found[spec.spec_id][0] for spec in hypotheses))
    measured = {key: each for key, (_, each) in found.items() if each}
    ever = len({*tested.filter(IS_HYPOTHESIS)["spec_id"], *measured})
    _record_first_tests(run, specs, measured)
    return _as_one_family(run, specs, ever, seen), measured


def narrowed(feature: Feature, transforms: Collection[str]) -> Feature:
    """With these transforms alone, in their order. The screen tries all that a feature has."""
    if list(transforms) == list(feature.definition.transforms):
        return feature
    kept = [feature.number_of(name) for name in transforms]
    identities = {name: feature.definition.transforms[name] for name in transforms}
    return Feature(
        replace(feature.definition, transforms=identities),
        replace(feature.timeline, values=feature.timeline.values[kept]),
        feature.causal[kept],
    )


def _screen_each(
    subject: Subject, specs: Sequence[Spec], seen: Mapping[str, GridsSeen]
) -> dict[str, tuple[pl.DataFrame, Measured | None]]:
    found = {}
    for spec in specs:
        row = _screen_alone(subject, spec)
        is_tested = row["rho"].item() is not None
        found[spec.spec_id] = row, _measure(subject, spec, seen.get(spec.spec_id)) if is_tested else None
    return found


def as_a_grid_of_one(subject: Subject, spec: Spec) -> Subject:
    protocol = subject.definition.protocol.model_copy(update={"min_rows": FEWEST_ROWS})
    return replace(
        subject,
        definition=replace(subject.definition, horizons=(spec.horizon,), lags=(spec.lag,), protocol=protocol),
        features={spec.series: narrowed(subject.features[spec.series], [spec.transform])},
    )


def _screen_alone(subject: Subject, spec: Spec) -> pl.DataFrame:
    family = {spec.horizon: FamilyPast(np.zeros(1, np.bool_), 0)}
    return screen(as_a_grid_of_one(subject, spec), family, with_placebo=False).specs


def _measure(subject: Subject, spec: Spec, seen: GridsSeen | None) -> Measured:
    fitted = fit(subject, spec)
    sample, rows = fitted.sample, fitted.sample.rows
    neighbours = []
    for horizon, lag in seen.around(spec) if seen else []:
        rho, p = _screen_alone(subject, replace(spec, horizon=horizon, lag=lag)).select("rho", "p").row(0)
        if rho is not None:
            neighbours.append(Neighbour(rho, p, at_longer_lag=lag > spec.lag))
    lags = regression_lags(rows.overlap, len(sample.periods) - 1)
    return Measured(
        effect=effect_of(sample.feature, rows.outcome, sample.periods, lags),
        oos_r2=out_of_sample_r2(sample.feature, rows.outcome, rows.start, rows.end),
        payoffs=DailyPayoffs.of(fitted.scored.payoffs),
        neighbours=neighbours,
        seen=seen,
        at_one_row=backtest(subject, fit(subject, replace(spec, horizon=1)).scored),
    )


def _as_one_family(run: Run, specs: pl.DataFrame, ever: int, seen: Mapping[str, GridsSeen]) -> pl.DataFrame:
    """One with the opposite sign counts with p = 1, as one that was withdrawn does."""
    is_tested = specs["rho"].is_not_null().to_numpy()
    p = specs.select(pl.when(pl.col("rho") * pl.col("sign") > 0).then("p").otherwise(1.0)).to_series().to_numpy()
    sizes = np.array([ever + (seen[key].family_size if key in seen else 0) for key in specs["spec_id"]])
    q = np.full(specs.height, np.nan)
    for size in np.unique(sizes[is_tested]):
        of_size = is_tested & (sizes == size)
        q[of_size] = q_values(p[is_tested], size)[of_size[is_tested]]
    most = np.array([run.grid.targets[name].protocol.q for name in specs["target"]])
    status = np.select([q < most, is_tested], ["survivor", "screened_out"], specs["status"].to_list())
    return specs.with_columns(status=pl.Series(status), q=pl.Series(q, nan_to_null=True), family_size=pl.Series(sizes))


def _record_first_tests(run: Run, specs: pl.DataFrame, measured: Mapping[str, Measured]) -> None:
    """By its payoffs a hypothesis is known again when it comes back turned around, in whatever form."""
    recorded = set(run.ledger.table(HYPOTHESES)["spec_id"])
    rows = []
    for row in specs.iter_rows(named=True):
        if row["spec_id"] in measured and row["spec_id"] not in recorded:
            daily = measured[row["spec_id"]].payoffs
            rows.append(row | {"days": daily.days.tolist(), "daily_payoffs": daily.payoffs.tolist()})
    if rows:
        run.ledger.append(HYPOTHESES, HYPOTHESES.frame(rows))
