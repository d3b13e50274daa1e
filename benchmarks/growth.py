"""Commands on an input of the usual size and on one ten times as large, each size in a process of its own.

    python -m benchmarks.growth [CASE ...] [--sizes N ...]

A small input goes first, untimed, so these figures leave out imports and compiling; `benchmarks.commands` has those.
"""

import argparse
import io
import os
import resource
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import miner
from benchmarks import growing_inputs as inputs
from benchmarks.timing import table
from flows.cli import app

INGEST, RUN = "ingest study.toml --direct", "run study.toml --direct"
JUDGE = "judge {}.parquet --unit fraction --net --benchmark none"


def run_study_on_a_frame():
    group = inputs.FILE | inputs.FEATURE | {"source": pl.read_csv("wide.csv"), "columns": ["*"]}
    series = {"group": group, "price": inputs.FILE | {"source": pl.read_csv("target.csv")}}
    targets = {"price": inputs.TARGET | {"series": "price"}}
    miner.run_study(miner.build_study("study", series=series, targets=targets, pairs=[inputs.PAIR]))


def repair_a_lost_store():
    shutil.rmtree("home/store/values")
    command("repair")


@dataclass(frozen=True)
class Case:
    write: Callable
    unit: str
    warm_up: int
    usual: int
    steps: tuple[str | Callable, ...] = (INGEST, RUN)


UPKEEP = (RUN, "verify", "backup backup.zip", "restore backup.zip --home restored", repair_a_lost_store)
CASES = {
    "files": Case(inputs.separate_files, "series", 3, 300),
    "wide": Case(inputs.wide_file, "series", 3, 300),
    "long": Case(inputs.long_file, "series", 3, 100),
    "frame": Case(inputs.wide_file, "series", 3, 100, (run_study_on_a_frame,)),
    "history": Case(inputs.long_history, "days", 2000, 4000),
    "games": Case(inputs.games, "games", 2000, 5000),
    "basket": Case(inputs.basket, "members", 10, 50),
    "formulas": Case(inputs.formulas, "formulas", 3, 70),
    "calendars": Case(inputs.calendars, "targets", 2, 20),
    "hypotheses": Case(inputs.hypotheses, "hypotheses", 2, 20),
    "panel": Case(inputs.panel, "names", 40, 200),
    "judge": Case(inputs.backtests, "variants", 200, 1000, (JUDGE.format("sweep"), JUDGE.format("more"))),
    "upkeep": Case(inputs.separate_files, "series", 3, 50, UPKEEP),
    "init": Case(inputs.separate_files, "series", 3, 50, ("init s*.csv --output drafted.toml",)),
    "calibrate": Case(inputs.wide_file, "series", 3, 20, ("calibrate study.toml --runs 3 --edge-runs 0",)),
}


def command(line):
    words = [str(each) for word in line.split() for each in (sorted(Path().glob(word)) if "*" in word else [word])]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        if status := app(words, standalone_mode=False):
            raise RuntimeError(f"`miner {line}` ended with status {status}")


def write(case, size, folder):
    folder.mkdir()
    os.chdir(folder)
    case.write(np.random.default_rng(0), size)


def run_steps(case, folder):
    """For each step its wall time, its CPU time and the peak memory so far, in MB."""
    os.chdir(folder)
    os.environ["MINER_HOME"] = str(folder / "home")
    figures = []
    for step in case.steps:
        wall, cpu = time.perf_counter(), time.process_time()
        step() if callable(step) else command(step)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        figures.append((time.perf_counter() - wall, time.process_time() - cpu, peak))
    return figures


def warm_and_run(case, folder):
    run_steps(case, folder / "warm-up")
    return run_steps(case, folder / "timed")


def measure(case, size):
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write, case, case.warm_up, Path(name) / "warm-up").result()
            pool.submit(write, case, size, Path(name) / "timed").result()
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(warm_and_run, case, Path(name)).result()


def rows(name, sizes):
    case = CASES[name]
    sizes = sizes or [case.usual, 10 * case.usual]
    by_step = zip(*(measure(case, size) for size in sizes), strict=True)
    for step, figures in zip(case.steps, by_step, strict=True):
        wall, cpu, peak = np.transpose(figures)
        yield [
            f"{name}: {', '.join(f'{size:,}' for size in sizes)} {case.unit}",
            step.__name__.replace("_", " ") if callable(step) else f"`{step}`",
            *(", ".join(f"{seconds:.2f}" for seconds in each) for each in (wall, cpu)),
            f"{wall[-1] / wall[0]:.1f}×, {cpu[-1] / cpu[0]:.1f}×",
            f"{peak[-1]:,.0f}",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"by default all of: {', '.join(CASES)}")
    parser.add_argument("--sizes", nargs="+", type=int, metavar="N")
    asked = parser.parse_args()
    if unknown := set(asked.cases) - CASES.keys():
        parser.error(f"there is no case {min(unknown)!r}; choose from {', '.join(CASES)}")
    header = ["input", "step", "wall, s", "CPU, s", "growth: wall, CPU", "peak MB"]
    table(header, (row for name in asked.cases or CASES for row in rows(name, asked.sizes)))


if __name__ == "__main__":
    main()
