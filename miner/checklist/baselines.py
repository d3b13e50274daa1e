"""What the figure of each naive alternative measures. It goes by name, since that is all that a frozen record keeps."""

from collections.abc import Mapping
from typing import NamedTuple

HEDGED_WITH = ("holding the target", "holding the basket", "its benchmark")
OF_A_PANEL = {
    "the equal-weighted universe": "the long leg's lead over the equal-weighted universe",
    "its own exposure to the universe": "alpha over the universe, less half of long less short",
}


class Comparison(NamedTuple):
    measure: str
    figure: str
    bar: str


def comparison(name: str, value: float, threshold: float) -> Comparison:
    if threshold:
        return Comparison(f"the share of {name} that it beats", f"{value:.1%}", f"above {threshold * 100:g}%")
    if name.startswith("always-"):
        return Comparison(f"its lead over {name}", f"{value:+.1%} of the stake", "above 0")
    measure = f"alpha over {name}" if name in HEDGED_WITH else OF_A_PANEL.get(name, f"the long leg's lead over {name}")
    return Comparison(measure, f"{value:+.1%} a year", "above 0")


def baselines_in_words(baselines: Mapping[str, tuple[float, float]]) -> str:
    """Those that it misses, if there are any. Each has its value and what that must exceed."""
    missed = [comparison(name, *pair) for name, pair in baselines.items() if not pair[0] > pair[1]]
    if missed:
        return "; ".join(f"{each.measure} is {each.figure}, and must be {each.bar}" for each in missed)
    passed = (comparison(name, *pair) for name, pair in baselines.items())
    words = "; ".join(f"{each.measure} is {each.figure}" for each in passed)
    if baselines.keys().isdisjoint(HEDGED_WITH):
        return words
    return f"{words} (alpha is what is left after hedging, so holding alone may still have earned more)"
