"""Where each target's holdout begins. The cut rolls forward with new data and never moves back."""

from grid.specs import Grid
from grid.timeline import to_datetime, to_microseconds
from miner.ledger import Ledger
from miner.market import Market
from miner.records import CUTS
from miner.run import Run
from miner.subject import Subject

NO_DATA = -(2**55)
"""The cut of a target that has no sample: long before any date."""


def cut(run: Run, market: Market) -> dict[str, Subject]:
    """Record the cuts, and hand over each target's development data."""
    cuts, stored = cuts_for(market, run.ledger, replay=run.replay), _stored(run.grid, run.ledger)
    moved = [
        {"target_id": run.grid.id_of(run.grid.targets[name]), "cut": to_datetime(time)}
        for name, time in cuts.items()
        if time > stored.get(name, NO_DATA)
    ]
    if moved:
        run.ledger.append(CUTS, CUTS.frame(moved))
    return {name: market.subject(name, time) for name, time in cuts.items()}


def cuts_for(market: Market, ledger: Ledger, *, replay: bool = False) -> dict[str, int]:
    grid, clan = market.grid, _clans(market.grid)
    # Kin share the earliest of their own cuts, or one's development would show the other's holdout.
    own: dict[str, int] = {}
    for name, target in grid.targets.items():
        if len(periods := market.targets[name].periods):
            time = int(periods[int(len(periods) * (1 - target.protocol.holdout_share))])
            own[clan[name]] = min(own.get(clan[name], time), time)
    cuts = {name: own.get(clan[name], NO_DATA) for name in grid.targets}
    return cuts | {name: (min if replay else max)(cuts[name], time) for name, time in _stored(grid, ledger).items()}


def _clans(grid: Grid) -> dict[str, str]:
    return {name: grid.clan_of(grid.id_of(target)) for name, target in grid.targets.items()}


def _stored(grid: Grid, ledger: Ledger) -> dict[str, int]:
    """For each target, the latest cut on record for it or its kin."""
    ordered = ledger.table(CUTS).group_by("target_id").max().sort("cut").select("target_id", "cut")
    latest = {grid.clan_of(target_id): to_microseconds(time) for target_id, time in ordered.rows()}
    return {name: latest[clan] for name, clan in _clans(grid).items() if clan in latest}
