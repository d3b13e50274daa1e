"""Simulated markets: 16 targets, 36 series and 34,560 specs over 25 years, with or without planted edges."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl

from grid.layout import Layout
from grid.study import parse_study
from miner.simulation.prices import EDGE_SIZES, EDGE_UNIT
from miner.simulation.processes import autoregression, garch_volatility, heavy_tailed
from miner.simulation.worlds import Data, World
from miner.stats.arrays import Floats
from sources.source import UTC_TIME

TARGET_CORRELATION = 0.25
POSITIONING_CORRELATION = 0.6
DAILY_VOLATILITY, DAILY_DRIFT = 0.01, 0.0002
PERSISTENCES = (0.95, 0.7, 0.99, 0.998)
TRANSFORMS = ["zscore:63", "zscore:252", "change:5", "change:21", "change:63"]
CLOSE_HOUR = 21


@dataclass(frozen=True)
class Markets:
    """Targets have Student-t(5) shocks, a common factor, GJR-GARCH volatility and a small drift.

    The features are AR(1) series, weekly positioning that moves with a target's shocks, prices and volatilities.
    """

    edge_sizes: ClassVar[tuple[float, ...]] = EDGE_SIZES
    edge_unit: ClassVar[str] = EDGE_UNIT

    days: int = 6300
    targets: int = 16
    of_each_persistence: int = 4
    """The series of persistence 0.95 carry the edges, one each."""
    positioning: int = 10
    prices: int = 8
    volatilities: int = 2
    return_autocorrelation: float = 0.0
    """Above 0, prices are smoothed. Their past then truly predicts them, so it is left out of the features."""

    def draw(self, random: np.random.Generator, edge: float) -> World:
        shocks = heavy_tailed(random, self.targets, self.days, TARGET_CORRELATION)
        volatility = np.array([garch_volatility(each) for each in shocks])
        made_from = heavy_tailed(random, self.targets, self.days) if self.return_autocorrelation else shocks
        features = self._features(random, made_from, volatility)

        moves = np.array([autoregression(each, self.return_autocorrelation) for each in volatility * shocks])
        planted = []
        for number, target in enumerate(random.permutation(self.targets)[: self.of_each_persistence if edge else 0]):
            moves[target, 1:] += edge * features[f"ar0.95_{number}"][:-1]
            planted.append((f"ar0.95_{number}", f"target{target}"))
        prices = 100 * np.cumprod(1 + np.maximum(DAILY_DRIFT + DAILY_VOLATILITY * moves, -0.9), axis=1)

        closes = {f"target{number}": price for number, price in enumerate(prices)}
        data = _dated(closes, hours_late=0) | _dated(features, hours_late=-0.1)
        # Tuesday's positions come out on Friday.
        for name in (name for name in features if name.startswith("positioning")):
            weekly = data[name]["value"].gather_every(5, offset=1)
            data[name] = {"value": weekly.with_columns(pl.col("known_at").dt.offset_by("3d"))}
        return World.of(_layout(self, tuple(features)), data, planted)

    def _features(self, random: np.random.Generator, shocks: Floats, volatility: Floats) -> dict[str, Floats]:
        features = {
            f"ar{persistence}_{number}": autoregression(random.standard_normal(self.days), persistence)
            for persistence in PERSISTENCES
            for number in range(self.of_each_persistence)
        }
        for number in range(self.positioning):
            own = (1 - POSITIONING_CORRELATION**2) ** 0.5 * random.standard_normal(self.days)
            features[f"positioning{number}"] = autoregression(POSITIONING_CORRELATION * shocks[number] + own, 0.99)
        if self.return_autocorrelation:
            features |= {f"price{n}": 100 * np.exp(DAILY_VOLATILITY * np.cumsum(shocks[n])) for n in range(self.prices)}
            volatility = np.array([garch_volatility(each) for each in shocks[: self.volatilities]])
        return features | {f"volatility{number}": volatility[number] for number in range(self.volatilities)}


def _dated(series: dict[str, Floats], hours_late: float) -> Data:
    days = len(next(iter(series.values())))
    dates = np.busday_offset(np.datetime64("1995-01-02"), np.arange(days)).astype("datetime64[us]")
    known_at = dates + np.timedelta64(round(60 * (CLOSE_HOUR + hours_late)), "m")
    times = pl.DataFrame({"observed_at": dates, "known_at": known_at}).cast(UTC_TIME).with_columns(entity=pl.lit(""))
    return {name: {"value": times.with_columns(value=values)} for name, values in series.items()}


@cache
def _layout(markets: Markets, features: tuple[str, ...]) -> Layout:
    stored, as_feature = {"source": "file", "path": ""}, {"family": "any", "transforms": TRANSFORMS, "revised": False}
    series = dict.fromkeys(features, stored | as_feature)
    for number in range(markets.targets):
        is_feature = number < markets.prices and not markets.return_autocorrelation
        series[f"target{number}"] = stored | {"clock": f"{CLOSE_HOUR}:00 UTC"} | (as_feature if is_feature else {})
    targets = {name: {"series": name, "class": "any", "cost_bps": 2} for name in series if name.startswith("target")}
    pairs = [{"family": "any", "classes": ["any"], "reason": "Simulated."}]
    study = {"name": "markets", "series": series, "targets": targets, "pairs": pairs}
    return parse_study(study, folder=Path()).layout
