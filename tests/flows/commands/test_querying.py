import csv
import io
import json
import re
import subprocess
import sys
import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from flows.terminal.frames import to_csv
from miner.results.columns import EXPLAINED
from miner.results.runs import runs_of
from miner.results.schemas import TABLES
from miner.results.sql import VIEWS
from tests.lab import Lab, files_in, midnight, weekdays
from tests.miner.targets.panels.bench import PanelLab

FORMULA = "=1+1"
EARLY, REPLAYED = (midnight(weekdays(days)[-1]) for days in (4700, 4800))


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    """Study `lab` has a thinned run, a latest one and a replay. Study `other` has one run, with a leak in it."""
    lab = Lab(tmp_path_factory.mktemp("querying") / "runs [old] a=1").with_edge()
    lab.run(EARLY, holdout=False)
    lab.run(presentation=True)
    lab.run(REPLAYED, keep_runs=1)
    lab.study["name"] = "other"
    lab.study["pairs"][0]["family"] = "leak"
    lab.drop("x").feature(FORMULA, np.append(lab.price[3:] / lab.price[:-3], [1, 1, 1]), family="leak")
    lab.run(presentation=True)
    return lab


@pytest.fixture
def ask(mined, cli):
    def rows(*arguments):
        code, out, err = cli(*arguments, "--home", mined.home, "--format", "json")
        assert code == 0, err
        return json.loads(out)

    return rows


@pytest.mark.parametrize(
    ("arguments", "series"),
    [
        ([], ["x", FORMULA]),
        (["other"], [FORMULA]),
        (["--grade", "robust"], ["x"]),
        (["--grade", "robust", "--grade", "weak", "--target", "y"], ["x", FORMULA]),
        (["--family", "leak"], [FORMULA]),
        (["--family", "leak", "--series", "x"], []),
        (["--tag", "untradable"], []),
        (["--target", "x"], []),
    ],
)
def test_filters(ask, arguments, series):
    assert [row["series"] for row in ask("findings", *arguments)] == series


def test_a_past_run_answers_though_it_was_thinned_and_a_replay_only_by_name(mined, ask):
    first, _, replay = runs_of(mined.workspace, "lab")
    assert not (first.folder / "specs.parquet").exists()
    for time in (EARLY.isoformat(), "2020-01-01"):
        (row,) = ask("findings", "--as-of", time)
        assert (row["run_id"], row["grade"]) == (first.folder.name, "promising")
    assert ask("findings", "--run", replay.folder.name[:8])[0]["run_id"] == replay.folder.name


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["findings", "--grade", "great"], "no grade 'great'; the choices"),
        (["findings", "--tag", "new"], "no tag 'new'; the choices"),
        (["findings", "--as-of", "2001-01-01"], "had no run by"),
        (["findings", "--run", "0"], "names several runs"),
        (["findings", "nope"], "has no results"),
        (["report", "lab", "--as-of", "2020-01-01"], "has not kept its report"),
        (["sql", "FROM nope"], "The views are specs"),
        (["sql", "SELEC 1"], "syntax error"),
        (["sql", ""], "give one query"),
    ],
)
def test_refusals(mined, cli, arguments, said):
    code, _, err = cli(*arguments, "--home", mined.home)
    assert code == 2 and said in err


def test_a_formula_stays_text(mined, cli):
    assert f"  {FORMULA}  " in cli("findings", "--home", mined.home)[1]
    rows = csv.DictReader(io.StringIO(cli("findings", "other", "--home", mined.home, "--format", "csv")[1]))
    assert [row["series"] for row in rows] == [f"'{FORMULA}"]
    frame = pl.DataFrame({"@a": ["+1", " -1", "\tx", "a=b"], "n": [-1] * 4, "list": [["=1", "b"]] * 4})
    assert list(csv.reader(io.StringIO(to_csv(frame)))) == [
        ["'@a", "n", "list"],
        *([text, "-1", "'=1, b"] for text in ("'+1", "' -1", "'\tx", "a=b")),
    ]


def test_rows_keep_the_names_of_a_panel_as_text(tmp_path, cli):
    lab = PanelLab(tmp_path, names=30, days=400).with_factor()
    bars = pl.read_parquet(tmp_path / "bars.parquet")
    ticker = next(name for name in bars["symbol"].unique().sort() if name != lab.keys["benchmark"])
    lab.save(bars.with_columns(pl.col("symbol").replace(ticker, FORMULA)))
    spec = lab.run().specs.row(0, named=True)
    code, printed, _ = cli("rows", lab.path, spec["spec_id"], "--home", lab.home)
    rows = pl.read_csv(io.StringIO(printed))
    assert code == 0 and f"'{FORMULA}" in rows["name"] and FORMULA not in rows["name"]
    assert rows["outcome"].min() < 0  # a negative number is no formula


def test_views_span_studies_runs_and_the_ledger(ask):
    assert {row["name"] for row in ask("sql", "SHOW TABLES")} == VIEWS.keys()
    assert ask("sql", "SELECT study, grade FROM Findings JOIN run USING (study, run_id) ORDER BY 1") == [
        {"study": "lab", "grade": "robust"},
        {"study": "other", "grade": "weak"},
    ]
    past = ask("sql", "SELECT grade FROM past_findings WHERE study = 'lab' AND NOT replay ORDER BY as_of")
    assert past == ask("sql", "SELECT grade FROM history WHERE study = 'lab'")
    assert [row["grade"] for row in past] == ["promising", "robust"]
    counts = ", ".join(f"(SELECT count(*) FROM {view}) AS {view}" for view in ("trials", "runs", "batches", "reads"))
    assert ask("sql", f"SELECT {counts}") == [{"trials": 8, "runs": 4, "batches": 4, "reads": 1}]


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_any_type_of_sql_prints(mined, cli, form):
    query = "SELECT INTERVAL 3 DAY, 1.5, 'x'::BLOB, {'a': 1}, [1], MAP([1], [2]), NULL, now(), current_date, true"
    code, out, _ = cli("sql", query, "--format", form, "--home", mined.home)
    assert code == 0 and "3 days" in out and "1.5" in out


@pytest.mark.parametrize(
    "query",
    [
        "COPY findings TO '{home}/results/lab/latest/findings.parquet'",
        "EXPLAIN ANALYZE COPY findings TO '{home}/copy.csv'",
        "ATTACH '{home}/new.db'",
        "DELETE FROM findings",
        "SET enable_external_access = true",
        "SELECT 1; DROP VIEW findings",
        "FROM read_text('{home}/workspace.json')",
    ],
)
def test_sql_touches_no_file(mined, cli, query):
    before = files_in(mined.home)
    assert cli("sql", query.format(home=mined.home), "--home", mined.home)[0] == 2
    assert files_in(mined.home) == before


def test_report_opens_the_study_run_last(mined, cli, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    page = (mined.home / "results/other/latest/report.html").resolve()
    assert cli("report", "--home", mined.home)[:2] == (0, f"{page}\n")
    assert "results/lab/" in cli("report", "lab", "--no-open", "--home", mined.home)[1]
    assert opened == [page.as_uri()]


def test_findings_imports_nothing_heavy(mined):
    command = [sys.executable, "-X", "importtime", "-c", "from flows.cli import main; main()", "findings"]
    done = subprocess.run([*command, "--home", mined.home], capture_output=True, text=True, check=True)
    assert not re.search(r"\| +(prefect|numba|pandas|pandera|scipy|duckdb|jinja2)$", done.stderr, re.MULTILINE)


def test_every_column_has_a_meaning_and_every_meaning_a_column(cli):
    written = tomllib.loads(files("miner.results").joinpath("columns.toml").read_text("utf-8"))
    assert written.keys() - {"units"} == EXPLAINED.keys()
    for name, table in EXPLAINED.items():
        assert written[name]["columns"].keys() <= table.columns.keys()
        code, printed, _ = cli("columns", f"{name}.parquet")
        assert (code, re.findall(r"(?m)^  (\w+)  +\S", printed)) == (0, ["column", *table.columns])
    assert "did you mean 'findings'?" in cli("columns", "finding")[2]


def test_the_manual_names_each_view():
    manual = (Path(__file__).parents[3] / "docs/results.md").read_text("utf-8")
    assert all(f"`{view}`" in manual for view in VIEWS.keys() - TABLES.keys())
