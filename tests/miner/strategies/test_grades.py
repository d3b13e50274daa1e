"""What a backtest from elsewhere is graded, and why."""

import re
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import miner
from flows.cli import app
from miner.stats.luck import deflated_sharpe
from miner.stats.performance import skew_and_kurtosis
from tests.lab import Lab, persistent, prices, weekdays
from tests.miner.strategies.desk import DESIGNED, frame, judge, returns, row

GOOD = returns(1.2, 1)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    data = frame(
        5,
        good=GOOD,
        variant=GOOD + returns(0, 2) / 2,
        loser=returns(-1.07, 3),
        dies=returns([1.2, 1.2, 1.2, 1.2, -0.5, -0.5], 4),
        smoothed=np.convolve(returns(1.2, 5), [0.4, 0.3, 0.3], "same"),
        too_good=returns(5, 7),
        late_bloomer=returns([-0.2, 0, 2, 2, 2, 2], 8),
        few_periods=np.where(np.arange(360) >= 190, returns(2.6, 9), np.nan),
        flat=np.zeros(360),
        newborn=np.where(np.arange(360) > 230, returns(1, 10), np.nan),
    )
    home = tmp_path_factory.mktemp("mixed")
    return miner.judge(data, unit="fraction", net=True, benchmark="none", designed_until=DESIGNED, home=home)


@pytest.mark.parametrize(
    ("strategy", "grade", "fails"),
    [
        ("good", "robust", []),
        ("smoothed", "promising", ["inputs"]),
        ("too_good", "weak", ["look_ahead"]),
        ("late_bloomer", "promising", ["regimes"]),
        ("few_periods", "weak", ["sample_size"]),
        ("dies", "weak", []),
    ],
)
def test_the_checklist_and_the_holdout_grade_it(mixed, strategy, grade, fails):
    found = row(mixed, strategy)
    assert (found["grade"], found["failed_questions"]) == (grade, fails)


def test_variants_are_one_finding_with_one_read(mixed):
    assert row(mixed, "variant")["finding_id"] == row(mixed, "good")["finding_id"]
    assert row(mixed, "dies")["holdout"] == "contradicts"
    assert (mixed.summary["reads"], mixed.summary["trials"]) == (2, 15)
    assert [row(mixed, name)["status"] for name in ("flat", "newborn")] == ["constant", "too_short"]


def test_a_loser_is_not_flipped(mixed):
    loser = row(mixed, "loser")
    assert (loser["grade"], loser["finding_id"], loser["years_to_convince"]) == ("weak", None, None)
    assert loser["sharpe"] == pytest.approx(-1.07, abs=0.01)


def test_the_figures_are_of_the_rows_before_the_date_of_design(mixed):
    assert row(mixed, "dies")["sharpe"] == pytest.approx(1.2, abs=0.01)
    by_hand = deflated_sharpe(1.2 / 12**0.5, 240, *skew_and_kurtosis(GOOD[:240]), trials=15, trial_variance=1 / 240)
    assert row(mixed, "good")["deflated_sharpe"] == pytest.approx(by_hand, abs=1e-6)
    unread = mixed.table("curves").filter(finding_id=row(mixed, "smoothed")["finding_id"])["time"].max()
    assert max(unread, mixed.table("judgements")["times"][0].max()) < datetime(2010, 1, 1, tzinfo=UTC)


def test_a_record_that_rests_on_five_periods_fails(tmp_path):
    lottery = returns(0, 6) / 30 - 0.0001
    lottery[[20, 70, 120, 170, 220]] = 0.3
    assert "single_observations" in row(judge(tmp_path, frame(lottery=lottery)), "lottery")["failed_questions"]


def test_leverage_on_the_benchmark_earns_nothing_and_cash_is_subtracted(tmp_path):
    market = returns(1.0, 20)
    data = frame(levered=2 * market + returns(0, 21) / 9, adds=market + GOOD, copy=market / 2, market=market)
    found = judge(tmp_path / "a", data, benchmark="market")
    assert [row(found, name)["grade"] for name in ("levered", "adds", "copy")] == ["weak", "promising", "weak"]
    found = judge(tmp_path / "b", frame(fund=GOOD, cash=np.full(360, GOOD.mean())), benchmark="cash")
    assert row(found, "fund")["sharpe"] == pytest.approx(0, abs=1e-4)


def test_the_command_ends_in_one_sentence_and_pictures(tmp_path):
    grid = {f"<i>ma_{fast}_{slow}": returns(0.05, fast + slow) for fast in (5, 10, 20) for slow in (50, 100, 200)}
    frame(**grid | {"<i>ma_10_100": returns(0.3, 0)}).write_csv(tmp_path / "my sweep (2).csv")
    arguments = ["judge", str(tmp_path / "my sweep (2).csv"), "--unit", "fraction", "--home", str(tmp_path / "home")]
    printed = " ".join(CliRunner().invoke(app, arguments, catch_exceptions=False).output.split())
    assert "The best of 9 variants, <i>ma_10_100, has a Sharpe ratio of 0.30, where the best of 9 worthless" in printed
    assert "cannot be told from luck" in printed
    page = (tmp_path / "home/results/my_sweep_2/latest/report.html").read_text(encoding="utf-8")
    assert "<i>ma_" not in page
    assert re.search(r'lead" style="--heat:1.0">0.30<', page)
    titles = re.findall('class="y-title">([^,<]*)', page)
    assert titles[:4] == ["Sharpe ratio", "Rank in the second half", "What 1 became", "Fall from its peak"]
    assert miner.sql("select count(*) from strategies", home=tmp_path / "home").item() == 9


def test_positions_are_entered_after_they_are_known_and_pay_costs(tmp_path):
    random, lab = np.random.default_rng(0), Lab(tmp_path)
    signal = persistent(random, 3000)
    price = prices(random, signal)
    step = np.append(price[1:] / price[:-1] - 1, 0)
    lab.feature("signal", signal)
    lab.target("asset", price, cost_bps=2)
    positions = {"follows": np.sign(signal), "against": -np.sign(signal), "peeks": np.sign(np.append(0, step[:-1]))}
    pl.DataFrame({"date": weekdays(3000)} | positions).write_csv(tmp_path / "held.csv")
    lab.study["strategies"] = {"mine": {"path": "held.csv", "target": "asset"}}
    found = lab.run()

    # Known at the end of its day, so entered at the next day's price.
    held, moves = np.sign(signal)[:-2], step[1:-1]
    net = held * moves - 2e-4 * np.abs(np.diff(held, prepend=0))
    assert row(found, "follows")["net_sharpe"] == pytest.approx(net.mean() / net.std() * 260.9**0.5, rel=0.002)
    assert [row(found, name)["grade"] for name in positions] == ["promising", "weak", "weak"]
    assert found.findings.filter(series="signal").height == 1
    assert found.summary["trials"] == 4 + 3
