"""The book and its live record, as `miner book` prints them."""

import sys
from collections.abc import Iterable

import polars as pl

from flows.terminal.printing import printable, say, table
from miner.results.book import Book


def show_positions(book: Book) -> None:
    say(book.headline, "bold")
    if book.positions.height:
        headings = {"instrument": "instrument", "side": "side", "position": "position"}
        units = "Each is the whole position from that time on, as a multiple of capital, and not an amount to add."
        if book.positions["worst_odds"].count():
            headings["worst_odds"] = "worst odds"
            units += " A bet's is its stake: 0.01 is 1% of capital."
        headings |= {"act_by": "act by (UTC)", "studies": "studies", "finding_ids": "findings"}
        table(list(headings.values()), book.positions.select(*headings).rows(), indent="  ")
        say(f"  {units}")
    for sentence in book.notes:
        say(f"  {sentence}", "yellow")


def show_record(book: Book) -> None:
    say(book.verdict[0], "bold")
    for sentence in book.verdict[1:]:
        say(f"  {sentence}")
    if book.record.height:
        shown = book.record.select(
            "study",
            pl.col("finding_id").alias("finding"),
            pl.format("{} → {}", "series", "target").alias("edge"),
            pl.col("grade").alias("grade now"),
            pl.col("first").dt.date().alias("since"),
            "signals",
            pl.col("missed_days").round().cast(pl.Int64).alias("days missed"),
            (pl.col("gross", "net", "forecast") * 100).round(2).name.suffix(" %"),
            pl.col("gap_t").round(1).alias("t of gap"),
        )
        table(shown.columns, shown.rows(), indent="  ")
    for sentence in book.uncounted:
        say(f"  {sentence}", "yellow")


def warn_of_gaps(sentences: Iterable[str]) -> None:
    """On standard error, apart from the rows that a program reads."""
    for sentence in sentences:
        print(printable(sentence), file=sys.stderr)
