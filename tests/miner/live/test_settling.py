"""Each kind of target settles a published order as its own data says, and never in the order's favour."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from benchmarks.universes import SyntheticPanel
from grid.specs import Grid
from grid.timeline import DAY, to_microseconds
from miner.holdout.market import Market
from miner.targets.dealing import SIGNS
from tests.fake_services.games import as_it_stood, league
from tests.lab import midnight
from tests.miner.targets.baskets.bench import BasketLab
from tests.miner.targets.games.bench import GamesLab
from tests.miner.targets.panels.bench import InMemory, day, vintages


def whole_target(lab):
    lab.ingest()
    store = lab.workspace.store
    grid = Grid.of("lab", lab.load().layout, store.catalog())
    return Market.load(grid, store, midnight("2026-01-01")).targets["y"].for_a_backtest()


def published(target, horizon, as_of, signal_of):
    """The orders of a signal, as the ledger would have them, and their tickets."""
    rows = target.presentation.upcoming(horizon, as_of)
    orders = target.presentation.orders(rows, signal_of(rows))
    tickets = target.dealing.tickets(rows, orders, deviation=2.0)
    terms = [
        {"item": ticket.item, "line": ticket.line, "worst_odds": order.worst_odds, "size": order.size}
        | {"sign": SIGNS[order.side], "act_by": int(rows.start[order.row]), "horizon": horizon}
        for order, ticket in zip(orders, tickets, strict=True)
    ]
    return pl.DataFrame(terms), tickets


def settled(lab, dates, price, act_by, **keys):
    lab.feature("x", np.arange(len(dates)), dates, delay_days=40).target("y", price, dates, **keys)
    orders = pl.DataFrame({"sign": 1, "act_by": [to_microseconds(midnight(time)) for time in act_by]})
    settlement = whole_target(lab).dealing.settle(orders)
    return settlement.entered.astype("datetime64[us]").astype("datetime64[D]").astype(str).tolist(), settlement.earned


def test_a_price_is_paid_through_a_holiday_a_halt_and_a_fall_below_zero(lab):
    dates = np.busday_offset("2020-01-01", [0, 1, 2, 4, 5, 40, 41, 42, 43, 44])
    asked = ["2019-06-03T16:00", "2020-01-06T16:00", "2020-01-08T16:00", "2020-02-26T16:00", "2020-02-27T16:00"]
    entered, earned = settled(lab, dates, [9, 9, 9, 10, 11, 5.5, -11, 3, 3, 3], [*asked, "2020-03-03T16:00"])
    assert entered == ["2020-01-07", "2020-01-08", "2020-02-26", "2020-02-27"]
    assert earned == pytest.approx([0.1, -0.5, -3, 0])


@pytest.mark.parametrize("is_dated_by_its_month", [True, False])
def test_a_month_that_ends_on_a_weekend_was_entered_on_its_friday(lab, is_dated_by_its_month):
    months = np.arange("2017-01", "2020-09", dtype="datetime64[M]")
    ends = np.busday_offset((months + 1).astype("datetime64[D]") - 1, 0, roll="backward")
    dates, clock = (months.astype("datetime64[D]"), None) if is_dated_by_its_month else (ends, "16:00 UTC")
    entered, earned = settled(lab, dates, np.arange(1, 45), ["2020-05-31T16:00"], clock=clock)
    assert (entered, earned) == (["2020-05-29"], pytest.approx([42 / 41 - 1]))


def test_a_basket_is_settled_member_by_member(tmp_path):
    lab = BasketLab(tmp_path).with_basket(cost_bps={"default": 1, "B": 4})
    basket = whole_target(lab)
    orders, tickets = published(basket, 1, basket.data_through + 1, lambda rows: np.ones(len(rows)))
    assert [ticket.unit_cost for ticket in tickets] == pytest.approx([1e-4, 4e-4, 1e-4, 1e-4, 1e-4])
    assert sum(ticket.periods for ticket in tickets) == pytest.approx(1)
    assert all(DAY <= ticket.until - orders["act_by"][0] <= 3 * DAY for ticket in tickets)
    earlier = orders.with_columns(act_by=basket.periods[-2])
    earned = [ticket.venue.settle(earlier).earned[0] for ticket in tickets]
    assert earned == pytest.approx([price[-1] / price[-2] - 1 for price in lab.prices.values()])


def test_a_panel_pays_what_its_backtest_does():
    random, horizon = np.random.default_rng(0), 3
    panel = SyntheticPanel.draw(random, 40, 120, churn=False)
    bars = panel.table(0.0, funding=1e-3 * random.standard_normal(panel.returns.shape))
    then, now = (
        InMemory(vintages(bars.filter(pl.col("time") < day(days))), horizons=["3d"], min_dollar_volume=0).target
        for days in (101, 120)
    )
    score = random.standard_normal(40)
    orders, tickets = published(then, horizon, to_microseconds(day(101)), lambda rows: score[rows.place])
    assert not len(then.dealing.settle(orders).which)

    rows, settlement = now.rows(horizon), now.dealing.settle(orders)
    rows = rows[rows.start == orders["act_by"][0]]
    backtest, size = now.trading.payoffs(rows, score[rows.place]), orders["size"].to_numpy()
    costs = size * [ticket.unit_cost for ticket in tickets] @ (1 + settlement.growth) + max(
        size @ settlement.funding, 0
    )
    assert size @ settlement.earned == pytest.approx(backtest.gross[0])
    assert costs == pytest.approx(backtest.cost[0], rel=0.02)  # the published costs rest on earlier volumes
    assert settlement.funding.any() and set(settlement.exited) == {ticket.until for ticket in tickets} == set(rows.end)


def test_a_bet_is_paid_the_less_of_its_published_terms_and_the_price_on_record(tmp_path):
    games, lab = league(seasons=1, teams=32), GamesLab(tmp_path)
    last_day = games["date"].max()
    now = midnight(last_day - timedelta(days=2))
    lab.nfl(as_it_stood(games, last_day), targets=["spread"]).ingest(now=now)
    market = lab.stored(now).target("spread")
    orders, tickets = published(market, 1, to_microseconds(now), lambda rows: (-1.0) ** np.arange(len(rows)))
    assert len(tickets) == 16 and not len(market.dealing.settle(orders).which)

    closing = games.with_columns(pl.col("spread") + np.random.default_rng(0).choice([-10, 10], games.height))
    lab.nfl(closing).ingest(now=now + timedelta(days=9))
    played = lab.stored().target("spread")
    expected, was_flattered = [], False
    for bet in orders.iter_rows(named=True):
        game = played.games.filter(game=bet["item"]).row(0, named=True)
        odds = game["spread_home_odds" if bet["sign"] > 0 else "spread_away_odds"]
        paid = []
        for line, price in ((bet["line"], bet["worst_odds"]), (game["spread"], odds)):
            lead = bet["sign"] * (game["margin"] - line)
            paid.append(price - 1 if lead > 0 else -1 if lead < 0 else 0)
        expected.append(min(paid))
        was_flattered |= paid[0] > paid[1] + 0.5
    assert was_flattered and played.dealing.settle(orders).earned == pytest.approx(expected)
