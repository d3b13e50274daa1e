"""What is said of a set of strategies, the same in the terminal and the report."""

from collections.abc import Mapping
from typing import Any

from miner.results.wording import counted
from miner.vocabulary import HELD

Row = Mapping[str, Any]


def verdict(judgement: Row, best: Row | None) -> str:
    """The best variant, what the best of that many worthless ones would show, and whether it is more."""
    tried = judgement["tried"]
    if best is None:
        return f"Nothing could be judged: every column of {judgement['set_name']} is too short or constant."
    who = f"The best of {tried:,} variants, {best['strategy']}," if tried > 1 else best["strategy"]
    beyond = " beyond its benchmark" if judgement["has_benchmark"] else ""
    shown = f"{who} has a Sharpe ratio of {best['sharpe']:.2f}{beyond}"
    if tried > 1:
        shown += f", where the best of {tried:,} worthless ones would show {judgement['luck_sharpe']:.2f}"
    else:
        shown += f", where a worthless one would show up to {judgement['needed_sharpe']:.2f}"
    p, grade = f"adjusted p {best['adjusted_p']:.2g}", best["grade"]
    if best["status"] == "survivor":
        if grade in HELD:
            return f"{shown}: that is more than luck ({p}), and its grade is {grade}."
        return f"{shown}: that passes the screen ({p}), but {best['cause']}, so its grade is {grade}."
    if grade in HELD:
        return f"{shown}: that is no longer more than luck ({p}), though it was when it was frozen as {grade}."
    if best["sharpe"] <= 0:
        return f"{shown}: it earns nothing."
    return f"{shown}: that cannot be told from luck ({p})."


def basis(judgement: Row, best: Row) -> str:
    words = f"The figures are of {best['years']:.1f} years, up to {judgement['judged_through']:%Y-%m-%d}."
    if judgement["was_cut_later"]:
        words += " That is after the date of design: those rows were judged as seen before, and are no holdout now."
    if (absent := judgement["tried"] - judgement["variants"]) > 0:
        words += f" Not here, and counted as independent: {counted(absent, 'more variant')} of this family."
    return words
