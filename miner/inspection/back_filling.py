"""Gaps that were filled from the next value, and not from the last.

The longer two sightings are apart, the more they differ. Filled forward, a large change so follows a long wait. Filled
backward it comes before the wait, whose length nobody could have known.
"""

import numpy as np

from miner.inspection.remarks import Remark
from miner.inspection.series import Series
from miner.stats.ranks import dense_codes
from miner.stats.spearman import spearman

CHECK = "back_filled"
FEWEST_CHANGES = 50
MOST_VISITS = 0.02
"""A value that more of the changes lead to is a floor or a ceiling."""
STRONG_CORRELATION = 0.15
SURE_T = 4.0


def find_back_filling(series: Series) -> tuple[Series, Remark]:
    is_vouched_for = series.is_stamped or series.timing.first_seen or series.timing.period == "none"
    if is_vouched_for or not _foretells_its_waits(series):
        return series, series.remark(CHECK, "passed", "no gap looks filled from a later value")
    detail = (
        "the larger a change, the longer the value then stands still, as when gaps are filled from the next value "
        "and so dated too early"
    )
    cure = 'only the rows that were observed; or `period = "none"`, if each value was known on its own date'
    return series, series.remark(CHECK, "blocks", detail, cure, about_timing=True)


def _foretells_its_waits(series: Series) -> bool:
    values = series.values
    changes = np.flatnonzero(np.diff(values)) + 1
    waits = np.diff(changes)
    if len(changes) < FEWEST_CHANGES or np.count_nonzero(waits > 1) < FEWEST_CHANGES / 2:
        return False
    inner = changes[1:-1]
    # A fall to a floor, such as a count that is reset to 0, is honestly both large and followed by rest.
    _, level, visits = np.unique(values[inner], return_inverse=True, return_counts=True)
    is_off_the_floor = visits[level] <= MOST_VISITS * len(inner)
    if is_off_the_floor.sum() < FEWEST_CHANGES:
        return False
    sizes = dense_codes(np.abs(values[inner] - values[inner - 1])[is_off_the_floor])
    with_last_wait, with_next_wait = (
        spearman(sizes, each[is_off_the_floor].astype(np.int32)) for each in (waits[:-1], waits[1:])
    )
    # Where sightings were once rarer, changes were larger too. That goes with the waits on both sides alike.
    least = max(STRONG_CORRELATION, SURE_T / np.sqrt(len(sizes)))
    return bool(with_next_wait - max(with_last_wait, 0) > least)
