"""A run's figures and findings in words, the same in the terminal, the report and Prefect."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import polars as pl

from miner.results.goals import goal
from miner.vocabulary import AS_GIVEN
from sources.words import some_of

Summary = Mapping[str, Any]
NAMED = 3
RARE = 0.05
"""A placebo share under this might be read as proof of an edge."""
WHAT_T_MEASURES = "A t counts only what is earned beyond mere exposure, so it can be below 0 beside a gain."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rounded(sharpe: float) -> str:
    """A reach is an estimate, good to two figures."""
    return f"{sharpe:.2f}" if sharpe < 0.995 else f"{sharpe:.1f}"


def has_grid(run: Summary) -> bool:
    """Whether the study has more than strategies."""
    return bool(run["registered"] > (run.get("judged") or 0))


def headline(run: Summary) -> str:
    """It holds names that the user chose."""
    if not has_grid(run):
        return f"{_of_strategies(run)} {run['verdict']}"
    if not run["tested"]:
        return _what_was_missing(run) if run["missing_series"] else _why_nothing_was_tested(run)
    sentences = [_what_was_missing(run) if run["missing_series"] else None, _of_the_search(run), run["verdict"]]
    return " ".join(filter(None, sentences))


def below_the_headline(run: Summary) -> list[str]:
    return [*of_the_grades(run), *of_the_reach(run)]


def of_the_grades(run: Summary) -> list[str]:
    """Each grade that is no edge, in words that cannot be taken for one."""
    sentences = [ended_in_words(run), _promising(run), _no_edge(run), _failed(run), _weak(run)]
    return [sentence for sentence in sentences if sentence]


def of_the_reach(run: Summary) -> list[str]:
    """How far the search could see, and then the finer points."""
    words: str = run["reach_in_words"] or ""
    return words.splitlines()


def _in_a_sentence(names: Sequence[str]) -> str:
    if len(names) > NAMED:
        return some_of(names, NAMED)
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)


def _what_was_missing(run: Summary) -> str:
    lost = f", so {run['no_data']:,} of {counted(run['registered'], 'spec')} had no data" if run["no_data"] else ""
    return (
        f"The search is incomplete: {_in_a_sentence(run['missing_series'])} could not be fetched in full{lost}. "
        "Run it again once `miner sources check` passes, or take those series out."
    )


def _why_nothing_was_tested(run: Summary) -> str:
    if cause := run["untested_because"]:
        return f"Nothing could be tested. {cause}"
    return f"Nothing could be tested: each of the {counted(run['registered'], 'spec')} is too short or constant."


def _named_edges(run: Summary) -> str:
    """A run of release 0.1 did not name them."""
    return f": {_in_a_sentence(run['edges'])}" if run["edges"] else ""


def _of_strategies(run: Summary) -> str:
    if run["robust_edges"]:
        return f"{counted(run['robust_edges'], 'robust edge')}{_named_edges(run)}."
    return "Nothing to trade."


def _of_the_search(run: Summary) -> str:
    tested = f"a search of {counted(run['tested'], 'spec')}"
    if run["hypotheses"] == run["tested"]:
        tested = f"a test of {run['tested']:,} {'hypothesis' if run['tested'] == 1 else 'hypotheses'}"
    if run["robust_edges"]:
        return f"{counted(run['robust_edges'], 'robust edge')} survived {tested}{_named_edges(run)}."
    if count := run["unread_edges"]:
        unread = "its holdout is" if count == 1 else "their holdouts are"
        passed = f"{counted(count, 'finding')} passed every question"
        return f"Nothing to trade yet: in {tested}, {passed}, and {unread} unread."
    if run["missing_series"]:
        return f"Of the {counted(run['tested'], 'spec')} that could be tested, none gave a robust edge."
    if run["tradable_specs"] == 0:
        return "Nothing to trade: no target that was tested can be traded or bet on."
    return f"Nothing to trade: {tested} found no robust edge."


def _is(count: int) -> str:
    return "is" if count == 1 else "are"


def ended_in_words(run: Summary) -> str | None:
    if not (ended := run["ended_edges"]):
        return None
    if ended < run["robust_edges"]:
        return f"The data behind {ended:,} of them has ended or stopped arriving."
    which = "it" if ended == 1 else "them"
    return f"The data behind {which} has ended or stopped arriving, so there is nothing to act on now."


def _promising(run: Summary) -> str | None:
    could_be_traded = " that could be traded"
    if (count := run["promising_edges"]) is None:  # release 0.1 did not tell them apart
        count, could_be_traded = run["promising"], ""
    if not count:
        return None
    return (
        f"{counted(count, 'finding')}{could_be_traded} {_is(count)} only promising: "
        "not confirmed on unseen data, and no ground for a stake."
    )


def _no_edge(run: Summary) -> str | None:
    held = run["robust"] - run["robust_edges"]
    hopeful = 0 if run["promising_edges"] is None else run["promising"] - run["promising_edges"]
    if not held + hopeful:
        return None
    grades = " and ".join(f"{count:,} {grade}" for count, grade in ((held, "robust"), (hopeful, "promising")) if count)
    return (
        f"{counted(held + hopeful, 'finding')} cannot be traded or bet on ({grades}): "
        "there, a grade says that a pattern may be real, and never that it pays."
    )


def _failed(run: Summary) -> str | None:
    if not (count := run["failed"]):
        return None
    return f"{counted(count, 'finding')} that once looked good {'has' if count == 1 else 'have'} failed."


def _weak(run: Summary) -> str | None:
    sentences = []
    if count := run["weak"]:
        sentences.append(f"{counted(count, 'finding')} {_is(count)} weak, having failed a check or the holdout.")
    if leaks := run["leaks"]:
        which = "It" if run["weak"] + run["failed"] == 1 else f"Of these, {leaks:,}"
        sentences.append(f"{which} {'looks' if leaks == 1 else 'look'} like a leak from the future: check the dates.")
    return " ".join(sentences) or None


def calibration_in_words(calibration: Mapping[str, Any]) -> str:
    """From its entry in the ledger."""
    measured, reckoned = (
        "none" if reach is None else rounded(reach) for reach in (calibration["measured"], calibration["reckoned"])
    )
    return (
        f"`miner calibrate` measured a reach of {measured} on the development data alone, with "
        f"{counted(calibration['planted'], 'planted edge')}; the formula gives {reckoned} for that shorter sample."
    )


def history_in_words(sources: pl.DataFrame) -> str | None:
    ends = sources.filter(state="history")["last"].dt.date().drop_nulls()
    if ends.is_empty():
        return None
    when = f"on {ends.min()!s}" if ends.n_unique() == 1 else f"between {ends.min()!s} and {ends.max()!s}"
    return f"History, of which no more is expected: {len(ends):,} of {sources.height:,} series, ending {when}."


def untested(run: Summary) -> str:
    no_data = f"{run['no_data']:,} with no data, " if run["no_data"] else ""
    return f"Not tested: {no_data}{run['too_short']:,} too short, {run['constant']:,} constant."


def spent(run: Summary) -> str:
    """What the workspace has used up, and the bar that this run applied."""
    words = f"{counted(run['trials'], 'distinct trial')} and {counted(run['reads'], 'holdout read')}"
    return f"{words}; a rule here needs a t of {run['t_needed']:.2f}" if run["t_needed"] else words


def placebo_sentence(run: Summary) -> str:
    share = run["placebo_share"]
    as_many = f"this many or more {100 * share:.3g}% of the time" if share else "never gave this many"
    words = (
        f"{counted(run['survivors'], 'survivor')}; noise gives a median of {run['placebo_median']:g}, and {as_many}."
    )
    return (
        f"{words} That shows correlations, not that any of them pays."
        if share < RARE and not run["robust_edges"]
        else words
    )


def funnel(run: Summary) -> list[tuple[str, int]]:
    return [
        (step, run[step])
        for step in ("registered", "tested", "survivors", "findings", "robust", "promising", "weak", "failed")
    ]


def spec_in_words(row: Mapping[str, Any]) -> str:
    if row["transform"] == AS_GIVEN:
        return f"{row['series']}, of {row['target']}"
    span = row.get("span") or f"horizon {row['horizon']}"
    words = f"{row['series']} {row['transform']} → {row['target']}, {span}, lag {row['lag']}"
    if name := row.get("hypothesis"):
        return f"{name}: {words}, sign {'+' if row['sign'] > 0 else '-'}"
    return words


def unread_holdout(finding: Mapping[str, Any]) -> tuple[datetime, datetime] | None:
    """None if it was read, or if there is none, as for a backtest whose author has seen the whole record."""
    begins, ends = finding["holdout_start"], finding["holdout_end"] or finding["data_through"]
    return (begins, ends) if finding["holdout"] == "unread" and begins and ends and begins < ends else None


def has_no_holdout(finding: Mapping[str, Any]) -> bool:
    return bool(finding["transform"] == AS_GIVEN and finding["holdout"] == "unread" and not unread_holdout(finding))


def scored_block(finding: Mapping[str, Any]) -> str:
    """Where its `dev_t` and Sharpe ratios were measured."""
    if finding["scored_on"] == "validate":
        return "in validation"
    return "on the record as judged" if has_no_holdout(finding) else "before the holdout"


def hypothesis_in_words(finding: Mapping[str, Any]) -> list[str]:
    """What is said of a hypothesis that was tested, beside its grade. Nothing for any other finding."""
    if finding["effect"] is None:
        return []
    sentences = [
        f"Before the holdout, one standard deviation of the feature changes the {finding['outcome'] or 'outcome'} "
        f"by {finding['effect']:+.3g} (95%: {finding['effect_low']:+.3g} to {finding['effect_high']:+.3g})."
    ]
    if finding["oos_r2"] is not None:
        sentences.append(f"Its out-of-sample R² against the historical mean is {finding['oos_r2']:.2%}.")
    trials = counted(finding["trials"], "trial")
    if finding["seen_by_grid"]:
        return [*sentences, f"A grid has tested its data, so its bar is the whole workspace's, of {trials}."]
    return [*sentences, f"No grid has tested its data, so its bar leaves grids out, and counts {trials}."]


def key_figures(finding: Mapping[str, Any]) -> list[tuple[str, str, Any]]:
    """A name, the glossary's term and a value for each that it has. The bar is the one that was applied."""
    where = scored_block(finding)
    bar = ("t needed", "t needed", finding["t_needed"])
    if finding["t_needed"] is None:  # a run of release 0.1
        bar = ("best t by luck", "luck bar", finding["luck_bar"])
    adjusted = "adjusted p" if finding["transform"] == AS_GIVEN else "q"
    figures = [
        ("rho", "rho", finding["rho"]),
        (adjusted, adjusted, finding["q"]),
        (f"rule t {where}", "rule t", finding["dev_t"]),
        bar,
        (f"gross Sharpe {where}", "gross Sharpe", finding["gross_sharpe"]),
        (f"net Sharpe {where}", "net Sharpe", finding["net_sharpe"]),
        ("net Sharpe, one row late", "one row late", finding["net_sharpe_late"]),
        ("deflated Sharpe", "deflated Sharpe", finding["deflated_sharpe"]),
        ("holdout", "holdout", "none" if has_no_holdout(finding) else finding["holdout"]),
        ("holdout t", "holdout", finding["holdout_t"]),
    ]
    if finding["forward_periods"]:
        figures += [
            ("forward ratio", "forward ratio", finding["forward_ratio"]),
            ("of its peak", "of its peak", finding["forward_fall"]),
        ]
    return [figure for figure in figures if figure[2] is not None]


def way_forward(finding: Mapping[str, Any], failures: Sequence[Mapping[str, Any]]) -> list[str]:
    """What would have to change for a better grade, from a row of `findings` and its failed rows of `checklist`."""
    if finding["grade"] == "robust":
        return ["There is none. The forward watch retires it if it stops working."]
    steps = [_to_pass(answer) for answer in failures]
    if finding["grade"] != "promising":
        return steps or ["Nothing can: data that it was not chosen on has spoken against it."]
    if finding["forward_ratio"] is not None:
        return [*steps, f"{'Or new data' if steps else 'Only new data'} can lift it: {_watch_so_far(finding)}."]
    if has_no_holdout(finding):
        return [*steps, "It has no holdout, so only rows that come after it is frozen can make it robust."]
    needed = f", with a t of {finding['holdout_t_needed']:g} or more" if finding["holdout_t_needed"] else ""
    return [*steps, f"{'Then its' if steps else 'Its'} holdout must be read, and confirm it{needed}."]


def _to_pass(answer: Mapping[str, Any]) -> str:
    question = f"{answer['question']} ({'fatal' if answer['fatal'] else 'blocking'})"
    if figure := goal(answer):
        return f"{question} needs {figure}. That takes {answer['remedy']}."
    return f"{question} needs {answer['remedy']}."


def _watch_so_far(finding: Mapping[str, Any]) -> str:
    ratio, periods = finding["forward_ratio"], counted(finding["forward_periods"], "period")
    needed = f", and must reach {finding['forward_needed']:g}" if finding["forward_needed"] else ""
    return f"the forward watch's likelihood ratio is {ratio:.3g} after {periods}{needed}"
