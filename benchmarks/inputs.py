"""Synthetic studies of awkward shapes, to time the product on inputs it was not tuned to."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from grid.study import parse_study
from miner.simulation.processes import autoregression
from miner.simulation.worlds import World
from sources.source import UTC_TIME

TRANSFORMS = ["level", "change:5", "change:21", "mean:10", "zscore:63", "rank:252"]


@dataclass(frozen=True)
class Shape:
    series: int = 30
    targets: int = 16
    days: int = 6300
    decimals: int = 6
    """0 makes heavy ties."""
    gaps: int = 0
    """Stretches of 40 days that each series lacks."""
    versions: int = 1
    surviving: int = 0
    """How many series truly predict every target."""

    def world(self):
        random = np.random.default_rng(0)
        dates = np.busday_offset("2025-01-02", np.arange(-self.days, 0)).astype("datetime64[us]")
        times = pl.DataFrame({"observed_at": dates}).cast(UTC_TIME).with_columns(entity=pl.lit(""))
        driver = autoregression(random.standard_normal(self.days), 0.95)
        data = {}
        for number in range(self.series):
            values = autoregression(random.standard_normal(self.days), 0.97)
            values = driver + 0.5 * values if number < self.surviving else values
            present = np.ones(self.days, bool)
            for start in random.integers(self.days, size=self.gaps):
                present[start : start + 40] = False
            versions = [
                times.with_columns(
                    known_at=pl.col("observed_at") + pl.duration(days=30 * version, hours=12),
                    value=(values + 0.01 * version).round(self.decimals),
                ).filter(present)
                for version in range(self.versions)
            ]
            data[f"x{number}"] = {"value": pl.concat(versions).sort("observed_at", "known_at")}
        for number in range(self.targets):
            returns = 0.01 * (random.standard_normal(self.days) + 0.08 * bool(self.surviving) * np.roll(driver, 1))
            known_at = pl.col("observed_at") + pl.duration(hours=21)
            data[f"y{number}"] = {"value": times.with_columns(known_at=known_at, value=np.cumprod(1 + returns))}

        stored = {"source": "file", "path": ""}
        feature = {"family": "any", "transforms": TRANSFORMS, "revised": False}
        study = {
            "name": "shape",
            "series": {name: stored | (feature if name[0] == "x" else {"clock": "21:00 UTC"}) for name in data},
            "targets": {name: {"series": name, "class": "any", "cost_bps": 2} for name in data if name[0] == "y"},
            "pairs": [{"family": "any", "classes": ["any"], "reason": "Synthetic."}],
        }
        return World.of(parse_study(study).layout, data)


SHAPES = {
    "plain": Shape(),
    "heavy ties": Shape(decimals=0),
    "gaps": Shape(gaps=12),
    "many vintages": Shape(series=10, versions=4),
    "few long series": Shape(series=3, days=60_000),
    "many short series": Shape(series=120, targets=4, days=3600),
}
