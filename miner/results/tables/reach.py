"""How small an edge a run could have found, which is all that a null result rules out."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from miner.results.tables.hurdles import hurdles_of_strategies, hurdles_of_the_grid
from miner.results.tables.mined import Mined, Row
from miner.results.wording import calibration_in_words, rounded
from miner.stats.arrays import Floats, Mask
from miner.stats.power import SHARPES, WANTED_POWER, Hurdles, first_to_reach
from miner.workspace.calibrations import Conditions, standing_calibration

HURDLES = [field.name for field in fields(Hurdles)]
LENGTHS = ["explored_years", "validation_years", "holdout_years"]
NO_CHANCE = 0.005
ALL_BLOCKED = (
    "Reach: no edge of any size could be graded robust, since the payoff of each tradable target is counted at "
    "prices that could not be had (`attainable`)."
)


@dataclass(frozen=True)
class Places:
    """Where an edge might lie: the pairs of series and target, or the strategies. A row stands for `count` of them."""

    rows: pl.DataFrame

    @classmethod
    def of(cls, each: pl.DataFrame) -> Self:
        """Those that are alike to two figures share a row, so a large grid costs no more than a small one."""
        rounded = pl.col(HURDLES).round_sig_figs(2).name.suffix(" rounded")
        alike = each.group_by("target", rounded, maintain_order=True).agg(pl.col(HURDLES).first(), count=pl.len())
        return cls(alike.select("target", "count", *HURDLES))

    @cached_property
    def power(self) -> Floats:
        return Hurdles(**{name: self.rows[name].to_numpy() for name in HURDLES}).power()

    @cached_property
    def within_reach(self) -> Mask:
        """Elsewhere the data is so short that an edge strong enough would be taken for a leak, or it has no holdout."""
        return np.asarray(self.power.max(axis=0) >= WANTED_POWER)

    def reach(self, target: str | None = None) -> float | None:
        """Of an edge in any one of the places that are within reach."""
        chosen = self.within_reach & (self.rows["target"] == target).to_numpy() if target else self.within_reach
        if not chosen.any():
            return None
        power = np.average(self.power[:, chosen], axis=1, weights=self.rows["count"].to_numpy()[chosen])
        return first_to_reach(SHARPES, power)

    def with_other(self, *columns: pl.Expr) -> Self:
        """Of the same places, or new ones would come within reach and spoil the comparison."""
        rows = self.rows.filter(self.within_reach) if self.within_reach.any() else self.rows
        return replace(self, rows=rows.with_columns(*columns))

    @property
    def lacks_a_holdout(self) -> bool:
        return bool((self.rows["holdout_t"] == -math.inf).any())

    @property
    def is_validated(self) -> bool:
        return bool((self.rows["validation_years"] > 0).any())


def reach_columns(mined: Mined, findings: pl.DataFrame, trials: int) -> Row:
    """Of the grid if the study has one, and of what can be traded if anything can."""
    each = hurdles_of_the_grid(mined, findings, trials)
    if of_strategies := each.is_empty():
        each = hurdles_of_strategies(mined, trials)
    if each.is_empty():
        return {}
    can_trade = each["is_tradable"].any()
    places = Places.of(each.filter(is_tradable=can_trade, is_blocked=False))
    if places.rows.is_empty():
        return {"t_needed": each["luck_t"].max(), "reach_in_words": ALL_BLOCKED}
    what = "a strategy" if of_strategies else "an edge" if can_trade else "a pattern"
    sentences = _in_words(places, what, of_strategies=of_strategies)
    row: Row = {"t_needed": each["luck_t"].max(), "reach": None if places.lacks_a_holdout else places.reach()}

    periods = sum(len(subject.target.periods) for subject in mined.subjects.values())
    now = Conditions(mined.run.grid.study, mined.registered.registration.hash, periods, trials)
    if measured := standing_calibration(mined.run.ledger, now):
        row["measured_reach"] = measured["measured"]
        sentences.append(calibration_in_words(measured))
    elif row["reach"] and not of_strategies:
        sentences.append("That is by formula; `miner calibrate` measures it, and tends to find it somewhat higher.")
    ways = [_more_years(places)] if of_strategies else [_more_years(places), *_other_ways(mined, places)]
    return row | {"reach_in_words": " ".join([*sentences, f"To reach further, {'; '.join(ways)}."])}


def _in_words(places: Places, what: str, *, of_strategies: bool) -> list[str]:
    grade = "promising" if places.lacks_a_holdout else "robust"
    if (reach := places.reach()) is None:
        return [f"Reach: {_out_of_reach(places, what, grade)}. So a null result rules out little."]
    costs = "after" if of_strategies or places.is_validated else "before"
    sentences = [
        f"Reach: in sound data, {what} with a true Sharpe ratio of {rounded(reach)} {costs} costs "
        f"would be graded {grade} four times in five{_by_target(places)}. A smaller one may be there unseen."
    ]
    if beyond := places.rows.filter(~places.within_reach)["count"].sum():
        among = f"{places.rows['count'].sum():,} {'strategies' if of_strategies else 'pairs of series and target'}"
        sentences.append(f"In {beyond:,} of the {among}, the data is too short for that at any size.")
    if places.lacks_a_holdout:
        sentences.append("With no holdout, only new rows can make one robust.")
    return sentences


def _out_of_reach(places: Places, what: str, grade: str) -> str:
    power = np.average(places.power, axis=1, weights=places.rows["count"])
    if power.max() < NO_CHANCE:
        return f"there is too little data for {what} of any size to be graded {grade}"
    return (
        f"at no size would {what} be graded {grade} four times in five, as the data is too short. The best chance is "
        f"{power.max():.0%}, at a Sharpe ratio of {rounded(SHARPES[power.argmax()])}; "
        "much more would be taken for a leak"
    )


def _by_target(places: Places) -> str:
    each = sorted((reach, name) for name in places.rows["target"].unique() if (reach := places.reach(name)))
    if not each:
        return ""
    (least, best), (most, worst) = each[0], each[-1]
    return (
        f" (from {rounded(least)} on {best} to {rounded(most)} on {worst})" if rounded(least) != rounded(most) else ""
    )


def _more_years(places: Places) -> str:
    longer = places.with_other(pl.col(LENGTHS) * 2).reach()
    return f"twice the years would bring it to {rounded(longer)}" if longer else "it takes more years"


def _other_ways(mined: Mined, places: Places) -> list[str]:
    """Only prices can be put in a basket, or be the target of a hypothesis."""
    subjects = [mined.subjects[name] for name in places.rows["target"].unique()]
    prices = [subject for subject in subjects if subject.target.presentation.phrases(1).is_held]
    ways = []
    if prices and not places.is_validated:
        least_t = pl.lit(max(subject.definition.protocol.min_dev_t for subject in prices), pl.Float64)
        stated = places.with_other(least_t.alias("screen_t"), least_t.alias("luck_t")).reach()
        if stated and rounded(stated) != rounded(places.reach() or 0):
            ways.append(f"one hypothesis, on data that no grid has tested, would bring it to {rounded(stated)}")
    if any(not subject.definition.parts for subject in prices):
        ways.append("a basket adds up edges that are too small to be found in any one market")
    return ways
