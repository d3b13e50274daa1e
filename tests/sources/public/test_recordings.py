"""Each adapter on replies recorded from its real service."""

import csv
import json
from datetime import date, timedelta

import pytest

from sources.errors import SourceError
from sources.public import cftc
from tests.fake_services.server import Response, as_json
from tests.sources.public.harness import batches, fetched, utc

pytest_plugins = ["tests.fake_services.fixtures"]

NOW = utc("2026-12-01 07:00")


@pytest.fixture
def samples(shared):
    return shared / "contracts" / "samples"


@pytest.fixture
def replay(services, samples):
    return lambda service, name, status=200: services.route(service, Response((samples / name).read_bytes(), status))


def test_yahoo_dates_a_bar_in_its_exchanges_zone_and_keeps_its_returns(replay):
    replay("yahoo", "yahoo/ibm_long_partial.json")
    rows = fetched(NOW, "yahoo", symbol="IBM", since=date(1960, 1, 1))
    assert rows["1962-01-02"] == (pytest.approx(100), "1962-01-02 21:00")
    assert rows["2021-01-05"][0] / rows["2021-01-04"][0] == pytest.approx(101.37164306640625 / 99.60364532470703)
    replay("yahoo", "yahoo/tsla_2021-01.json")
    assert list(fetched(NOW, "yahoo", symbol="TSLA")) == [f"2021-01-0{day}" for day in range(4, 9)]


@pytest.mark.parametrize(("time", "last"), [("20:31", "2026-11-02"), ("21:29", "2026-11-02"), ("21:30", "2026-11-03")])
def test_yahoo_drops_the_live_bar_until_half_an_hour_after_the_close(replay, time, last):
    replay("yahoo", "yahoo/spy_partial_last_bar.json")
    assert max(fetched(utc(f"2026-11-03 {time}"), "yahoo", symbol="SPY")) == last


def test_yahoo_needs_the_close_of_another_market_and_drops_empty_bars(replay):
    replay("yahoo", "yahoo/inr_x_with_null.json")
    with pytest.raises(SourceError, match=r"Europe/London.*closes ="):
        fetched(NOW, "yahoo", symbol="INR=X")
    rows = fetched(NOW, "yahoo", symbol="INR=X", closes="23:59 Europe/London")
    assert list(rows) == ["2017-07-10", "2017-07-12", "2017-07-13"]
    assert rows["2017-07-10"] == (64.61170196533203, "2017-07-10 22:59")


@pytest.mark.parametrize(
    ("service", "name", "keys", "day", "value", "stamp"),
    [
        ("cboe", "cboe/vix_history_excerpt.csv", {"source": "cboe_vix"}, "2025-05-26", 20.57, "2025-05-27 03:59"),
        ("ecb", "ecb/eurofxref_hist_partial.xml", {"currency": "USD"}, "2021-01-08", 1.225, "2021-01-08 16:00"),
        (
            "ecb",
            "ecb/eurofxref_hist_partial.xml",
            {"currency": "JPY", "per": "USD"},
            "2021-01-08",
            127.26 / 1.225,
            "2021-01-08 16:00",
        ),
        (
            "coinbase",
            "coinbase/candles_1d_2021-01.json",
            {"product": "BTC-EUR"},
            "2021-01-07",
            32120.19,
            "2021-01-08 00:00",
        ),
        (
            "cftc",
            "cftc/legacy_gold_selected.json",
            {"contract": "088691"},
            "2026-09-29",
            (249736 - 31104) / 406456,
            "2026-10-02 19:30",
        ),
        (
            "cftc",
            "cftc/disaggregated_gold_selected.json",
            {"contract": "088691", "traders": "managed_money"},
            "2026-09-29",
            (131711 - 11393) / 406456,
            "2026-10-02 19:30",
        ),
        (
            "eia",
            "eia/RNGWHHDd_2026-08-19.xls",
            {"id": "RNGWHHD", "report": "gas_spot"},
            "2026-08-18",
            2.82,
            "2026-08-29 03:59",
        ),
        (
            "eia",
            "eia/RWTCw_2018-08-15.xls",
            {"id": "RWTC", "report": "petroleum"},
            "2018-08-10",
            67.9,
            "2018-08-15 14:30",
        ),
        (
            "eia",
            "../../realdata/energy_inventories/WCESTUS1w.xls",
            {"id": "WCESTUS1", "report": "petroleum"},
            "2026-05-08",
            452876,
            "2026-05-13 14:30",
        ),
        (
            "wikimedia",
            "wikimedia/chess_daily.json",
            {"article": "Chess", "days": 1},
            "2026-10-02",
            3558,
            "2026-10-04 00:00",
        ),
        ("fear_greed", "fear_greed/fng_30.json", {}, "2026-10-17", 55, "2026-10-17 02:00"),
        (
            "coin_metrics",
            "coinmetrics/asset_metrics_btc_trimmed.json",
            {"asset": "btc", "metric": "TxCnt"},
            "2025-09-12",
            397599,
            "2025-09-13 12:00",
        ),
        (
            "binance",
            "binance/funding_btcusdt_trimmed.json",
            {"source": "binance_funding", "symbol": "BTCUSDT"},
            "2026-09-18",
            0.00007769 + 0.00007903 + 0.00006853,
            "2026-09-18 23:05",
        ),
    ],
)
def test_a_value_and_its_release_time(replay, service, name, keys, day, value, stamp):
    replay(service, name)
    assert fetched(NOW, **{"source": service} | keys)[day] == (pytest.approx(value), stamp)


def test_cftc_reads_a_row_with_all_its_fields(replay, samples, services):
    name = "cftc/legacy_combined_239747_2024-08-20.json"
    replay("cftc", name)
    (row,) = json.loads((samples / name).read_text())
    net = (int(row["comm_positions_long_all"]) - int(row["comm_positions_short_all"])) / int(row["open_interest_all"])
    rows = fetched(NOW, "cftc", contract="239747", traders="commercials", with_options=True)
    assert rows == {"2024-08-20": (pytest.approx(net), "2024-08-23 19:30")}
    assert set(services.calls[0].query["$select"].split(",")) <= set(row)


def test_no_cftc_report_is_known_before_its_announced_release(shared):
    for row in csv.DictReader((shared / "contracts" / "cftc_release_overrides.csv").read_text().splitlines()):
        assert cftc.release_time(date.fromisoformat(row["position_date"])) > utc(row["release_date"]) + timedelta(1)


def test_treasury_reads_the_columns_but_refuses_an_excerpt_of_a_year(replay, services, samples):
    replay("treasury", name := "treasury/par_yields_2026_excerpt.csv")
    keys = {"tenor": "10 Yr", "minus": "2 Yr", "since": date(2026, 1, 1)}
    with pytest.raises(SourceError, match="does not cover 2026"):
        fetched(NOW, "treasury", **keys)
    services.route("treasury", Response((samples / name).read_bytes() + b"01/02/2026" + b"," * 14 + b"\n"))
    assert fetched(NOW, "treasury", **keys)["2026-10-02"] == (0.45, "2026-10-03 03:59")


@pytest.mark.parametrize("name", ["archive_daily_brasilia.json", "archive_daily_and_hourly_brasilia.json"])
def test_open_meteo(replay, samples, name):
    replay("open_meteo", f"open_meteo/{name}")
    first = json.loads((samples / "open_meteo" / name).read_text())["daily"]["temperature_2m_max"][0]
    rows = fetched(NOW, "open_meteo", sites=[(-15.8, -47.9)], variable="temperature_2m_max")
    assert rows["2022-12-29"] == (first, "2023-01-06 00:00")


def test_eia_api_pages_on_until_its_total(replay, services):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EIA_API_KEY", "a-test-key")
        replay("eia_api", "eia/wcestus1_weekly_trimmed.json")
        assert len(fetched(NOW, "eia_api", id="WCESTUS1", report="petroleum")) == 800
        assert [call.query["offset"] for call in services.calls] == ["0", "800", "1600"]
        replay("eia_api", "eia/rngc1_incomplete_return_trimmed.json")
        assert next(batches(NOW, "eia_api", id="RNGC1", report="gas")).rows.height == 50


def test_fred_keeps_every_vintage(services, samples, monkeypatch):
    monkeypatch.setenv("FRED_API_KEY", "a-test-key")
    listed = json.loads((samples / "fred/api_gdp_vintagedates.json").read_text())
    versions = json.loads((samples / "fred/api_gdp_all_vintages_trimmed.json").read_text())
    services.route("fred", lambda call: as_json(listed if call.path.endswith("dates") else versions))
    # The recording was trimmed, and its count was not.
    with pytest.raises(SourceError, match="ends at row 1051 of 3199"):
        fetched(NOW, "fred", id="GDP", accept_terms=True)
    versions["count"] = 1051
    (batch,) = batches(NOW, "fred", id="GDP", accept_terms=True)
    assert batch.rows.height == sum(row["value"] != "." for row in versions["observations"])
    assert batch.rows.row(0) == (utc("1946-01-01"), 199.7, utc("1992-12-23 04:59"))
    assert "withdrawn" in batch.notes[0]


def test_recorded_refusals(replay, services):
    replay("binance", "binance/error_451.json", 451)
    with pytest.raises(SourceError, match="restricted location"):
        fetched(NOW, "binance_funding", symbol="BTCUSDT")
    replay("wikimedia", "wikimedia/error_404.json", 404)
    with pytest.raises(SourceError, match="check the title"):
        fetched(NOW, "wikimedia", article="No such page xyz")
    assert len(services.calls) == 2
