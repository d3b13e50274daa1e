"""Panels: speed and memory, agreement with alphalens-reloaded, and how often noise is graded `robust`.

python -m benchmarks.panels [--alphalens PYTHON] [--peer-features N]
python -m benchmarks.panels --agreement [STUDY] [--alphalens PYTHON]
python -m benchmarks.panels --noise 200

PYTHON is an interpreter that has alphalens-reloaded and pyarrow; by default this one, if it does.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import MINER, process, table
from benchmarks.universes import BENCHMARK, DAILY_DEVIATION, SyntheticPanel, persistent
from grid.specs import Grid
from grid.study import load_study
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.results.runs import Results
from miner.run import Options
from miner.search.features import Feature
from miner.simulation.calibration import Rate
from miner.stats.arrays import run_bounds, sums_by_run
from miner.stats.deciles import DECILE, top_decile
from miner.stats.ranks import ranks_within
from miner.stats.spearman import group_correlations
from miner.targets.panels.target import PanelTarget
from miner.workspace.home import Workspace
from sources.store.vintages import latest

NAMES, DAYS, HORIZONS = 250, 1461, ["8h", "16h", "24h", "48h"]
NOISE_NAMES, NOISE_DAYS = 60, 1461


def write_study(folder, bars, **keys):
    bars.write_parquet(folder / "bars.parquet")
    keys = {"source": "file", "path": "bars.parquet", "benchmark": BENCHMARK, **keys}
    lines = ['name = "bench"', "[panels.coins]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    (folder / "study.toml").write_text("\n".join(lines), encoding="utf-8")
    return folder / "study.toml"


def write_hourly_study(folder):
    """Every name has every bar. Drifts persist, so that the trend features survive and the gauntlet has work."""
    random = np.random.default_rng(0)
    panel = SyntheticPanel.draw(random, NAMES, DAYS, per_day=24, churn=False)
    drift = 0.1 * DAILY_DEVIATION / 24 * persistent(random, panel.returns.shape, 30 * 24)
    return write_study(folder, panel.table(drift), horizons=HORIZONS)


class Loaded:
    """A study's one panel over its whole sample, holdout and all, which only a scratch workspace may allow."""

    def __init__(self, study, workspace):
        grid, now = Grid.of(study.name, study.layout, workspace.store.catalog()), datetime.now(UTC)
        (self.definition,) = grid.targets.values()
        self.read = lambda feed, field: workspace.store.vintages(grid.holdings[feed], field, as_of=now)
        self.target = PanelTarget.build(self.definition, self.read)
        built = (Feature(series, series.timeline(self.read), None) for series in grid.features.values())
        self.features = [(f, name) for f in built if len(f.timeline.known_at) for name in f.definition.transforms]

    def figures(self, features):
        """For each horizon and feature: its ranked rows, and each rebalance's correlation and decile returns."""
        for horizon in self.definition.horizons:
            rows = self.target.rows(horizon)
            for number, (feature, transform) in enumerate(features):
                values = feature.values(rows, 0, transform)
                kept = ~np.isnan(values)
                values, outcome, rebalance = values[kept], rows.outcome[kept], rows.period[kept] // horizon
                bounds = run_bounds(rebalance)
                found = {
                    "rebalance": rebalance[bounds[:-1]],
                    "rho": group_correlations(ranks_within(values, bounds), ranks_within(outcome, bounds), bounds),
                    "top": sums_by_run(top_decile(values, bounds) * outcome, bounds),
                    "bottom": sums_by_run(top_decile(-values, bounds) * outcome, bounds),
                }
                yield horizon, number, {"rebalance": rebalance, "asset": rows.place[kept], "factor": values}, found

    def prices(self):
        """For alphalens, from the store and not from our outcomes: the open, or with no bar the last close."""
        opens, closes = (
            latest(self.read(self.definition.feed, field))
            .pivot("entity", index="observed_at", values="value")
            .sort("observed_at")
            .select(self.target.universe.tickers)
            for field in ("open", "close")
        )
        return pl.DataFrame({name: opens[name].fill_null(closes[name].forward_fill()) for name in opens.columns})


def against_alphalens(loaded, features, python):
    """Its seconds, and a row for each rebalance with our figures beside its own."""
    with tempfile.TemporaryDirectory() as name:
        folder, ours, prices = Path(name), {}, loaded.prices()
        for horizon in loaded.definition.horizons:
            prices.gather_every(horizon).with_row_index("rebalance").write_parquet(folder / f"prices-{horizon}.parquet")
        for horizon, number, factor, found in loaded.figures(features):
            file, factor = f"factor-{horizon}-{number}.parquet", pl.DataFrame(factor)
            factor.with_columns(asset=pl.Series(prices.columns).gather(factor["asset"])).write_parquet(folder / file)
            # Tied names share a place in our deciles. With 10k + 1 names, its top decile has k and ours k + 1.
            same_deciles = (pl.col("factor").n_unique() == pl.len()) & (pl.len() % DECILE != 1)
            ours[file] = pl.DataFrame(found).join(factor.group_by("rebalance").agg(same=same_deciles), "rebalance")
        peer = Path(__file__).with_name("alphalens_peer.py")
        seconds = json.loads(subprocess.run([python, peer, folder], stdout=subprocess.PIPE, check=True).stdout)
        return seconds, pl.concat(
            found.join(pl.read_parquet(folder / f"found-{file}"), "rebalance", "left") for file, found in ours.items()
        )


def show_agreement(both):
    rows = []
    for figure, compared in (("rho", both), ("top", both.filter("same")), ("bottom", both.filter("same"))):
        gaps = (compared[figure] - compared[f"{figure}_right"]).abs().drop_nulls()
        rows.append([figure, f"{both.height:,}", f"{len(gaps):,}", f"{(gaps > 1e-9).sum():,}", f"{gaps.max():.1e}"])
    table(["figure", "rebalances", "compared", "differ by over 1e-9", "largest difference"], rows)


def timed_run(study, home):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall, peak = process(MINER, "run", study, "--direct", "--home", home)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, f"{peak / 1024:.2f}"


def main(python=None, peer_features=2):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        study = write_hourly_study(folder)
        times = {
            "`miner run`, from the file to the report": timed_run(study, folder / "home"),
            "the same again, with the bars stored": timed_run(study, folder / "home"),
        }
        workspace = Workspace(folder / "home")
        specs = Results.latest(workspace, "bench").specs
        print(f"{specs['rho'].count()} specs tested, {(specs['status'] == 'survivor').sum()} survivors")

        loaded = Loaded(load_study(study), workspace)
        next(loaded.figures(loaded.features))  # loads the compiled loops
        wall, cpu = time.perf_counter(), time.process_time()
        for _ in loaded.figures(loaded.features):
            pass
        times["correlations and deciles alone"] = time.perf_counter() - wall, time.process_time() - cpu, ""
        peer = None
        if python:
            timed = loaded.features[:peer_features]
            seconds, both = against_alphalens(loaded, timed, python)
            peer = [seconds[clock] * len(loaded.features) / len(timed) for clock in ("wall", "cpu")]
            scaled = f"{len(timed)} features timed, scaled to {len(loaded.features)}"
            times[f"alphalens-reloaded {seconds['version']}, those alone ({scaled})"] = *peer, ""
            show_agreement(both)
        table(
            ["what", "wall, s", "CPU, s", "peak, GB", "faster: wall, CPU"],
            (
                [
                    what,
                    f"{wall:.1f}",
                    f"{cpu:.1f}",
                    peak,
                    f"{peer[0] / wall:.1f}×, {peer[1] / cpu:.1f}×" if peer else "",
                ]
                for what, (wall, cpu, peak) in times.items()
            ),
        )


def agreement(python, path=None):
    """On every feature of a study; by default of daily bars whose names come and go."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        study = load_study(path or write_study(folder, SyntheticPanel.draw(np.random.default_rng(0), 80, 400).table()))
        ingest(study, workspace := Workspace(folder / "home"))
        loaded = Loaded(study, workspace)
        show_agreement(against_alphalens(loaded, loaded.features, python)[1])


def noise(panels):
    """The default study, but that a candidate's holdout is read without being asked for."""
    findings = []
    for seed in range(panels):
        with tempfile.TemporaryDirectory() as name:
            bars = SyntheticPanel.draw(np.random.default_rng(seed), NOISE_NAMES, NOISE_DAYS).table()
            path = write_study(Path(name), bars)
            path.write_text(f'{path.read_text("utf-8")}\n[protocol]\nholdout = "auto"\n', encoding="utf-8")
            ingest(study := load_study(path), workspace := Workspace(Path(name) / "home"))
            findings.append(mine(study, workspace, options=Options(presentation=False)).findings)
    stages = {
        "a survivor of the screen": pl.lit(True),
        "a finding that clears the validation bar": ~pl.col("failed_questions").list.contains("luck"),
        "a holdout read": pl.col("holdout") != "unread",
        "a `robust` finding": pl.col("grade") == "robust",
    }
    rates = {
        stage: Rate(sum(f.filter(reached).height > 0 for f in findings), panels) for stage, reached in stages.items()
    }
    table(["noise panels with", "share (95% interval)"], rates.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--alphalens", metavar="PYTHON", default=sys.executable if find_spec("alphalens") else None)
    parser.add_argument("--peer-features", type=int, default=2, metavar="N", help="how many alphalens is timed on")
    parser.add_argument("--agreement", nargs="?", const="", metavar="STUDY")
    parser.add_argument("--noise", type=int, metavar="PANELS")
    options = parser.parse_args()
    if options.noise:
        noise(options.noise)
    elif options.agreement is None:
        main(options.alphalens, options.peer_features)
    elif options.alphalens:
        agreement(options.alphalens, options.agreement)
    else:
        parser.error("--agreement needs alphalens-reloaded; pass --alphalens")
