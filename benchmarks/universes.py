"""Synthetic panels in which nothing predicts a name's return unless it is planted."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

import numpy as np
import polars as pl
from scipy.signal import lfilter

from grid.timeline import DAY, to_microseconds
from miner.stats.arrays import Floats, Mask
from sources.source import UTC_TIME

BEGINS = datetime(2018, 1, 1, tzinfo=UTC)
BENCHMARK = "N000"
DAILY_DEVIATION = 0.03
ATTRITION = 0.10
"""The share of names that leave in a year."""


def persistent(random: np.random.Generator, shape: tuple[int, int], memory: float) -> Floats:
    """An AR(1) process of variance 1 down each column, which forgets in about `memory` rows."""
    keep, shocks = 1 - 1 / memory, random.standard_normal(shape)
    shocks[1:] *= np.sqrt(1 - keep**2)
    return lfilter([1], [1, -keep], shocks, axis=0)


@dataclass(frozen=True)
class SyntheticPanel:
    """Arrays with a row for each bar and a column for each name. The first name is the benchmark, and never leaves."""

    per_day: int
    returns: Floats
    """Simple returns of mean 0: a common factor, Student-t shocks, and volatility that differs and wanders."""
    beta: Floats
    dollar_volume: Floats
    listed: Mask
    wicks: Floats

    @classmethod
    def draw(cls, random: np.random.Generator, names: int, days: int, per_day: int = 1, churn: bool = True) -> Self:
        shape, size = (days * per_day, names), DAILY_DEVIATION / per_day**0.5
        volatility = size * np.exp(
            0.25 * random.standard_normal(names) + 0.25 * persistent(random, shape, 30 * per_day)
        )
        beta, market = random.uniform(0.4, 1.6, names), size * 0.6 * random.standard_t(5, (shape[0], 1))
        returns = np.clip(beta * market + volatility * random.standard_t(5, shape) * 0.6**0.5, -0.9, 0.9)
        level = np.log(3e7 / per_day) + 1.2 * random.standard_normal(names)
        volume = np.exp(level + 0.5 * persistent(random, shape, 10 * per_day))
        born = np.where(random.random(names) < 0.3, random.integers(shape[0], size=names), 0)
        lives = random.exponential(365 * per_day / ATTRITION, names)
        age = np.arange(shape[0])[:, None] - born
        listed = ((age >= 0) & (age < lives)) | (np.arange(names) == 0) | (not churn)
        return cls(per_day, returns, beta, volume, listed, volatility * random.exponential(0.5, shape))

    def table(self, drift: Floats | float = 0.0, **columns: Floats) -> pl.DataFrame:
        """Long OHLCV with further `columns`. `drift` is added to the returns."""
        growth = np.maximum(1 + self.returns + drift, 0.01)
        close = 100 * np.cumprod(growth, axis=0)
        # An open is a trade of its own, a hair away from the last close.
        opens = close / growth * (1 + np.roll(self.returns, len(close) // 2, axis=0) / 1000)
        fields = {
            "open": opens,
            "close": close,
            "volume": self.dollar_volume / close,
            **columns,
            "high": np.maximum(opens, close) * (1 + self.wicks),
            "low": np.minimum(opens, close) / (1 + self.wicks[::-1]),
        }
        name, bar = np.nonzero(self.listed.T)
        keys = {
            "time": pl.Series(to_microseconds(BEGINS) + bar * (DAY // self.per_day)).cast(UTC_TIME),
            "symbol": pl.Series([f"N{number:03d}" for number in range(close.shape[1])]).gather(name),
        }
        return pl.DataFrame(
            keys | {field: values[bar, name] for field, values in fields.items()},
            nan_to_null=True,
        )
