"""What `miner calibrate` measured of a study, for as long as it holds."""

from dataclasses import dataclass
from typing import Any

from miner.workspace.home import Workspace
from miner.workspace.ledger import Ledger, entry_kind
from sources.store.schema import COUNT, OPTIONAL_NUMBER, TEXT

MORE_DATA = 0.1
"""Development data that is longer or shorter by this share moves the reach by 5%."""
MORE_TRIALS = 1.5
"""So many times the trials raise the luck bar by about 0.1."""

CALIBRATIONS = entry_kind(
    "calibration",
    {
        "study": TEXT,
        "registration": TEXT,
        "periods": COUNT,
        "trials": COUNT,
        "planted": COUNT,
        "measured": OPTIONAL_NUMBER,
        "reckoned": OPTIONAL_NUMBER,
    },
)


@dataclass(frozen=True)
class Conditions:
    """What a study's power rests on."""

    study: str
    registration: str
    periods: int
    """Of development data, over all its targets."""
    trials: int


def keep_calibration(
    workspace: Workspace, conditions: Conditions, planted: int, measured: float | None, reckoned: float | None
) -> None:
    """`reckoned` is the reach that the scratch runs worked out for themselves."""
    row = vars(conditions) | {"planted": planted, "measured": measured, "reckoned": reckoned}
    with workspace.writing(f"the calibration of {conditions.study}"):
        workspace.create()
        workspace.ledger.append(CALIBRATIONS, CALIBRATIONS.frame([row]))


def standing_calibration(ledger: Ledger, now: Conditions) -> dict[str, Any] | None:
    """Of those that still hold, the one that rests on the most planted edges; and of those, the latest."""
    of_this_study = ledger.table(CALIBRATIONS).filter(study=now.study, registration=now.registration)
    holding = [
        then
        for then in of_this_study.iter_rows(named=True)
        if abs(now.periods - then["periods"]) <= MORE_DATA * then["periods"]
        and now.trials <= MORE_TRIALS * then["trials"]
    ]
    return max(holding, key=lambda then: (then["planted"], then["entry"]), default=None)
