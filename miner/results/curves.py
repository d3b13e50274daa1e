"""The rows of `curves.parquet`: cumulative payoffs, thinned, in stretches between which nothing was measured."""

from collections.abc import Iterator, Sequence

import numpy as np

from grid.timeline import DAY
from miner.results.pieces import Piece
from miner.stats.arrays import Integers, Mask
from miner.targets.interface import Payoffs, Portrayal

POINTS_A_BLOCK = 120
LONGEST_PAUSE = 366 * DAY
"""A break between seasons earns nothing. A longer one is a hole in the data, in which the payoff is not known."""

Block = tuple[str, Payoffs, Portrayal]


def curve_pieces(finding_id: str, blocks: Sequence[Block]) -> Iterator[Piece]:
    """One for each line in each block."""
    reached: dict[str, float] = {}
    skips_the_holdout = all(block != "holdout" for block, _, _ in blocks)
    last_stretch, last_start = 0, None
    for block, payoffs, portrayal in blocks:
        begins_anew = (
            np.diff(payoffs.start, prepend=payoffs.start[0] if last_start is None else last_start) > LONGEST_PAUSE
        )
        if block == "forward" and skips_the_holdout and last_start is not None:
            begins_anew[0] = True
        stretch = last_stretch + np.cumsum(begins_anew)
        last_stretch, last_start = stretch[-1], payoffs.start[-1]
        shown = _thinned(begins_anew)
        lines = {"gross": payoffs.gross}
        if payoffs.cost is not None:
            lines["net"] = payoffs.net
        for line, each_period in (lines | dict(portrayal.curves)).items():
            total = reached.get(line, 0) + np.cumsum(each_period)
            reached[line] = total[-1]
            labels = {"finding_id": finding_id, "block": block, "line": line}
            yield labels | {"time": payoffs.start[shown], "cumulative": total[shown], "stretch": stretch[shown]}


def _thinned(begins_anew: Mask) -> Integers:
    """Evenly spaced periods, and those on either side of each break."""
    is_shown = begins_anew | np.append(begins_anew[1:], True)
    is_shown[np.linspace(0, len(is_shown) - 1, POINTS_A_BLOCK).astype(np.int64)] = True
    return np.flatnonzero(is_shown)
