"""Laying a series' news beside a target's past and future, for the test of whether it knows the future."""

from itertools import pairwise

import numpy as np

from miner.cadence import Cadence
from miner.stats.arrays import Floats
from miner.stats.bursts import covariation_by_lead, lone_burst
from miner.stats.foresight import News
from miner.targets.interface import Rows

SHORTEST_SAMPLE_IN_SPANS = 10


def span_ends(cadence: Cadence, rows: int) -> list[int]:
    """Those that a sample of so many rows is long enough for."""
    return [end for end in cadence.leak_span_ends if end * SHORTEST_SAMPLE_IN_SPANS <= rows]


def news_of_a_price(rows: Rows, values: Floats, cadence: Cadence) -> list[News]:
    """`rows` have a horizon of one. A change is read as an amount, as a share of the price, and in proportion."""
    ends = span_ends(cadence, len(rows))
    if len(ends) < 2:
        return []
    reach = ends[-1]
    # Rows beyond either end of the sample count as flat.
    level = np.pad(np.append(0, np.cumsum(np.nan_to_num(rows.outcome))), reach, mode="edge")
    amounts = np.diff(values, prepend=np.nan)
    changed = np.flatnonzero(np.nan_to_num(amounts))
    price = np.exp(np.clip(level[reach : reach + len(rows)], -30, 30))
    changes = [amounts, amounts / price]
    if not (values <= 0).any():
        changes.append(np.diff(np.log(values), prepend=np.nan))
    now = changed + reach
    coming = np.array([level[now + far] - level[now + near] for near, far in pairwise(ends)])
    past = np.array([level[now - near] - level[now - far] for near, far in pairwise(ends)])
    moves, news = np.nan_to_num(rows.outcome)[:, None], []
    for change in changes:
        by_lead = covariation_by_lead(np.nan_to_num(change)[:, None], moves)
        news.append(News(rows.period[changed], change[changed], coming, past, reach, lone_burst(by_lead[:reach])))
    return news
