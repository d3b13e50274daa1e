"""What each signal that was published in time earned, at the weight and the cost that were published."""

import polars as pl

from miner.live.journal import EDGE, Journal, stood_at
from miner.live.weights import weighed

_HOLDING = (*EDGE, "venue", "item")


def earnings(journal: Journal) -> pl.DataFrame:
    """A row for each settled signal, with its `gross`, `net` and `forecast`, and the `variance` that was forecast."""
    rows = journal.signals.join(journal.settled, on="signal").filter(stood_at(pl.col("entered"))).sort("signal")
    rows = weighed(journal, rows, pl.min_horizontal("act_by", "entered"))
    gross = pl.col("weight") * pl.col("size") * pl.col("earned")
    risk = pl.col("weight") * pl.col("risk")
    return rows.with_columns(
        gross=gross,
        net=gross - _trading_cost() - _funding(),
        forecast=risk * pl.col("sharpe") * pl.col("years"),
        variance=risk**2 * pl.col("years"),
    )


def _trading_cost() -> pl.Expr:
    """A signal stands for one period, and pays to be closed. The next takes that back if it follows with no gap.

    So a missed night costs a round trip, and no row depends on a later one. Edges do not share trades.
    """
    position, unit_cost = pl.col("position"), pl.col("unit_cost")
    left = position * pl.col("growth")
    closing = unit_cost * left.abs()
    follows = (pl.col("entered") == pl.col("exited").shift().over(_HOLDING)).fill_null(False)
    carried = pl.when(follows).then(left.shift().over(_HOLDING)).otherwise(0)
    spared = pl.when(follows).then(closing.shift().over(_HOLDING)).otherwise(0)
    return unit_cost * (position - carried).abs() + closing - spared


def _funding() -> pl.Expr:
    """As in a backtest, a rebalance pays what its two legs owe between them, and is paid nothing."""
    owed = pl.col("weight") * pl.col("size") * pl.col("funding")
    return pl.when(owed.sum().over(*EDGE, "entry") > 0).then(owed).otherwise(0)


def unsettled(journal: Journal, now: int) -> pl.DataFrame:
    """Signals whose period is over, and whose result no run has seen."""
    over = journal.signals.filter(stood_at(pl.col("act_by")), pl.col("until") <= now, pl.col("size") > 0)
    return over.join(journal.settled, on="signal", how="anti", maintain_order="left")


def late(journal: Journal) -> pl.DataFrame:
    """Signals that seemed to be in time, until the data showed that their price had gone."""
    rows = journal.signals.filter(stood_at(pl.col("act_by"))).join(journal.settled, on="signal", maintain_order="left")
    return rows.filter(pl.col("entered") <= pl.col("published_at"))
