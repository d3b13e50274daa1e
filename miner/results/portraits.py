"""What a reader is shown of each finding beyond its grade. Unread holdouts never come here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from grid.timeline import to_datetime, to_microseconds
from miner.grades import Graded
from miner.holdout.market import Market
from miner.holdout.watch import NewData
from miner.method import Method
from miner.results.curves import Block, curve_pieces
from miner.results.members import member_details
from miner.results.neighbourhood import neighbour_details
from miner.results.payoffs import every_period, has_payoffs, judged_excess
from miner.results.pieces import Piece, stacked
from miner.results.schemas import CURVES, PAYOFFS
from miner.results.units import unit_details
from miner.runner import Runner
from miner.search.allowance import lags_for
from miner.search.figures import Stretch
from miner.search.gauntlet import fit
from miner.search.subject import Subject
from miner.stats.hac import payoff_t
from miner.stats.performance import sharpe
from miner.targets.interface import Payoffs, Portrayal
from miner.targets.ranking.sample import Sample

QUANTILES = 5
FLAT_T, CLEAR_T, STRONG_T = 1.0, 2.0, 3.0
FADED_SHARE = 1 / 3


@dataclass
class Portraits:
    details: list[dict[str, Any]] = field(default_factory=list)
    curves: list[Piece] = field(default_factory=list)
    payoffs: list[Piece] = field(default_factory=list)

    def add(self, finding: Graded, subject: Subject, later: Sequence[Block]) -> None:
        fitted = fit(subject, finding.lead.spec)
        before_the_cut = [
            (block.name, done.payoffs, done.portrayal(block.target))
            for block, done in zip(subject.blocks, fitted.trades, strict=True)
        ]
        blocks = [block for block in (*before_the_cut, *later) if len(block[1].gross)]
        members = member_details(fitted.scored.payoffs, [payoffs for _, payoffs, _ in blocks])
        units = unit_details(subject.target.presentation.units)
        self.add_blocks(finding, blocks, subject.method, [*units, *_quantiles(fitted.sample), *members])
        if subject.validation_blocks:
            self.details += [row | {"finding_id": finding.id} for row in _sudden_changes(blocks, subject.method)]

    def add_blocks(
        self, finding: Graded, blocks: Sequence[Block], method: Method, more: Iterable[dict[str, Any]] = ()
    ) -> None:
        """What there is to show of any payoffs."""
        details = [*_measurements(finding), *more]
        for block in blocks:
            details += _figures(finding, *block, method)
        self.details += [row | {"finding_id": finding.id} for row in details]
        self.curves += curve_pieces(finding.id, blocks)
        if has_payoffs(finding):
            self.payoffs += [every_period(finding, *block) for block in blocks]


def payoffs_table(portraits: Iterable[Portraits]) -> pl.DataFrame:
    return stacked(PAYOFFS, [piece for each in portraits for piece in each.payoffs])


def curves_table(portraits: Iterable[Portraits]) -> pl.DataFrame:
    return stacked(CURVES, [piece for each in portraits for piece in each.curves])


def portray_all(
    market: Market, subjects: Mapping[str, Subject], findings: Sequence[Graded], runner: Runner
) -> list[Portraits]:
    unread: dict[str, list[Graded]] = {}
    for finding in findings:
        if not finding.frozen:
            unread.setdefault(finding.lead.spec.target, []).append(finding)
    drawn = runner.map("portray", portray, {name: (subjects[name], each) for name, each in unread.items()})
    return [*drawn.values(), portray_frozen(market, subjects, findings)]


def portray(subject: Subject, findings: Sequence[Graded]) -> Portraits:
    """Findings that are not frozen: development data only, so any worker may draw them."""
    portraits = Portraits()
    for finding in findings:
        portraits.add(finding, subject, [])
    return portraits


def portray_frozen(market: Market, subjects: Mapping[str, Subject], findings: Sequence[Graded]) -> Portraits:
    portraits = Portraits()
    for finding in findings:
        if not (frozen := finding.frozen):
            continue
        spec = finding.lead.spec
        sealed, feature = market.targets[spec.target], market.features[spec.series]
        opened: dict[str, NewData] = {"holdout": sealed.holdout(frozen, feature, spec)} if finding.verdict else {}
        if finding.forward:
            opened["forward"] = finding.forward.opened
        later = [(block, each.payoffs, each.portrayal) for block, each in opened.items()]
        subject = market.subject(spec.target, to_microseconds(frozen.cut)).under(frozen.terms.method)
        portraits.add(finding, subject, later)
        if subject.cut != subjects[spec.target].cut and not spec.hypothesis:
            portraits.details += [row | {"finding_id": finding.id} for row in neighbour_details(subject, spec)]
    return portraits


def _measurements(finding: Graded) -> Iterator[dict[str, Any]]:
    parts = finding.lead.breakdown

    def dates(stretch: Stretch) -> str:
        return f"{to_datetime(stretch.first):%Y-%m-%d} to {to_datetime(stretch.last):%Y-%m-%d}"

    for section, stretches in (("fold", parts.folds), ("third", parts.thirds)):
        yield from ({"section": section, "label": dates(s), "value": s.value, "rows": s.rows} for s in stretches)
    yield from ({"section": "phase", "label": str(offset), "value": rho} for offset, rho in enumerate(parts.phases))
    for name, (value, threshold) in parts.baselines.items():
        yield {"section": "baseline", "label": name, "value": value, "text": f"must exceed {threshold:g}"}


def _quantiles(sample: Sample) -> Iterator[dict[str, Any]]:
    quantile = ((sample.scores + 1) / 2 * QUANTILES).astype(np.int64)
    counts, totals = np.bincount(quantile), np.bincount(quantile, sample.rows.outcome)
    for place in np.flatnonzero(counts):
        yield {
            "section": "quantile",
            "label": str(place + 1),
            "value": totals[place] / counts[place],
            "rows": int(counts[place]),
        }


def _sudden_changes(blocks: Sequence[Block], method: Method) -> Iterator[dict[str, Any]]:
    """An effect that is flat in one block and strong in its neighbour is more often a regime than an edge."""
    # The forward block is flat for as long as it is short.
    each = {block: payoffs for block, payoffs, _ in blocks if block != "forward"}
    t = {block: payoff_t(payoffs.excess(), lags_for(payoffs, method)) for block, payoffs in each.items()}
    for pair in pairwise(each):
        weak, strong = sorted(pair, key=lambda block: t[block])
        has_faded = t[weak] < CLEAR_T and each[weak].excess().mean() < FADED_SHARE * each[strong].excess().mean()
        if t[strong] >= STRONG_T and (t[weak] < FLAT_T or has_faded):
            state = {strong: "strong", weak: "reversed" if t[weak] <= -CLEAR_T else "flat"}
            words = " and ".join(f"{state[block]} in {block} (t {t[block]:.2f})" for block in pair)
            yield {"section": pair[1], "label": "Unsteady", "text": f"the effect is {words}"}


def _figures(
    finding: Graded, block: str, payoffs: Payoffs, portrayal: Portrayal, method: Method
) -> Iterator[dict[str, Any]]:
    periods, lags = len(payoffs.gross), lags_for(payoffs, method)
    excess, per_year = judged_excess(finding, block, payoffs), payoffs.per_year
    figures = {
        "gross a year": payoffs.gross.mean() * per_year,
        "gross Sharpe": sharpe(payoffs.gross, per_year),
        "gross t": payoff_t(excess, lags),
    }
    if payoffs.cost is not None:
        figures |= {
            "net a year": payoffs.net.mean() * per_year,
            "net Sharpe": sharpe(payoffs.net, per_year),
            "net t": payoff_t(excess - payoffs.cost, lags),
        }
    yield from (
        {"section": block, "label": label, "value": float(value), "rows": periods} for label, value in figures.items()
    )
    yield from ({"section": block, "label": label, "text": text} for label, text in portrayal.facts.items())
