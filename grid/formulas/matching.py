"""Which values of two series a formula puts together, and from when.

Series of one cadence are matched by date: by the day, week, month or longer period that both dates fall in. A date of a
denser series takes the sparser one's newest value, of those not dated later that were out while it was itself the
newest, unless one of the two was stale by then. A pair bears the later date, and is known when both are.
"""

from dataclasses import dataclass

import numpy as np

from grid.formulas.history import CADENCES, NEVER, UNKNOWN, Places, Versions, is_last, spans
from grid.timeline import Times
from grid.transforms.windows import compiled

Pairs = tuple[Places, Places]


@dataclass(frozen=True)
class Match:
    versions: Versions
    left: Places
    right: Places
    """For each of its versions, the one that it reads of either series."""


def match(left: Versions, right: Versions) -> Match:
    right_carried, left_carried = _carried(left, right), _carried(right, left)[::-1]
    kinds = (_in_one_period(left, right), _on_a_first_date(left, right), right_carried, left_carried)
    lefts, rights = (np.concatenate(side) for side in zip(*kinds, strict=True))
    lefts, rights, date, begins = _ever_the_closest(left, right, lefts, rights)
    ends = np.where(is_last(date), NEVER, np.roll(begins, -1))

    # A pair has a version when it begins, and whenever one of its values is revised before a closer pair takes over.
    pair, known_at = np.arange(len(date)), begins
    for side, dates in ((left, lefts), (right, rights)):
        if not side.is_revised:
            continue
        of_pair, version = side.of_dates(dates)
        time = side.known_at[version]
        is_news = (begins[of_pair] < time) & (time < ends[of_pair])
        pair, known_at = np.append(pair, of_pair[is_news]), np.append(known_at, time[is_news])
    order = np.lexsort((known_at, pair)) if len(pair) > len(date) else pair
    order = order[is_last(date[pair[order]], known_at[order])]
    pair, known_at = pair[order], known_at[order]
    return Match(
        Versions(date[pair], known_at), left.standing(lefts[pair], known_at), right.standing(rights[pair], known_at)
    )


def _in_one_period(left: Versions, right: Versions) -> Pairs:
    (left_order, mine), (right_order, theirs) = left.by_period, right.by_period
    lefts, rights = spans(*_equal_runs(mine, theirs))
    return left_order[lefts], right_order[rights]


@compiled
def _equal_runs(mine: Times, theirs: Times) -> Pairs:
    """Where each of mine begins and ends among theirs. Both are in order, so one walk does for two searches."""
    begins, ends = np.empty(len(mine), np.intp), np.empty(len(mine), np.intp)
    begin = end = 0
    for place in range(len(mine)):
        while begin < len(theirs) and theirs[begin] < mine[place]:
            begin += 1
        while end < len(theirs) and theirs[end] <= mine[place]:
            end += 1
        begins[place], ends[place] = begin, end
    return begins, ends


def _on_a_first_date(left: Versions, right: Versions) -> Pairs:
    """A series' first date tells no cadence, so it is matched with the same date alone."""
    firsts = np.union1d(left.dates[left.cadence == UNKNOWN], right.dates[right.cadence == UNKNOWN])
    in_both = [date for date in firsts if date in left.dates and date in right.dates]
    lefts, rights = np.searchsorted(left.dates, in_both), np.searchsorted(right.dates, in_both)
    is_new = left.period[lefts] != right.period[rights]
    return lefts[is_new], rights[is_new]


def _carried(dense: Versions, sparse: Versions) -> Pairs:
    densest = dense.cadence[dense.cadence != UNKNOWN].min(initial=len(CADENCES))
    if not (sparse.cadence > densest).any():
        return np.empty(0, np.intp), np.empty(0, np.intp)
    in_turn = sparse.came_in_turn
    came_out = sparse.first_known[in_turn]
    not_later = np.searchsorted(sparse.dates[in_turn], dense.dates, side="right")
    at_first = np.minimum(np.searchsorted(came_out, dense.first_known, side="right"), not_later)
    at_last = np.minimum(np.searchsorted(came_out, dense.superseded_at), not_later)
    mine, places = spans(np.maximum(at_first - 1, 0), np.maximum(at_first, at_last))
    theirs = in_turn[places]
    my_cadence = dense.cadence[mine]
    is_sparser = (sparse.cadence[theirs] > my_cadence) & (my_cadence != UNKNOWN)
    both_known = np.maximum(dense.first_known[mine], sparse.first_known[theirs])
    is_fresh = both_known <= np.minimum(dense.expires_at[mine], sparse.expires_at[theirs])
    return mine[is_sparser & is_fresh], theirs[is_sparser & is_fresh]


def _ever_the_closest(
    left: Versions, right: Versions, lefts: Places, rights: Places
) -> tuple[Places, Places, Times, Times]:
    """Of the pairs that bear one date, the closest that is known counts. They come ordered by date and time."""
    left_date, right_date = left.dates[lefts], right.dates[rights]
    date = np.maximum(left_date, right_date)
    begins = np.maximum(left.first_known[lefts], right.first_known[rights])
    if (order := np.argsort(date, kind="stable")).size and np.diff(date[order]).all():
        return lefts[order], rights[order], date[order], begins[order]
    standing = np.empty(len(date), np.intp)
    standing[np.lexsort((left_date, np.minimum(left_date, right_date), date))] = np.arange(len(date))
    order = np.lexsort((standing, begins, date))
    order = order[standing[order] == np.maximum.accumulate(standing[order])]
    return lefts[order], rights[order], date[order], begins[order]
