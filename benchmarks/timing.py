"""Clocks and tables for the benchmarks."""

import os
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
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
        )
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, command
        runs.append((time.perf_counter() - started, usage.ru_maxrss / 1024))
    return min(runs)


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
