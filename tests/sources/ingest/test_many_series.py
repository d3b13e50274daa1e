"""What keeps an ingest of thousands of series from comparing or reading everything for each. All data is synthetic."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from sources import progress
from sources.fetching import Feed
from sources.ingest import Ingest
from sources.own.file import FileSource
from sources.store.identity import Lineup, Outline, is_same
from sources.store.vintages import Store
from sources.tables import keys


def stretch_of(random, history):
    """With its own span and gaps, and about as many typos as a twin may have."""
    days = np.arange(*np.sort(random.integers(len(history), size=2)), random.choice([1, 1, 7, 29]), dtype=np.int32)
    days = days[random.random(len(days)) > random.choice([0, 0.3])]
    return Outline.by_day(days - 2000, history[days] + (random.random(len(days)) < random.choice([0, 0.01])))


def test_a_lineup_rules_out_no_twin():
    random = np.random.default_rng(0)
    histories = [*random.standard_normal((2, 6000)), random.random(6000) < 0.05]
    outlines = [stretch_of(random, history) for history, _ in product(histories, range(30))]
    lineup, twins = Lineup([*outlines, None]), 0
    for outline in outlines:
        same = {place for place, other in enumerate(outlines) if is_same(outline, other)}
        assert set(lineup.may_be_same(outline)) >= same | {len(outlines)}
        twins += len(same)
    assert twins > 3 * len(outlines)


def test_a_lineup_rules_out_daily_strangers_whatever_their_spans():
    random = np.random.default_rng(1)
    spans = [np.arange(first, first + 3000, dtype=np.int32) for first in range(-3000, 6000, 500)]
    outlines = [Outline.by_day(days[days % 7 < 5], random.random(len(days))[days % 7 < 5]) for days in spans]
    lineup = Lineup(outlines)
    assert [lineup.may_be_same(outline) for outline in outlines] == [[place] for place in range(len(outlines))]


@pytest.fixture
def feeds(tmp_path):
    """Two columns of one file, and one of another."""
    dates = np.datetime64("2020-01-01") + np.arange(5)
    for name, first in (("one", 0), ("other", 10)):
        values = np.arange(5) + first
        pl.DataFrame({"date": dates, "a": values, "b": values + 100}).write_csv(tmp_path / f"{name}.csv")
    columns = [("one", "a"), ("one", "b"), ("other", "a")]
    return [
        Feed(f"{name}_{column}", FileSource(path=tmp_path / f"{name}.csv", column=column)) for name, column in columns
    ]


def test_series_of_one_file_share_its_reading(tmp_path, feeds, monkeypatch):
    read, files = keys.read_table, []
    monkeypatch.setattr(keys, "read_table", lambda path, **how: files.append(path) or read(path, **how))
    Ingest(store := Store(tmp_path / "store"), "study", feeds).commit()
    assert [store.vintages(holding)["value"][0] for holding in store.catalog().holdings] == [0, 100, 10]
    assert len(files) == 2


def test_only_a_slow_ingest_counts_its_steps(tmp_path, feeds, monkeypatch):
    said = []
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_COUNTS", 3600)
    Ingest(Store(tmp_path / "quick"), "study", feeds, progress=said.append).commit()
    assert not said
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_COUNTS", 0)
    Ingest(Store(tmp_path / "slow"), "study", feeds, progress=said.append).commit()
    assert said[2::3] == ["Read 3 of 3 series", "Checked 3 of 3 series against the store", "Wrote 3 of 3 files"]
