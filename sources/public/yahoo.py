"""Yahoo's chart service: daily closes, with dividends reinvested."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import quote
from zoneinfo import ZoneInfo

import polars as pl
from pydantic import AliasPath, BaseModel, Field, model_validator

from sources.errors import SourceError
from sources.net.reply import Reply
from sources.net.service import Service
from sources.public.adapter import DAY, Adapter, UnixSeconds, midnight, stamped, stored_values
from sources.public.adjusted import ROUNDING, SETTLING, US_CLOSE, as_index
from sources.public.cboe import US_SYMBOL, CboeEtf
from sources.release import Clock, ClockText
from sources.source import UTC_TIME, Batch, Request

_SHARES = {"EQUITY", "ETF", "MUTUALFUND"}


class _Meta(BaseModel):
    symbol: str
    instrumentType: str
    exchangeTimezoneName: str
    dataGranularity: Literal["1d"]
    session_end: datetime = Field(validation_alias=AliasPath("currentTradingPeriod", "regular", "end"))


class _Chart(BaseModel):
    meta: _Meta = Field(validation_alias=AliasPath("chart", "result", 0, "meta"))
    opens: list[UnixSeconds] = Field([], validation_alias=AliasPath("chart", "result", 0, "timestamp"))
    closes: list[float | None] = Field(
        [], validation_alias=AliasPath("chart", "result", 0, "indicators", "adjclose", 0, "adjclose")
    )


class Yahoo(Adapter):
    """A total-return index that starts at 100. Currencies, indices and futures are as quoted.

    A share or fund is taken to close at 16:00 in New York, also on the few days when that market closes at 13:00.
    Anything else is refused until you say when it closes, as in `closes = "15:30 Asia/Tokyo"`. Futures join contracts
    without adjustment, so their roll gaps look like returns. A dividend or split changes no stored value, and a
    corrected bar is a revision.

    A close is fetched from 30 minutes later, and a night fetches the whole history. The last close is reported to be
    empty from about 20:00 to 22:00 in New York. That is noted, and the close keeps its time.

    With `fallback = "cboe_etf"`, Cboe's prices stand in until Yahoo has answered once. They are a series of their
    own, never spliced with Yahoo's, and share its holdout. They lack dividends, so a finding on them stops at
    `promising` and spends no read. When Yahoo answers, that finding leaves the study and the idea is tested anew.
    """

    service = Service("yahoo", "https://query1.finance.yahoo.com", spacing=2)
    terms = "Yahoo Finance, unofficial: personal use only"
    gets_revised = False
    example: ClassVar = {"symbol": "SPY"}

    symbol: Annotated[str, Field(min_length=1)]
    closes: ClockText | None = None
    """When the market closes. Needed for anything but a share or fund that is listed in New York."""
    since: date = date(1990, 1, 1)
    fallback: Annotated[Literal["cboe_etf"] | None, Field(exclude=True)] = None
    """It is left out of the series' origin, since it changes nothing in what Yahoo sends."""

    @model_validator(mode="after")
    def _cboe_could_have_it(self) -> Self:
        if self.fallback and (self.closes or not re.match(US_SYMBOL, self.symbol)):
            raise ValueError("`fallback` is only for a fund that is listed in New York, with a symbol such as 'SPY'")
        return self

    @property
    def stand_in(self) -> CboeEtf | None:
        return CboeEtf(symbol=self.symbol, since=self.since) if self.fallback else None

    @property
    def knows_its_timing(self) -> bool:
        return self.closes is None

    @property
    def default_clock(self) -> str:
        return self.closes or US_CLOSE

    def batches(self, request: Request) -> Iterator[Batch]:
        query: dict[str, str | int] = {
            "period1": int(midnight(self.since).timestamp()),
            "period2": int((request.now + timedelta(days=1)).timestamp()),
            "interval": "1d",
            "events": "capitalGain|div|split",
            "includeAdjustedClose": "true",
        }
        reply = request.http().get(self.service, f"/v8/finance/chart/{quote(self.symbol, safe='')}", query)
        chart = reply.json(_Chart)
        clock = Clock.parse(self.default_clock)
        self._check(chart, clock, reply)
        opened = pl.from_epoch("open", "s").cast(UTC_TIME).dt.convert_time_zone(clock.zone)
        bars = pl.DataFrame({"open": chart.opens, "value": chart.closes}, {"open": pl.Int64, "value": pl.Float64})
        bars = bars.select(date=opened.dt.date(), value="value")
        if request.now - SETTLING < chart.meta.session_end:
            bars = bars.filter(pl.col("date") < chart.meta.session_end.astimezone(ZoneInfo(clock.zone)).date())
        if chart.meta.instrumentType in _SHARES:
            batch = as_index(bars, clock.on(DAY), request)
        else:
            batch = stamped(bars, clock.on(DAY), tolerance=ROUNDING)
        yield _awaiting_the_last_close(batch, bars, clock, request)

    def _check(self, chart: _Chart, clock: Clock, reply: Reply) -> None:
        meta = chart.meta
        if meta.symbol.upper() != self.symbol.upper():
            raise reply.unexpected(f"it is the chart of {meta.symbol!r}")
        if not chart.opens or len(chart.opens) != len(chart.closes):
            raise reply.unexpected(f"it has {len(chart.opens)} dates and {len(chart.closes)} adjusted closes")
        # Under New York's clock, another market's close would be usable before it was struck, or the reverse.
        if meta.exchangeTimezoneName != clock.zone or not (self.closes or meta.instrumentType in _SHARES):
            raise SourceError(
                f"{self.symbol} ({meta.instrumentType!r}) trades in the time zone {meta.exchangeTimezoneName!r}; "
                "say when it closes there, as in closes = '15:30 Asia/Tokyo'"
            )


def _awaiting_the_last_close(batch: Batch, bars: pl.DataFrame, clock: Clock, request: Request) -> Batch:
    """Yahoo is reported to blank the day's close for some hours of the evening. It was public all the same."""
    with_a_close = pl.concat([bars.drop_nulls("value"), stored_values(request)])["date"]
    blank = bars.tail(1).filter(~DAY.is_in(with_a_close.implode()))
    if blank.is_empty():
        return batch
    note = (
        f"Yahoo's close of {blank['date'].item()} is empty, so it waits for the next ingest. That is reported to "
        "happen from 20:00 to 22:00 in New York"
    )
    return replace(batch, notes=(note,), whole_until=blank.select(clock.on(DAY)).item())
