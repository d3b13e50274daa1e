"""Whether two tables of games, or two panels, are largely the same games or the same names' bars."""

from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter

import polars as pl

from sources.games.records import SEPARATOR
from sources.store.identity import Outline
from sources.store.kin.pairs import KIN_CORRELATION, KIN_MIN_DATES, are_kin, rank_correlation
from sources.store.kin.search import likely_kin
from sources.store.vintages import is_last_of

SHARED = 0.5
"""Kin have this share of the smaller one in common, within the dates that both span."""
MEMBERS_TRIED = 40
LIKELIEST_TRIED = 2
"""For each of them. The names of one market are all alike enough to be candidates."""

_GAME = rf"^\d{{4}}-\d\d-\d\d\{SEPARATOR}([^{SEPARATOR}]*)\{SEPARATOR}([^{SEPARATOR}]*)"
"""The key of a game, or of a feature of one, begins with its date and its two sides."""


class Members:
    """A stored series of many entities, with each one's last value of each day."""

    def __init__(self, latest: pl.DataFrame) -> None:
        rows = latest.select("entity", "value", day=pl.col("observed_at").dt.epoch("d"))
        rows = rows.filter(is_last_of("entity", "day"))
        entity = pl.col("entity")
        names = rows.select(entity.unique()).with_columns(
            name=pl.coalesce(entity.str.extract(_GAME, 1), entity),
            opponent=entity.str.extract(_GAME, 2).fill_null(""),
        )
        self.rows = rows.join(names, on="entity", maintain_order="left").drop("entity").sort("day", maintain_order=True)

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        """Of each name or home side that has a history to be known by."""
        lasting = self.rows.filter(pl.len().over("name") >= KIN_MIN_DATES)
        by_name = lasting.select("name", "day", "value").partition_by("name", as_dict=True)
        return {str(name): _outline(rows) for (name,), rows in by_name.items()}

    def are_kin_of(self, other: "Members") -> bool:
        first = max(self.rows["day"][0], other.rows["day"][0])
        last = min(self.rows["day"][-1], other.rows["day"][-1])
        mine, theirs = (each.rows.filter(pl.col("day").is_between(first, last)) for each in (self, other))
        if mine.height > theirs.height:
            return other.are_kin_of(self)
        if mine.height < KIN_MIN_DATES:
            return False
        return _agree_by_name(mine, other.rows) or self._agree_under_other_names(mine, other)

    def _agree_under_other_names(self, mine: pl.DataFrame, other: "Members") -> bool:
        """Vendors spell teams and tickers in their own ways, so each name looks for its kin among all the other's."""
        is_lasting = mine["name"].is_in(list(self.outlines))
        if is_lasting.sum() < SHARED * mine.height:
            return are_kin(_outline(self.rows), _outline(other.rows))
        # Drawn evenly from the rows, so that a name counts by how many it has.
        names = mine["name"].filter(is_lasting).sort()
        tried = [self.outlines[name] for name in names.gather_every(max(len(names) // MEMBERS_TRIED, 1))]
        theirs = list(other.outlines.values())
        found = 0
        for place, pairs in groupby(likely_kin(tried, theirs), key=itemgetter(0)):
            found += any(are_kin(tried[place], theirs[other]) for _, other in islice(pairs, LIKELIEST_TRIED))
        return found >= SHARED * len(tried)


def _outline(rows: pl.DataFrame) -> Outline:
    return Outline.by_day(rows["day"].to_numpy(), rows["value"].to_numpy())


def _agree_by_name(mine: pl.DataFrame, theirs: pl.DataFrame) -> bool:
    """The values must agree too: two columns of one file share every name and date."""
    from_the_other_side = theirs.filter(pl.col("opponent") != "").with_columns(
        name="opponent", opponent="name", value=-pl.col("value")
    )
    theirs = pl.concat([from_the_other_side, theirs]).sort("day", maintain_order=True)
    # Another zone moves a late game to the next date, and leaves an early one where it was.
    shared = mine.join_asof(
        theirs, on="day", by=["name", "opponent"], strategy="nearest", tolerance=1, check_sortedness=False
    ).drop_nulls("value_right")
    if shared.height < max(SHARED * mine.height, KIN_MIN_DATES):
        return False
    return abs(rank_correlation(shared["value"].to_numpy(), shared["value_right"].to_numpy())) > KIN_CORRELATION
