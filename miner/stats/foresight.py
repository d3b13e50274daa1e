"""How much of a series' news is its target's future."""

import math
from dataclasses import dataclass

import numpy as np

from miner.stats.arrays import Floats, Integers, compiled, dot, less
from miner.stats.bursts import Burst
from miner.stats.controls import basis_of, orthonormal_basis, products_of, residual_of

ROWS_FOR_EACH_REGRESSOR = 3
OUTLIER_DEVIATIONS = 5
EXACT = 1e-9
BARTLETT_FREEDOM = 1.5
"""The degrees of freedom that Bartlett weights give for each window that does not overlap another."""


@dataclass(frozen=True)
class News:
    """What was new in a series at some rows, beside the target's outcomes after and before each."""

    period: Integers
    """In order. Rows of one period may be correlated in any way."""
    change: Floats
    coming: Floats
    """A line for each span of the future."""
    past: Floats
    """A line for each span of the past. It may have none."""
    reach: int = 0
    """Over how many periods the spans of two rows can overlap."""
    burst: Burst | None = None
    is_set_by_its_end: bool = False
    """The series is each name's own price, on a scale that was fixed at the end of the sample."""
    member: str | None = None
    """Of a basket, if it is of one alone."""
    times_over: float = 1.0
    """How many such samples make the whole target. A member is judged as if all the others leaked like it."""


@dataclass(frozen=True)
class Foresight:
    share: float
    """The partial R² of the coming outcomes."""
    t: float
    """The root of their Wald statistic, less what noise gives."""
    past_share: float = 0.0
    """The R² of the past outcomes alone."""
    member: str | None = None
    times_over: float = 1.0

    @property
    def t_of_the_whole(self) -> float:
        """What the whole target would show if all of it were like this sample. It measures size, and is no test."""
        return self.t * math.sqrt(self.times_over)


NO_FORESIGHT = Foresight(0.0, 0.0)


def foresight_of(news: News) -> Foresight:
    """Regress the changes on the coming outcomes, beside the past ones.

    The Wald statistic is the smaller of the plain one and Newey and West's.
    t over the root of the years is the Sharpe ratio that the changes alone would earn if each were used to the full.
    Unlike R², it allows for how often the series changes, and for changes that only repeat the ones before.
    """
    rows, regressors = len(news.change), 1 + len(news.coming) + len(news.past)
    if rows < ROWS_FOR_EACH_REGRESSOR * regressors:
        return NO_FORESIGHT
    limit = OUTLIER_DEVIATIONS * float(np.quantile(np.abs(news.change), 2 / 3))
    coming, past = np.ascontiguousarray(news.coming), np.ascontiguousarray(news.past)
    share, past_share, robust = _regress(news.change, coming, past, limit, news.period, news.reach)
    if math.isnan(share):
        return NO_FORESIGHT
    plain = (rows - regressors) * share / max(1 - share, EXACT)
    t = math.sqrt(max(min(plain, robust * _small_sample_factor(news)) - len(coming), 0))
    return Foresight(max(share, 0.0), t, past_share, news.member, news.times_over)


@compiled
def _regress(
    raw_change: Floats, raw_coming: Floats, past: Floats, limit: float, period: Integers, reach: int
) -> tuple[float, float, float]:
    """The shares of the coming outcomes and of the past, and Newey and West's Wald statistic. NaN if nothing is new."""
    rows, spans = len(raw_change), len(raw_coming)
    # A whole row is scaled down, so that a typo hides no leak and an exact relation stays exact.
    controls, weighed, coming = np.empty((1 + len(past), rows)), np.empty(rows), np.empty((spans, rows))
    for row in range(rows):
        weight = limit / max(abs(raw_change[row]), limit) if limit else 1.0
        controls[0, row], weighed[row] = weight, raw_change[row] * weight
        for span in range(len(past)):
            controls[1 + span, row] = past[span, row] * weight
        for span in range(spans):
            coming[span, row] = raw_coming[span, row] * weight
    basis = basis_of(controls)
    change = residual_of(weighed, controls, basis)
    squares, covariation = dot(change, change), np.empty(spans)
    if not squares:
        return np.nan, np.nan, np.nan
    for span in range(spans):
        beside_the_past = residual_of(coming[span], controls, basis)
        for row in range(rows):
            coming[span, row] = beside_the_past[row]
        covariation[span] = dot(beside_the_past, change)
    gram = products_of(coming)
    left = residual_of(change, coming, orthonormal_basis(gram))

    variance = _long_run_covariance(coming, left, period, reach)
    # A series that is the future exactly leaves no residual, and so would have no variance to be tested against.
    for one in range(spans):
        for other in range(spans):
            variance[one, other] += EXACT * squares / rows * gram[one, other]
    wald = 0.0
    for direction in orthonormal_basis(variance):
        wald += dot(direction, covariation) ** 2
    about_the_mean = less(weighed, dot(controls[0], weighed) / dot(controls[0], controls[0]), controls[0])
    return 1 - dot(left, left) / squares, 1 - squares / dot(about_the_mean, about_the_mean), wald


def _small_sample_factor(news: News) -> float:
    """The inverse of a covariance from few independent windows is too large, as in Hotelling's statistic."""
    freedom = BARTLETT_FREEDOM * (news.period[-1] - news.period[0] + 1) / (news.reach + 1)
    return max(1 - (len(news.coming) + 1) / float(freedom), 0)


@compiled
def _long_run_covariance(regressors: Floats, errors: Floats, period: Integers, lags: int) -> Floats:
    """Of the scores, with Bartlett weights: the mean outer product of all moving sums over lags + 1 periods."""
    moving, scale = np.zeros((len(regressors), period[-1] - period[0] + lags + 2)), 1 / math.sqrt(lags + 1)
    for line in range(len(regressors)):
        # A score enters the moving sum in its period, and leaves it lags + 1 periods later.
        for row in range(len(period)):
            assert period[0] <= period[row] <= period[-1]
            score = regressors[line, row] * errors[row] * scale
            moving[line, period[row] - period[0]] += score
            moving[line, period[row] - period[0] + lags + 1] -= score
        for place in range(1, moving.shape[1]):
            moving[line, place] += moving[line, place - 1]
    return products_of(moving)
