"""Clocks and tables for the benchmarks."""

import resource
import subprocess
import sys
import time
import timeit
from pathlib import Path

MINER = Path(sys.executable).with_name("miner")


def best_of(function, repeats=3):
    """Seconds. The best of several runs, since whatever else the machine does can only add time."""
    return min(timeit.repeat(function, number=1, repeat=repeats))


def process(*command, repeats=1, **options):
    """The best wall time of a whole process in seconds, and its peak memory in MB."""
    # A process's peak memory starts from its parent's, so a small one stands in between.
    launch = [sys.executable, "-S", __file__, *map(str, command)]
    runs = [subprocess.run(launch, stdout=subprocess.PIPE, check=True, **options).stdout for _ in range(repeats)]
    return min(tuple(map(float, run.split())) for run in runs)


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    started = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
