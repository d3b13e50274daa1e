"""How small an edge a run could have found, which is all that a null result rules out."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from miner.results.tables.forms import forms_of
from miner.results.tables.hurdles import hurdles_of_strategies, hurdles_of_the_grid, screen_bar
from miner.results.tables.mined import Mined, Row
from miner.results.wording import calibration_in_words, rounded
from miner.stats.arrays import Floats, Mask
from miner.stats.power import SHARPES, WANTED_POWER, Forms, Hurdles, first_to_reach
from miner.workspace.calibrations import Conditions, standing_calibration
from sources.words import some_of

HURDLES = [field.name for field in fields(Hurdles)]
LENGTHS = ["explored_years", "validation_years", "holdout_years"]
NO_CHANCE = 0.005


@dataclass(frozen=True)
class Places:
    """Where an edge might lie: the pairs of series and target, or the strategies. A row stands for `count` of them."""

    rows: pl.DataFrame
    forms: Forms

    @classmethod
    def of(cls, each: pl.DataFrame, forms: Forms) -> Self:
        """Those that are alike to two figures share a row, so a large grid costs no more than a small one."""
        rounded = pl.col(HURDLES).round_sig_figs(2).name.suffix(" rounded")
        alike = each.group_by("target", rounded, maintain_order=True).agg(pl.col(HURDLES).first(), count=pl.len())
        return cls(alike.select("target", "count", *HURDLES), forms)

    @cached_property
    def power(self) -> Floats:
        return Hurdles(**{name: self.rows[name].to_numpy() for name in HURDLES}).power(self.forms)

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

    @cached_property
    def by_target(self) -> dict[str, float | None]:
        return {name: self.reach(name) for name in self.rows["target"].unique().sort()}

    @property
    def targets_out_of_reach(self) -> list[str]:
        return [name for name, reach in self.by_target.items() if reach is None]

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
    """Of the grid if the study has one, and of what can be traded if anything can. Its words have a line a point."""
    each = hurdles_of_the_grid(mined, findings, trials)
    if of_strategies := each.is_empty():
        each = hurdles_of_strategies(mined, trials)
    if each.is_empty():
        return {"out_of_reach": []}
    row: Row = {"t_needed": each["luck_t"].max(), "out_of_reach": []}
    can_trade = each["is_tradable"].any()
    each = each.filter(is_tradable=can_trade)
    sound = each.filter(pl.col("blocked_by").is_null())
    if sound.is_empty():
        return row | {"reach_in_words": f"Reach: none, since {_blocked(each)}, whatever its size."}

    places = Places.of(sound, Forms() if of_strategies else forms_of(mined, sound))
    what = "a strategy" if of_strategies else "an edge" if can_trade else "a pattern"
    row["reach"] = None if places.lacks_a_holdout else places.reach()
    row["out_of_reach"] = places.targets_out_of_reach
    lines = [_in_words(places, what, of_strategies=of_strategies), _left_out(places, each, of_strategies=of_strategies)]

    periods = sum(len(subject.target.periods) for subject in mined.subjects.values())
    now = Conditions(mined.run.grid.study, mined.registered.registration.hash, periods, trials)
    if measured := standing_calibration(mined.run.ledger, now):
        row["measured_reach"] = measured["measured"]
        lines.append(calibration_in_words(measured))
    elif row["reach"] and not of_strategies:
        lines[0] += " That is by formula; `miner calibrate` measures it, and often finds it higher."
    ways = [_more_years(places)] if of_strategies else [_more_years(places), *_other_ways(mined, places)]
    lines.append(f"To reach further, {'; '.join(ways)}.")
    return row | {"reach_in_words": "\n".join(filter(None, lines))}


def _in_words(places: Places, what: str, *, of_strategies: bool) -> str:
    grade = "promising" if places.lacks_a_holdout else "robust"
    if (reach := places.reach()) is None:
        return f"Reach: {_out_of_reach(places, what, grade)}. So a null result rules out little."
    costs = "after" if of_strategies or places.is_validated else "before"
    return (
        f"Reach: {what} with a true Sharpe ratio of {rounded(reach)} {costs} costs "
        f"would be graded {grade} four times in five{_by_target(places)}. A smaller one may be there unseen."
    )


def _left_out(places: Places, each: pl.DataFrame, *, of_strategies: bool) -> str:
    """Where the reach does not hold."""
    among = f"of the {each.height:,} {'strategies' if of_strategies else 'pairs of series and target'}"
    sentences = []
    if places.within_reach.any() and (beyond := places.rows.filter(~places.within_reach)["count"].sum()):
        if targets := places.targets_out_of_reach:
            among += f", including all of {some_of(targets)}"
        sentences.append(f"In {beyond:,} {among}, the data is too short for that at any size.")
        among = "more"
    if blocked := each["blocked_by"].count():
        sentences.append(f"In {blocked:,} {among}, {_blocked(each)}.")
    if places.lacks_a_holdout:
        sentences.append("With no holdout, only new rows can make one robust.")
    return " ".join(sentences)


def _blocked(each: pl.DataFrame) -> str:
    questions = " or ".join(f"`{question}`" for question in each["blocked_by"].drop_nulls().unique().sort())
    return f"the question {questions} would hold any finding at promising"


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
    each = sorted((reach, name) for name, reach in places.by_target.items() if reach)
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
        protocols = [subject.definition.protocol for subject in prices]
        screen_t = pl.lit(screen_bar(min(each.q for each in protocols), family_size=1)).alias("screen_t")
        luck_t = pl.lit(max(each.min_dev_t for each in protocols), pl.Float64).alias("luck_t")
        stated = places.with_other(screen_t, luck_t).reach()
        if stated and float(rounded(stated)) < float(rounded(places.reach() or math.inf)):
            ways.append(f"one hypothesis, on data that no grid has tested, would bring it to {rounded(stated)}")
    if any(not subject.definition.parts for subject in prices):
        ways.append("a basket adds up edges that are too small to be found in any one market")
    return ways
