"""The rows of `payoffs.parquet`. They come from the blocks that are drawn, so an unread holdout is never among them."""

import numpy as np
import polars as pl

from miner.grades import Graded
from miner.holdout.verdicts import scored_excess
from miner.results.schemas import PAYOFFS
from miner.stats.arrays import Floats
from miner.targets.interface import Payoffs, Portrayal
from miner.vocabulary import HELD


def has_payoffs(finding: Graded) -> bool:
    return finding.grade in HELD or finding.verdict is not None


def every_period(finding: Graded, block: str, payoffs: Payoffs, portrayal: Portrayal) -> pl.DataFrame:
    assert portrayal.periods
    columns = {
        "finding_id": finding.id,
        "block": block,
        "time": payoffs.start,
        "until": portrayal.periods.until,
        "position": portrayal.periods.position,
        "gross": payoffs.gross,
        "net": None if payoffs.cost is None else payoffs.net,
        "excess": _excess(finding, block, payoffs),
    }
    return pl.DataFrame(columns).cast(pl.Schema(PAYOFFS.dtypes))


def _excess(finding: Graded, block: str, payoffs: Payoffs) -> Floats:
    """What the block was judged on."""
    if finding.frozen and block == "holdout":
        return scored_excess(finding.frozen, payoffs)
    if finding.frozen and block == "forward":
        return payoffs.excess(np.array(finding.frozen.drift))
    return payoffs.excess()
