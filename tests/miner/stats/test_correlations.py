import numpy as np
import pytest
from scipy import stats

from miner.search.features import with_missing_column
from miner.stats import placebo
from miner.stats.arrays import run_bounds
from miner.stats.false_discovery import q_values
from miner.stats.leave_one_out import without_each_period
from miner.stats.ranks import centred_ranks, dense_codes, scores_among
from miner.stats.spearman import Correlations, Variance, correlate_pooled, spearman
from tests.lab import persistent

SHAPES = {
    "continuous": lambda random, n: random.standard_normal(n),
    "rounded": lambda random, n: random.standard_normal(n).round(1),
    "rare signs": lambda random, n: random.choice([-1.0, 0.0, 1.0], n, p=[0.05, 0.9, 0.05]),
    "stuck funding": lambda random, n: np.where(random.random(n) < 0.41, 1e-4, random.normal(1e-4, 1e-4, n)),
}


def correlate(features, outcome, block=None):
    block = np.zeros(len(outcome), np.int64) if block is None else block
    found = Correlations.empty(len(features), block.max() + 1)
    entries = np.arange(len(outcome), dtype=np.int32)[None]
    codes = with_missing_column(np.array(features))
    correlate_pooled(codes, entries, dense_codes(outcome), block, found.n, found.rho, found.squares, found.block_sums)
    return found


def oracle_p(x, y):
    u, v = (stats.rankdata(each) - (len(x) + 1) / 2 for each in (x, y))
    terms = u * v / np.linalg.norm(u) / np.linalg.norm(v)
    studentised = terms.sum() / np.sqrt((terms**2).sum() - terms.sum() ** 2 / len(x))
    return max(stats.spearmanr(x, y).pvalue, 2 * stats.t.sf(abs(studentised), len(x) - 2))


def test_a_published_value_with_ties():
    x, y = np.array([1.0, 1, 1, 2, 3, 7, 4]), np.array([4.0, 3, 2, 2, 4, 3, 1])
    assert spearman(dense_codes(x), dense_codes(y)) == pytest.approx(-0.190485, abs=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_ranks_of_a_subset_are_scipys(shape):
    random = np.random.default_rng(1)
    values, subset = SHAPES[shape](random, 3000), random.choice(3000, 400)
    assert np.array_equal(centred_ranks(dense_codes(values)[subset]), 2 * stats.rankdata(values[subset]) - 401)


@pytest.mark.parametrize("outcome_shape", SHAPES)
def test_the_screen_agrees_with_scipy_whatever_is_missing(outcome_shape):
    random = np.random.default_rng(2)
    outcome = SHAPES[outcome_shape](random, 500)
    features = [shape(random, 500) for shape in SHAPES.values() for _ in range(3)]
    # Equal counts of missing rows in different places must not share the outcome's ranks.
    for feature in features[1::3] + features[2::3]:
        feature[random.choice(500, 100, replace=False)] = np.nan
    found = correlate(features, outcome)
    p = Variance.of_pooled(found).p_values(found.rho)
    for spec, feature in enumerate(features):
        x, y = feature[~np.isnan(feature)], outcome[~np.isnan(feature)]
        assert found.n[spec] == len(x)
        assert found.rho[spec] == pytest.approx(stats.spearmanr(x, y).statistic, abs=1e-12)
        assert p[spec] == pytest.approx(oracle_p(x, y), rel=1e-9)


def test_constant_and_empty_features_have_no_correlation():
    found = correlate([np.ones(50), np.full(50, np.nan)], np.arange(50.0))
    assert found.n.tolist() == [50, 0]
    assert np.isnan(found.rho).all()


def test_a_persistent_feature_is_significant_one_time_in_twenty():
    random, p = np.random.default_rng(3), []
    for _ in range(1500):
        feature, returns = persistent(random, 4200, 0.99), random.standard_normal((200, 21))
        found = correlate([feature[::21]], returns.sum(axis=1))
        p.append(Variance.of_pooled(found).p_values(found.rho)[0])
    assert 0.03 < np.mean(np.array(p) < 0.05) < 0.067  # three standard errors


def test_q_values_are_scipys_with_withdrawn_specs_at_one():
    p = np.random.default_rng(4).random(200) ** 3
    assert q_values(p, 200) == pytest.approx(stats.false_discovery_control(p), rel=1e-12)
    assert q_values(p, 260) == pytest.approx(stats.false_discovery_control([*p, *[1] * 60])[:200], rel=1e-12)


def test_benjamini_hochberg_keeps_three_where_bonferroni_keeps_one():
    p = np.array([0.001, 0.008, 0.012, 0.03, 0.04, 0.2, 0.3, 0.5, 0.7, 0.9])
    assert (q_values(p, 10) < 0.05).sum() == 3


@pytest.mark.parametrize("rows_a_period", [1, 7, 40])
@pytest.mark.parametrize("shape", SHAPES)
def test_leave_one_out_is_a_plain_loop(shape, rows_a_period):
    random = np.random.default_rng(5)
    x, y = SHAPES[shape](random, 150), SHAPES["rounded"](random, 150)
    period = np.arange(150) // rows_a_period
    expected = [stats.spearmanr(x[period != left], y[period != left]).statistic for left in np.unique(period)]
    assert without_each_period(dense_codes(x), dense_codes(y), run_bounds(period)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.filterwarnings("ignore:An input array is constant")
def test_leave_one_out_with_uneven_periods_and_nothing_left_to_vary():
    random = np.random.default_rng(7)
    for _ in range(30):
        n = random.integers(6, 80)
        period = np.sort(random.integers(random.integers(2, n), size=n))
        x, y = random.integers(random.integers(2, 9), size=(2, n)).astype(float)
        if random.random() < 0.3:
            x[period != period[0]] = 0
        expected = [stats.spearmanr(x[period != left], y[period != left]).statistic for left in np.unique(period)]
        found = without_each_period(dense_codes(x), dense_codes(y), run_bounds(period))
        assert found == pytest.approx(np.nan_to_num(expected), abs=1e-12)


def test_the_placebo_counts_what_a_screen_of_flipped_ranks_would():
    random = np.random.default_rng(6)
    common, outcome = persistent(random, 300), random.standard_normal(300)
    features = [common + 0.7 * random.standard_normal(300) for _ in range(40)]
    block, flips = np.arange(300) // 9, placebo.flips_for(np.arange(34))[:200]
    found = correlate(features, outcome, block)
    counts = placebo.survivors_per_draw(flips, found.block_sums, Variance.of_pooled(found), 50, 0.3)

    u, v = (stats.zscore(stats.rankdata(each, axis=-1), axis=-1) / 300**0.5 for each in (features, outcome))
    expected = []
    for signs in flips:
        terms = u * v * signs[block]
        rho = terms.sum(axis=1)
        variance = np.maximum((1 - rho**2) / 298, (terms**2).sum(axis=1) - rho**2 / 300)
        p = 2 * stats.t.sf(np.abs(rho) / np.sqrt(variance), 298)
        expected.append((stats.false_discovery_control([*p, *[1] * 10]) < 0.3).sum())
    assert np.count_nonzero(expected) > 10
    assert counts.tolist() == expected


@pytest.mark.parametrize("size", [1, 2, 3, 7, 64, 1000])
def test_ranks_among_training_values_match_plain_counts(size):
    random = np.random.default_rng(size)
    ordered, values = np.sort(random.standard_normal(size).round(1)), np.append(np.arange(-40, 40) / 10, np.nan)
    counted = np.sign(values[:, None] - ordered).sum(axis=1) / size
    assert np.array_equal(scores_among(ordered, values), counted, equal_nan=True)
