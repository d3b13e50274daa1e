"""The cookbook's studies, run as they are printed on the files that they name."""

import gzip
import runpy
import tomllib
from functools import cache

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

from grid.study import parse_study
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.run import Options
from miner.workspace.home import Workspace
from tests.test_docs import ROOT, code_in, fences

FILES = {
    "PredictorData2022.xlsx": "reference/PredictorData2022.xlsx",
    "F-F_Research_Data_Factors_daily.csv": "reference/F-F_Research_Data_Factors_daily.csv.gz",
    "spy.csv": "prices_equity/SPY.csv.gz",
    "vix.csv": "prices_equity/vix-daily.csv.gz",
    "brent.csv": "prices_energy/brent-daily.csv",
    "wti.csv": "prices_energy/wti-daily.csv",
    "futures.csv.gz": "futures/futures.csv.gz",
    "games.csv.gz": "nfl/games.csv.gz",
    "panel": "crypto/panel",
}
PRINTED = [code for language, code in fences(ROOT / "docs/cookbook.md") if language == "toml"]
LINKED = [file.read_text(encoding="utf-8") for file in sorted((ROOT / "examples").glob("*.toml"))]
STUDIES = {study["name"]: study for study in map(tomllib.loads, PRINTED + LINKED)}
GRADES = {
    "equity premium": ["weak"] * 14,
    "turn of the month": ["robust"],
    "carry": ["weak"],
    "nfl": ["robust", "robust"],
    "coins": ["weak"],
    "variance premium": ["weak"],
    "brent less wti": ["promising"],
    "vix and volatility": ["robust", "weak"],
}


@pytest.fixture(scope="module")
def findings_of(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cookbook")
    for name, path in FILES.items():
        (folder / name).symlink_to(shared / "realdata" / path)

    @cache
    def run(name):
        study, workspace = parse_study(STUDIES[name], folder=folder), Workspace(folder / name)
        ingest(study, workspace)
        return mine(study, workspace, options=Options(presentation=False)).findings

    return run


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_has_the_grades_that_the_page_gives(findings_of, name):
    assert findings_of(name)["grade"].to_list() == GRADES[name]


def test_nothing_beats_the_nfl_spread(findings_of):
    assert all("baseline_only" in tags for tags in findings_of("nfl")["tags"])


def test_the_counted_backtest_is_weak(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spy.csv").write_bytes(gzip.decompress((shared / "realdata" / FILES["spy.csv"]).read_bytes()))
    (tmp_path / "backtest.py").write_text(code_in("docs/cookbook.md", "python"), encoding="utf-8")
    results = runpy.run_path("backtest.py")["results"]
    assert results.table("strategies")["grade"].to_list() == ["weak"] * 9
    assert "luck" in results.findings["failed_questions"][0]


def test_the_dividend_price_ratios_r2_is_that_of_statsmodels_on_the_file_itself(findings_of, shared):
    table = pl.read_excel(shared / "realdata" / FILES["PredictorData2022.xlsx"], infer_schema_length=None)
    months = table.select(
        "Dates", ratio=(pl.col("D12") / pl.col("Index")).log().shift(1), excess=pl.col("CRSP_SPvw") - pl.col("Rfree")
    ).filter(pl.col("Dates").is_between(192702, 200512))
    design, excess = sm.add_constant(months["ratio"].to_numpy()), months["excess"].to_numpy()
    errors = [
        (excess[t] - sm.OLS(excess[:t], design[:t]).fit().params @ design[t], excess[t] - excess[:t].mean())
        for t in range(len(excess) // 5, len(excess))
    ]
    of_regression, of_mean = np.square(errors).sum(axis=0)
    found = findings_of("equity premium").filter(hypothesis="dividend-price").row(0, named=True)
    assert found["n"] == len(excess)
    assert found["oos_r2"] == pytest.approx(1 - of_regression / of_mean, abs=1e-9)
