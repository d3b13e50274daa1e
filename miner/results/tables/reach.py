"""How small an edge a run could have found, which is all that a null result rules out."""

import math
from dataclasses import fields, replace

import numpy as np
import polars as pl

from miner.results.tables.hurdles import hurdles_of_strategies, hurdles_of_the_grid
from miner.results.tables.mined import Mined, Row
from miner.results.wording import calibration_in_words
from miner.stats.power import SHARPES, Hurdles, first_to_reach
from miner.workspace.calibrations import Conditions, standing_calibration


def reach_columns(mined: Mined, findings: pl.DataFrame, trials: int) -> Row:
    """Of the grid if the study has one, and of what can be traded if anything can."""
    places = hurdles_of_the_grid(mined, findings, trials)
    if of_strategies := places.is_empty():
        places = hurdles_of_strategies(mined, trials)
    if places.is_empty():
        return {}
    t_needed = places["luck_t"].max()
    places = places.filter(pl.col("is_tradable") | ~pl.col("is_tradable").any())

    sentences = [_in_words(places, of_strategies=of_strategies), _further(mined, places, of_strategies=of_strategies)]
    row: Row = {"t_needed": t_needed, "reach": _reach(_hurdles(places))}
    if _lacks_a_holdout(places):
        row["reach"] = None
    periods = sum(len(subject.target.periods) for subject in mined.subjects.values())
    now = Conditions(mined.run.grid.study, mined.registered.registration.hash, periods, trials)
    if measured := standing_calibration(mined.run.ledger, now):
        row["measured_reach"] = measured["measured"]
        sentences.insert(1, calibration_in_words(measured))
    return row | {"reach_in_words": " ".join(sentences)}


def _hurdles(places: pl.DataFrame) -> Hurdles:
    """Places that are alike to two figures are taken as one, so a large grid costs no more than a small one."""
    names = [field.name for field in fields(Hurdles) if field.name != "weight"]
    alike = places.group_by(pl.col(names).round_sig_figs(2).name.suffix(" rounded"), maintain_order=True)
    merged = alike.agg(pl.col(names).first(), weight=pl.len())
    return Hurdles(**{name: merged[name].to_numpy() for name in ("weight", *names)})


def _reach(hurdles: Hurdles) -> float | None:
    return first_to_reach(SHARPES, hurdles.power())


def _lacks_a_holdout(places: pl.DataFrame) -> bool:
    return bool((places["holdout_t"] == -math.inf).any())


def _in_words(places: pl.DataFrame, *, of_strategies: bool) -> str:
    hurdles = _hurdles(places)
    grade = "promising" if _lacks_a_holdout(places) else "robust"
    what = "a strategy" if of_strategies else "an edge" if places["is_tradable"].any() else "a pattern"
    if (reach := _reach(hurdles)) is None:
        return f"Reach: {_out_of_reach(hurdles, what, grade)}{_by_target(places)}, so a null result rules out little."
    costs = "after" if of_strategies or hurdles.validation_years.any() else "before"
    words = (
        f"Reach: in sound data, {what} with a true Sharpe ratio of {reach:.2g} {costs} costs would be graded {grade} "
        f"four times in five{_by_target(places)}. A smaller one may be there unseen."
    )
    return f"{words} With no holdout, only new rows can make one robust." if grade == "promising" else words


def _out_of_reach(hurdles: Hurdles, what: str, grade: str) -> str:
    power = hurdles.power()
    if power.max() < 0.005:
        return f"there is too little data for {what} of any size to be graded {grade}"
    return (
        f"at no size would {what} be graded {grade} four times in five, as the data is too short. The best chance is "
        f"{power.max():.0%}, at a Sharpe ratio of {SHARPES[np.argmax(power >= 0.99 * power.max())]:.2g}"
    )


def _by_target(places: pl.DataFrame) -> str:
    each = {str(name): _reach(_hurdles(own)) for (name,), own in places.group_by("target", maintain_order=True)}
    reached = sorted((reach, name) for name, reach in each.items() if reach is not None)
    if len(each) < 2 or not reached:
        return ""
    (least, best), (most, worst) = reached[0], reached[-1]
    if beyond := [name for name, reach in each.items() if reach is None]:
        others = f" and {len(beyond) - 1:,} more" if len(beyond) > 1 else ""
        return f" ({least:.2g} would do on {best}, and none on {beyond[0]}{others})"
    return f" (from {least:.2g} on {best} to {most:.2g} on {worst})" if f"{least:.2g}" != f"{most:.2g}" else ""


def _further(mined: Mined, places: pl.DataFrame, *, of_strategies: bool) -> str:
    hurdles = _hurdles(places)
    doubled = {name: 2 * getattr(hurdles, name) for name in ("explored_years", "validation_years", "holdout_years")}
    longer = _reach(replace(hurdles, **doubled))
    ways = [f"twice the years would bring it to {longer:.2g}" if longer else "it takes more years"]
    if of_strategies:
        return f"To reach further, {ways[0]}."

    subjects = [mined.subjects[name] for name in places["target"].unique()]
    prices = [each for each in subjects if each.target.presentation.phrases(1).is_held]
    if prices:
        # Alone, it needs only the least t that the protocol allows.
        alone = np.full(len(hurdles.weight), max(each.definition.protocol.min_dev_t for each in prices))
        stated, now = _reach(replace(hurdles, screen_t=alone, luck_t=alone)), _reach(hurdles)
        if stated and f"{stated:.2g}" != f"{now or 0:.2g}" and not hurdles.validation_years.any():
            ways.append(f"one hypothesis, on data that no grid has tested, to {stated:.2g}")
    if any(not each.definition.parts for each in prices):
        ways.append("and in a basket, small edges in many markets add up to one large enough")
    return f"To reach further: {'; '.join(ways)}."
