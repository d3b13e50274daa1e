"""The arithmetic of a panel's features. Each looks back from some bars over a window that ends with them."""

import numpy as np
from numba import njit
from scipy.ndimage import maximum_filter1d

from grid.panels.bars import Indices, Stretch
from grid.timeline import Floats

VOLUME_BASE_WINDOWS = 30
"""A volume surprise compares the last window with a base this many times as long."""
_TIE_DIGITS = 12
"""Sums of equal payments must tie, whatever rounding the running total has gathered."""


@njit(cache=True, nogil=True, error_model="numpy")
def _sums_and_counts(values: Floats, at: Indices, window: int) -> tuple[Floats, Floats]:
    """Of the values that are not NaN."""
    tickers = values.shape[1]
    sums, counts = np.empty((len(at), tickers)), np.empty((len(at), tickers))
    total, count, done = np.zeros(tickers), np.zeros(tickers), 0
    for place, last in enumerate(at):
        for bar in range(done, last + 1):
            for ticker in range(tickers):
                entering, leaving = values[bar, ticker], values[bar - window, ticker] if bar >= window else np.nan
                enters, leaves = not np.isnan(entering), not np.isnan(leaving)
                total[ticker] += (entering if enters else 0.0) - (leaving if leaves else 0.0)
                count[ticker] += enters - leaves
        done = last + 1
        for ticker in range(tickers):
            sums[place, ticker], counts[place, ticker] = total[ticker] if count[ticker] else 0.0, count[ticker]
    return sums, counts


def _mean(values: Floats, at: Indices, window: int) -> Floats:
    sums, counts = _sums_and_counts(values, at, window)
    return sums / counts


def _highest(values: Floats, at: Indices, window: int) -> Floats:
    return maximum_filter1d(np.fmax(values, -np.inf), window, axis=0, origin=(window - 1) // 2)[at]


def momentum(bars: Stretch, at: Indices, window: int) -> Floats:
    return np.expm1(bars.log_close[at] - bars.log_close[at - window])


def reversal(bars: Stretch, at: Indices, window: int) -> Floats:
    return -momentum(bars, at, window)


def volatility(bars: Stretch, at: Indices, window: int) -> Floats:
    return np.sqrt(np.maximum(_mean(bars.returns**2, at, window) - _mean(bars.returns, at, window) ** 2, 0))


def skewness(bars: Stretch, at: Indices, window: int) -> Floats:
    squares = bars.returns**2
    first, second = _mean(bars.returns, at, window), _mean(squares, at, window)
    third = _mean(np.multiply(squares, bars.returns, squares), at, window)
    variance = second - first**2
    return (third - first * (3 * second - 2 * first**2)) / (variance * np.sqrt(variance))


def max_return(bars: Stretch, at: Indices, window: int) -> Floats:
    return np.expm1(_highest(bars.returns, at, window))


def beta(bars: Stretch, at: Indices, window: int) -> Floats:
    """To the mean return of the listed names."""
    returns, listed = bars.returns, ~np.isnan(bars.returns)
    market = (returns.sum(axis=1, where=listed) / listed.sum(axis=1))[:, None]
    drift = _mean(market, at, window)
    covariance = _mean(returns * market, at, window) - _mean(returns, at, window) * drift
    return covariance / (_mean(market**2, at, window) - drift**2)


def bar_range(bars: Stretch, at: Indices, window: int) -> Floats:
    return _mean(np.log(bars.fields("high") / bars.fields("low")), at, window)


def close_location(bars: Stretch, at: Indices, window: int) -> Floats:
    """0 for closes at the low, 1 for closes at the high."""
    low, span = bars.fields("low"), bars.fields("high") - bars.fields("low")
    span[span <= 0] = np.nan
    return _mean(np.divide(bars.fields("close") - low, span, span), at, window).round(_TIE_DIGITS)


def distance_from_high(bars: Stretch, at: Indices, window: int) -> Floats:
    """Below the highest close."""
    return np.expm1(bars.log_close[at] - _highest(bars.log_close, at, window))


def turnover(bars: Stretch, at: Indices, window: int) -> Floats:
    """Dollar volume a bar. A bar that is missing had none."""
    return _sums_and_counts(bars.fields("dollar_volume"), at, window)[0] / window


def volume_surprise(bars: Stretch, at: Indices, window: int) -> Floats:
    return turnover(bars, at, max(window // VOLUME_BASE_WINDOWS, 1)) / turnover(bars, at, window)


def illiquidity(bars: Stretch, at: Indices, window: int) -> Floats:
    """Amihud's: the absolute return per dollar traded."""
    impact = np.abs(bars.returns / bars.fields("dollar_volume"))
    impact[np.isinf(impact)] = np.nan
    return _mean(impact, at, window)


def funding(bars: Stretch, at: Indices, window: int) -> Floats:
    """The sum of the payments, if the window has some in its first third and its last."""
    paid, third = bars.fields("funding"), max(window // 3, 1)
    early, late = (_sums_and_counts(paid, ends, third)[1] for ends in (at - window + third, at))
    return np.where(early * late > 0, _sums_and_counts(paid, at, window)[0].round(_TIE_DIGITS), np.nan)
