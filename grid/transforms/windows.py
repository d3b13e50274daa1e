"""The arithmetic of the built-in transforms, compiled.

Each takes a series' values and days, a window `n`, and the first place for which a result is wanted. A result is
summed afresh from its own window: running sums would let rounding from years ago split values that should tie.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Days = NDArray[np.float64]

SEASON_HALF_WIDTH_DAYS = 7.5
DAYS_A_YEAR = 365.2425
GAPS_CONSULTED = 5

compiled = njit(cache=True, nogil=True, fastmath={"reassoc"}, error_model="numpy")


def level(values: Floats, days: Days, n: int, first: int) -> Floats:
    return values[first:]


def _earlier(values: Floats, n: int, first: int) -> Floats:
    if first >= n:
        return values[first - n : len(values) - n]
    missing = min(n - first, len(values) - first)
    return np.concatenate([np.full(missing, np.nan), values[: max(len(values) - n, 0)]])


def change(values: Floats, days: Days, n: int, first: int) -> Floats:
    return values[first:] - _earlier(values, n, first)


def simple_return(values: Floats, days: Days, n: int, first: int) -> Floats:
    now, then = values[first:], _earlier(values, n, first)
    return np.divide(now, then, out=np.full(len(now), np.nan), where=(now > 0) & (then > 0)) - 1


@compiled
def _moments(values: Floats, n: int, first: int) -> tuple[Floats, Floats]:
    """Each window's mean less its last value, and its standard deviation. Both are exactly 0 where it is constant."""
    offset, deviation = np.full(len(values) - first, np.nan), np.full(len(values) - first, np.nan)
    for last in range(max(first, n - 1), len(values)):
        window, newest = values[last - n + 1 : last + 1], values[last]
        total = squares = 0.0
        for place in range(n):
            distance = window[place] - newest
            total += distance
            squares += distance * distance
        offset[last - first] = total / n
        deviation[last - first] = np.sqrt((squares - total * total / n) / (n - 1))
    return offset, deviation


def mean(values: Floats, days: Days, n: int, first: int) -> Floats:
    start = max(first - n + 1, 0)
    sums = np.convolve(values[start:], np.ones(n), "valid") if len(values) - start >= n else values[:0]
    return np.concatenate([np.full(len(values) - first - len(sums), np.nan), sums / n])


def zscore(values: Floats, days: Days, n: int, first: int) -> Floats:
    offset, deviation = _moments(values, n, first)
    return -offset / np.where(deviation == 0, 1, deviation)


def deviation(values: Floats, n: int, first: int = 0) -> Floats:
    return _moments(values, n, first)[1]


def volatility(values: Floats, days: Days, n: int, first: int) -> Floats:
    start = max(first - n + 1, 0)
    return deviation(simple_return(values, days, 1, start), n, first - start)


@compiled
def rank(values: Floats, days: Days, n: int, first: int) -> Floats:
    ranks = np.full(len(values) - first, np.nan)
    for last in range(max(first, n - 1), len(values)):
        window, newest = values[last - n + 1 : last + 1], values[last]
        halves = 0
        for place in range(n):
            halves += (window[place] < newest) + (window[place] <= newest)
        ranks[last - first] = halves / (2 * n)
    return ranks


@compiled
def anomaly(values: Floats, days: Days, n: int, first: int) -> Floats:
    normal = np.zeros(len(values) - first)
    for years_back in range(1, n + 1):
        shift = years_back * DAYS_A_YEAR
        low = high = np.searchsorted(days, days[first] - shift - SEASON_HALF_WIDTH_DAYS)
        for place in range(first, len(values)):
            while days[low] < days[place] - shift - SEASON_HALF_WIDTH_DAYS:
                low += 1
            while days[high] <= days[place] - shift + SEASON_HALF_WIDTH_DAYS:
                high += 1
            total = 0.0
            for earlier in range(low, high):
                total += values[earlier]
            normal[place - first] += total / (high - low)
    return values[first:] - normal / n


@compiled
def usual_gap(days: Days, first: int) -> Floats:
    """The median of the last few gaps between dates, in days: the series' pace, judged from its past alone."""
    usual, median = np.zeros(len(days) - first), np.inf
    for last in range(max(first, 1), len(days)):
        oldest = max(last - GAPS_CONSULTED + 1, 1)
        for candidate in range(oldest - 1, last + 1):
            # The median of the date before is tried first, since it mostly stands.
            gap = median if candidate < oldest else days[candidate] - days[candidate - 1]
            shorter = no_longer = 0
            for other in range(oldest, last + 1):
                shorter += days[other] - days[other - 1] < gap
                no_longer += days[other] - days[other - 1] <= gap
            if 2 * shorter <= last - oldest < 2 * no_longer:
                median = gap
                break
        usual[last - first] = median
    return usual


@compiled
def last_before(
    known_at: NDArray[np.int64],
    expires_at: NDArray[np.int64],
    bounds: NDArray[np.int64],
    entities: NDArray[np.int64],
    which: NDArray[np.int64],
    times: NDArray[np.int64],
    lags: NDArray[np.int64],
) -> NDArray[np.int32]:
    """A line for each lag: the last entry of `entities[which[row]]` known strictly before the row's time less the lag.

    -1 if there is none, or it is stale.
    """
    found = np.full((len(lags), len(times)), -1, np.int32)
    for lag in range(len(lags)):
        low = stride = 0
        for row in range(len(times)):
            entity = entities[which[row]]
            if entity < 0:
                continue
            begin, end, time = bounds[entity], bounds[entity + 1], times[row] - lags[lag]
            # Rows mostly come at an even pace, so the answer is near the last one plus the last step.
            previous, guess, reach = low, min(max(low + stride, begin), end), 1
            low = high = guess
            while low > begin and known_at[low - 1] >= time:
                low, high, reach = max(low - reach, begin), low - 1, 2 * reach
            while high < end and known_at[high] < time:
                low, high, reach = high + 1, min(high + reach, end), 2 * reach
            while low < high:
                middle = (low + high) >> 1
                if known_at[middle] < time:
                    low = middle + 1
                else:
                    high = middle
            stride = low - previous
            if low > begin and time <= expires_at[low - 1]:
                found[lag, row] = low - 1
    return found
