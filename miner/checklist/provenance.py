"""What earlier registrations say about a series and target that are tested again."""

from dataclasses import dataclass, field

from grid.member_ids import is_whole
from grid.registration import TRIMMED_AFTER, Registration, loosened, sample_begins, sample_ends
from grid.specs import Grid
from miner.registrations import Appearance, Pair, Registrations
from miner.run import Run
from miner.second_tries import is_second_try

TIMING = "timing"


@dataclass(frozen=True)
class Provenance:
    """How a series and target came to be tested as they are. All is empty when all is well."""

    loosened: list[str] = field(default_factory=list)
    selected: list[str] = field(default_factory=list)
    opposite_of: str | None = None
    """The name of an earlier hypothesis that this one turns around."""

    @property
    def is_eased(self) -> bool:
        return bool(self.loosened or self.selected or self.opposite_of)


def provenance_of(run: Run, earlier: Registrations, present: Registration, pair: Pair) -> Provenance:
    appearances: list[Appearance] = []
    looser: set[str] = set()
    selected: set[str] = set()
    for single in present.single_pairs(*pair):
        for appearance in earlier.appearances(pair, single):
            appearances.append(appearance)
            for then, now in ((appearance.series, single.series), (appearance.target, single.target)):
                looser.update(loosened(then, now))
                was, begins = sample_begins(then), sample_begins(now)
                if was and begins and begins > was + TRIMMED_AFTER:
                    selected.add(f"{now['name']} was tested from {was} and now starts on {begins}")
            if (ends := sample_ends(single.target)) < sample_ends(appearance.target):
                selected.add(f"{single.target['name']} was tested on a longer sample, and now ends on {ends}")
    if left_out := _members_left_out(run.grid, pair, appearances):
        selected.add(f"{left_out[0]} was tested beside this basket's members, and has since been left out")
    paired_in = {appearance.registration_hash for appearance in appearances}
    was_paired = [key in paired_in for key in earlier.hashes_of_this_study]
    if not all(was_paired[was_paired.index(True) :]):
        selected.add("the pair was dropped from the study after it was tested, and then brought back")
    if is_second_try(run, earlier, present, pair):
        looser.add(TIMING)
    return Provenance(sorted(looser), sorted(selected))


def _members_left_out(grid: Grid, pair: Pair, appearances: list[Appearance]) -> list[str]:
    """The names that a basket lacks, of a group that held most of its members and was tested before it."""
    if not is_whole(pair[1]):
        return []
    clans = grid.member_clans(pair[1])
    first_tested = min(each.recorded_at for each in appearances if each.within == pair)
    groups = {
        (each.registration_hash, each.target["name"].partition(".")[0]): each.registration
        for each in appearances
        if each.recorded_at < first_tested
    }
    left_out = set()
    for (_, group), registration in groups.items():
        names = {grid.clan_of(key): name for key, name in _targets_of_group(registration, group).items()}
        if len(clans & names.keys()) > len(clans) / 2:
            left_out |= {name for clan, name in names.items() if clan not in clans}
    return sorted(left_out)


def _targets_of_group(registration: Registration, group: str) -> dict[str, str]:
    """Names by id, whether they were tested as a basket or separately."""
    return {
        key: terms["name"]
        for whole_id, whole in registration.targets.items()
        for key, terms in whole.get("members", {whole_id: whole}).items()
        if terms["name"].startswith(f"{group}.")
    }
