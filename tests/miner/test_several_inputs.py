"""A feature or target of two inputs. Whatever goes wrong with either input must reach the finding."""

from dataclasses import dataclass, fields, replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from grid.layout import Layout
from grid.registration import Registration
from grid.series import PlainSeries, PriceDefinition
from grid.specs import Grid
from grid.timeline import timeline_of
from miner.holdout.market import Market
from miner.inspection.remarks import Remark
from miner.pipeline import mine
from miner.run import Options
from miner.simulation.worlds import World
from sources.store.catalog import Catalog
from tests.lab import DAYS, midnight, persistent, weekdays

NOW = midnight(weekdays(DAYS)[-1]) + timedelta(days=1)


def added(read, feeds):
    first, second = (read(feed, "value") for feed in feeds)
    both = first.join(second, on="observed_at", maintain_order="left")
    known_at = pl.max_horizontal("known_at", "known_at_right")
    return both.with_columns(value=pl.col("value") + pl.col("value_right"), known_at=known_at).select(first.columns)


@dataclass(frozen=True, kw_only=True)
class SumOfSeries(PlainSeries):
    other: PlainSeries

    @property
    def inputs(self):
        return (self.feed, self.other.feed)

    def input_is_revised(self, feed):
        return self.revised if feed == self.feed else self.other.revised

    def timeline(self, read):
        return timeline_of(added(read, self.inputs), self.recipes)


@dataclass(frozen=True, kw_only=True)
class SumOfPrices(PriceDefinition):
    @property
    def inputs(self):
        return (self.feed, "b")

    def prices(self, read):
        return added(read, self.inputs)


def fields_of(member):
    return {field.name: getattr(member, field.name) for field in fields(member)}


def summed(lab, *, in_target=False, other="b"):
    """The lab's study, with `other` added to its feature x, or b to its target y."""
    layout = lab.load().layout
    features = {feature.name: feature for feature in layout.features}
    feature, (target,) = features["x"], layout.targets
    if in_target:
        target = SumOfPrices(**fields_of(target))
    else:
        feature = SumOfSeries(**fields_of(feature) | {"key": "sum"}, other=features[other])
    return World("lab", Layout(layout.feeds, [feature], [target], {"y": [feature]}))


def run(lab, *, in_target=False, restate=()):
    lab.ingest(restate=restate)
    return mine(summed(lab, in_target=in_target), lab.workspace, options=Options(presentation=False))


def failures(results):
    return dict(results.checklist.filter(verdict="fail").select("question", "detail").rows())


def grid_of(lab, study):
    lab.ingest()
    return Grid.of("lab", study.layout, lab.workspace.store.catalog())


@pytest.fixture
def second(lab):
    values = persistent(np.random.default_rng(1)) / 100
    lab.with_edge().feature("b", values)
    return values


def test_ids_and_terms_follow_each_input(lab, second):
    lab.feature("b", second[100:], weekdays(DAYS)[100:], clock="14:00 UTC")
    grid = grid_of(lab, summed(lab))
    x, b, y = (grid.holdings[name] for name in "xby")
    registration = Registration.of(grid)
    terms = registration.series[f"{x.id}+{b.id}/sum"]
    assert (terms["timing"], terms["first"]) == ([x.timing, b.timing], str(weekdays(DAYS)[100]))
    assert registration.targets[f"{y.id}/price"]["timing"] == y.timing


def test_members_are_kin_if_all_their_inputs_are():
    clans = {"a": "a", "a2": "a", "b": "b", "b2": "b", "b3": "b", "c": "c"}
    kin = frozenset(map(frozenset, [("a", "a2"), ("b", "b2"), ("b2", "b3")]))
    grid = Grid("lab", Layout(), {}, clans, kin)
    assert grid.are_kin("a+b/sum", "a2+b2/sum")
    assert grid.clan_of("a+b/sum") == grid.clan_of("a+b3/sum")
    assert not any(grid.are_kin("a+b/sum", other) for other in ("a+b3/sum", "a+c/sum", "a/sum", "a+b/ratio"))


@pytest.mark.parametrize("in_target", [False, True])
def test_restating_the_second_input_voids_the_read(lab, second, in_target):
    assert run(lab, in_target=in_target).findings["grade"].item() == "robust"
    lab.feature("b", second + np.where(np.arange(DAYS) % 10, 0, 0.001))
    assert run(lab, in_target=in_target, restate=["b"]).findings["grade"].item() != "robust"
    assert lab.reads == 1


def test_an_earlier_clock_of_the_second_input_is_a_second_try(lab, second):
    lab.feature("b", second, clock="15:30 UTC")
    before = run(lab)
    lab.feature("b", second, clock="14:00 UTC")
    after = run(lab)
    assert (list(failures(before)), list(failures(after))) == ([], ["preregistration"])
    assert after.summary["raw_trials"] == before.summary["raw_trials"] + before.specs.height
    assert after.summary["amendment"].startswith("looser: series x: timing")


def test_a_read_waits_for_the_back_fill_of_the_second_input(lab, second):
    lab.ingest()
    with lab.workspace.writing("a test"):
        catalog = lab.workspace.store.catalog()
        holdings = [replace(each, fetched_at=None) if each.name == "b" else each for each in catalog.holdings]
        lab.workspace.store.commit(Catalog(holdings), {})
    results = mine(summed(lab), lab.workspace, options=Options(presentation=False))
    assert "the back-fill of b is incomplete" in results.findings["reason"].item()
    assert lab.reads == 0


def test_a_revised_second_input_is_named(lab, second):
    lab.feature("b", second, revised=True)
    assert failures(run(lab))["revisions"].startswith("b: the series is revised")


def test_a_second_input_that_stops_makes_the_finding_stale(lab, second):
    def stale(as_of):
        results = mine(summed(lab), lab.workspace, as_of, options=Options(presentation=False))
        return "stale" in results.findings["tags"].item(), results.table("sources").filter(state="stale")["series"]

    lab.feature("b", second[:-30]).ingest(now=NOW - timedelta(days=40))
    assert not stale(NOW - timedelta(days=45))[0]
    is_stale, feeds = stale(NOW)
    assert is_stale
    assert "b" in feeds
    assert "y" not in feeds


def test_only_a_series_made_wholly_of_the_target_is_its_own_past(lab, second):
    def own_past(study):
        market = Market.load(grid_of(lab, study), lab.workspace.store, NOW)
        return market.subject("y", market.targets["y"].data_through).of_own_data

    lab.feature("x", 2 * lab.price).feature("copy", 3 * lab.price)
    assert own_past(summed(lab, other="copy")) == {"x"}
    assert own_past(summed(lab, other="b")) == set()


def test_a_remark_on_the_second_input_reaches_the_finding(lab, second):
    market = Market.load(grid_of(lab, summed(lab)), lab.workspace.store, NOW)
    remarks = [Remark(feed, "check", "blocks", "so it is") for feed in ("b", "unrelated")]
    subject = replace(market, remarks=remarks).subject("y", market.targets["y"].data_through)
    assert subject.remarks_on("x") == remarks[:1]
