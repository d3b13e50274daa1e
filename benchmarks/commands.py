"""Whole runs and whole commands, each beside its yardstick.

python -m benchmarks.commands STUDY [COMMAND ...]

Where commands are named, such as `trials`, only those are timed.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from scipy import stats
from threadpoolctl import threadpool_limits

import miner
from benchmarks.screen import aligned, families_of
from benchmarks.timing import MINER, best_of, process, table
from grid.study import load_study
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.results.runs import Results
from miner.run import Options
from miner.runner import DirectRunner, in_threads
from miner.workspace.home import Workspace


def bare_loop(study, workspace):
    """Seconds for `scipy.stats.spearmanr` over every tested spec, on rows already aligned."""
    blocks = [block for family in families_of(study, workspace)[1] for block in aligned(*family)]
    return best_of(lambda: [stats.spearmanr(row, outcome) for features, outcome in blocks for row in features], 1)


def whole_runs(path, home):
    study, workspace = load_study(path), Workspace(home)
    ingest(study, workspace)
    mine(study, workspace)
    loop = bare_loop(study, workspace)
    runs = {
        "a bare `spearmanr` loop": (loop, None),
        "store to graded tables": (best_of(lambda: mine(study, workspace, options=Options(presentation=False))), None),
        "the same with placebo and report": (best_of(lambda: mine(study, workspace)), None),
        "`miner.run_study`: with the ingest too": (best_of(lambda: miner.run_study(path, home=home)), None),
        "`miner run --direct`, warm workspace": process(MINER, "run", path, "--direct", "--home", home, repeats=3),
        "the same, empty workspace": process(MINER, "run", path, "--direct", "--home", home / "empty"),
    }
    uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(home / "numba")}
    runs["the same, nothing compiled"] = process(
        MINER, "run", path, "--direct", "--home", home / "cold", env=uncompiled
    )
    for name, (seconds, memory) in runs.items():
        yield [name, f"{seconds:.2f}", f"{loop / seconds:.1f}×", f"{memory:.0f}" if memory else ""]


def gauntlet(path, home):
    """Its jobs are caught in a run, and then done again by themselves."""
    jobs = {}

    class Catching(DirectRunner):
        def map(self, stage, function, shares):
            jobs[stage] = function, shares
            return super().map(stage, function, shares)

    mine(load_study(path), Workspace(home), runner=Catching())
    function, shares = jobs["gauntlet"]
    survivors = sum(len(specs) for _, specs in shares.values())
    with threadpool_limits(1, "blas"):
        alone = best_of(lambda: [function(*share) for share in shares.values()], 5)
        together = best_of(lambda: in_threads(function, shares), 5)
    yield [survivors, f"{alone / survivors * 1e3:.2f}", f"{together / survivors * 1e3:.2f}", f"{alone / together:.2f}×"]


def first_trials(home):
    shutil.rmtree(Workspace(home).cache, ignore_errors=True)
    return process(MINER, "trials", "--home", home)[0]


def other_commands(path, home, only=()):
    finding = Results.latest(Workspace(home), name := load_study(path).name).findings.row(0, named=True)
    yardstick, _ = process(sys.executable, "-c", "import polars", repeats=5)
    yield ['python -c "import polars"', f"{yardstick:.2f}", "1.0×"]
    if not only or "trials" in only:
        seconds = min(first_trials(home) for _ in range(3))
        yield ["miner trials (first, clustering)", f"{seconds:.2f}", f"{seconds / yardstick:.1f}×"]
    commands = {
        "--help": ["--help"],
        **{words: words.split() for words in ("status", "findings", "signals", "verify", "holdout list")},
        "explain": ["explain", name, finding["finding_id"]],
        "sql": ["sql", "SELECT count(*) FROM specs"],
        "plan": ["plan", path],
        "ingest --direct": ["ingest", path, "--direct"],
        "init": ["init", *sorted(Path(path).parent.glob("*.csv"))[:5], "--output", home / "drafted.toml"],
        "report --no-open": ["report", name, "--no-open"],
        "data list": ["data", "list"],
        "rows": ["rows", path, finding["spec_id"]],
        "trials (cached)": ["trials"],
        "backup": ["backup", home / "backup.zip"],
        "restore": ["restore", home / "backup.zip", "--home", home / "restored"],
        "repair": ["repair"],
        "demo --direct": ["demo", "--direct", "--home", home / "demo"],
    }
    for label, words in commands.items():
        if only and words[0] not in only:
            continue
        seconds, _ = process(
            MINER,
            *words,
            repeats=1 if label in ("init", "restore") else 3,
            env=os.environ | {"MINER_HOME": str(home)},
        )
        yield [f"miner {label}", f"{seconds:.2f}", f"{seconds / yardstick:.1f}×"]


def main(path, *only):
    with tempfile.TemporaryDirectory() as folder:
        if only:
            miner.run_study(path, home=folder)
        else:
            table(["what", "seconds", "faster than the loop", "peak MB"], whole_runs(path, Path(folder)))
            table(["survivors", "ms each, one thread", "all threads", "faster"], gauntlet(path, Path(folder)))
        table(["command", "seconds", "against importing polars"], other_commands(path, Path(folder), only))


if __name__ == "__main__":
    main(*sys.argv[1:])
