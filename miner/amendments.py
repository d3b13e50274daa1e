"""Registering a study, and what its earlier registrations say about a series and target that are tested again."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

from grid.registration import Registration, Terms, loosened
from grid.specs import Grid
from miner.ledger import Ledger
from miner.records import REGISTRATIONS, SPEC_LISTS
from miner.run import Run

TRIMMED_AFTER = timedelta(days=90)
"""A sample that starts this much later than it once did has been cut short; less may be a vendor's rounding."""


@dataclass(frozen=True)
class Registered:
    registration: Registration
    specs_entry: int
    """The ledger entry that lists its specs."""
    amendment: str | None


def register(run: Run) -> Registered:
    """Write the grid and its protocol to the ledger, unless they are what this study last registered."""
    ledger, registration = run.ledger, Registration.of(run.grid)
    earlier = ledger.table(REGISTRATIONS)
    last = earlier.filter(study=run.grid.study).tail(1)
    if last.height and last["hash"].item() == registration.hash:
        return Registered(registration, last["specs_entry"].item(), None)
    same_grid = earlier.filter(grid_hash=registration.grid_hash)["specs_entry"]
    specs_entry = same_grid[0] if len(same_grid) else ledger.append(SPEC_LISTS, run.grid.specs)
    direction, difference = (
        registration.amendment_of(Registration.from_json(last["terms"].item())) if last.height else ("new", [])
    )
    row = {
        **{"study": run.grid.study, "hash": registration.hash, "grid_hash": registration.grid_hash},
        **{"terms": registration.json, "written": run.written, "specs_entry": specs_entry},
        **{"direction": direction, "difference": difference, "reason": run.options.reason},
    }
    ledger.append(REGISTRATIONS, REGISTRATIONS.frame([row]))
    more = f"; and {len(difference) - 3} more changes" if len(difference) > 3 else ""
    return Registered(
        registration, specs_entry, f"{direction}: {'; '.join(difference[:3])}{more}" if difference else None
    )


@dataclass(frozen=True)
class Provenance:
    """How a series and target came to be tested as they are. Both lists are empty when all is well."""

    loosened: list[str] = field(default_factory=list)
    selected: list[str] = field(default_factory=list)


class Amendments:
    """Every registration in the workspace, whatever its study's name, seen from the present one."""

    def __init__(self, ledger: Ledger, grid: Grid, present: Registration) -> None:
        self._grid, self._present = grid, present
        table = ledger.table(REGISTRATIONS)
        parsed = {key: Registration.from_json(terms) for key, terms in table.select("hash", "terms").unique().rows()}
        self._pairs = {key: self._by_clan(registration) for key, registration in parsed.items()}
        self._others = {key: registration for key, registration in parsed.items() if key != present.hash}
        self._own_history = table.filter(pl.col("study") == grid.study)["hash"].to_list()

    def _by_clan(self, registration: Registration) -> dict[tuple[str, str], list[tuple[str, str]]]:
        clan = {key: self._grid.clan_of(key) for key in (*registration.series, *registration.targets)}
        pairs = defaultdict(list)
        for target_id, terms in registration.targets.items():
            for series_id in terms["series"]:
                pairs[clan[series_id], clan[target_id]].append((series_id, target_id))
        return pairs

    def provenance(self, series_id: str, target_id: str) -> Provenance:
        clans = self._grid.clan_of(series_id), self._grid.clan_of(target_id)
        series, target = self._present.series[series_id], self._present.targets[target_id]
        looser: set[str] = set()
        selected: set[str] = set()
        for key, earlier in self._others.items():
            kin = self._pairs[key].get(clans, [])
            for old_series, old_target in [(series_id, target_id)] if (series_id, target_id) in kin else kin:
                for then, now in ((earlier.series[old_series], series), (earlier.targets[old_target], target)):
                    looser.update(loosened(then, now))
                    if (was := _begins(then)) and (begins := _begins(now)) and begins > was + TRIMMED_AFTER:
                        selected.add(f"{now['name']} was tested from {was} and now starts on {begins}")
        was_paired = [clans in self._pairs[key] for key in self._own_history]
        if not all(was_paired[was_paired.index(True) :]):
            selected.add("the pair was dropped from the study after it was tested, and then brought back")
        return Provenance(sorted(looser), sorted(selected))


def _begins(terms: Terms) -> date | None:
    return date.fromisoformat(max(terms["first"], terms.get("start") or "")) if terms["first"] else None
