"""The bootstrap against arch's, and the probability of overfitting against a plain loop."""

from itertools import combinations

import numpy as np
import pytest
from arch.bootstrap import SPA, StepM
from scipy.signal import lfilter
from scipy.stats import rankdata

from miner.stats.best_of_many import best_by_luck, block_length, resample, spa_p, step_down_p
from miner.stats.likeness import cosines
from miner.stats.luck import expected_best
from miner.stats.overfitting import probability_of_overfitting


def records_with(t, periods=500, seed=0):
    """Of unequal size, and each with just this plain t."""
    random = np.random.default_rng(seed)
    noise = random.standard_normal((len(t), periods))
    noise -= noise.mean(axis=1, keepdims=True)
    return ((noise + np.array(t)[:, None] / periods**0.5) * random.uniform(0.1, 9, (len(t), 1))).astype(np.float32)


def as_arch_takes(records):
    losses = -records.T.astype(np.float64)
    return (np.zeros(len(losses)), losses), {
        "block_size": block_length(len(losses)),
        "bootstrap": "circular",
        "seed": 1,
    }


def test_spa_agrees_with_arch():
    records = records_with([2.0, 1, 0.5, 0, 0, -0.5, -4, -4, -5, -5, -5, -6])
    losses, options = as_arch_takes(records)
    theirs = SPA(*losses, reps=1500, **options)
    theirs.compute()
    # Three standard errors of the difference; and hopeless records left in would move it by more than that.
    assert spa_p(resample(records, 10_000)) == pytest.approx(theirs.pvalues["consistent"], abs=0.03)
    assert theirs.pvalues["upper"] > theirs.pvalues["consistent"] + 0.06


def test_the_step_down_agrees_with_arch_and_finds_more_than_one_step():
    records = records_with([6] * 18 + [2.5, 0.5, 0])
    losses, options = as_arch_takes(records)
    theirs = StepM(*losses, size=0.05, reps=400, **options)
    theirs.compute()
    found = resample(records)
    assert np.flatnonzero(step_down_p(found) < 0.05).tolist() == sorted(theirs.superior_models) == list(range(19))
    assert found.t[18] < np.quantile(best_by_luck(found), 0.95)


def test_those_left_out_count_as_if_they_were_there():
    records = records_with([3.0] + [0] * 199)
    whole, alone = resample(records, 4000), resample(records[:1], 4000)
    assert step_down_p(alone, unseen=199)[0] == pytest.approx(step_down_p(whole)[0], abs=0.05)
    assert best_by_luck(alone, unseen=199).mean() == pytest.approx(expected_best(200), abs=0.05)


def test_copies_raise_no_bar():
    records = records_with([2.5])
    assert step_down_p(resample(np.repeat(records, 50, axis=0)))[0] == pytest.approx(step_down_p(resample(records))[0])


@pytest.mark.parametrize("kind", ["plain", "skewed", "autocorrelated", "short-lived"])
def test_worthless_records_seldom_pass(kind):
    random, passed = np.random.default_rng(3), 0
    for _ in range(100):
        records = 1 - random.exponential(size=(20, 300)) if kind == "skewed" else random.standard_normal((20, 300))
        if kind == "autocorrelated":
            records = lfilter([1], [1, -0.3], records)
        if kind == "short-lived":
            records[1:, :250] = np.nan
        passed += step_down_p(resample(records.astype(np.float32), 199)).min() <= 0.05
    assert passed <= 11  # a true rate of 5% gives more once in 250 times


def test_overfitting_agrees_with_a_plain_loop():
    records = records_with([2, 1, 0.5, 0, 0, -1, 0], periods=243)
    records[2, :150] = np.nan
    pieces, below = np.array_split(np.arange(243), 8), []
    for half in combinations(range(8), 4):
        inside = np.concatenate([pieces[part] for part in half])
        one, other = records[:, inside], np.delete(records, inside, axis=1)
        rivals = ((~np.isnan(one)).sum(axis=1) >= 12) & ((~np.isnan(other)).sum(axis=1) >= 12)
        first, second = (np.nanmean(x[rivals], axis=1) / np.nanstd(x[rivals], axis=1) for x in (one, other))
        share = rankdata(second)[first.argmax()] / (rivals.sum() + 1)
        below.append(np.log(share / (1 - share)) <= 0)
    assert 0 < np.mean(below) < 1
    assert probability_of_overfitting(records, parts=8) == pytest.approx(np.mean(below))
    assert probability_of_overfitting(records[:1]) is None


def test_cosines_of_records_that_share_some_lifetimes_are_a_plain_loop():
    random = np.random.default_rng(0)
    records = random.standard_normal((270, 40)).astype(np.float32)
    records[(random.random((5, 40)) < 0.3)[random.integers(5, size=270)]] = np.nan
    found, shared = cosines(records[:6], records)
    for row, other in np.ndindex(found.shape):
        one, two = records[[row, other]][:, ~np.isnan(records[row] + records[other])]
        assert found[row, other] == pytest.approx(one @ two / np.linalg.norm(one) / np.linalg.norm(two), abs=1e-6)
        assert shared[row, other] == len(one)


def test_cosines_use_shared_periods_only():
    some = np.array([[1, 2, np.nan, 9]], np.float32)
    found, shared = cosines(some, np.array([[2, 4, 7, np.nan], [0, 0, 1, 0]], np.float32))
    assert found[0] == pytest.approx([1, 0])
    assert shared.tolist() == [[2, 3]]
