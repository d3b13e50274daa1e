import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from miner.stats import hac, luck, performance
from miner.stats.arrays import run_bounds
from miner.stats.clusters import count_clusters, distances, mean_silhouettes
from miner.stats.controls import Controls, PeriodControls
from miner.stats.sequential import log_likelihood_ratios
from tests.lab import persistent


def test_hac_t_is_statsmodels():
    random = np.random.default_rng(0)
    x, y = persistent(random, 900), persistent(random, 900, 0.8)
    fitted = sm.OLS(y, sm.add_constant(x)).fit(cov_type="HAC", cov_kwds={"maxlags": 10})
    assert hac.slope_t(x - x.mean(), y - y.mean(), np.arange(901), 10) == pytest.approx(fitted.tvalues[1], rel=1e-10)


def test_rows_of_one_period_are_summed_as_driscoll_and_kraay_do():
    random = np.random.default_rng(1)
    x, y, period = persistent(random, 900), persistent(random, 900, 0.8), np.arange(900) // 6
    options = {"maxlags": 4, "time": period, "use_correction": False}
    fitted = sm.OLS(y, sm.add_constant(x)).fit(cov_type="hac-groupsum", cov_kwds=options)
    assert hac.slope_t(x - x.mean(), y - y.mean(), run_bounds(period), 4) == pytest.approx(fitted.tvalues[1], rel=1e-10)


def test_the_t_beside_controls_is_that_of_the_whole_regression():
    random = np.random.default_rng(2)
    columns = np.vstack([np.ones(700), persistent(random, 700), np.arange(700.0)])
    x, y = persistent(random, 700) + columns[1], persistent(random, 700, 0.7) + columns[1]
    fitted = sm.OLS(y, np.vstack([x, columns]).T).fit(cov_type="HAC", cov_kwds={"maxlags": 8})
    controls = Controls(np.vstack([columns, 2 * columns[1], np.zeros(700)]))  # redundant ones do no harm
    assert controls.slope_t(x, y, np.arange(701), 8) == pytest.approx(fitted.tvalues[0])
    assert not controls.residual(3 * columns[1]).any()


@pytest.mark.parametrize("persistence", [0.4, -0.4])
def test_a_payoffs_t_is_the_smaller_of_the_plain_one_and_newey_wests(persistence):
    payoffs = persistent(np.random.default_rng(3), 2000, persistence) + 0.1
    newey_west = sm.OLS(payoffs, np.ones(2000)).fit(cov_type="HAC", cov_kwds={"maxlags": 42}).tvalues[0]
    assert hac.payoff_t(payoffs) == pytest.approx(min(newey_west, stats.ttest_1samp(payoffs, 0).statistic))


def test_regressions_use_at_least_as_many_lags_as_rows_overlap():
    assert all(hac.regression_lags(horizon, 3000) >= horizon for horizon in (1, 5, 21, 250))


@pytest.mark.parametrize(("trials", "best"), [(20, 1.901), (100, 2.531), (1000, 3.255), (34_000, 4.150), (1, 0)])
def test_the_expected_best_of_n(trials, best):
    assert luck.expected_best(trials) == pytest.approx(best, abs=5e-4)


def test_the_best_sharpe_ratio_of_five_years_of_noise():
    assert [round(luck.noise_sharpe(trials, 5), 2) for trials in (20, 1034)] == [0.85, 1.46]


@pytest.mark.parametrize(("trials", "expected"), [(100, 0.900397), (46, 0.950502)])
def test_the_deflated_sharpe_ratio_of_bailey_and_lopez_de_prados_example(trials, expected):
    found = luck.deflated_sharpe(2.5 / 250**0.5, 1250, -3, 10, trials=trials, trial_variance=0.5 / 250)
    assert found == pytest.approx(expected, abs=1e-5)


def test_the_forecast_is_shrunk_most_near_the_bar():
    near, far = (luck.holdout_forecast(t, 4.15, 1 / 3, 2) for t in (4.3, 12))
    assert near[0] < 0.6 * 4.3 / 3**0.5
    assert far[0] == pytest.approx(12 / 3**0.5, rel=1e-3)
    assert 0 < near[1] < 0.5 < 0.99 < far[1]


def test_summaries_of_payoffs():
    random = np.random.default_rng(4)
    market = random.standard_normal(500) + 0.1
    payoffs = 0.5 * market + random.exponential(size=500)
    assert performance.sharpe(payoffs, 252) == pytest.approx(payoffs.mean() / payoffs.std() * 252**0.5)
    assert performance.skew_and_kurtosis(payoffs) == pytest.approx(
        (stats.skew(payoffs), stats.kurtosis(payoffs, fisher=False))
    )
    assert performance.total_without_best(payoffs, 5) == pytest.approx(sum(sorted(payoffs)[:-5]))
    assert performance.alpha(payoffs, market) == pytest.approx(stats.linregress(market, payoffs).intercept)


def test_random_timing_is_beaten_by_chance_one_time_in_twenty_and_by_foresight_always():
    random = np.random.default_rng(5)
    p = [performance.random_timing_p(persistent(random, 1000) + 1, random.normal(0.1, 1, 1000)) for _ in range(600)]
    assert 0.02 < np.mean(np.array(p) < 0.05) < 0.08
    returns = random.standard_normal(1000)
    assert performance.random_timing_p(np.sign(returns), returns) == 1 / 200


def test_the_likelihood_ratio_is_that_of_two_normals():
    payoffs = np.random.default_rng(6).uniform(-1, 1, 300)  # never wilder than the frozen deviation of 2
    expected = np.cumsum(stats.norm.logpdf(payoffs, 0.7 * 2 / 252**0.5, 2) - stats.norm.logpdf(payoffs, 0, 2))
    assert log_likelihood_ratios(payoffs, 2, 252, 0.7) == pytest.approx(expected)


def test_wilder_payoffs_than_were_frozen_lift_no_more_noise():
    random = np.random.default_rng(7)
    peaks = [log_likelihood_ratios(3 * random.standard_normal(1260), 1, 252, 1).max() for _ in range(500)]
    assert np.mean(np.array(peaks) > np.log(100)) <= 0.01


@pytest.mark.parametrize("of_single_rows", [0, 3])
def test_controls_that_a_period_shares_are_as_if_each_row_had_them(of_single_rows):
    random = np.random.default_rng(9)
    sizes = random.integers(1, 9, 60)
    bounds, shared = np.append(0, sizes.cumsum()), np.vstack([np.ones((2, 60)), random.standard_normal((2, 60))])
    columns, values = random.standard_normal((of_single_rows, sizes.sum())), random.standard_normal(sizes.sum())
    spread_out = np.vstack([np.repeat(shared, sizes, axis=1), columns])
    controls = PeriodControls(shared, np.vstack([columns, spread_out[2:3]]) if of_single_rows else columns, bounds)
    assert controls.residual(values) == pytest.approx(values - np.linalg.lstsq(spread_out.T, values)[0] @ spread_out)
    assert not controls.residual(0.3 * spread_out[2] - spread_out[-1]).any()


def test_clusters_are_counted_by_silhouette():
    random = np.random.default_rng(8)
    ideas = np.repeat(np.arange(6), 10)
    correlation = np.corrcoef(random.standard_normal((6, 800))[ideas] + 0.4 * random.standard_normal((60, 800)))
    assert count_clusters(correlation) == 6
    assert count_clusters(np.ones((5, 5))) == 1

    distance, finest = distances(correlation), np.append(random.integers(8, size=59), 16)
    assert distance[0, 11] == pytest.approx(np.sqrt((1 - correlation[0, 11]) / 2))
    cuts = [finest, 9 - finest // 2, finest // 4]
    for labels, found in zip(cuts, mean_silhouettes(distance, cuts), strict=True):
        scores = [0]
        for own in range(59):
            within = distance[own, labels == labels[own]].sum() / ((labels == labels[own]).sum() - 1)
            nearest = min(distance[own, labels == other].mean() for other in set(labels) - {labels[own]})
            scores.append((nearest - within) / max(nearest, within))
        assert found == pytest.approx(np.mean(scores))


@pytest.mark.parametrize("periods", [7, 1024, 2500])
def test_what_shifted_positions_earn_is_a_plain_product(periods):
    positions, returns = np.random.default_rng(periods).standard_normal((2, periods))
    shifts = [0, *(periods * np.linspace(0.02, 0.98, 199) + 1e-9).astype(int)]
    earned = performance.earned_when_shifted(positions, returns, periods)
    assert earned == pytest.approx([np.roll(positions, -shift) @ returns for shift in shifts])
