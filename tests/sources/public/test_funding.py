from datetime import date
from functools import partial

import pytest

from tests.fake_services import markets
from tests.fake_services.server import as_json
from tests.sources.public.harness import fetched, utc

pytest_plugins = ["tests.fake_services.fixtures"]

SINCE = date(2025, 12, 1)


def daily_sums(world, key, since, payments):
    days = world.series(key, since, date(2026, 3, 9), step=0)
    return {str(day): (pytest.approx(payments * (n - 100) / 1e6, abs=2e-8), f"{day} 23:05") for day, n in days}


@pytest.mark.parametrize("most_rows", [744, 100])
def test_deribit_sums_whole_days_of_hourly_interest_even_if_replies_are_cut_short(world, services, most_rows):
    services.route("deribit", partial(markets.deribit, world, most_rows=most_rows))
    assert fetched(world.now, "deribit", instrument="X", since=SINCE) == daily_sums(world, "X", SINCE, 24)


def test_deribit_waits_when_it_is_throttled(world, services):
    services.fail("deribit", as_json({"error": {"code": 10028, "message": "too_many_requests"}}, 400), times=2)
    assert fetched(world.now, "deribit", instrument="X", since=SINCE) == daily_sums(world, "X", SINCE, 24)


def test_binance_joins_days_that_pages_split(world, services):
    since = date(2024, 1, 1)
    assert fetched(world.now, "binance_funding", symbol="X", since=since) == daily_sums(world, "X", since, 3)
    assert len(services.calls) == 3


def test_binance_sums_any_interval_and_leaves_out_partial_days(services):
    hours = {1: [8, 16], 2: [0, 8, 16], 3: [0, 8, 12, 16, 20], 4: range(24), 5: [0, 8]}
    times = [markets.seconds(date(2026, 1, day), hour) * 1000 + 6 for day in hours for hour in hours[day]]
    services.route("binance", as_json([{"symbol": "X", "fundingTime": t, "fundingRate": "0.0001"} for t in times]))
    rows = fetched(utc("2026-01-06"), "binance_funding", symbol="X")
    assert {day: value for day, (value, _) in rows.items()} == {
        "2026-01-02": 0.0003,
        "2026-01-03": 0.0005,
        "2026-01-04": 0.0024,
    }
