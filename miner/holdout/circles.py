"""Which targets must share a cut: kin, a basket and its members, a formula and its legs, and any chain of those."""

from collections.abc import Iterable

from grid.formulas.formula import input_ids_of
from grid.member_ids import is_whole, single_ids
from grid.specs import Grid


class Circles:
    def __init__(self, grid: Grid, target_ids: Iterable[str]) -> None:
        self._grid = grid
        self._joined: dict[str, frozenset[str]] = {}
        self._in_a_basket: set[str] = set()
        ids = set(target_ids)
        for clans in (grid.member_clans(key) for key in ids if is_whole(key)):
            self._join(clans)
            self._in_a_basket |= clans
        singles = {single for key in ids for single in single_ids(key)}
        tested = set(map(grid.clan_of, singles))
        for single in singles:
            series_id, _, kind = single.partition("/")
            legs = {grid.clan_of(f"{leg}/{kind}") for leg in input_ids_of(series_id)}
            # A leg that is no target has no holdout. One bill rate would otherwise give all excess returns one cut.
            self._join({grid.clan_of(single), *(legs & tested)})

    def _join(self, clans: set[str]) -> None:
        circle = frozenset(clans).union(*{self._joined.get(clan, frozenset()) for clan in clans})
        self._joined |= dict.fromkeys(circle, circle)

    def of(self, target_id: str) -> frozenset[str]:
        """The clans in its circle."""
        clan = min(self._grid.member_clans(target_id))
        return self._joined.get(clan, frozenset([clan]))

    def has_a_basket(self, circle: frozenset[str]) -> bool:
        return not circle.isdisjoint(self._in_a_basket)
