"""How much of a series' news is its target's future."""

import math
from dataclasses import dataclass

import numpy as np

from miner.stats.arrays import Floats, Integers, compiled, dot, less
from miner.stats.bursts import Burst
from miner.stats.hac import Controls

ROWS_FOR_EACH_REGRESSOR = 3
OUTLIER_DEVIATIONS = 5
EXACT = 1e-9
SINGULAR = 1e-15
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
    weight = _outlier_weights(news.change)
    controls = Controls(np.vstack([np.ones(rows), news.past]) * weight)
    weighed = news.change * weight
    change = controls.residual(weighed)
    if not change.any():
        return NO_FORESIGHT
    coming = np.array([controls.residual(span) for span in news.coming * weight])
    covariation, gram, squares = coming @ change, coming @ coming.T, dot(change, change)
    left = change - np.linalg.lstsq(gram, covariation, rcond=SINGULAR)[0] @ coming
    share = 1 - dot(left, left) / squares

    plain = (rows - regressors) * share / max(1 - share, EXACT)
    # A series that is the future exactly leaves no residual, and so would have no variance to be tested against.
    variance = _long_run_covariance(coming * left, news.period, news.reach) + EXACT * squares / rows * gram
    robust = float(covariation @ np.linalg.lstsq(variance, covariation, rcond=SINGULAR)[0]) * _small_sample_factor(news)
    about_the_mean = less(weighed, dot(weight, weighed) / dot(weight, weight), weight)
    past_share = 1 - squares / dot(about_the_mean, about_the_mean)
    t = math.sqrt(max(min(plain, robust) - len(coming), 0))
    return Foresight(max(share, 0.0), t, past_share, news.member, news.times_over)


def _small_sample_factor(news: News) -> float:
    """The inverse of a covariance from few independent windows is too large, as in Hotelling's statistic."""
    freedom = BARTLETT_FREEDOM * (news.period[-1] - news.period[0] + 1) / (news.reach + 1)
    return max(1 - (len(news.coming) + 1) / float(freedom), 0)


def _outlier_weights(change: Floats) -> Floats:
    """A whole row is scaled down, so that a typo hides no leak and an exact relation stays exact."""
    limit = OUTLIER_DEVIATIONS * np.quantile(np.abs(change), 2 / 3)
    return limit / np.maximum(np.abs(change), limit) if limit else np.ones(len(change))


@compiled
def _long_run_covariance(scores: Floats, period: Integers, lags: int) -> Floats:
    """With Bartlett weights: the mean outer product of all moving sums over lags + 1 periods."""
    moving = np.zeros((len(scores), period[-1] - period[0] + lags + 2))
    for line in range(len(scores)):
        # A score enters the moving sum in its period, and leaves it lags + 1 periods later.
        for row in range(len(period)):
            assert period[0] <= period[row] <= period[-1]
            moving[line, period[row] - period[0]] += scores[line, row]
            moving[line, period[row] - period[0] + lags + 1] -= scores[line, row]
        for place in range(1, moving.shape[1]):
            moving[line, place] += moving[line, place - 1]
    covariance = np.empty((len(scores), len(scores)))
    for one in range(len(scores)):
        for other in range(one + 1):
            covariance[one, other] = covariance[other, one] = dot(moving[one], moving[other]) / (lags + 1)
    return covariance
