"""US Treasury par yields, and the slope between two of them."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import ClassVar, Literal

import polars as pl

from sources.net.service import Service
from sources.public.adapter import DAY, NEW_YORK_NIGHT, Adapter, stamped
from sources.public.whole_csv import whole_csv
from sources.source import Batch, Request

Tenor = Literal[
    "1 Mo", "2 Mo", "3 Mo", "4 Mo", "6 Mo", "1 Yr", "2 Yr", "3 Yr", "5 Yr", "7 Yr", "10 Yr", "20 Yr", "30 Yr"
]
_PATH = "/resource-center/data-chart-center/interest-rates/daily-treasury-rates.csv"
_NEW_YEAR_BREAK = timedelta(days=5)


class Treasury(Adapter):
    """A par yield in percent, or with `minus` the slope between two tenors.

    It is known at 23:59 in New York on its date. A night fetches this year. The first fetch is reported to take up to
    20 s for each year.
    """

    service = Service("treasury", "https://home.treasury.gov")
    terms = "US Treasury: public domain"
    gets_revised = False
    example: ClassVar = {"tenor": "10 Yr"}

    tenor: Tenor
    minus: Tenor | None = None
    since: date = date(1990, 1, 1)

    @property
    def default_clock(self) -> str:
        # Quotes are taken near 15:30. As the start of a target's row, an earlier time is the safe one.
        return "15:00 America/New_York"

    def batches(self, request: Request) -> Iterator[Batch]:
        today = request.now.date()
        tenors = [tenor for tenor in (self.tenor, self.minus) if tenor]
        for year in range(self.resume_from(request, overlap_days=30).year, today.year + 1):
            first_is_due = today > date(year, 1, 1) + _NEW_YEAR_BREAK
            query = f"type=daily_treasury_yield_curve&field_tdr_date_value={year}&page&_format=csv"
            reply = request.http().get(self.service, f"{_PATH}/{year}/all?{query}")
            if not first_is_due and not reply.body.strip():
                continue
            # Tenors come and go over the years, but the 10-year has always been there.
            required = ["Date", "10 Yr"]
            if year == today.year:
                required += tenors
            table = whole_csv(reply, required)
            table = table.with_columns(date=pl.col("Date").str.to_date("%m/%d/%Y"))
            if first_is_due and not _spans(table["date"], year, is_over=year < today.year):
                raise reply.unexpected(f"it does not cover {year}")
            if set(tenors) <= set(table.columns):
                short = pl.col(self.minus).cast(pl.Float64) if self.minus else 0.0
                # Rounded, so that equal slopes tie.
                value = (pl.col(self.tenor).cast(pl.Float64) - short).round(6)
                yield stamped(table.select(DAY, value=value), NEW_YORK_NIGHT.on(DAY))


def _spans(dates: pl.Series, year: int, *, is_over: bool) -> bool:
    starts = dates.is_between(date(year, 1, 1), date(year, 1, 1) + _NEW_YEAR_BREAK).any()
    return starts and (not is_over or (dates >= date(year, 12, 31) - _NEW_YEAR_BREAK).any())
