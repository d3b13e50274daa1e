"""The real study against independent oracles."""

from collections import defaultdict
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats

from grid.specs import Spec
from grid.study import load_study
from miner.audit.rows import Audit
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.workspace.home import Workspace


@pytest.fixture(scope="module")
def real(shared, tmp_path_factory):
    study, workspace = load_study(shared / "realstudy/study.toml"), Workspace(tmp_path_factory.mktemp("real"))
    ingest(study, workspace)
    results, audit = mine(study, workspace), Audit(study, workspace)
    market = audit.market(list(study.series), list(study.targets))
    return results, audit, {target: audit.subject(market, target) for target in study.targets}


def test_rho_and_q_of_every_tested_spec_are_scipys(real):
    results, _, subjects = real
    assert results.specs.height == 34_656
    for (target, horizon), family in results.specs.drop_nulls("rho").group_by("target", "horizon"):
        rows = subjects[target].explored.rows(horizon)
        rows = rows[rows.screened()]
        x = np.array(
            [
                subjects[target].features[s].values(rows, lag, t)
                for s, t, lag in family["series", "transform", "lag"].rows()
            ]
        )
        n, rho, p = np.empty((3, len(x)))
        by_rows_present = defaultdict(list)
        for place, values in enumerate(x):
            by_rows_present[np.isnan(values).tobytes()].append(place)
        for places in by_rows_present.values():
            present = ~np.isnan(x[places[0]])
            alike, y = x[places][:, present], rows.outcome[present]
            usual = stats.pearsonr(u := stats.rankdata(alike, axis=1), v := stats.rankdata(y), axis=1)
            assert usual.statistic[0] == pytest.approx(stats.spearmanr(alike[0], y).statistic, abs=1e-12)
            terms = stats.zscore(u, axis=1) * stats.zscore(v) / len(y)
            t = usual.statistic / np.sqrt((terms**2).sum(axis=1) - usual.statistic**2 / len(y))
            n[places], rho[places] = len(y), usual.statistic
            p[places] = np.maximum(usual.pvalue, 2 * stats.t.sf(np.abs(t), len(y) - 2))
        assert np.array_equal(family["n"], n)
        assert np.abs(family["rho"].to_numpy() - rho).max() < 1e-9
        assert np.abs(family["q"].to_numpy() - stats.false_discovery_control(p)).max() < 1e-9


def ranks_without_each(values):
    """Line k has the centred mid-ranks that are left without value k, and 0 in its place."""
    ranks = stats.rankdata(values)
    # Those above the value that goes fall by one place, and those tied with it by half a place.
    without = np.sign(ranks[:, None] - ranks) / 2
    without += ranks - 0.5 - len(values) / 2
    np.fill_diagonal(without, 0)
    return without


def test_hac_and_leave_one_out_of_every_survivor(real):
    results, _, subjects = real
    survivors = results.specs.filter(status="survivor")
    assert survivors.height > 100
    for row in survivors.iter_rows(named=True):
        spec = Spec(*(row[field.name] for field in fields(Spec)))
        rows = subjects[spec.target].explored.rows(spec.horizon)
        x = subjects[spec.target].features[spec.series].values(rows, spec.lag, spec.transform)
        kept = ~np.isnan(x + rows.outcome)
        model = sm.OLS(rows.outcome[kept], sm.add_constant(stats.rankdata(x[kept])))
        assert row["hac_t"] == pytest.approx(
            model.fit(cov_type="HAC", cov_kwds={"maxlags": 2 * spec.horizon}).tvalues[1], abs=1e-9
        )

        pairs = np.array([x, rows.outcome])[:, kept & rows.screened()]
        n = pairs.shape[1]
        u, v = map(ranks_without_each, pairs)
        rho = np.vecdot(u, v) / np.sqrt(np.vecdot(u, u) * np.vecdot(v, v))
        left_out = np.abs(rho).argmin()
        weakest = abs(stats.spearmanr(*np.delete(pairs, left_out, axis=1)).statistic)
        assert abs(rho[left_out]) == pytest.approx(weakest, abs=1e-12)
        assert row["leave_one_out_p"] == pytest.approx(
            2 * stats.t.sf(weakest * np.sqrt((n - 3) / (1 - weakest**2)), n - 3), abs=1e-9
        )


def test_the_rows_of_a_revised_series_are_what_pandas_makes_of_the_files(real, shared):
    results, audit, _ = real
    rows = audit.rows(
        results.specs.filter(series="payrolls", transform="return:3", target="spy", horizon=21, lag=3)["spec_id"].item()
    )
    spy = pd.read_csv(shared / "realstudy/spy.csv", parse_dates=["date"]).iloc[::21]
    starts = (spy["date"] + pd.Timedelta(hours=16)).dt.tz_localize("America/New_York")
    vintages = pd.read_csv(shared / "realstudy/payrolls.csv", parse_dates=["date", "known_at"]).sort_values("known_at")
    # These stamps are all midnights, which the reader takes as dates: known at the end of the day.
    known_at = vintages["known_at"] + pd.Timedelta("23:59:59")
    expected = [
        vintages[known_at < start - pd.Timedelta(days=3)].groupby("date")["value"].last().pct_change(3).iloc[-1]
        for start in starts[: rows.height]
    ]
    assert rows["start"].to_list() == starts[: rows.height].tolist()
    assert rows["feature"].to_list() == pytest.approx(expected, abs=1e-12)
    assert rows["outcome"].to_list() == pytest.approx(
        spy["value"].pct_change().iloc[1 : rows.height + 1].tolist(), abs=1e-12
    )


def test_weather_and_sunspots_are_no_finding(real):
    findings = real[0].findings.filter(pl.col("feature_family").is_in(["weather", "control"]))
    assert set(findings["grade"]) == {"weak"}
    assert "confounders" in findings.filter(series="temperature", target="gasoline")["failed_questions"].item()
