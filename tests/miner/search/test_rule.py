from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from grid.specs import Grid, Spec
from miner.audit.rows import Audit
from miner.method import current_method
from miner.search.gauntlet import fit, run_gauntlet
from miner.search.rule import Rule
from miner.search.stability import walk_forward
from miner.targets.ranking.pooled import POOLED
from miner.targets.ranking.sample import Fold, Sample
from tests.lab import DAYS

ROWS, METHOD = SimpleNamespace(ranking=POOLED), current_method()
SPEC = Spec("", "x", "level", "y", 5, 0)


def test_the_rule_fires_in_the_outer_thirds_sized_by_mid_rank():
    rule = Rule.fit(np.arange(12.0), ROWS, -0.1, METHOD)
    signal = rule.signal(np.array([-5, 0, 3, 3.5, 4, 7, 8, 99, np.nan]), ROWS)
    assert signal == pytest.approx([1, 11 / 12, 5 / 12, 0, 0, 0, -5 / 12, -1, np.nan], nan_ok=True)


def test_a_feature_of_three_values_always_fires_and_ties_are_treated_alike():
    rule = Rule.fit(np.repeat([-1.0, 0, 1], [2, 90, 8]), ROWS, 0.1, METHOD)
    assert rule.signal(np.array([-1.0, 0, 0, 1]), ROWS) == pytest.approx([-0.98, -0.06, -0.06, 0.92])
    stuck = np.append(np.full(41, 1e-4), np.linspace(2e-4, 1e-3, 59))
    assert set(Rule.fit(stuck, ROWS, 0.1, METHOD).signal(stuck, ROWS)[:41]) == {-0.59}


@pytest.fixture
def subject(lab):
    # A calm first stretch puts the volatility floor to work.
    calm = np.where((np.arange(DAYS) > 1000) & (np.arange(DAYS) < 1300), 0.1, 1)[1:]
    price = np.append(1, np.exp(np.cumsum(np.diff(np.log(lab.with_edge().price)) * calm + 0.0005)))
    lab.target("y", price, cost_bps=3).run(holdout=False)
    audit = Audit(lab.load(), lab.workspace)
    return audit.subject(audit.market(["x"], ["y"]), "y")


def test_the_backtest_is_what_pandas_makes_of_the_description(lab, subject):
    price, feature = pd.Series(subject.target.price), lab.signal[:3749]
    score = (2 * stats.rankdata(feature[:-4]) - 1) / 3745 - 1
    late_scores = [2 * stats.percentileofscore(feature[:-4], value, "mean") / 100 - 1 for value in feature[-4:]]
    signal = pd.Series([*score, *late_scores]).where(lambda s: s.abs() > 1 / 3, 0)
    volatility = (price.pct_change() ** 2).ewm(alpha=0.06, min_periods=21).mean() ** 0.5
    floored = np.maximum(volatility, volatility.expanding().median() / 2)
    assert (floored > volatility).sum() > 100
    position = (signal.rolling(5, min_periods=1).sum() / 5 / floored.shift() * 0.1 / 252**0.5).dropna()
    move = price.pct_change().shift(-1)[position.index]
    cost = 3e-4 * position.diff().fillna(position).abs()

    payoffs, (evidence,) = fit(subject, SPEC).scored.payoffs, run_gauntlet(subject, [SPEC])
    assert payoffs.gross == pytest.approx((position * move).to_numpy(), abs=1e-14)
    assert payoffs.cost == pytest.approx(cost.to_numpy(), abs=1e-14)
    excess = position * (move - move.mean())
    newey_west = sm.OLS(excess, np.ones(len(excess))).fit(cov_type="HAC", cov_kwds={"maxlags": 42}).tvalues.iloc[0]
    plain = stats.ttest_1samp(excess, 0).statistic
    (always_allowing,) = run_gauntlet(subject.under(replace(subject.method, allowance_p=1)), [SPEC])
    assert (evidence.backtest.t, always_allowing.backtest.t) == pytest.approx((plain, min(newey_west, plain)))
    net = position * move - cost
    assert evidence.backtest.net_sharpe == pytest.approx(net.mean() / net.std(ddof=0) * 261**0.5, rel=1e-3)
    late = position.index.map(signal.shift().rolling(5, min_periods=1).sum() / 5 / floored.shift())
    late_net = late * move - 3e-4 * np.abs(np.diff(late, prepend=0))
    assert evidence.backtest.net_sharpe_late == pytest.approx(
        late_net.mean() / late_net.std(ddof=0) * 261**0.5, rel=1e-3
    )


def test_each_fold_is_fitted_one_horizon_before_it_and_scored_against_its_own_mean(subject, monkeypatch):
    sample, asked, scores_in = fit(subject, SPEC).sample, [], Sample.scores_in
    monkeypatch.setattr(Sample, "scores_in", lambda own, folds, few: asked.extend(folds) or scores_in(own, folds, few))
    folds, trained_on = walk_forward(sample, METHOD), [fold.trained_on for fold in asked]
    assert trained_on == [749 - 5, 1498 - 5, 2247 - 5, 2996 - 5]
    low, high = np.quantile(sample.feature[: trained_on[-1]], [1 / 3, 2 / 3])
    feature, outcome = sample.feature[2996:], sample.rows.outcome[2996:]
    side = 1.0 * (feature > high) - (feature < low)
    assert folds[-1].value == pytest.approx((side * (outcome - outcome.mean()))[side != 0].mean(), rel=0.02)


def test_phases_and_thirds_are_spearman_on_their_rows(subject):
    sample, (evidence,) = fit(subject, SPEC).sample, run_gauntlet(subject, [SPEC])
    x, y = sample.feature, sample.rows.outcome
    assert evidence.phases == pytest.approx([stats.spearmanr(x[k::5], y[k::5]).statistic for k in range(5)])
    first = evidence.thirds[0]
    assert [third.rows for third in evidence.thirds] == pytest.approx([3745 / 3] * 3, abs=3)
    assert first.value == pytest.approx(stats.spearmanr(x[: first.rows], y[: first.rows]).statistic)


def test_the_holdout_t_is_the_smaller_against_two_means(lab):
    from miner.holdout import verdicts
    from miner.holdout.reads import Reads
    from miner.stats.hac import payoff_t

    # The rule is mostly long in a holdout that falls: against that window's own mean it looks better than it is.
    lab.with_edge()
    in_holdout = np.arange(DAYS) >= 3750
    lab.feature("x", lab.signal + 0.7 * in_holdout).target("y", lab.price * np.exp(np.cumsum(-0.001 * in_holdout)))
    finding, study = lab.finding(), lab.load()
    (frozen,) = Reads(lab.workspace.ledger, Grid.of("lab", study.layout, lab.workspace.store.catalog())).spent
    market = Audit(study, lab.workspace).market(["x"], ["y"])
    opened = market.targets["y"].holdout(frozen, market.features["x"], frozen.terms.lead.spec)
    position, gross = opened.payoffs.exposure[0], opened.payoffs.gross
    assert opened.payoffs.start[0] == market.targets["y"].periods[3750]
    development_mean = np.mean((lab.price[1:] / lab.price[:-1] - 1)[22:3749])
    assert finding["holdout_t"] == pytest.approx(payoff_t(gross - position * development_mean, 0))
    assert verdicts.score(frozen, opened).t < payoff_t(opened.payoffs.excess(), 0)


def test_the_gauntlets_hac_and_leave_one_out_are_the_oracles(subject):
    sample, (evidence,) = fit(subject, SPEC).sample, run_gauntlet(subject, [SPEC])
    x, y = sample.feature, sample.rows.outcome
    fitted = sm.OLS(y, sm.add_constant(stats.rankdata(x))).fit(cov_type="HAC", cov_kwds={"maxlags": 10})
    assert evidence.hac_t == pytest.approx(fitted.tvalues[1], abs=1e-9)
    without = [stats.spearmanr(np.delete(x[::5], row), np.delete(y[::5], row)) for row in range(749)]
    assert evidence.weakest_rho == pytest.approx(min(each.statistic for each in without), abs=1e-12)
    assert evidence.weakest_p == pytest.approx(max(each.pvalue for each in without), rel=1e-9, abs=0)


def test_drift_in_a_fold_earns_a_one_sided_rule_nothing(subject):
    sample = fit(subject, SPEC).sample
    later = np.arange(len(sample.rows)) >= 2996
    drifting = Sample(replace(sample.rows, outcome=sample.rows.outcome + 0.5 * later), sample.feature + 99 * later)
    assert walk_forward(drifting, METHOD)[-1].value == pytest.approx(0, abs=1e-12)


def test_a_feature_with_gaps_is_tested_and_traded_as_pandas_would(subject):
    rows, random = subject.explored.rows(5), np.random.default_rng(0)
    feature = random.standard_normal(len(rows)).round(1)
    feature[(random.random(len(rows)) < 0.3) | (np.arange(len(rows)) % 500 < 40)] = np.nan
    table = pd.DataFrame({"x": feature, "y": rows.outcome}).dropna()
    sample = Sample(rows, feature)
    by_phase = [stats.spearmanr(own.x, own.y).statistic for _, own in table.groupby(table.index % 5)]
    assert sample.correlations_by_phase() == pytest.approx(by_phase)
    assert sample.training().tolist() == sorted(table.x)
    scores, has_few_values = sample.scores_in([Fold(2, 5, 9), Fold(900, 905, 1500)], METHOD.few_values)
    rule = Rule.fit(sample.feature[:900], rows, 1, METHOD)
    assert scores[905:1500].tolist() == rule.scores(sample.feature[905:1500], rows).tolist()
    assert has_few_values.tolist() == [True, False]

    signal = pd.Series(feature).clip(-1, 1)
    held = (signal.rolling(5, min_periods=1).sum() / 5 * subject.target.trading.leverage_at(rows.start)).dropna()
    payoffs = subject.target.trading.payoffs(rows, signal.to_numpy(copy=True))
    assert payoffs.start.tolist() == rows.start[held.index].tolist()
    assert payoffs.exposure[0] == pytest.approx(held.to_numpy(), abs=1e-12)
    assert payoffs.trades == np.abs(np.diff(np.sign(signal.fillna(0)), prepend=0)).sum()


def test_dividing_a_targets_survivors_changes_no_figure(lab, monkeypatch):
    whole = lab.with_edge().run(holdout=False).specs
    monkeypatch.setattr("miner.search.evaluation.SMALLEST_SHARE", 1)
    assert whole["hac_t"].count() > 3
    assert lab.run(holdout=False).specs.equals(whole)
