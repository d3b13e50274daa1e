"""Release rules: from a value's date to the time it was struck, and the time it was public."""

import re
from dataclasses import dataclass
from datetime import time
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl
from pydantic import AfterValidator


@dataclass(frozen=True)
class Clock:
    time: time
    zone: str

    @classmethod
    def parse(cls, text: str) -> Self:
        problem = f"{text!r} is no clock; write a 24-hour time and a time zone, as in '16:00 America/New_York'"
        match = re.fullmatch(r"\s*(\d\d?):(\d\d)(?::(\d\d))?\s+(\S+)\s*", text)
        if not match:
            raise ValueError(problem)
        try:
            return cls(time(int(match[1]), int(match[2]), int(match[3] or 0)), ZoneInfo(match[4]).key)
        except (ValueError, OSError, ZoneInfoNotFoundError):
            raise ValueError(problem) from None

    def on(self, date: pl.Expr, *, latest: bool = True) -> pl.Expr:
        """This time of day on each date, in UTC.

        Where daylight saving repeats or skips the hour, `latest` picks the later reading, which is the safe one for
        when a value is known. The earlier one is safe for when a price is struck.
        """
        local = date.dt.combine(self.time, "us")

        def zoned(times: pl.Expr) -> pl.Expr:
            choice = "latest" if latest else "earliest"
            return times.dt.replace_time_zone(self.zone, ambiguous=pl.lit(choice), non_existent="null")

        beside_the_gap = local + pl.duration(hours=1 if latest else -1)
        return zoned(local).fill_null(zoned(beside_the_gap)).dt.convert_time_zone("UTC")

    def __str__(self) -> str:
        return f"{self.time} {self.zone}"


def _checked_clock(text: str) -> str:
    Clock.parse(text)
    return text


def _checked_zone(zone: str) -> str:
    try:
        return ZoneInfo(zone).key
    except (ValueError, OSError, ZoneInfoNotFoundError):
        raise ValueError(f"{zone!r} is no time zone; write one such as 'UTC' or 'America/New_York'") from None


ClockText = Annotated[str, AfterValidator(_checked_clock)]
Zone = Annotated[str, AfterValidator(_checked_zone)]

START_OF_DAY = Clock(time(0), "UTC")
END_OF_DAY = Clock(time(23, 59, 59), "UTC")

PeriodName = Literal["week", "month", "quarter", "half-year", "year", "none"]
Dated = Literal["evening_before", "same_day"]


@dataclass(frozen=True)
class Timing:
    """What a study says of when a series' values are struck and come out."""

    clock: Clock | None = None
    delay_days: int | None = None
    first_seen: bool = False
    """Nothing is known before we ourselves fetched it."""
    period: PeriodName | None = None
    """What each value sums up. Like `dated`, it settles a question of the inspection, and changes no stored row."""
    dated: Dated | None = None
    """Whether a daily bar bears the date of its open, on the evening before, or of its close."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """From what `str` gave, as the catalog keeps it. That does not tell a delay of 0 from none."""
        rule, *others = text.split(", ")
        clock, days = rule.removesuffix(" days").rsplit(" + ", 1)
        words: dict[str, Any] = dict(other.split(" ") for other in others)
        parsed = None if clock == "no clock" else Clock.parse(clock)
        return cls(parsed, int(days), "first seen" in others, words.get("period"), words.get("dated"))

    @property
    def is_stated(self) -> bool:
        return self.clock is not None or bool(self.delay_days)

    def released(self, observed_at: pl.Expr) -> pl.Expr:
        delay = pl.duration(days=self.delay_days or 0)
        by_the_clock = (self.clock or END_OF_DAY).on(observed_at.dt.date() + delay)
        # A value with its own time of day is not out before that time, whatever the clock says.
        has_time_of_day = observed_at != observed_at.dt.truncate("1d")
        return pl.max_horizontal(by_the_clock, pl.when(has_time_of_day).then(observed_at + delay))

    def struck(self, observed_at: pl.Expr) -> pl.Expr:
        return (self.clock or START_OF_DAY).on(observed_at.dt.date(), latest=False)

    def __str__(self) -> str:
        sighting = ", first seen" if self.first_seen else ""
        period = f", period {self.period}" if self.period else ""
        dated = f", dated {self.dated}" if self.dated else ""
        return f"{self.clock or 'no clock'} + {self.delay_days or 0} days{sighting}{period}{dated}"
