"""The figure that a failed question has, and the one that it must reach."""

from collections.abc import Mapping
from typing import Any


def goal(answer: Mapping[str, Any]) -> str | None:
    """From a row of `checklist`. None where no figure would help, as for a leak or a loosened study."""
    value, bar = answer["value"], answer["threshold"]
    if value is None or bar is None:
        return None
    match answer["question"]:
        case "sample_size":
            return f"{bar:,.0f} {'trades' if 'traded' in answer['detail'] else 'rows'}, where it has {value:,.0f}"
        case "luck" | "multiplicity" | "autocorrelation" | "single_observations" if 0 < bar < 1:
            return _smaller_p("a q" if answer["detail"].startswith("q ") else "a p", value, bar)
        case "luck":
            return f"a t of {bar:.2f}, where it has {value:.2f}{_at_this_pace(value, bar)}"
        case "confounders":
            return f"a t of {bar:.3g}, where it has {value:.2f}"
        case "phase" | "regimes" | "neighbours":
            return f"the sign in all {bar:.0f}, where it has {value:.0f}"
        case "out_of_sample" | "single_observations":
            return f"a figure above 0, where it has {value:.2g}"
        case "costs":
            return f"a net payoff above 0, where it has {value:.3g} a year"
        case "baselines" | "timing" | "breadth" | "revisions" | "survivorship":
            return _as_answered(answer)
    return None


def _smaller_p(name: str, value: float, bar: float) -> str:
    if value < bar:  # it failed for its sign
        return "the other sign"
    return f"{name} under {bar:.2g}, where it has {value:.2g}"


def _at_this_pace(t: float, bar: float) -> str:
    """A t grows with the root of time."""
    return f" (at this pace, a record {(bar / t) ** 2:.3g} times as long)" if t >= 1 else ""


def _as_answered(answer: Mapping[str, Any]) -> str | None:
    """These ask several things, and their answer says which of them the figure is."""
    question, detail, value, bar = (answer[name] for name in ("question", "detail", "value", "threshold"))
    if question == "baselines":
        return f"all {bar:.0f} comparisons to pass: {detail}"
    if question == "breadth" and "must in most" in detail:
        return f"the sign in {bar:.0f} members, where it has {value:.0f}"
    if question == "breadth" or "has a t of only" in detail:
        return f"a t of {bar:.2f} there, where it has {value:.2f}"
    if "one row late keeps" in detail:
        return f"{bar:.0%} of its payoff when it enters a row late, where it keeps {max(value, 0):.0%}"
    if "vintages cover" in detail:
        return f"vintages for {bar:.0%} of the span, where it has {value:.0%}"
    if "ever leave" in detail:
        return f"{bar:.1%} of its names to leave each year, where {value:.1%} do"
    return None
