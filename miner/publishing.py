"""Writing a run's folder, swapping it in as `latest`, and thinning old runs."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from miner.report.page import report_page
from miner.results import Results, runs_of
from miner.run import Run
from miner.tables import TABLES
from sources.parquet import sync_folder, write_atomically

KEPT_FOR_EVER = {"findings.parquet", "run.parquet"}


def publish(run: Run, tables: Mapping[str, pl.DataFrame]) -> Results:
    home = run.workspace.results / run.grid.study
    staging, folder = home / ".staging", home / "runs" / tables["run"]["run_id"].item()
    shutil.rmtree(staging, ignore_errors=True)
    for name, table in tables.items():
        write_atomically(staging / f"{name}.parquet", TABLES[name].serialise(table))
    if run.options.presentation:
        write_atomically(staging / "report.html", report_page(tables).encode())
    folder.parent.mkdir(exist_ok=True)
    staging.rename(folder)
    sync_folder(folder.parent)
    if not run.replay:
        _point(home / "latest", folder)
    _thin(run, keep=(home / "latest").resolve())
    return Results(folder)


def _point(link: Path, folder: Path) -> None:
    fresh = link.with_name(".latest")
    fresh.unlink(missing_ok=True)
    fresh.symlink_to(folder.relative_to(link.parent), target_is_directory=True)
    if link.is_dir() and not link.is_symlink():  # a workspace copied by a tool that follows links
        shutil.rmtree(link)
    fresh.replace(link)
    sync_folder(link.parent)


def _thin(run: Run, keep: Path) -> None:
    for old in reversed(runs_of(run.workspace, run.grid.study)[: -run.options.keep_runs]):
        if old.folder.resolve() != keep and (old.folder / "specs.parquet").exists():
            # specs.parquet goes last, so that a crash here leaves the folder marked as still to do.
            for path in sorted(old.folder.iterdir(), key=lambda path: path.name == "specs.parquet"):
                if path.name not in KEPT_FOR_EVER:
                    path.unlink()
