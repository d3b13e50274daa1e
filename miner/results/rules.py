"""What a finding's rule does, in a sentence: which side it takes, on what, when and for how long."""

from dataclasses import dataclass

import numpy as np

from grid.specs import Spec
from miner.results.wording import counted
from miner.search.features import Feature
from miner.search.rule import Rule
from miner.stats.arrays import Floats
from miner.targets.interface import Phrases, Rows

NEAR_A_THIRD = 0.04
"""Ties can make an outer third larger or smaller. Within this of a third, it is still called one."""
FIRST_VALUES = 1000
"""A look at so many shows of most features that they have more than a few values."""
TILT = (
    "This is a tilt against holding: the smaller position only balances the larger, "
    "and says to hold more or less than you otherwise would."
)
TILT_IN_A_BASKET = (
    "This is a tilt against holding: the feature has few values, and the one that it has on an ordinary day says at "
    "most to hold more or less than you otherwise would."
)


@dataclass(frozen=True)
class RuleInWords:
    direction: int
    rule: str
    tilt: bool


def span_in_words(phrases: Phrases) -> str:
    """How far an outcome reaches: "next 5 days", "next game"."""
    return f"next {phrases.unit if phrases.count == 1 else counted(phrases.count, phrases.unit)}"


def rule_in_words(rule: Rule, spec: Spec, feature: Feature, rows: Rows, phrases: Phrases) -> RuleInWords:
    """`rows` are any of the target's. They say how it ranks a feature."""
    few = rule.method.few_values
    if phrases.ends:
        high, low = phrases.ends
        cases = {rule.direction: high, -rule.direction: low}
        is_tilt = phrases.is_held and _has_few_values(feature.timeline.values[feature.number_of(spec.transform)], few)
        afterword = TILT_IN_A_BASKET
    elif rows.ranking.has_few_values(rule.training, few):
        cases = _each_value(rule, rows, with_sizes=phrases.is_held)
        is_tilt, afterword = phrases.is_held and _is_lopsided(rule, rows), TILT
    else:
        cases, is_tilt, afterword = _outer_thirds(rule, rows), False, ""

    called = f"{spec.series} {spec.transform}{phrases.readings.get(feature.timeline.keyed_by, '')}"
    if spec.lag:
        called += f" (as it stood {counted(spec.lag, 'day')} before)"
    sentence = _sentence(phrases, spec.target, called, cases)
    return RuleInWords(rule.direction, f"{sentence} {afterword}" if is_tilt else sentence, is_tilt)


def _sentence(phrases: Phrases, target: str, feature: str, cases: dict[int, str]) -> str:
    """`cases` says what the feature is when the signal is positive (1), and when it is negative (-1)."""
    sides = [(side, cases[sign]) for sign, side in zip((1, -1), phrases.sides, strict=True) if sign in cases]
    if not sides:
        return f"It never acts, since {feature} did not vary before the holdout."
    (side, case), *others = sides
    action = phrases.action.format(side=side, target=target, span=counted(phrases.count, phrases.unit))
    words = f"{action[0].upper()}{action[1:]} when {feature} is {case}"
    if not others:
        return f"{words}, and nothing otherwise."
    return f"{words}, and {others[0][0]} when it is {others[0][1]}."


def _outer_thirds(rule: Rule, rows: Rows) -> dict[int, str]:
    """Read off the rule's own signals, so that ties are told as they are traded."""
    sides = np.sign(rule.signal(rule.training, rows))
    cases = {}
    if len(high := rule.training[sides == rule.direction]):
        cases[rule.direction] = f"in its top {_share(len(high) / len(sides))} ({high.min():.4g} or more)"
    if len(low := rule.training[sides == -rule.direction]):
        cases[-rule.direction] = f"in its bottom {_share(len(low) / len(sides))} ({low.max():.4g} or less)"
    return cases


def _share(share: float) -> str:
    return "third" if abs(share - 1 / 3) < NEAR_A_THIRD else _percent(share)


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share:.1%}"


def _each_value(rule: Rule, rows: Rows, *, with_sizes: bool) -> dict[int, str]:
    values, counts = np.unique(rule.training, return_counts=True)
    told: dict[int, list[str]] = {}
    for value, count, signal in zip(values, counts, rule.signal(values, rows), strict=True):
        size = f", at {abs(signal):.2g} of a full position" if with_sizes else ""
        if signal:
            words = f"{value + 0.0:.4g} ({_percent(count / len(rule.training))} of the time{size})"
            told.setdefault(1 if signal > 0 else -1, []).append(words)
    return {sign: " or ".join(each) for sign, each in told.items()}


def _is_lopsided(rule: Rule, rows: Rows) -> bool:
    """Whether it holds a position on the feature's most usual value, when there is nothing special to act on."""
    values, counts = np.unique(rule.training, return_counts=True)
    return bool(len(values) > 1 and rule.signal(values, rows)[counts.argmax()])


def _has_few_values(values: Floats, few: int) -> bool:
    present = values[~np.isnan(values)]
    return len(np.unique(present[:FIRST_VALUES])) <= few and len(np.unique(present)) <= few
