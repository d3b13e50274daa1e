"""What stops a panel's column that knows the future, and whether it stops honest factors too.

python -m benchmarks.panel_leaks [--names 50 200] [--seeds 2]

The last two columns count the panels that a fixed cap would have stopped instead.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.panels import write_study
from benchmarks.timing import table
from benchmarks.universes import DAILY_DEVIATION, SyntheticPanel, persistent
from grid.study import load_study
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.run import Options
from miner.workspace.home import Workspace

DAYS = 1461
EDGES = (0.04, 0.08, 0.14)
LEAKS = {1: (0.1, 0.2, 0.4), 30: (0.15, 0.3, 0.6), 90: (0.3, 0.6, 1.0)}
"""For the return over so many coming days, the column's correlations with it."""
DEFENCES = ("foresight", "inputs", "timing", "look_ahead")
SHARPE_CAP, RHO_CAP = 20, 0.3


def columns(random, panel):
    """Each case's name, the drift that it adds to the returns, and the column."""
    factor = persistent(random, panel.returns.shape, 20)
    for edge in EDGES:
        yield f"honest, {edge:g} deviations a day", edge * DAILY_DEVIATION * np.roll(factor, 1, axis=0), factor
    level = np.cumsum(np.log1p(panel.returns), axis=0)
    for days, strengths in LEAKS.items():
        coming = level[np.minimum(np.arange(DAYS) + days, DAYS - 1)] - level
        for strength in strengths:
            column = strength * coming / coming.std() + np.sqrt(1 - strength**2) * factor
            yield f"{strength:g} with the next {days} day(s)", 0.0, column


def outcomes(bars):
    with tempfile.TemporaryDirectory() as name:
        path = write_study(Path(name), bars, features=[], columns=["x"], revised=False)
        path.write_text(f'{path.read_text("utf-8")}\n[protocol]\nholdout = "auto"\n', encoding="utf-8")
        ingest(study := load_study(path), workspace := Workspace(Path(name) / "home"))
        results = mine(study, workspace, options=Options(presentation=False))
        for finding in results.findings.iter_rows(named=True):
            yield finding["grade"]
            yield from finding["failed_questions"]
            if results.checklist.filter(question="look_ahead")["value"].item() > SHARPE_CAP:
                yield "sharpe"
            if results.specs["rho"].abs().max() > RHO_CAP:
                yield "rho"


def main(widths, seeds):
    for names in widths:
        counts = {}
        for seed in range(seeds):
            random = np.random.default_rng(seed)
            panel = SyntheticPanel.draw(random, names, DAYS)
            for case, drift, column in columns(random, panel):
                counts.setdefault(case, Counter()).update(outcomes(panel.table(drift, x=column)))
        shown = ("robust", *DEFENCES, "sharpe", "rho")
        table(
            [
                f"{names} names, of {seeds} panels",
                "robust",
                *DEFENCES,
                f"Sharpe over {SHARPE_CAP}",
                f"ρ over {RHO_CAP}",
            ],
            ([case, *(count[what] for what in shown)] for case, count in counts.items()),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--names", type=int, nargs="+", default=[50, 200])
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    main(options.names, options.seeds)
