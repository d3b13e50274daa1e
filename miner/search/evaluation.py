"""The one function that evaluates specs. It logs each batch before it computes, so even a crash counts."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from grid.specs import Spec, specs_in
from miner.run import Run
from miner.runner import Runner, thread_count
from miner.search.bars import IS_HYPOTHESIS
from miner.search.evidence import Evidence
from miner.search.gauntlet import run_gauntlet
from miner.search.hypotheses import Measured, narrowed, screen_hypotheses
from miner.search.screen import FamilyPast, Screened, screen
from miner.search.subject import Subject
from miner.stats.arrays import Integers
from miner.workspace.entries import BATCHES_CLOSED, BATCHES_OPENED, FIRST_TESTED
from miner.workspace.trials import KEY_COLUMNS, tested_specs

SMALLEST_SHARE = 40
"""Fewer survivors are not worth a task of their own."""
NOTHING_SCREENED = pl.DataFrame(
    schema={"status": pl.String()}
    | dict.fromkeys(["n", "family_size", "dropped_windows"], pl.Int64())
    | dict.fromkeys(["rho", "p", "q"], pl.Float64())
)
"""Of a study that has only strategies."""


@dataclass(frozen=True)
class Evaluated:
    batch: int
    specs: pl.DataFrame
    """The grid's specs with the screen's figures."""
    measured: dict[int, tuple[Spec, Evidence]]
    """By row of `specs`: the survivors, the hypotheses, and the former leads that survive no longer."""
    placebo: Integers
    hypotheses: Mapping[str, Measured] = field(default_factory=dict)
    """By spec id, those that could be tested."""


def evaluate(
    run: Run, specs_entry: int, subjects: Mapping[str, Subject], former_leads: Collection[str], runner: Runner
) -> Evaluated:
    ledger, specs = run.ledger, run.grid.specs
    tested_before = tested_specs(ledger, about_to_test=specs_entry)
    opening = {"study": run.grid.study, "specs_entry": specs_entry, "specs": specs.height}
    batch = ledger.append(BATCHES_OPENED, BATCHES_OPENED.frame([opening | {"as_of": run.as_of, "replay": run.replay}]))

    specs, stated = specs.filter(~IS_HYPOTHESIS), specs.filter(IS_HYPOTHESIS)
    screened = _screen_the_grid(run, specs, subjects, tested_before, runner)
    parts = [specs.hstack(pl.concat(each.specs for each in screened))] if screened else []
    hypotheses: dict[str, Measured] = {}
    if stated.height:
        so_far = pl.concat([tested_before, *(part.drop_nulls("rho").select(KEY_COLUMNS) for part in parts)])
        stated, hypotheses = screen_hypotheses(run, stated, subjects, so_far.unique("spec_id"), runner)
        parts.append(stated)
    specs = pl.concat(parts) if parts else specs.hstack(NOTHING_SCREENED)

    chosen = _for_the_gauntlet(specs, former_leads)
    evidence = _through_the_gauntlet({name: [*rows.values()] for name, rows in chosen.items()}, subjects, runner)
    measured = {row: (spec, evidence[spec]) for rows in chosen.values() for row, spec in rows.items()}

    tested = specs.drop_nulls("rho")
    if (first_time := tested.join(ledger.table(FIRST_TESTED), on="spec_id", how="anti", maintain_order="left")).height:
        ledger.append(FIRST_TESTED, first_time)
    validated = sum(len(rows) * len(subjects[name].validation_blocks) for name, rows in chosen.items())
    ledger.append(
        BATCHES_CLOSED, BATCHES_CLOSED.frame([{"batch": batch, "tested": tested.height, "validated": validated}])
    )
    placebo = np.sum([each.placebo for each in screened], axis=0) if screened else np.zeros(0, np.int64)
    return Evaluated(batch, specs, measured, placebo, hypotheses)


def _screen_the_grid(
    run: Run, specs: pl.DataFrame, subjects: Mapping[str, Subject], tested: pl.DataFrame, runner: Runner
) -> list[Screened]:
    """One for each target that has specs beside its hypotheses."""
    jobs = {}
    for name, families in _families(specs, tested.filter(~IS_HYPOTHESIS)).items():
        subject = subjects[name]
        if searched := run.grid.layout.searched.get(name):
            features = {each.name: narrowed(subject.features[each.name], each.transforms) for each in searched}
            subject = replace(subject, features=features)
        jobs[name] = subject, families, run.options.presentation
    screened = runner.map("screen", screen, jobs)
    return [screened[name] for name in jobs]


def _families(specs: pl.DataFrame, tested: pl.DataFrame) -> dict[str, dict[int, FamilyPast]]:
    ever = {(key, horizon): n for key, horizon, n in tested.group_by("target_id", "horizon").len().rows()}
    seen = specs["spec_id"].is_in(tested["spec_id"].implode()).to_numpy()
    families: dict[str, dict[int, FamilyPast]] = {}
    begin = 0
    for target, key, horizon, size in (
        specs.group_by("target", "target_id", "horizon", maintain_order=True).len().rows()
    ):
        mask, begin = seen[begin : begin + size], begin + size
        families.setdefault(target, {})[horizon] = FamilyPast(mask, ever.get((key, horizon), 0) - int(mask.sum()))
    return families


def _through_the_gauntlet(
    by_target: Mapping[str, list[Spec]], subjects: Mapping[str, Subject], runner: Runner
) -> dict[Spec, Evidence]:
    """Survivors crowd on a few targets, so a large share is divided, and the largest are begun first."""
    largest = max(sum(map(len, by_target.values())) // (2 * thread_count()), SMALLEST_SHARE)
    shares = {}
    for name, specs in by_target.items():
        parts = math.ceil(len(specs) / largest)
        by_series = sorted(specs, key=lambda spec: spec.series)  # whose test of foresight is then made once
        for part in range(parts):
            own = by_series[len(specs) * part // parts : len(specs) * (part + 1) // parts]
            label = name if parts == 1 else f"{name}, part {part + 1} of {parts}"
            shares[label] = subjects[name], sorted(own, key=lambda spec: spec.horizon)
    shares = dict(sorted(shares.items(), key=lambda share: -len(share[1][1])))
    found = runner.map("gauntlet", run_gauntlet, shares)
    return {
        spec: evidence
        for label, (_, specs) in shares.items()
        for spec, evidence in zip(specs, found[label], strict=True)
    }


def _for_the_gauntlet(specs: pl.DataFrame, former_leads: Collection[str]) -> dict[str, dict[int, Spec]]:
    """Survivors and hypotheses; and the lead of a finding that has lost them all, so that its checklist can say why."""
    survives = pl.col("status") == "survivor"
    is_former_lead = pl.col("spec_id").is_in(pl.Series(list(former_leads), dtype=pl.String).implode())
    candidates = specs.with_row_index("row").drop_nulls("rho").filter(survives | is_former_lead | IS_HYPOTHESIS)
    wanted = candidates.filter(survives | ~survives.any().over("series", "target", "hypothesis"))
    chosen: dict[str, dict[int, Spec]] = {}
    for row, spec in zip(wanted["row"], specs_in(wanted), strict=True):
        chosen.setdefault(spec.target, {})[row] = spec
    return chosen
