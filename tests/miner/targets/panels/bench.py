"""Synthetic panels: in memory for the arithmetic, and in real files for the whole pipeline."""

from datetime import timedelta

import numpy as np
import polars as pl

from benchmarks.universes import BEGINS, BENCHMARK, DAILY_DEVIATION, SyntheticPanel, persistent
from grid.study import parse_study
from miner.search.features import Feature
from miner.targets.panels.target import PanelTarget
from sources.panels.bars import closing_time
from sources.store.vintages import VINTAGES
from tests.lab import Lab

KEYS = {"source": "file", "path": "bars.parquet", "benchmark": BENCHMARK}
NAMES, DAYS = 50, 1200
STRONG = 0.14
"""Daily deviations of return for each deviation of a factor: far above every bar, yet below the Sharpe cap."""


def day(number):
    return BEGINS + timedelta(days=number)


def vintages(bars, bar="1d"):
    """A long table as the store would hold it."""
    bars = bars.with_columns(dollar_volume=pl.col("volume") * pl.col("close"))
    bars = bars.rename({"symbol": "entity", "time": "observed_at"}).sort("entity", "observed_at")
    return {
        field: bars.select("entity", "observed_at", known_at=closing_time(bar), value=field).drop_nulls()
        for field in bars.drop("entity", "observed_at").columns
    }


class InMemory:
    def __init__(self, fields, **keys):
        layout = parse_study({"name": "test", "panels": {"coins": KEYS | keys}}).layout

        def read(feed, field):
            return fields.get(field if feed == "coins" else feed.rpartition(".")[2], VINTAGES.frame())

        self.read, self.series = read, {series.name.rpartition(".")[2]: series for series in layout.features}
        self.target = PanelTarget.build(layout.targets[0], read)

    def feature(self, name):
        return Feature.build(self.series[name], self.read)

    def table(self, horizon, *features):
        """The rows of a horizon, with a column for each `feature:transform`."""
        rows, tickers = self.target.rows(horizon), np.array(self.target.universe.tickers)
        columns = {"bar": rows.period, "name": tickers[rows.place], "outcome": rows.outcome, "cost": rows.unit_cost}
        for feature in features:
            name, _, transform = feature.partition(":")
            columns[feature] = self.feature(name).values(rows, 0, transform)
        return pl.DataFrame(columns, nan_to_null=True)


class PanelLab(Lab):
    def __init__(self, folder, seed=0, names=NAMES, days=DAYS, **shape):
        super().__init__(folder)
        self.random = np.random.default_rng(seed)
        self.panel = SyntheticPanel.draw(self.random, names, days, **shape)
        # The benchmark moves with the market, so that no test hangs on the luck of one name.
        self.panel.returns[:, 0] = self.panel.returns.mean(axis=1)
        self.keys = KEYS | {"horizons": ["1d", "3d"], "features": [], "revised": False}
        self.study = {"name": "lab", "panels": {"coins": self.keys}}

    def factor(self):
        factor = persistent(self.random, self.panel.returns.shape, 20 * self.panel.per_day)
        factor[:, 0] = 0
        return factor

    def drift(self, factor, edge=STRONG):
        """Each bar's factor moves the next bar's return. `edge` may vary by bar."""
        earlier = np.vstack([np.zeros_like(factor[:1]), factor[:-1]])
        return np.reshape(edge, (-1, 1)) * DAILY_DEVIATION / self.panel.per_day * earlier

    def bars(self, drift=0.0, **columns):
        self.keys["columns"] = [name for name in columns if name != "funding"]
        return self.save(self.panel.table(drift, **columns))

    def save(self, bars):
        bars.write_parquet(self.folder / "bars.parquet")
        return self

    def with_factor(self, edge=STRONG):
        factor = self.factor()
        return self.bars(self.drift(factor, edge), x=factor)

    def finding(self, series="columns.x", **arguments):
        return super().finding(f"coins.{series}", "coins", **arguments)

    def details(self, finding):
        rows = self.results.table("details").filter(finding_id=finding["finding_id"])
        return {(row["section"], row["label"]): row["text"] or row["value"] for row in rows.iter_rows(named=True)}
