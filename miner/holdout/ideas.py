"""Whether two findings are one idea on the same data. A basket's idea is that of each member with what it reads."""

from collections.abc import Callable, Sequence

from grid.layout import member_pairs
from grid.member_ids import is_whole
from grid.specs import Grid
from miner.checklist.findings import Finding
from miner.registrations import Pair


def pairs_of(grid: Grid, finding: Finding) -> list[Pair]:
    if not is_whole(finding.target_id):
        return [(finding.series_id, finding.target_id)]
    return [
        (grid.id_of(read), grid.id_of(reader)) for read, reader in member_pairs(*grid.members_of(finding.lead.spec))
    ]


def are_one_idea(grid: Grid, first: Sequence[Pair], second: Sequence[Pair]) -> bool:
    return _mostly_alike(grid, first, second, grid.are_kin)


def are_of_one_clan(grid: Grid, first: Sequence[Pair], second: Sequence[Pair]) -> bool:
    return _mostly_alike(grid, first, second, lambda one, other: grid.clan_of(one) == grid.clan_of(other))


def _mostly_alike(grid: Grid, first: Sequence[Pair], second: Sequence[Pair], alike: Callable[[str, str], bool]) -> bool:
    """Whether half the targets that they share read the same series in both.

    In one market of many, two unrelated features may move as one, such as a price and its gap to a stale quote.
    """
    by_clan: dict[str, list[Pair]] = {}
    for series_id, target_id in second:
        by_clan.setdefault(grid.clan_of(target_id), []).append((series_id, target_id))
    read_the_same = []
    for series_id, target_id in first:
        others = [read for read, reader in by_clan.get(grid.clan_of(target_id), []) if alike(reader, target_id)]
        if others:
            read_the_same.append(any(alike(series_id, other) for other in others))
    return bool(read_the_same) and 2 * sum(read_the_same) >= len(read_the_same)
