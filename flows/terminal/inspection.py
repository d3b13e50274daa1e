"""What the terminal shows of the inspection."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from flows.terminal.printing import say
from sources.words import some_of

MOST_SHOWN = 12
STYLES = {"blocks": "red", "mended": "yellow", "noted": None}
"""Gravest first. A check that passed is not shown."""
CURE_LEADS = {"blocks": "To lift the block", "mended": "To read it otherwise", "noted": "To settle it"}


def show_remarks(remarks: Iterable[Mapping[str, Any]], heading: str = "Inspection") -> None:
    """Each remark is a row of `inspection.parquet`, or has the same fields. Those alike share a line."""
    said_of: dict[tuple[str, str, str | None], list[str]] = defaultdict(list)
    for remark in remarks:
        if remark["outcome"] in STYLES:
            said_of[remark["outcome"], remark["detail"], remark["cure"]].append(remark["series"])
    if not said_of:
        return
    shown = sorted(said_of, key=lambda words: list(STYLES).index(words[0]))
    say(f"\n{heading}", "bold")
    for outcome, detail, cure in shown[:MOST_SHOWN]:
        say(f"  {outcome:<7} {some_of(said_of[outcome, detail, cure])}: {detail}.", STYLES[outcome])
        if cure:
            say(f"{'':<10}{CURE_LEADS[outcome]}: {cure}.")
    if len(shown) > MOST_SHOWN:
        say(f'  And {len(shown) - MOST_SHOWN:,} more: after a run, `miner sql "FROM inspection"` lists them all.')
