"""Time the reading of a large series in each accepted form, against polars on the clean file.

python -m benchmarks.reading [--rows 2000000] [--panel-rows 10000000]
"""

import argparse
import gzip
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from sources.tables import read_table
from sources.tables.keys import SeriesKeys
from sources.tables.series import series_batch

START = datetime(2005, 1, 1)
ISO = "%Y-%m-%d %H:%M:%S"
PRICES = ("open", "high", "low", "close")


def best_of(action: Callable[[], object], repeats: int = 3) -> tuple[float, float]:
    """The least wall time and the least CPU time."""
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        action()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return min(wall for wall, _ in times), min(cpu for _, cpu in times)


def bars(rows: int, step: timedelta = timedelta(minutes=1), names: int = 1) -> pl.DataFrame:
    """Synthetic OHLCV bars."""
    random = np.random.default_rng(0)
    times = pl.datetime_range(START, START + step * (rows // names - 1), step, eager=True)
    prices = {name: random.normal(3000, 20, len(times) * names).round(2) for name in PRICES}
    volume = random.integers(1, 10**6, len(times) * names)
    return pl.DataFrame({"date": pl.concat([times] * names), **prices, "volume": volume})


def forms(frame: pl.DataFrame) -> Iterator[tuple[str, bytes]]:
    def written(*changes: pl.Expr, dates: str = ISO, separator: str = ",") -> bytes:
        return frame.with_columns(*changes).write_csv(datetime_format=dates, separator=separator).encode()

    clean, date, text = written(), pl.col("date"), pl.col(PRICES).cast(pl.String)
    grouped = text.str.replace(r"^(\d)(\d{3})", "${1},${2}")
    titled = "Cours de clôture\n\n" + clean.decode()
    yield "clean", clean
    yield "tabs", written(separator="\t")
    yield "Windows line ends", clean.replace(b"\n", b"\r\n")
    yield "title and notes", b"Prices\n\n" + clean + b"\nSource: synthetic, made up, all of it\n"
    yield "empty rows", clean.replace(b"00\n", b"00\n\n")
    yield "newest first", frame.reverse().write_csv(datetime_format=ISO).encode()
    yield "NA for no value", written(pl.when(date.dt.minute() > 2).then(text).otherwise(pl.lit("NA")))
    yield "semicolons, decimal commas", written(text.str.replace(".", ",", literal=True), separator=";")
    yield "thousands and currency", written(grouped.str.replace("^", "$$"))
    yield "percent", written(text + "%")
    yield "day first", written(dates="%d/%m/%Y %H:%M")
    yield "month first, unpadded", written(dates="%-m/%-d/%Y %-H:%M")
    yield "04-Jan-2005", written(dates="%d-%b-%Y %H:%M")
    yield "yyyymmddHHMM", written(dates="%Y%m%d%H%M")
    yield "offsets", written(date.dt.replace_time_zone("UTC").dt.convert_time_zone("EST5EDT"), dates=ISO + "%:z")
    yield "epoch", written(date.dt.epoch("ms"))
    yield "Excel day numbers", written(date.dt.epoch("s") / 86_400 + 25_569)
    yield "UTF-8 with a mark", titled.encode("utf-8-sig")
    yield "Windows-1252", titled.encode("cp1252")
    yield "UTF-16", titled.encode("utf-16")
    yield "gzip", gzip.compress(clean, 1)


def report(label: str, ours: tuple[float, float], *peers: tuple[float, float]) -> None:
    ratios = " | ".join(f"{ours[0] / wall:.1f} ({ours[1] / cpu:.1f})" for wall, cpu in peers)
    print(f"| {label} | {ours[0]:.3f} ({ours[1]:.3f}) | {ratios} |", flush=True)


def polars_times(path: Path) -> list[tuple[float, float]]:
    """As a user would call it, and at its quickest: told the format of the dates."""
    return [
        best_of(lambda: pl.read_csv(path, try_parse_dates=True)),
        best_of(lambda: pl.read_csv(path).with_columns(pl.col("date").str.to_datetime(ISO, cache=False))),
    ]


def time_series(path: Path, rows: int) -> None:
    frame = bars(rows)
    frame.write_csv(path, datetime_format=ISO)
    peers = polars_times(path)
    for label, content in forms(frame):
        path.write_bytes(content)
        report(label, best_of(lambda: series_batch(read_table(path), SeriesKeys(column="close"))), *peers)


def time_small(path: Path) -> None:
    bars(6_000, timedelta(days=1)).select("date", "close").write_csv(path, datetime_format=ISO)
    report("6,000 days", best_of(lambda: series_batch(read_table(path), SeriesKeys()), 20), *polars_times(path))


def time_panel(path: Path, rows: int) -> None:
    def read() -> list[pl.Series]:
        table = read_table(path)
        return [table.moments("date").observed("UTC"), table.text("symbol"), *map(table.numbers, (*PRICES, "volume"))]

    symbol = pl.format("COIN{}/USDT", pl.int_range(pl.len()) // (rows // 250))
    bars(rows, timedelta(hours=1), names=250).with_columns(symbol=symbol).write_csv(path, datetime_format=ISO)
    report(f"every column of {rows:,} long rows", best_of(read, 2), *polars_times(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--panel-rows", type=int, default=10_000_000)
    options = parser.parse_args()
    print("| Form | Seconds, wall (CPU) | × polars, `try_parse_dates` | × polars, told the format |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bars.csv"
        time_series(path, options.rows)
        time_small(path)
        time_panel(path, options.panel_rows)
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


if __name__ == "__main__":
    main()
