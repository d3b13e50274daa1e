"""The rows on which one spec is tested, ranked all together. The other rankings build on it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from miner.stats.arrays import Codes, Floats, Integers, Mask, brief, centred, compiled, run_bounds
from miner.stats.leave_one_out import without_each_period
from miner.stats.ranks import centred_ranks, codes_in_order, has_few_values, scores_among
from miner.stats.spearman import spearman, spearman_of_pieces
from miner.targets.interface import Rows

Subset = slice | Mask | Integers


class Fold(NamedTuple):
    """A rule learns from the first `trained_on` rows, and acts from `begin` to `end`."""

    trained_on: int
    begin: int
    end: int


class Sample:
    """One spec's finished rows, with the ranks that its tests share. A subset is always made of whole periods."""

    scores: Floats
    """The feature's centred mid-ranks, from -1 to 1."""
    outcome: Floats
    """Centred."""

    def __init__(self, rows: Rows, feature: Floats) -> None:
        kept = _finished(feature, rows.outcome)
        is_unbroken = len(kept) > 0 and kept[-1] - kept[0] + 1 == len(kept)
        self.kept = slice(int(kept[0]), int(kept[-1]) + 1) if is_unbroken else kept  # a slice copies nothing
        self.rows, self.feature = rows[self.kept], feature[self.kept]
        self.periods = run_bounds(self.rows.period)
        self._by_phase, self._phases = _by_phase(self.rows.period, self.rows.overlap)
        self._of_phases: list[float] = []
        self._rank(rows)

    def _rank(self, every_row: Rows) -> None:
        self._by_value = np.argsort(self.feature)
        self._codes = codes_in_order(self.feature, self._by_value), every_row.outcome_codes[self.kept]
        self.scores, self.outcome = _scores(self._codes[0]), centred(self.rows.outcome)

    @property
    def screened(self) -> Integers:
        """The rows that the screen took: the first phase."""
        return self._by_phase[: self._phases[0, 1]]

    def training(self) -> Floats:
        """What a rule keeps of it."""
        return _in_order(self.feature, self._by_value, len(self.rows))

    def scores_in(self, folds: Sequence[Fold], few: int) -> tuple[Floats, Mask]:
        """Each row's score by the training of its fold, and whether each fold's training has few values."""
        return _scores_in(self.feature, self._by_value, np.array(folds, np.int64).reshape(-1, 3), few)

    def correlation(self, subset: Subset = slice(None)) -> float:
        return spearman(self._codes[0][subset], self._codes[1][subset])

    def correlations(self, stretches: Sequence[tuple[int, int]]) -> list[float]:
        """Of the rows from each beginning to its end."""
        return self._of_pieces(_row_numbers(len(self.rows)), np.array(stretches, np.int64).reshape(-1, 2))

    def correlations_by_phase(self) -> list[float]:
        """On every h-th period, from each of the h starting points. The first is the screen's."""
        self._of_phases = self._of_phases or self._of_pieces(self._by_phase, self._phases)
        return self._of_phases

    def _of_pieces(self, order: Integers, pieces: Integers) -> list[float]:
        rho: list[float] = spearman_of_pieces(*self._codes, order, pieces).tolist()
        return rho

    def cost_correlation(self) -> float:
        """Of the feature with what each row costs to trade; 0 where costs do not go by row."""
        if self.rows.unit_cost is None:
            return 0.0
        return self.rows.ranking.sample(replace(self.rows, outcome=self.rows.unit_cost), self.feature).correlation()

    def weakest_without_a_period(self, sign: int) -> tuple[float, float]:
        """Of the screened rows: the correlation furthest from `sign` when one period is dropped, and the largest p."""
        x, y, bounds = _chosen(*self._codes, self.rows.period, self.screened)
        rho = without_each_period(x, y, bounds)
        return weakest(rho, *_t_and_freedom(rho, bounds), sign)


class UntrainedSample(Sample):
    """Of a ranking whose scores need no training."""

    def training(self) -> Floats:
        return np.empty(0)

    def scores_in(self, folds: Sequence[Fold], few: int) -> tuple[Floats, Mask]:
        return self.rows.ranking.scores(self.training(), self.feature, self.rows), np.zeros(len(folds), np.bool_)


def weakest(rho: Floats, t: Floats, freedom: Integers, sign: int) -> tuple[float, float]:
    if not len(rho):
        return 0.0, 1.0
    worst = int(t.argmin() if sign > 0 else t.argmax())
    return float(rho[worst]), float(2 * stdtr(freedom[worst], -abs(t[worst])))


@brief
def _finished(feature: Floats, outcome: Floats) -> Integers:
    kept, count = np.empty(len(feature), np.int64), 0
    for row in range(len(feature)):
        kept[count] = row
        count += not np.isnan(feature[row] + outcome[row])
    return kept[:count]


@brief
def _by_phase(period: Integers, overlap: int) -> tuple[Integers, Integers]:
    """The rows in the order of their phases, and where in it each phase begins and ends."""
    phase, pieces = np.empty(len(period), np.int64), np.zeros((overlap, 2), np.int64)
    cycle = 0  # where the present one began, which spares most rows a division
    for row in range(len(period)):
        if not 0 <= period[row] - cycle < overlap:
            cycle = period[row] - period[row] % overlap
        phase[row] = period[row] - cycle
        pieces[phase[row], 1] += 1
    begin = 0
    for each in range(overlap):
        size = pieces[each, 1]
        pieces[each, 0] = pieces[each, 1] = begin
        begin += size
    order = np.empty(len(period), np.int64)
    for row in range(len(period)):
        order[pieces[phase[row], 1]] = row
        pieces[phase[row], 1] += 1
    return order, pieces


@brief
def _row_numbers(rows: int) -> Integers:
    return np.arange(rows)


@brief
def _scores(codes: Codes) -> Floats:
    scores = centred_ranks(codes)
    for row in range(len(scores)):
        scores[row] /= len(scores)
    return scores


@brief
def _in_order(feature: Floats, by_value: Integers, rows: int) -> Floats:
    ordered, count = np.empty(rows + 1), 0
    for row in by_value:
        ordered[count] = feature[row]
        count += row < rows
    return ordered[:rows]


@compiled
def _scores_in(feature: Floats, by_value: Integers, folds: Integers, few: int) -> tuple[Floats, Mask]:
    scores, are_few = np.full(len(feature), np.nan), np.empty(len(folds), np.bool_)
    for fold in range(len(folds)):
        trained_on, begin, end = folds[fold, 0], folds[fold, 1], folds[fold, 2]
        training = _in_order(feature, by_value, trained_on)
        are_few[fold] = has_few_values(training, few)
        for row, score in enumerate(scores_among(training, feature[begin:end])):
            scores[begin + row] = score
    return scores, are_few


@brief
def _chosen(x: Codes, y: Codes, period: Integers, rows: Integers) -> tuple[Codes, Codes, Integers]:
    return x[rows], y[rows], run_bounds(period[rows])


@brief
def _t_and_freedom(rho: Floats, bounds: Integers) -> tuple[Floats, Integers]:
    """Of each correlation, which lacks the rows of one period."""
    t, freedom = np.empty(len(rho)), np.empty(len(rho), np.int64)
    for period in range(len(rho)):
        freedom[period] = max(bounds[-1] - (bounds[period + 1] - bounds[period]) - 2, 1)
        t[period] = rho[period] * np.sqrt(freedom[period] / max(1 - rho[period] ** 2, 1e-300))
    return t, freedom
