"""The book: one position for each instrument, from the signals that can still be acted on."""

import polars as pl

from miner.live.journal import EDGE, NEVER, Journal, stood_at
from miner.live.weights import weighed
from sources.store.schema import NUMBER, OPTIONAL_NUMBER, TEXT, TEXTS, TIME, Schema

POSITIONS = Schema(
    "book",
    {
        "instrument": TEXT,
        "side": TEXT,
        "position": NUMBER,
        "act_by": TIME,
        "worst_odds": OPTIONAL_NUMBER,
        "studies": TEXTS,
        "finding_ids": TEXTS,
    },
)
_INSTRUMENT = ("same_as", "item")
_IS_BET = pl.col("worst_odds").is_not_null()
_CANCELLED = 1e-12


def due(journal: Journal, now: int) -> pl.DataFrame:
    """The signals that are still to be entered."""
    return journal.signals.filter(pl.col("act_by") > now, withdrawn_at=NEVER)


def held(journal: Journal, now: int) -> pl.DataFrame:
    """The positions that were entered and have not ended. `renewed_at` is when their edge acts next, if it does."""
    entered = journal.signals.filter(stood_at(pl.col("act_by")), ~_IS_BET, pl.col("act_by") <= now)
    standing = entered.filter(pl.col("until") > now).filter(
        pl.col("entry") == pl.col("entry").max().over(*EDGE, "venue")
    )
    renewals = due(journal, now).group_by(*EDGE, "venue").agg(renewed_at=pl.col("act_by").min())
    return standing.join(renewals, on=[*EDGE, "venue"], how="left", maintain_order="left")


def _parts(journal: Journal, now: int) -> pl.DataFrame:
    """The signals that bear on each instrument's next position, and whether each `counts` in it."""
    coming = due(journal, now).with_columns(acts_at="act_by", is_new=True)
    standing = held(journal, now).rename({"renewed_at": "acts_at"}).with_columns(is_new=False)
    parts = weighed(journal, pl.concat([coming, standing]), pl.col("act_by"))
    parts = parts.join(journal.venues.select("venue", "same_as"), on="venue", maintain_order="left")

    acts_at, first = pl.col("acts_at"), pl.col("acts_at").min().over(_INSTRUMENT)
    # A slower edge's part stands until it acts again, also while its study has yet to run and say what comes next.
    awaits_its_run = (pl.col("withdrawn_at") == NEVER) & (pl.col("until") > first)
    parts = parts.filter(acts_at.is_not_null() | awaits_its_run)
    return parts.with_columns(counts=acts_at.eq_missing(first) == pl.col("is_new"))


def due_again(journal: Journal, now: int) -> list[str]:
    """The instruments on which some signal is to be entered after the time that the book shows."""
    return _parts(journal, now).filter("is_new", ~pl.col("counts"))["instrument"].unique(maintain_order=True).to_list()


def positions(journal: Journal, now: int) -> pl.DataFrame:
    """What to hold of each instrument from its next `act_by` on."""
    parts = _parts(journal, now)
    net = pl.col("position").filter("counts").sum()
    # Bets on both sides of one market cancel, and what is left goes on the side of the larger.
    leader = (pl.col("position") * pl.col("counts") * net.sign()).arg_max()
    book = parts.group_by(_INSTRUMENT, maintain_order=True).agg(
        pl.col("side").get(leader),
        instrument=pl.when(_IS_BET.first())
        .then(pl.col("instrument").get(leader))
        .otherwise(pl.col("instrument").first()),
        worst_odds=pl.col("worst_odds").get(leader),
        position=pl.when(net.abs() > _CANCELLED).then(net).otherwise(0.0),
        act_by=pl.col("acts_at").min().cast(TIME.dtype),
        studies=pl.col("study").unique().sort(),
        finding_ids=pl.col("finding_id").unique().sort(),
    )
    position = pl.col("position")
    of_a_price = pl.when(position > 0).then(pl.lit("long")).otherwise(pl.lit("short"))
    book = book.with_columns(
        side=pl.when(position == 0).then(pl.lit("flat")).when(_IS_BET).then("side").otherwise(of_a_price),
        position=pl.when(_IS_BET).then(position.abs()).otherwise(position),
    )
    return book.sort("act_by", -position.abs(), "instrument", maintain_order=True).select(*POSITIONS.columns)
