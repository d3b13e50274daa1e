"""A panel's stored fields as arrays, with a row for each bar and a column for each ticker."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numba import njit
from numpy.typing import NDArray

from grid.far_dates import far_from_the_rest
from grid.layout import Read
from grid.panels.pace import MONTHLY, bars_in_days
from grid.panels.repeats import repeated_bars
from grid.timeline import DAY, Floats, Times
from sources.store.vintages import KEY, is_first_of

Indices = NDArray[np.int64]
Listings = NDArray[np.int32]
"""For each bar and ticker, the bar on which its present listing began; -1 while it is not listed."""

GAP_DAYS = 3
"""A ticker that misses this many days of the panel's bars has left. If it returns, it is a new name."""
LONGEST_CLOSURE = 10 * DAY
"""After a longer hole in the whole panel, every ticker is a new name."""
THIN_SHARE, THIN_DAYS = 0.25, 5
"""A time with under this share of the bars of the last days' fullest, such as a holiday with a stray row, is no bar."""
_SECOND = 1_000_000


@dataclass(frozen=True)
class Versions:
    """One field: its values as they stood when each bar closed, and those that came later, in order of arrival."""

    on_time: Floats
    late_at: Times
    late_cells: tuple[Indices, Indices]
    late_values: Floats
    is_empty: bool

    def as_of(self, time: int, begin: int = 0, end: int | None = None) -> Floats:
        values, (bars, tickers) = self.on_time[begin:end], self.late_cells
        wanted = np.flatnonzero((self.late_at <= time) & (bars >= begin) & (bars < begin + len(values)))
        if len(wanted):
            values = values.copy()
            values[bars[wanted] - begin, tickers[wanted]] = self.late_values[wanted]
        return values

    @property
    def latest(self) -> Floats:
        return self.as_of(np.iinfo(np.int64).max)


@dataclass(frozen=True)
class Stretch:
    """Consecutive bars as they looked at one time. A field is NaN where a ticker has no bar."""

    fields: Callable[[str], Floats]
    listings: Listings

    @cached_property
    def log_close(self) -> Floats:
        """Carried over the short pauses within a listing."""
        return _carried(np.log(self.fields("close")), self.listings)

    @cached_property
    def returns(self) -> Floats:
        """Logarithmic; NaN on a listing's first bar."""
        returns = np.full_like(self.log_close, np.nan)
        np.subtract(self.log_close[1:], self.log_close[:-1], returns[1:], where=self.listings[1:] == self.listings[:-1])
        return returns


Measure = Callable[[Stretch, Indices, int], Floats]
"""For some bars of a stretch, a figure for each ticker from a window of so many bars that ends there."""


class Bars:
    _loaded: "WeakKeyDictionary[Read, dict[str, Bars]]" = WeakKeyDictionary()
    _loading = threading.RLock()

    @classmethod
    def of(cls, read: Read, feed: str, per_day: float, fields: Sequence[str]) -> "Bars":
        """With these fields loaded. All that is built from one `read` shares the arrays."""
        with cls._loading:
            loaded = cls._loaded.setdefault(read, {})
            if feed not in loaded:
                loaded[feed] = cls(read(feed, "close"), read(feed, "dollar_volume"), per_day)
            bars = loaded[feed]
            for field in fields:
                if field not in bars.versions:
                    bars.versions[field] = bars._spread(bars._without_repeats(read(feed, field)))
            return bars

    def __init__(self, closes: pl.DataFrame, volumes: pl.DataFrame, per_day: float) -> None:
        self.repeats = repeated_bars(closes, volumes, per_day)
        closes = self._without_repeats(closes)
        self._entry_times: dict[tuple[tuple[int, ...], int], tuple[Times, Times]] = {}
        self.tickers = tuple(closes["entity"].rle().struct.field("value"))
        times = _calendar(closes, per_day)
        days, day = np.unique(times // DAY, return_inverse=True)
        is_stray = far_from_the_rest(days)[day]
        self.starts, self.strays = times[~is_stray], times[is_stray]
        self.known_at: Times = bar_ends(self.starts, per_day) - _SECOND
        self.versions = {"close": self._spread(closes), "dollar_volume": self._spread(self._without_repeats(volumes))}
        self.listings = _listings(
            self.versions["close"].on_time, self.starts, self.known_at, bars_in_days(GAP_DAYS, per_day)
        )
        self._whole = self._stretch(self.versions, np.iinfo(np.int64).min, 0, len(self.starts), self.listings)

    def _without_repeats(self, vintages: pl.DataFrame) -> pl.DataFrame:
        if self.repeats.is_empty():
            return vintages
        return vintages.join(self.repeats, on=self.repeats.columns, how="anti", maintain_order="left")

    @staticmethod
    def _stretch(versions: Mapping[str, Versions], time: int, begin: int, end: int, listings: Listings) -> Stretch:
        return Stretch(lambda field: versions[field].as_of(time, begin, end), listings[begin:end])

    def _spread(self, vintages: pl.DataFrame) -> Versions:
        shape = len(self.starts), len(self.tickers)
        on_time = np.full(shape, np.nan) if vintages.height else np.broadcast_to(np.nan, shape)
        numbers, begin = {ticker: number for number, ticker in enumerate(self.tickers)}, 0
        late = [(np.empty(0, np.int64),) * 3 + (np.empty(0),)]
        columns = [vintages[column].to_physical().to_numpy() for column in ("observed_at", "known_at", "value")]
        for size, ticker in vintages["entity"].rle().struct.unnest().rows():
            (times, known_at, values), begin = [column[begin : begin + size] for column in columns], begin + size
            if ticker not in numbers:
                continue
            bars = _places(self.starts, times)
            is_late = known_at > self.known_at[bars]
            prompt, tardy = (bars >= 0) & ~is_late, (bars >= 0) & is_late
            on_time[bars[prompt], numbers[ticker]] = values[prompt]
            if tardy.any():
                late.append((known_at[tardy], bars[tardy], np.full(tardy.sum(), numbers[ticker]), values[tardy]))
        late_at, bars, tickers, values = map(np.concatenate, zip(*late, strict=True))
        order = np.argsort(late_at, kind="stable")
        return Versions(on_time, late_at[order], (bars[order], tickers[order]), values[order], vintages.is_empty())

    def before_rebalances(self, horizons: Sequence[int]) -> Indices:
        """The bars whose close a rebalance reads, and the newest. Horizon h rebalances as every h-th bar opens."""
        every = np.arange(len(self.starts))
        return every[np.any([(every + 1) % horizon == 0 for horizon in horizons], axis=0) | (every == len(every) - 1)]

    def entry_times(self, horizons: tuple[int, ...], shelf_life: int) -> tuple[Times, Times]:
        """When those bars were known and when they go stale, ticker after ticker. Every feature shares one copy."""
        if (horizons, shelf_life) not in self._entry_times:
            known_at = np.tile(self.known_at[self.before_rebalances(horizons)], len(self.tickers))
            self._entry_times[horizons, shelf_life] = known_at, known_at + shelf_life
        return self._entry_times[horizons, shelf_life]

    def measured(self, measure: Measure, fields: Sequence[str], at: Indices, window: int) -> Floats:
        """Each figure from the versions known when its bar closed; NaN unless one listing spans the whole window."""
        figures = np.full((len(at), len(self.tickers)), np.nan)
        arrivals = np.concatenate([self.versions[field].late_at for field in ("close", *fields)])
        revised_from = np.unique(np.searchsorted(self.known_at[at], arrivals))
        edges = np.maximum([0, *revised_from, len(at)], np.searchsorted(at, window))
        for first, end in pairwise(np.unique(edges)):
            bars, stretch, begin = at[first:end], self._whole, 0
            if len(revised_from) and first >= revised_from[0]:
                begin = bars[0] - window
                stretch = self._stretch(self.versions, self.known_at[bars[0]], begin, bars[-1] + 1, self.listings)
            with np.errstate(all="ignore"):
                figures[first:end] = measure(stretch, bars - begin, window)
        figures[~(self.listed_for(at, window) & np.isfinite(figures))] = np.nan
        return figures

    def listed_for(self, at: Indices, bars: int) -> NDArray[np.bool_]:
        began = self.listings[at]
        return (began >= 0) & (began <= (at - bars)[:, None])


def bar_ends(starts: Times, per_day: float) -> Times:
    if per_day == MONTHLY:
        months = starts.astype("datetime64[us]").astype("datetime64[M]")
        return (months + np.timedelta64(1, "M")).astype("datetime64[us]").astype(np.int64)
    return starts + round(DAY / per_day)


def _calendar(closes: pl.DataFrame, per_day: float) -> Times:
    times = closes.select(pl.col("observed_at").to_physical().filter(is_first_of(*KEY))).to_series()
    fullest = pl.col("count").rolling_max(bars_in_days(THIN_DAYS, per_day) + 1, min_samples=1)
    counts = times.value_counts().sort("observed_at")
    return counts.filter(pl.col("count") >= THIN_SHARE * fullest)["observed_at"].to_numpy(writable=True)


@njit(cache=True, nogil=True)
def _places(calendar: Times, times: Times) -> Indices:
    """Of times in order; -1 for one that is not in the calendar."""
    places, place = np.full(len(times), -1), 0
    for row, time in enumerate(times):
        while place < len(calendar) and calendar[place] < time:
            place += 1
        if place < len(calendar) and calendar[place] == time:
            places[row] = place
    return places


@njit(cache=True, nogil=True)
def _listings(close: Floats, starts: Times, ends: Times, gap: int) -> Listings:
    listings = np.empty(close.shape, np.int32)
    began, missed = np.full(close.shape[1], -1, np.int32), np.zeros(close.shape[1], np.int64)
    for bar in range(len(close)):
        if bar and ends[bar] - ends[bar - 1] > max(LONGEST_CLOSURE, ends[bar] - starts[bar] + DAY):
            began[:] = -1
        for ticker in range(close.shape[1]):
            missed[ticker] = missed[ticker] + 1 if np.isnan(close[bar, ticker]) else 0
            if missed[ticker] >= gap:
                began[ticker] = -1
            elif not missed[ticker] and began[ticker] < 0:
                began[ticker] = bar
            listings[bar, ticker] = began[ticker]
    return listings


@njit(cache=True, nogil=True)
def _carried(values: Floats, listings: Listings) -> Floats:
    for bar in range(1, len(values)):
        for ticker in range(values.shape[1]):
            if np.isnan(values[bar, ticker]) and listings[bar, ticker] >= 0:
                values[bar, ticker] = values[bar - 1, ticker]
    return values
