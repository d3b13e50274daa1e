"""The book and its record through real runs, with the machine's clock set to each night."""

import io
import json
import shutil
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import miner
from miner.holdout.market import Market
from miner.live.identity import new_venues
from miner.live.journal import JOURNAL, Journal
from miner.maintenance.backup import back_up, restore
from miner.run import Options, begin
from miner.workspace.entries import FROZEN
from miner.workspace.home import Workspace
from tests.lab import Lab, midnight, persistent, prices, weekdays
from tests.wall_clock import clock_at

DAYS, FIRST, COST = 3020, 3001, 2e-4
DATES = weekdays(DAYS)
RANDOM = np.random.default_rng(0)
SIGNAL = persistent(RANDOM, DAYS)
SIGNAL[FIRST - 5 :] = RANDOM.uniform(0.6, 2, DAYS - FIRST + 5)  # so that the rule fires on each night
PRICE = prices(RANDOM, SIGNAL, edge=0.15)


def evening(night, hour=22):
    return midnight(DATES[FIRST + night]) + timedelta(hours=hour)


def stocked(lab, night, price=PRICE, target="y", cost_bps=COST * 1e4):
    lab.study["grid"] = {"horizons": [5], "lags": [0]}
    return lab.feature("x", SIGNAL[: FIRST + night + 1]).target(target, price[: FIRST + night + 1], cost_bps=cost_bps)


def book_at(lab, time):
    with clock_at(time):
        return miner.load_book(home=lab.home)


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """Night 2 is missed, night 3 is run only after the next close, and night 5 is followed by a replay."""
    lab = Lab(tmp_path_factory.mktemp("nights"))
    lab.published = {}
    for night in (0, 1, 3, 4, 5):
        stocked(lab, night)
        with clock_at(evening(night + 1, 17) if night == 3 else evening(night)):
            lab.published[night] = lab.run(evening(night), keep_runs=1).table("signals").row(0, named=True)
    with clock_at(evening(5, 23)):
        assert lab.run(evening(4, 23), keep_runs=1).summary["replay"]
    return lab


@pytest.fixture
def later(nights, lab):
    shutil.copytree(nights.home, lab.home, symlinks=True)
    return lab


def test_only_signals_that_were_out_in_time_earn(nights):
    book = book_at(nights, evening(5, 23))
    position = {night: row["size"] * (1 if row["side"] == "long" else -1) for night, row in nights.published.items()}
    move = {night: PRICE[FIRST + night + 2] / PRICE[FIRST + night + 1] - 1 for night in (0, 1)}
    left = {night: position[night] * (1 + move[night]) for night in (0, 1)}
    gross = position[0] * move[0] + position[1] * move[1]
    traded = abs(position[0]) + abs(position[1] - left[0]) + abs(left[1])
    (weight,) = set(book.payoffs["weight"])
    assert position[0] and book.payoffs["time"].to_list() == [evening(1, 16), evening(2, 16)]
    assert (book.total["gross"], book.total["net"]) == pytest.approx((weight * gross, weight * (gross - COST * traded)))
    assert book.positions.select("instrument", "position", "act_by").rows() == [
        ("y", pytest.approx(weight * position[5]), evening(6, 16))
    ]
    assert nights.workspace.ledger.table(JOURNAL).height == 5 and not book.notes and not book.uncounted


def test_the_weight_gives_the_stated_risk_and_the_forecast_is_below_the_backtest(later):
    with clock_at(evening(6)):
        results = stocked(later, 6).run(presentation=True)
    book, backtest = book_at(later, evening(6)), results.payoffs.filter(block="development")["net"]
    assert book.payoffs["weight"][0] * backtest.std() * 261**0.5 == pytest.approx(0.10, rel=0.25)
    forecast_sharpe = book.payoffs["forecast"][0] * 261 / 0.10
    assert 0.5 < forecast_sharpe < results.findings["net_sharpe"].item()
    assert book.record["missed_days"].item() == (evening(5, 16) - evening(3, 16)).days


def test_an_edge_that_fails_leaves_the_book_and_keeps_its_record(nights, later):
    """A cost is raised so far that it fails, on a night when the price has gone against it."""
    before, crashed = book_at(nights, evening(5, 23)), PRICE.copy()
    crashed[FIRST + 6 :] *= 0.8
    with clock_at(evening(6)):
        assert not stocked(later, 6, crashed, cost_bps=500).run().summary["robust"]
    book = book_at(later, evening(6))
    assert book.positions.is_empty() and book.headline == "Nothing to trade: no study has a robust edge."
    assert_frame_equal(book.payoffs.head(2), before.payoffs)
    assert book.record["grade"].item() != "robust" and book.payoffs["net"][-1] < -0.05
    assert "has no new signal for 1 position" in book.notes[0]

    with clock_at(evening(7)):
        stocked(later, 7, cost_bps=500).run()
    mended = book_at(later, evening(7)).payoffs
    assert mended["gross"][2] == pytest.approx(mended["position"][2] * (PRICE[FIRST + 6] / PRICE[FIRST + 5] - 1))
    assert mended.height == 4


@pytest.mark.parametrize(("quote", "is_counted"), [(1.0, False), (1.001, True)], ids=["the close", "an earlier quote"])
def test_a_signal_is_late_for_a_price_that_was_in_the_store_before_its_clock(later, quote, is_counted):
    early = PRICE.copy()
    early[FIRST + 6] *= quote
    with clock_at(evening(6, 15)):
        assert stocked(later, 6, early).run().table("signals")["act_by"].item() == evening(6, 16)
    with clock_at(evening(7)):
        stocked(later, 7).run()
    book = book_at(later, evening(7))
    assert (evening(6, 16) in book.payoffs["time"]) == is_counted
    assert any("had already gone" in sentence for sentence in book.uncounted) != is_counted


@pytest.mark.parametrize(("copy", "rows"), [((100 * PRICE).round(2), 1), (1e4 / PRICE, 2)], ids=["cents", "inverse"])
def test_a_copy_in_another_study_is_the_same_instrument_and_an_inverse_is_not(nights, later, copy, rows):

    later.study["name"] = "other"
    with clock_at(evening(5, 23)):
        stocked(later, 5, copy, target="z").ingest()
        run = begin(later.load(), later.workspace, None, Options())
    venues, on_record = (
        Market.load(run.grid, later.workspace.store, run.as_of).targets["z"].venues,
        Journal.of(run.ledger),
    )
    both = pl.concat([on_record.venues, new_venues(run.grid, venues, on_record.venues)])
    assert (both.height, both["same_as"].n_unique()) == (2, rows)


def test_the_same_edge_in_two_studies_counts_once(nights, later):
    later.study["name"] = "other"
    with clock_at(evening(5, 23)):
        assert stocked(later, 5, target="renamed").run().summary["robust_edges"] == 1
    alone, together = (book_at(lab, evening(5, 23)) for lab in (nights, later))
    assert together.positions["studies"].to_list() == [["lab", "other"]] and together.headline == alone.headline
    assert together.positions["position"].item() == pytest.approx(alone.positions["position"].item())


def test_a_study_that_is_given_up_is_settled_by_another_with_its_target(later):
    later.study["name"] = "other"
    with clock_at(evening(7)):
        stocked(later, 7).run()
    book = book_at(later, evening(7))
    assert book.record.select("study", "signals").rows() == [("lab", 4)] and not book.uncounted


def test_two_ideas_on_one_price_are_netted_at_equal_risk(lab):
    other = persistent(np.random.default_rng(1), DAYS)
    other[FIRST - 5 :] = -2
    price = prices(np.random.default_rng(2), SIGNAL + other, edge=0.14)
    lab.protocol(holdout_share=0.4)  # each edge is noise to the other, so a read needs more rows
    stocked(lab, 0, price).feature("z", other[: FIRST + 1])
    with clock_at(evening(0)):
        signals = lab.run().table("signals").sort("series")
    assert signals["side"].to_list() == ["long", "short"]
    deviations = lab.workspace.ledger.table(FROZEN).sort("series")["deviation"]
    long, short = signals["size"] * 0.10 / 2**0.5 / (deviations * 261**0.5)
    assert book_at(lab, evening(0)).positions["position"].item() == pytest.approx(long - short, rel=0.002)


def test_the_record_needs_no_run_folder_and_comes_back_from_a_backup(nights, later, tmp_path):
    expected = book_at(nights, evening(5, 23))
    assert len(list(nights.home.glob("results/lab/runs/*/signals.parquet"))) == 2
    back_up(later.workspace, tmp_path / "backup.zip")
    shutil.rmtree(later.home / "results")
    assert_frame_equal(book_at(later, evening(5, 23)).record, expected.record)
    later.home = tmp_path / "restored"
    restore(Workspace(later.home), tmp_path / "backup.zip")
    assert_frame_equal(book_at(later, evening(5, 23)).payoffs, expected.payoffs)


def test_the_command_says_what_to_hold_and_what_is_missing(nights, cli, tmp_path):
    def printed(time, *options):
        with clock_at(time):
            return cli("book", "--home", nights.home, *options)[1:]

    book, (shown, _) = book_at(nights, evening(5, 23)), printed(evening(5, 23))
    assert shown.startswith("1 position from 1 robust edge") and f"{book.positions['position'].item():.3g}" in shown
    assert f"Live record: {book.total['net']:+.2%}" in shown and "from 2 signals" in shown
    assert (
        json.loads(printed(evening(5, 23), "--format", "json")[0])[0]["position"] == book.positions["position"].item()
    )
    assert miner.sql("SELECT sum(net) FROM live_payoffs", home=nights.home).item() == pytest.approx(book.total["net"])

    shown, _ = printed(evening(9))
    assert shown.startswith("Nothing to trade") and "its time to act passed" in shown and "Not counted: 2" in shown
    rows, warning = printed(evening(9), "--record", "--format", "csv")
    assert pl.read_csv(io.StringIO(rows))["net"].item() == book.total["net"] and "Not counted: 2" in warning
    assert "no workspace yet" in cli("book", "--home", tmp_path / "none")[2]
