"""The live record in sums: what was earned, what was forecast, and whether the gap is more than chance."""

from typing import Any

import polars as pl

from miner.live.journal import EDGE
from miner.vocabulary import GRADE
from miner.workspace.entries import GRADE_CHANGES
from miner.workspace.ledger import Ledger
from sources.store.schema import COUNT, NUMBER, OPTIONAL_NUMBER, TEXT, TIME, Schema

RECORD = Schema(
    "live_record",
    {
        **dict.fromkeys([*EDGE, "series", "target"], TEXT),
        "grade": GRADE,
        "first": TIME,
        "last": TIME,
        "signals": COUNT,
        "missed_days": OPTIONAL_NUMBER,
        **dict.fromkeys(["gross", "net", "forecast", "chance", "t", "gap_t"], NUMBER),
    },
)
LIVE_PAYOFFS = Schema(
    "live_payoffs",
    {
        **dict.fromkeys([*EDGE, "instrument", "side"], TEXT),
        **dict.fromkeys(["published_at", "time", "until"], TIME),
        **dict.fromkeys(["weight", "position", "gross", "net", "forecast"], NUMBER),
    },
)


def live_payoffs(earned: pl.DataFrame) -> pl.DataFrame:
    stake = pl.when(pl.col("worst_odds").is_not_null()).then(pl.col("position").abs()).otherwise("position")
    rows = earned.with_columns(time="entered", until="exited", position=stake).sort("time", "signal")
    return rows.select(*LIVE_PAYOFFS.columns).cast(pl.Schema(LIVE_PAYOFFS.dtypes))


def record_by_edge(earned: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Every edge that ever had a signal settled, whatever has become of it."""
    grades = ledger.table(GRADE_CHANGES).unique(EDGE, keep="last").select(*EDGE, "grade")
    in_order = earned.sort("entered", "signal")
    gap = (pl.col("entered") - pl.col("exited").cum_max().shift()).clip(lower_bound=0)
    missed_days = gap.sum().cast(pl.Duration("us")).dt.total_days(fractional=True)
    edges = in_order.group_by(EDGE, maintain_order=True).agg(
        pl.col("series", "target").last(),
        missed_days=pl.when(pl.col("worst_odds").count() == 0).then(missed_days),
    )
    rows = edges.join(_sums(earned, *EDGE), on=EDGE, maintain_order="left").join(grades, on=EDGE, maintain_order="left")
    return rows.select(*RECORD.columns).cast(pl.Schema(RECORD.dtypes))


def record_in_all(earned: pl.DataFrame) -> dict[str, Any] | None:
    # Copies of one idea move as one, so their deviations add up, and not their variances.
    whole = earned.with_columns(pl.col("variance") * pl.col("copies"), book=0)
    return _sums(whole, "book").drop("book").row(0, named=True) if earned.height else None


def _sums(earned: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """`chance` is the deviation of the sum: as it was forecast, or as the days show it if that is more.

    A few days cannot show their own deviation, and the forecast knows nothing of edges that move together.
    """
    amounts = pl.col("gross", "net", "forecast", "variance").sum()
    days = earned.group_by(*keys, pl.col("exited").cast(TIME.dtype).dt.date(), maintain_order=True).agg(
        amounts, first=pl.col("entered").min(), last=pl.col("exited").max(), signals=pl.len()
    )
    net, forecast, chance = pl.col("net"), pl.col("forecast"), pl.col("chance")
    sums = days.group_by(keys, maintain_order=True).agg(
        pl.col("gross", "net", "forecast", "signals").sum(),
        pl.col("first").min().cast(TIME.dtype),
        pl.col("last").max().cast(TIME.dtype),
        chance=pl.max_horizontal(pl.col("variance").sum(), ((net - forecast) ** 2).sum()).sqrt(),
    )
    return sums.with_columns(t=net / chance, gap_t=(net - forecast) / chance)
