"""Where each target's holdout begins. The cut rolls forward with new data and never moves back."""

from grid.timeline import to_datetime, to_microseconds
from miner.market import Market
from miner.records import CUTS
from miner.run import Run
from miner.subject import Subject

NO_DATA = -(2**55)
"""The cut of a target that has no sample: long before any date."""


def cut(run: Run, market: Market) -> dict[str, Subject]:
    """Record the cuts, and hand over each target's development data."""
    grid = run.grid
    clan = {name: grid.clan_of(grid.id_of(target)) for name, target in grid.targets.items()}

    stored: dict[str, int] = {}
    for target_id, time in run.ledger.table(CUTS).group_by("target_id").max().select("target_id", "cut").rows():
        key = grid.clan_of(target_id)
        stored[key] = max(stored.get(key, NO_DATA), to_microseconds(time))

    # Kin share the earliest of their own cuts, or one's development would show the other's holdout.
    cuts: dict[str, int] = {}
    for name, target in grid.targets.items():
        if len(periods := market.targets[name].periods):
            own = int(periods[int(len(periods) * (1 - target.protocol.holdout_share))])
            cuts[clan[name]] = min(cuts.get(clan[name], own), own)
    for key in cuts.keys() & stored.keys():
        cuts[key] = (min if run.replay else max)(cuts[key], stored[key])

    # A replay's cut is recorded only for a target that has none: its development data has been seen all the same.
    moved = [
        {"target_id": grid.id_of(target), "cut": to_datetime(cuts[clan[name]])}
        for name, target in grid.targets.items()
        if cuts.get(clan[name], NO_DATA) > stored.get(clan[name], NO_DATA)
    ]
    if moved:
        run.ledger.append(CUTS, CUTS.frame(moved))
    return {name: market.subject(name, cuts.get(clan[name], NO_DATA)) for name in grid.targets}
