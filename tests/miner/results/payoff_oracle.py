"""A run's figures, worked out again from `payoffs.parquet` alone."""

import numpy as np
import polars as pl
import pytest


def t_values(payoffs):
    """The plain t, and the t that allows for autocorrelation at each cadence's lags, by plain loops."""
    n, centred = len(payoffs), payoffs - payoffs.mean()
    plain = centred @ centred / (n - 1)
    variances = [plain]
    for lags in (6, 9, 42):
        covariances = sum(2 * (1 - k / (lags + 1)) * centred[k:] @ centred[:-k] for k in range(1, lags + 1))
        variances.append(max(plain, (centred @ centred + covariances) / n))
    return [payoffs.mean() / np.sqrt(variance / n) for variance in variances]


def assert_payoffs_give_the_figures(results):
    wanted = results.findings.filter(pl.col("grade").is_in(["robust", "promising"]) | (pl.col("holdout") != "unread"))
    assert wanted.height and set(results.payoffs["finding_id"]) == set(wanted["finding_id"])
    for finding in wanted.iter_rows(named=True):
        rows = results.payoffs.filter(finding_id=finding["finding_id"])
        assert (rows["time"] < rows["until"]).all() and (rows["until"].head(-1) <= rows["time"].tail(-1)).all()
        is_earlier = pl.col("time") < finding["holdout_start"]
        assert rows.select((is_earlier != pl.col("block").is_in(["holdout", "forward"])).all()).item()
        assert rows.filter(block="forward").height == finding["forward_periods"]

        scored = rows.filter(block=finding["scored_on"])
        assert pytest.approx(finding["dev_t"]) in t_values(scored["excess"].to_numpy())
        years = (scored["until"].max() - scored["time"].min()).days / 365.25
        sharpe = {
            line: scored[line].mean() / scored[line].std(ddof=0) for line in ("gross", "net") if scored[line].count()
        }
        # The pace of periods is the target's own, which the calendar gives only roughly where seasons have breaks.
        root_of_pace = finding["gross_sharpe"] / sharpe["gross"]
        assert root_of_pace == pytest.approx((scored.height / years) ** 0.5, rel=0.03)
        assert finding["net_sharpe"] == (pytest.approx(sharpe["net"] * root_of_pace) if "net" in sharpe else None)

        holdout = rows.filter(block="holdout")["excess"].to_numpy()
        assert bool(len(holdout)) == (finding["holdout"] != "unread")
        if len(holdout):
            assert pytest.approx(finding["holdout_t"]) in t_values(holdout)
