"""A year of nights on a small study, each with a new day of data: time and disk, month by month.

Run from the repository's root: python -m benchmarks.nights [NIGHTS]
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from miner.results.book import Book
from miner.workspace.home import Workspace
from tests.operations.study import evening_of, run_night, write_study
from tests.wall_clock import clock_at

PARTS = ("store", "ledger", "results", "cache")
NIGHTS_A_LINE = 30


def kilobytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file()) / 1000


def main(nights: int) -> None:
    print(f"{'night':>6}{'CPU s':>8}{'wall s':>8}", *(f"{part + ' kB':>11}" for part in PARTS))
    with tempfile.TemporaryDirectory() as scratch:
        home, times = Path(scratch) / "home", []
        for night in range(1, nights + 1):
            study = write_study(Path(scratch), night=night)
            cpu, wall = time.process_time(), time.perf_counter()
            with clock_at(evening_of(night)):  # so that its signals are in time, and go on record
                results = run_night(study, Workspace(home), night)
            times.append((time.process_time() - cpu, time.perf_counter() - wall))
            if night % NIGHTS_A_LINE == 0 or night == nights:
                cpu, wall = map(median, zip(*times[-NIGHTS_A_LINE:], strict=True))
                sizes = (f"{kilobytes(home / part):11,.0f}" for part in PARTS)
                print(f"{night:6}{cpu:8.2f}{wall:8.2f}", *sizes, flush=True)
        problems = Workspace(home).ledger.verify()
        print(f"{results.summary['trials']} distinct trials, {results.summary['reads']} reads, problems: {problems}")
        time_the_book(home, nights)


def time_the_book(home: Path, nights: int) -> None:
    with clock_at(evening_of(nights)):
        cpu = time.process_time()
        book = Book.of(Workspace(home))
        cpu = time.process_time() - cpu
    on_record = sum(path.stat().st_size for path in home.glob("ledger/*-signals-*")) / 1000
    print(
        f"The book takes {cpu:.2f} CPU s, and its signals {on_record:,.0f} kB of the ledger.", *book.verdict, sep="\n"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 365)
