"""The chance that an edge of a given Sharpe ratio clears every hurdle. Over y years its t is normal about S √y."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from miner.stats.arrays import Floats

WANTED_POWER = 0.8
SHARPES = np.geomspace(0.02, 100, 430)
"""Steps of 2%."""


@dataclass(frozen=True)
class Hurdles:
    """Each array has an entry for each place where an edge might lie."""

    explored_years: Floats
    screen_t: Floats
    validation_years: Floats
    """0 where the rule is scored on the rows that were explored."""
    luck_t: Floats
    highest_sharpe: Floats
    """A record above this is taken for a leak."""
    holdout_years: Floats
    holdout_t: Floats

    def power(self, sharpes: Floats = SHARPES) -> Floats:
        """A line for each Sharpe ratio, and a column for each place."""
        sharpe, is_validated = sharpes[:, None], self.validation_years > 0
        explored_t = sharpe * np.sqrt(self.explored_years)
        scored_root = np.sqrt(np.where(is_validated, self.validation_years, self.explored_years))

        # On the same rows the screen and the rule see nearly the same t, so only the higher bar counts.
        bar = np.where(is_validated, self.luck_t, np.maximum(self.luck_t, self.screen_t))
        scored = ndtr(sharpe * scored_root - bar) - ndtr((sharpe - self.highest_sharpe) * scored_root)
        screened = np.where(is_validated, ndtr(explored_t - self.screen_t), 1)
        # Given a t of the whole, a third has the wrong sign with a chance of Φ(−t/√2). The checklist's other tests of
        # significance ask for a t of 2 on the same rows, and add nothing to a bar of 3.
        passing_t = np.maximum(explored_t, np.where(is_validated, self.screen_t, bar))
        steady = (1 - ndtr(-passing_t / np.sqrt(2))) ** 3
        confirmed = ndtr(sharpe * np.sqrt(self.holdout_years) - self.holdout_t)
        power: Floats = np.maximum(scored, 0) * screened * steady * confirmed
        return power


def first_to_reach(sizes: Floats, power: Floats) -> float | None:
    """The size that is found four times in five, read off the curve by a straight line. None if no size is."""
    sizes, power = np.append(0, sizes), np.append(0, power)
    if not (first := int(np.argmax(power >= WANTED_POWER))):
        return None
    return float(np.interp(WANTED_POWER, power[first - 1 : first + 1], sizes[first - 1 : first + 1]))
