"""The chance that an edge of a given Sharpe ratio clears every hurdle. Over y years its t is normal about S √y."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from miner.stats.arrays import Floats

WANTED_POWER = 0.8
SHARPES = np.geomspace(0.02, 100, 175)
"""Steps of 5%."""
SCREEN_ERRORS = ndtri((np.arange(8) + 0.5) / 8)
"""Eight equally likely values of the error that the screen does not share with the rule."""


@dataclass(frozen=True)
class Forms:
    """The forms that an edge might take, each with its chance. `persistence` says what the figures are.

    By default the screen and the holdout see all of it.
    """

    in_the_screen: Mapping[float, float] = field(default_factory=lambda: {1.0: 1.0})
    in_the_holdout: Mapping[tuple[float, float], float] = field(default_factory=lambda: {(1.0, 1.0): 1.0})

    @classmethod
    def of(cls, in_the_screen: Sequence[float], in_the_holdout: Sequence[tuple[float, float]]) -> Self:
        def coarse(share: float) -> float:
            return max(round(share, 1), 0.05)

        screens = Counter(map(coarse, in_the_screen))
        holdouts = Counter((coarse(shown), coarse(scale)) for shown, scale in in_the_holdout)
        return cls(
            {form: count / screens.total() for form, count in screens.items()},
            {form: count / holdouts.total() for form, count in holdouts.items()},
        )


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

    def power(self, forms: Forms, sharpes: Floats = SHARPES) -> Floats:
        """A line for each Sharpe ratio, and a column for each place."""
        sharpe = sharpes[:, None]
        chosen = sum(chance * self._chosen(sharpe, share) for share, chance in forms.in_the_screen.items())
        confirmed = sum(
            chance * ndtr(sharpe * shown * np.sqrt(self.holdout_years) - self.holdout_t / scale)
            for (shown, scale), chance in forms.in_the_holdout.items()
        )
        return np.asarray(chosen * self._steady(sharpe) * confirmed)

    def _chosen(self, sharpe: Floats, screen_share: float) -> Floats:
        """It survives the screen, clears the luck bar, and is not too good to be true."""
        is_validated = self.validation_years > 0
        scored_root = np.sqrt(np.where(is_validated, self.validation_years, self.explored_years))
        too_good = ndtr((sharpe - self.highest_sharpe) * scored_root)

        def scored_above(bar: Floats) -> Floats:
            return np.asarray(np.maximum(ndtr(sharpe * scored_root - bar) - too_good, 0))

        screened = ndtr(screen_share * sharpe * np.sqrt(self.explored_years) - self.screen_t)
        # On the same rows, the screen's t is a share of the rule's plus an error of its own. Given that error, the
        # screen is one more bar for the rule's t.
        errors = np.unique(SCREEN_ERRORS * np.sqrt(1 - screen_share**2))
        bars = [np.maximum(self.luck_t, (self.screen_t - error) / screen_share) for error in errors]
        on_the_same_rows = np.mean([scored_above(bar) for bar in bars], axis=0)
        return np.where(is_validated, screened * scored_above(self.luck_t), on_the_same_rows)

    def _steady(self, sharpe: Floats) -> Floats:
        """Given a t of the whole, a third has the wrong sign with a chance of Φ(−t/√2).

        The checklist's other tests of significance ask for a t of 2 on the same rows, and add nothing to a bar of 3.
        """
        bar = np.where(self.validation_years > 0, self.screen_t, np.maximum(self.luck_t, self.screen_t))
        passing_t = np.maximum(sharpe * np.sqrt(self.explored_years), bar)
        return np.asarray(ndtr(passing_t / np.sqrt(2)) ** 3)


def first_to_reach(sizes: Floats, power: Floats) -> float | None:
    """The size that is found four times in five, read off the curve by a straight line. None if no size is."""
    sizes, power = np.append(0, sizes), np.append(0, power)
    if not (first := int(np.argmax(power >= WANTED_POWER))):
        return None
    return float(np.interp(WANTED_POWER, power[first - 1 : first + 1], sizes[first - 1 : first + 1]))
