"""Nothing known later changes what was decided earlier."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks.universes import SyntheticPanel
from grid.timeline import to_microseconds
from tests.miner.targets.panels.bench import InMemory, PanelLab, day, vintages

ORDER = ("entity", "observed_at", "known_at")


def jolted(rows, random):
    return rows.with_columns(pl.col("value") * random.lognormal(0, 1, rows.height))


def with_revisions(rows, random, known_at):
    """A few values get a second version."""
    revised = jolted(rows[random.choice(rows.height, 6, replace=False)], random).with_columns(known_at=known_at)
    return pl.concat([rows, revised]).sort(ORDER, maintain_order=True)


def with_another_future(rows, random, time):
    """From `time` on: other values, missing bars, a death, a new name, and revisions of the past."""
    past, future = rows.filter(pl.col("known_at") < time), jolted(rows.filter(pl.col("known_at") >= time), random)
    newcomer = future.filter(pl.col("observed_at") >= time, entity="N000").with_columns(entity=pl.lit("A"))
    future = future.filter(random.random(future.height) > 0.2, pl.col("entity") != "N001")
    past = with_revisions(past, random, pl.lit(time))
    return pl.concat([past, future, newcomer]).sort(ORDER, maintain_order=True)


@pytest.mark.parametrize("seed", range(6))
def test_what_is_known_from_t_on_changes_no_feature_member_or_cost_up_to_t(seed):
    random, (bar, per_day, horizon) = np.random.default_rng(seed), [("1d", 1, 1), ("1h", 24, 8)][seed % 2]
    panel = SyntheticPanel.draw(random, 16, 70, per_day)
    bars = panel.table(**{name: random.normal(0, 1e-3, panel.returns.shape) for name in ("funding", "x")})
    bars = bars.filter(random.random(bars.height) > 0.03)
    late = pl.col("known_at") + timedelta(days=4)
    fields = {name: with_revisions(rows, random, late) for name, rows in vintages(bars, bar).items()}
    last = int(random.integers(40, 60))
    keys = {"bar": bar, "horizons": [f"{horizon * 24 // per_day}h"], "min_names": 3, "min_dollar_volume": 2e7}
    keys["columns"] = {"x": {"transforms": ["level", "zscore:5"]}}

    def decisions(fields):
        panel = InMemory(fields, **keys)
        features = [f"{name}:{transform}" for name, series in panel.series.items() for transform in series.transforms]
        table = panel.table(horizon, *features).drop("outcome")
        return table.filter(pl.col("bar") <= last * per_day), table.filter(pl.col("bar") > last * per_day)

    before, after = decisions(fields)
    other_before, other_after = decisions({k: with_another_future(v, random, day(last)) for k, v in fields.items()})
    assert before["bar"].max() == last * per_day and min(before.count().row(0)) > 20
    assert_frame_equal(before, other_before, check_exact=True)
    assert not after.equals(other_after)


def test_a_revised_close_is_read_from_its_revision_on():
    fields = vintages(SyntheticPanel.draw(np.random.default_rng(0), 12, 90, churn=False).table())
    doubled = fields["close"].filter(entity="N000", observed_at=day(50)).with_columns(pl.col("value") * 2)
    closes = pl.concat([fields["close"], doubled.with_columns(known_at=day(55) + timedelta(hours=3))]).sort(ORDER)
    old, new = (InMemory(each).table(1, "max_return:30d") for each in (fields, fields | {"close": closes}))
    differs = (old["max_return:30d"] - new["max_return:30d"]).abs() > 1e-9
    assert new.filter(differs).select("name", "bar").rows() == [("N000", bar) for bar in range(56, 81)]


def test_no_explored_outcome_reaches_the_next_block():
    target = InMemory(vintages(SyntheticPanel.draw(np.random.default_rng(0), 20, 120).table())).target
    cut = to_microseconds(day(91))
    assert target.before(cut).rows(7).end.max() == to_microseconds(day(84))


def test_the_holdout_changes_nothing_before_it_is_read(tmp_path):
    def published(folder, change):
        lab = PanelLab(tmp_path / folder).with_factor()
        lab.keys["features"] = ["momentum", "turnover"]
        return lab.save(change(pl.read_parquet(lab.folder / "bars.parquet"))).run(presentation=True)

    first = published("one", lambda bars: bars)
    is_held = pl.col("time") >= first.specs["holdout_start"][0]

    def another_holdout(bars):
        jolt = pl.when(is_held).then(np.random.default_rng(1).lognormal(0, 0.3, bars.height)).otherwise(1)
        survives = ~is_held | ~pl.col("symbol").is_in(["N001", "N002", "N003"])
        return bars.with_columns(pl.col("open", "high", "low", "close", "volume") * jolt).filter(survives)

    second = published("other", another_holdout)
    assert "promising" in first.findings["grade"]
    for name in ("specs", "findings", "checklist", "details", "curves", "payoffs", "signals"):
        assert_frame_equal(first.table(name), second.table(name), check_exact=True)
