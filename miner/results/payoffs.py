"""The rows of `payoffs.parquet`. They come from the blocks that are drawn, so an unread holdout is never among them."""

import numpy as np

from miner.grades import Graded
from miner.holdout.verdicts import scored_excess
from miner.results.pieces import Piece
from miner.stats.arrays import Floats
from miner.targets.interface import Payoffs, Portrayal
from miner.vocabulary import HELD


def has_payoffs(finding: Graded) -> bool:
    return finding.grade in HELD or finding.verdict is not None


def every_period(finding: Graded, block: str, payoffs: Payoffs, portrayal: Portrayal) -> Piece:
    assert portrayal.periods
    position, unknown = portrayal.periods.position, np.full(len(payoffs.gross), np.nan)
    return {
        "finding_id": finding.id,
        "block": block,
        "time": payoffs.start,
        "until": portrayal.periods.until,
        "position": unknown if position is None else position,
        "gross": payoffs.gross,
        "net": unknown if payoffs.cost is None else payoffs.net,
        "excess": judged_excess(finding, block, payoffs),
    }


def judged_excess(finding: Graded, block: str, payoffs: Payoffs) -> Floats:
    """What the block was judged on."""
    if finding.frozen and block == "holdout":
        return scored_excess(finding.frozen, payoffs)
    if finding.frozen and block == "forward":
        return payoffs.excess(np.array(finding.frozen.drift))
    return payoffs.excess()
