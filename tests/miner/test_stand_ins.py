"""Cboe's prices in the place of Yahoo's, and a search that has neither."""

from datetime import date

import numpy as np
import polars as pl
import pytest
import tomli_w
from scipy.signal import lfilter

from grid.study import parse_study
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.results.schemas import RUN
from miner.results.wording import headline
from miner.run import Options
from miner.workspace.home import Workspace
from sources.errors import InputError
from tests.fake_services.server import Response
from tests.sources.public.harness import utc

pytest_plugins = ["tests.fake_services.fixtures"]

THROTTLED = Response(b"Too Many Requests", 429)


@pytest.fixture
def written(world, tmp_path):
    """A slow signal, which moves SPY's price on the next day."""
    world.begins = date(2005, 1, 1)
    days = [day for day, _ in world.series("SPY", world.begins, date(2026, 3, 13), range(5))]
    signal = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], np.random.default_rng(0).normal(size=len(days)))
    drift = np.exp(np.cumsum(0.0012 * np.append(0, signal[:-1])))
    world.corrections = {("SPY", day): float(factor) for day, factor in zip(days, drift, strict=True)}
    pl.DataFrame({"date": days, "value": signal}).head(-4).write_csv(tmp_path / "hint.csv")
    hint = {"source": "file", "path": str(tmp_path / "hint.csv"), "clock": "12:00 UTC", "revised": False}
    return {
        "name": "funds",
        "grid": {"horizons": [5], "lags": [0]},
        "series": {
            "spy": {"source": "yahoo", "symbol": "SPY", "fallback": "cboe_etf"},
            "hint": hint | {"family": "hints", "transforms": ["level"]},
        },
        "targets": {"spy": {"series": "spy", "class": "equity", "cost_bps": 1}},
        "pairs": [{"family": "hints", "classes": ["equity"], "reason": "Planted."}],
    }


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


@pytest.fixture
def fetch(written, workspace, world):
    def run(time):
        world.now = utc(time)
        arrival, _ = ingest(parse_study(written), workspace, now=world.now)
        return arrival, workspace.store.catalog().of_study("funds")["spy"]

    return run


def test_a_finding_on_cboes_prices_is_promising_and_keeps_its_read_for_yahoos(
    written, workspace, world, services, fetch
):
    def run():
        return mine(parse_study(written), workspace, world.now, options=Options(presentation=False))

    services.fail("yahoo", THROTTLED)
    arrival, stand_in = fetch("2026-03-10 07:00")
    assert "cdn.cboe.com stands in" in arrival.troubles[0] and "429" in arrival.troubles[0]
    first = run()
    assert first.findings.select("grade", "failed_questions").rows() == [("promising", ["inputs"])]
    assert "lack dividends" in first.findings["reason"].item()
    assert (first.summary["reads"], first.summary["missing_series"]) == (0, [])

    services.recover()
    arrival, own = fetch("2026-03-10 08:00")
    assert not arrival.troubles and own.id != stand_in.id and stand_in.id in own.kin
    second = run()
    assert second.specs["holdout_start"].equals(first.specs["holdout_start"])
    anew = second.findings.filter(pl.col("finding_id") != first.findings["finding_id"].item())
    assert anew["failed_questions"].to_list() == [[]] and second.summary["reads"] == 1


@pytest.mark.parametrize(("keys", "failed"), [({}, ["attainable"]), ({"adjusted": True}, [])])
def test_cboes_prices_block_a_target_that_asks_for_them_unless_the_fund_pays_nothing(
    written, workspace, world, fetch, keys, failed
):
    written["series"]["spy"] = {"source": "cboe_etf", "symbol": "SPY"}
    written["targets"]["spy"] |= keys
    fetch("2026-03-10 07:00")
    results = mine(parse_study(written), workspace, world.now, options=Options(presentation=False))
    assert results.findings["failed_questions"].to_list() == [failed]


@pytest.mark.parametrize(("keys", "is_sure"), [({}, True), ({"closes": "15:00 Asia/Tokyo"}, False)])
def test_a_close_that_the_user_states_is_no_sure_timing(written, keys, is_sure):
    written["series"]["spy"] = {"source": "yahoo", "symbol": "SPY", **keys}
    assert parse_study(written).layout.targets[0].timing_is_sure == is_sure


def test_a_stand_in_is_continued_and_goes_stale_like_any_series(services, fetch):
    services.fail("yahoo", THROTTLED)
    _, first = fetch("2026-03-10 07:00")
    arrival, second = fetch("2026-03-11 07:00")
    assert (second.id, arrival.added, arrival.changed) == (first.id, 1, 0)
    services.fail("cboe", Response(status=503))
    arrival, third = fetch("2026-03-12 07:00")
    assert third.files == second.files and "stale" in arrival.troubles[-1]


def test_yahoos_own_stored_prices_go_stale_and_are_never_replaced(written, services, fetch):
    del written["series"]["spy"]["fallback"]
    _, first = fetch("2026-03-10 07:00")
    written["series"]["spy"]["fallback"] = "cboe_etf"
    services.fail("yahoo", THROTTLED)
    arrival, second = fetch("2026-03-11 07:00")
    assert (second.id, second.origin, second.files) == (first.id, first.origin, first.files)
    assert arrival.error and not services.calls_to("cboe")


def test_with_neither_the_command_says_what_was_missing_and_fails(written, workspace, services, cli, tmp_path):
    services.fail("yahoo", THROTTLED)
    services.fail("cboe", Response(status=403))
    (tmp_path / "study.toml").write_text(tomli_w.dumps(written))
    code, out, _ = cli("run", tmp_path / "study.toml", "--direct", "--home", workspace.path)
    assert code == 3
    assert "spy: no data" in out and "HTTP 429" in out and "HTTP 403" in out
    assert "spy could not be fetched in full, so 1 of 1 spec had no data" in out
    assert "1 with no data, 0 too short" in out


def test_only_a_whole_search_that_finds_nothing_is_a_result():
    run = dict.fromkeys(RUN.columns) | {"tested": 9, "registered": 9}
    assert "Nothing to trade" in headline(run | {"missing_series": []})
    assert "Nothing to trade" not in headline(run | {"missing_series": ["rates"]})


@pytest.mark.parametrize("keys", [{"symbol": "^GSPC"}, {"closes": "15:30 Asia/Tokyo"}])
def test_only_a_fund_in_new_york_can_have_one(written, keys):
    written["series"]["spy"] |= keys
    with pytest.raises(InputError, match="listed in New York"):
        parse_study(written)
