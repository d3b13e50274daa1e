"""Whether two series move as one."""

from dataclasses import replace

import numpy as np

from sources.store.identity import Floats, Outline, is_same

KIN_CORRELATION = 0.95
KIN_MIN_DATES = 30
DAYS_OFF = (0, 1, -1)
"""Vendors in different zones give one price different dates."""

LONG_DAYS = 28
LONG_CORRELATION = 0.96
"""Once their dates are lined up, two prices of one asset are struck at most half a day apart. Four weeks' changes then
share 19.5 of 20 trading days, for a rank correlation of 0.973. The rest is room for sampling error."""
LONG_MIN_CHANGES = 24
"""Of those that do not overlap. Over less, two strangers may wander together by chance."""

GLANCE = 200
"""Changes looked at before a pair is worth ranking."""


def are_kin(first: Outline, second: Outline) -> bool:
    for days in DAYS_OFF:
        mine, theirs, shared = first.overlap(replace(second, first_day=second.first_day + days))
        if len(shared) < KIN_MIN_DATES:
            continue
        mine, theirs = mine[shared], theirs[shared]
        if _move_together(np.diff(mine), np.diff(theirs), KIN_CORRELATION):
            return True
        if len(np.unique(shared // LONG_DAYS)) > LONG_MIN_CHANGES:
            earlier = np.searchsorted(shared, shared - LONG_DAYS, side="right") - 1
            later, earlier = np.flatnonzero(earlier >= 0), earlier[earlier >= 0]
            if _move_together(mine[later] - mine[earlier], theirs[later] - theirs[earlier], LONG_CORRELATION):
                return True
    return is_same(first, second)


def rank_correlation(mine: Floats, theirs: Floats) -> float:
    """0 if either is constant."""
    u, v = _centred_ranks(mine), _centred_ranks(theirs)
    return float((u * v).sum() / (np.sqrt((u * u).sum() * (v * v).sum()) or 1))


def _centred_ranks(values: Floats) -> Floats:
    _, place, tied = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(tied) - (tied + len(values)) / 2)[place]
    return ranks


def _move_together(mine: Floats, theirs: Floats, least: float) -> bool:
    step = max(len(mine) // GLANCE, 1)
    together = np.sign(mine[::step] * theirs[::step])
    moves = np.count_nonzero(together)
    # A rank correlation of 0.95 puts about nine moves in ten on the same side, far above this.
    if moves >= KIN_MIN_DATES and abs(together.sum()) < 0.4 * moves:
        return False
    return abs(rank_correlation(mine, theirs)) > least
