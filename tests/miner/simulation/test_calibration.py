"""Quick, seeded versions of benchmarks/error_rates.py, on a smaller grid."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from miner.simulation.calibration import Calibration, Rate, calibrate, mine_once, simulate
from miner.simulation.markets import Markets
from miner.simulation.own_data import OwnData
from miner.simulation.planted import WithTwins
from tests.lab import Lab, files_in, persistent, weekdays

SMALL = {"targets": 4, "of_each_persistence": 2, "positioning": 2, "prices": 2, "volatilities": 1}


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setenv("MINER_THREADS", "1")


def test_the_full_world_has_34560_specs():
    assert Markets().draw(np.random.default_rng(0), 0).layout.spec_count() == 34_560


@pytest.mark.parametrize("autocorrelation", [0, 0.25])
def test_noise_is_seldom_robust(autocorrelation):
    outcomes = simulate(Markets(**SMALL, return_autocorrelation=autocorrelation), [0.0] * 15, 0, mine_once)
    assert sum(outcome.robust for outcome in outcomes) <= 1  # two would have a chance of 1% at a true rate of 1%


def test_planted_edges_are_mostly_robust():
    outcomes = list(simulate(Markets(**SMALL), [0.08] * 10, 0, mine_once))
    assert sum(outcome.planted for outcome in outcomes) == 20
    assert sum(outcome.planted_robust for outcome in outcomes) >= 12  # fewer has a chance of 1% at a power of 80%


def test_an_edge_that_is_confirmed_under_a_like_series_counts_as_found(lab):
    lab.with_edge().feature("alike", lab.signal + 0.2 * persistent(np.random.default_rng(1)))
    worlds = WithTwins(OwnData(lab.load(), lab.workspace))
    world = worlds.draw(np.random.default_rng(0), 0.13)
    outcomes = [mine_once(replace(world, planted=[(series, "y")])) for series in ("x", "alike")]
    assert sorted(outcome.planted_robust for outcome in outcomes) == [0, 1]
    assert [is_found for outcome in outcomes for _, is_found in outcome.edges] == [True, True]


def test_flipping_a_studys_own_returns_kills_its_edge_and_keeps_their_sizes(lab):
    lab.with_edge().feature("copy", lab.price, transforms=["return:5"], clock="16:00 UTC").run()
    before = files_in(lab.home)
    worlds = OwnData(lab.load(), lab.workspace)
    feeds = {
        feed.name: next(feed.source.fetch(None)).rows for feed in worlds.draw(np.random.default_rng(0), 0).layout.feeds
    }
    flipped = feeds["y"]["value"].to_numpy()
    assert feeds["y"]["observed_at"].max().date() < weekdays(5000)[3750]
    assert np.abs(np.diff(np.log(flipped))) == pytest.approx(np.abs(np.diff(np.log(lab.price[: len(flipped)]))))
    assert feeds["copy"]["value"].to_numpy() == pytest.approx(flipped)

    worlds.edge_sizes = (0.02, 0.13)
    measured = calibrate(worlds, noise_runs=6, edge_runs=5)
    assert measured.false_robust.hits == 0
    assert measured.power[0.02].hits <= 1 < 3 <= measured.power[0.13].hits
    # An edge e on a signal of persistence 0.95 gives a 5-day rule about 0.9 e √261.
    assert sorted(measured.by_sharpe) == pytest.approx([0.29, 1.89], rel=0.1)
    assert min(measured.by_sharpe) < measured.reckoned_reach < max(measured.by_sharpe)
    assert files_in(lab.home) == before


def test_calibration_is_the_same_in_several_processes(tmp_path, monkeypatch):
    lab = Lab(tmp_path).with_edge()
    worlds, edges = OwnData(lab.load(), lab.workspace), [0.0, 0.13, 0.07, 0.13]
    alone = list(simulate(worlds, edges, 3, mine_once))
    monkeypatch.setenv("MINER_THREADS", "2")
    assert list(simulate(worlds, edges, 3, mine_once)) == alone
    assert not lab.home.exists()


def test_intervals_and_the_smallest_edge():
    assert Rate(3, 500).interval == pytest.approx(tuple(stats.binomtest(3, 500).proportion_ci()))
    none = Rate(0, 10)
    assert Calibration(none, none, {0.04: Rate(6, 10), 0.08: Rate(10, 10)}).smallest_edge == pytest.approx(0.06)
    assert Calibration(none, none, {0.04: Rate(6, 10)}).smallest_edge is None
