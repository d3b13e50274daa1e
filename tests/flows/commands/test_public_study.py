"""The built-in study, end to end against the synthetic services."""

from datetime import date

import polars as pl
import pytest

from grid.study import load_study
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.results.wording import headline
from miner.workspace.home import Workspace
from sources.store.vintages import latest
from tests.fake_services.server import WEB_PAGE, Response
from tests.sources.public.harness import utc

pytest_plugins = ["tests.fake_services.fixtures"]

FAMILIES = {
    "variance premium",
    "price",
    "volatility",
    "rates",
    "positioning",
    "inventories",
    "weather",
    "funding",
    "attention",
    "on-chain",
    "calendar",
    "own trend",
    "own volatility",
    "own positioning",
}


@pytest.fixture(scope="module")
def study():
    return load_study("public")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


@pytest.fixture
def night(study, workspace, world):
    def run(time):
        world.now = utc(time)
        arrivals = ingest(study, workspace, now=world.now)
        return {arrival.name: arrival for arrival in arrivals}, mine(study, workspace, world.now)

    return run


def unwell(results):
    return set(results.table("sources").filter(pl.col("state") != "fresh")["series"])


def test_the_grid_is_large_tradable_and_needs_no_key(study):
    layout = study.layout
    assert layout.spec_count() > 34_000
    assert {feature.family for feature in layout.features} == FAMILIES
    assert len(study.targets) == 18
    assert all(target.cost_bps and target.start for target in study.targets.values())
    assert all(feed.source.is_revised is not None for feed in layout.feeds)
    assert not any(feed.source.service.key for feed in layout.feeds if feed.source.host)


def test_the_pair_policy_is_physical(study):
    def targets_of(wanted):
        return {target for target, features in study.layout.pairs.items() if any(map(wanted, features))}

    assert all(targets_of(lambda other, own=feature: other is own) for feature in study.layout.features)
    assert targets_of(lambda feature: feature.name == "corn_belt_rain") == {"corn"}
    assert targets_of(lambda feature: feature.family == "weather") == {"corn", "ung", "uso"}
    assert targets_of(lambda feature: feature.family in ("funding", "on-chain")) == {"btc", "eth"}


def test_three_nights_with_a_dividend_a_revision_an_outage_and_a_late_release(study, workspace, world, services, night):
    def versions(name, day):
        rows = workspace.store.vintages(workspace.store.catalog().of_study("public")[name])
        return rows.filter(observed_at=utc(day))

    _, first = night("2026-03-12 07:00")
    assert first.specs.height == study.layout.spec_count()
    assert not unwell(first)
    tested = first.specs.drop_nulls("rho")
    assert tested.height > 0.9 * first.specs.height
    untested = {feature.name for feature in study.layout.features} - set(tested["series"])
    assert untested == {"before_holiday"}, "each series has development data, but these markets keep no holidays"
    assert tested.select("target", "horizon").n_unique() == 18 * 3
    back_fill = len(services.calls)

    world.adjustments["SPY"] = [(date(2026, 3, 12), 0.997)]
    world.corrections["WCESTUS1", date(2015, 6, 5)] = 1.5
    world.withheld.add(("088691", date(2026, 3, 10)))
    services.fail("treasury", Response(status=503))
    services.fail("wikimedia", WEB_PAGE)
    arrivals, second = night("2026-03-14 07:00")
    assert len(services.calls) - back_fill < back_fill / 4
    assert {name: arrival.changed for name, arrival in arrivals.items() if arrival.changed} == {"crude_stocks": 1}
    down = {name for name, series in study.series.items() if series.family == "rates" or name.startswith("views_")}
    assert {name for name, arrival in arrivals.items() if arrival.error} == unwell(second) == down
    assert (arrivals["cot_gold"].added, arrivals["cot_silver"].added) == (0, 1)
    assert second.specs.filter(pl.col("series").is_in(down))["rho"].count() >= tested["series"].is_in(down).sum()
    assert second.specs["family_size"].sum() >= first.specs["family_size"].sum()

    services.recover()
    world.withheld.clear()
    arrivals, third = night("2026-03-17 07:00")
    assert not unwell(third)
    assert not any(arrival.changed or arrival.restated for arrival in arrivals.values())
    assert versions("cot_gold", "2026-03-10").select("known_at", "basis").rows() == [(world.now, "first_seen")]
    assert versions("cot_silver", "2026-03-10")["known_at"].to_list() == [utc("2026-03-13 19:30")]
    assert versions("yield_10y", "2026-03-13")["basis"].to_list() == ["rule"], "our outage is not their delay"
    crude = versions("crude_stocks", "2015-06-05")
    assert crude["known_at"].to_list() == [utc("2015-06-10 14:30"), utc("2026-03-14 07:00")]
    assert latest(crude)["value"].item() == pytest.approx(1.5 * crude["value"][0], abs=2)
    assert third.findings.filter(grade="robust").is_empty(), "the services send independent noise"

    replay = mine(study, workspace, utc("2026-03-12 07:00"))
    assert replay.specs.select("spec_id", "n", "rho").equals(first.specs.select("spec_id", "n", "rho"))


def test_a_first_night_without_any_fund_prices_is_no_result(study, services, night):
    services.fail("yahoo", Response(b"Too Many Requests", 429))
    services.fail("cboe", Response(status=503))
    services.fail("binance", Response(status=451))
    _, results = night("2026-03-12 07:00")
    assert results.specs.height == study.layout.spec_count()
    assert set(results.specs.drop_nulls("rho")["target"]) == {"btc", "eth"}
    assert set(results.specs.filter(target="spy")["status"]) == {"no_data"}
    assert {"spy", "btc_funding_binance"} < unwell(results)
    assert (len(services.calls_to("yahoo")), len(services.calls_to("binance"))) == (4, 1)
    words = headline(results.summary)
    assert words.startswith("The search is incomplete: spy, iwm, eem and") and "miner sources check" in words
    assert "Nothing to trade" not in words


def test_every_fund_has_a_stand_in(study):
    assert all(feed.stand_in for feed in study.layout.feeds if "yahoo" in (feed.source.host or ""))
