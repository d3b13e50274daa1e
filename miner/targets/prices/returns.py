"""A series of returns as the price that they compound to."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from miner.stats.arrays import Floats
from miner.targets.interface import periods_a_year
from sources.errors import InputError
from sources.units import WHOLE, ReturnUnit

MISSING_CODES = (-0.99, -0.999, -0.9999)
"""As returns: -99, -99.9 and -99.99 in percent. Kenneth French's files use the last for no value."""
FEWEST_TO_JUDGE = 20
WILDEST = 3.0
"""The yearly volatility that a median move implies. The wildest coins have half of it."""
CALMEST = 0.01
"""A yearly volatility. Fractions that are read as percent stay under it, unless their asset has one of 100%."""
RISKY_SHARE = 0.25
"""Of returns that are losses. Cash is calm in any unit, and has none."""
DEVIATIONS_A_MEDIAN_MOVE = 1.48


def compounded(name: str, rows: pl.DataFrame, unit: ReturnUnit) -> Floats:
    """The price at the end of each row's period. A total loss is a price of 0, and the next return starts afresh."""
    returns = rows["value"].to_numpy() / WHOLE[unit]
    _require_possible(name, rows, returns, unit)
    is_total_loss = returns == -1
    return np.where(is_total_loss, 0, np.cumprod(np.where(is_total_loss, 1, 1 + returns)))


def _require_possible(name: str, rows: pl.DataFrame, returns: Floats, unit: ReturnUnit) -> None:
    stated = f'target {name!r} has unit = "{unit}"'
    if len(returns) >= FEWEST_TO_JUDGE:
        to_a_year = np.sqrt(periods_a_year(rows["observed_at"].dt.epoch("us").to_numpy()))
        usual = float(np.median(np.abs(returns)))
        if usual * DEVIATIONS_A_MEDIAN_MOVE * to_a_year > WILDEST:
            other_unit = 'unit = "percent", if they are in percent; or ' if unit == "fraction" else ""
            raise InputError(
                f"{stated}, which makes its usual return {usual:.0%} a row. Write {other_unit}"
                'kind = "price", if they are prices; a gain of 1% is not written 1.01.'
            )
        volatility = returns.std() * to_a_year
        if unit == "percent" and volatility < CALMEST and (returns < 0).mean() > RISKY_SHARE:
            raise InputError(
                f'{stated}, which leaves it a volatility of {volatility:.2%} a year. Write unit = "fraction"; if it '
                "is truly so calm, divide its values by 100 first."
            )
    is_code = np.isclose(returns[:, None], MISSING_CODES, rtol=0, atol=1e-9).any(axis=1)
    if len(impossible := np.flatnonzero((returns < -1) | is_code)):
        day, value = rows.select("observed_at", "value").row(int(impossible[0]))
        other_unit = ' If the returns are in percent, write unit = "percent".' if unit == "fraction" else ""
        raise InputError(
            f"{stated}, so its {value:g} on {day:%Y-%m-%d} is a loss of {-value / WHOLE[unit]:.2%}.{other_unit} If it "
            f"stands for no value, give the series missing = [{value:g}], and ingest it with `--restate`."
        )


@dataclass(frozen=True)
class StoredReturns:
    """Turns returns as they are stored into steps whose signs a simulation may flip, and back."""

    unit: ReturnUnit

    def steps(self, values: Floats) -> Floats:
        growth = 1 + values[1:] / WHOLE[self.unit]
        return np.log(np.where(growth > 0, growth, 1))

    def path(self, first: float, total: Floats) -> Floats:
        return np.append(first, WHOLE[self.unit] * np.expm1(np.diff(total)))[: len(total)]
