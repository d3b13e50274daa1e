"""A synthetic study with one planted edge, whose files can be written as they stood on any day."""

import json
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from flows.job import Job
from flows.launch import run_mining
from grid.study import load_study
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.results.schemas import TABLES
from miner.run import Options, parse_as_of
from miner.runner import DirectRunner
from miner.workspace.home import Workspace

DAYS, DAYS_TO_COME = 7000, 400
LAST_DAY = date(2020, 12, 31)
EDGE, PERSISTENCE = 0.1, 0.95

ODD_SIGNAL = "<img src=x onerror=alert(1)> [a](http://a.invalid) | *b*"
ODD_ASSET = "{x} %s [red]"
ZONE = "Asia/Kathmandu"  # 5:45 ahead of UTC

STUDY = """
name = {name}
grid = {{ horizons = [5, 10], lags = [0, 1] }}
protocol = {{ holdout = "{holdout}" }}
pairs = [{{ family = "ideas", classes = ["synthetic"], reason = "Synthetic." }}]

[series.{signal}]
source = "file"
path = "signal.csv"
family = "ideas"
clock = "15:00 UTC"
revised = false
transforms = ["level", "mean:5"]

[series.noise]
source = "file"
path = "noise.csv"
family = "ideas"
clock = "15:00 UTC"
revised = false
transforms = ["level"]

[series.asset]
source = "file"
path = "asset.csv"
clock = "16:00 UTC"

[series.other]
source = "file"
path = "other.csv"
clock = "16:00 UTC"

[targets]
{asset} = {{ series = "asset", class = "synthetic", cost_bps = 1 }}
other = {{ series = "other", class = "synthetic", cost_bps = 1 }}
"""

OF_THE_OCCASION = {
    "run": ["run_id", "started_at", "code", "ledger_entries", "raw_trials"],
    "findings": ["holdout_read_at"],
    "history": ["is_new"],
    "sources": ["fetched_at"],
}
"""Columns that tell of the wall clock, or of how many runs there have been."""


def write_study(folder, *, last_day=LAST_DAY, night=0, name="small", signal="signal", asset="asset", holdout="auto"):
    """The files end `night` days after `last_day`."""
    shocks = np.random.default_rng(0).standard_normal((4, DAYS + DAYS_TO_COME))
    driver = np.convolve(shocks[0], PERSISTENCE ** np.arange(200))[: shocks.shape[1]] * (1 - PERSISTENCE**2) ** 0.5
    values = {
        "signal": driver,
        "noise": shocks[1],
        "asset": 100 * np.cumprod(1 + 0.01 * (shocks[2] + EDGE * np.append(0, driver[:-1]))),
        "other": 100 * np.cumprod(1 + 0.01 * shocks[3]),
    }
    dates = pl.date_range(last_day - timedelta(DAYS - 1), last_day + timedelta(night), eager=True)
    folder.mkdir(parents=True, exist_ok=True)
    for series, column in values.items():
        pl.DataFrame({"date": dates, "value": column[: len(dates)].round(6)}).write_csv(folder / f"{series}.csv")
    names = {key: json.dumps(text) for key, text in {"name": name, "signal": signal, "asset": asset}.items()}
    (folder / "study.toml").write_text(STUDY.format(holdout=holdout, **names), "utf-8")
    return folder / "study.toml"


def write_current_study(folder, **keys):
    return write_study(folder, last_day=datetime.now(UTC).date() - timedelta(1), **keys)


def half_a_day_away(zone="UTC"):
    """A cron that does not come due while the tests run."""
    return f"30 {(datetime.now(ZoneInfo(zone)).hour + 12) % 24} * * *"


def write_rival_modules(folder):
    for name in ("flows", "sources", "grid", "miner"):
        (folder / f"{name}.py").write_text("raise SystemExit('a file of the user was imported')")


def evening_of(night):
    return datetime.combine(LAST_DAY + timedelta(night), time(22), UTC)


def run_night(path, workspace, night=0, progress=lambda _: None, **options):
    study = load_study(path)
    ingest(study, workspace, now=evening_of(night))
    return mine(study, workspace, evening_of(night), DirectRunner(progress), Options(**options))


def run_directly(path, home, as_of):
    """What `miner run --direct` does."""
    return run_mining(Job(load_study(path), Workspace(home), parse_as_of(as_of)), direct=True)


def assert_same_tables(results, expected):
    for name in TABLES:
        ours, theirs = (each.table(name).drop(OF_THE_OCCASION.get(name, [])) for each in (results, expected))
        assert_frame_equal(ours, theirs, check_exact=True)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
