"""Write the fixture of the present workspace format: a synthetic study of each kind, with a holdout read in each.

    python -m tests.workspaces.make NEW_FOLDER

Run it once for each new format, and never again for one that was released. The folder's path ends up in the fixture.
"""

import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np

from flows.cli import app
from miner.live.journal import JOURNAL
from miner.workspace.home import Workspace
from miner.workspace.marker import FORMAT
from miner.workspace.trials import add_manual_trials
from tests.fake_services.games import league
from tests.lab import Lab
from tests.miner.targets.games.bench import GamesLab
from tests.miner.targets.panels.bench import PanelLab

DAYS = 3600


def main(folder):
    folder.mkdir()
    # These end yesterday, so that the edge's signal goes on record.
    prices, dates = Lab(folder / "prices").with_edge(days=DAYS), np.busday_offset("today", range(-DAYS, 0), "backward")
    labs = {
        "prices": prices.feature("x", prices.signal, dates).target("y", prices.price, dates),
        "games": GamesLab(folder / "games").nfl(league(seasons=12, teams=32), targets=["margin"], built_in=["form"]),
        "panel": PanelLab(folder / "panel", names=14, days=600)
        .with_factor(0.22)
        .protocol(holdout="auto", min_attrition=0),
    }
    workspace = Workspace(folder / "home")
    for name, lab in labs.items():
        lab.study["name"], lab.workspace = name, workspace
        assert lab.run().findings["holdout"].ne("unread").any(), name
    labs["prices"].study["targets"]["y"]["cost_bps"] = 2
    labs["prices"].run(reason="A stricter cost.", presentation=True)
    add_manual_trials(workspace, 5, "Tried by hand.")
    calibrate = ["calibrate", str(prices.path), "--runs", "1", "--edge-runs", "1", "--home", str(workspace.path)]
    app(calibrate, standalone_mode=False)
    assert workspace.ledger.table(JOURNAL).height

    shutil.rmtree(workspace.cache, ignore_errors=True)
    with tarfile.open(Path(__file__).with_name(f"format-{FORMAT}.tar.xz"), "x:xz") as archive:
        archive.add(folder, ".")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
