"""The CFTC's Commitments of Traders: a group's net position, as a share of open interest."""

import csv
from calendar import FRIDAY
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from importlib.resources import files
from itertools import count
from typing import Annotated, ClassVar, Literal
from zoneinfo import ZoneInfo

import polars as pl
from pydantic import Field

from sources.net.service import Service
from sources.public.adapter import DAY, Adapter, stamped
from sources.public.federal_holidays import holidays_after, next_business_day
from sources.source import UTC_TIME, Batch, Request

_NEW_YORK = ZoneInfo("America/New_York")
_PAGE = 5000
_MOST_PAGES = 10
_DATE = "report_date_as_yyyy_mm_dd"
_CODE = "cftc_contract_market_code"
_OPEN_INTEREST = "open_interest_all"


@dataclass(frozen=True)
class _Report:
    futures_only: str
    with_options: str
    history_published: date
    """Earlier weeks were published afterwards, all at once."""


_LEGACY = _Report("6dca-aqww", "jun7-fc8e", date(1999, 1, 1))
_DISAGGREGATED = _Report("72hh-3qpy", "kh3c-gbw2", date(2009, 12, 31))
_FINANCIAL = _Report("gpe5-46if", "yw9f-hn96", date(2010, 12, 3))
_TRADERS = {
    "speculators": (_LEGACY, "noncomm_positions_{}_all"),
    "commercials": (_LEGACY, "comm_positions_{}_all"),
    "small_traders": (_LEGACY, "nonrept_positions_{}_all"),
    "managed_money": (_DISAGGREGATED, "m_money_positions_{}_all"),
    "producers": (_DISAGGREGATED, "prod_merc_positions_{}"),
    "leveraged_funds": (_FINANCIAL, "lev_money_positions_{}"),
    "asset_managers": (_FINANCIAL, "asset_mgr_positions_{}"),
}


@cache
def _late_releases() -> dict[date, date]:
    lines = files(__package__).joinpath("cftc_late_releases.csv").read_text("utf-8").splitlines()
    rows = csv.DictReader(lines)
    return {date.fromisoformat(row["position_date"]): date.fromisoformat(row["release_date"]) for row in rows}


def _night_of(day: date) -> datetime:
    return datetime.combine(day, time(23, 59), _NEW_YORK).astimezone(UTC)


@cache
def release_time(position_date: date) -> datetime:
    days_to_friday = (FRIDAY - position_date.weekday() - 1) % 7 + 1
    day = position_date + timedelta(days_to_friday)
    if holidays_after(position_date, days_to_friday):
        day = next_business_day(day)
    usual = datetime.combine(day, time(15, 30), _NEW_YORK).astimezone(UTC)
    late = _late_releases().get(position_date)
    return max(usual, _night_of(late)) if late else usual


class Cftc(Adapter):
    """A group of traders' long less short positions in a future, as a share of open interest.

    It is known on the Friday after its date, at 15:30 in New York. A federal holiday or closure in between moves that
    to the next business day. A night fetches the whole history.

    Known delays, such as the shutdowns of 2013, 2018-19 and 2025 and the outage of 2023, are listed in
    cftc_late_releases.csv. Only two of those dates come from a notice of the release itself. The rest follow an
    announced schedule or second-hand reports, with the latest date where several are possible, so a report that came
    out later still would be dated too early. The disaggregated and financial reports were published with years of
    history at once, which counts as known from 2009-12-31 and 2010-12-03.
    """

    service = Service("cftc", "https://publicreporting.cftc.gov")
    terms = "US CFTC: public domain"
    gets_revised = True
    example: ClassVar = {"contract": "088691"}

    contract: Annotated[str, Field(pattern=r"^[0-9A-Z+]{6}$")]
    traders: Literal[
        "speculators", "commercials", "small_traders", "managed_money", "producers", "leveraged_funds", "asset_managers"
    ] = "speculators"
    with_options: bool = False
    since: Annotated[date, Field(ge=date(2000, 1, 1))] = date(2000, 1, 1)
    """The release calendar is not known for earlier years."""

    def batches(self, request: Request) -> Iterator[Batch]:
        report, column = _TRADERS[self.traders]
        long, short = column.format("long"), column.format("short")
        path = f"/resource/{report.with_options if self.with_options else report.futures_only}.json"
        # A row has over a hundred fields. All groups of one report are asked for together, and so share a request.
        groups = [name.format(side) for of, name in _TRADERS.values() if of == report for side in ("long", "short")]
        query: dict[str, str | int] = {
            "$select": ",".join([_DATE, _CODE, _OPEN_INTEREST, *groups]),
            "$where": f"{_CODE}='{self.contract}'",
            "$order": _DATE,
            "$limit": _PAGE,
        }
        for page in count():
            reply = request.http().get(self.service, path, query | {"$offset": page * _PAGE})
            records = reply.json(list[dict[str, str]])
            table = pl.DataFrame(records, dict.fromkeys([_DATE, _CODE, _OPEN_INTEREST, long, short], pl.String))
            if records and (absent := [column.name for column in table if column.is_null().all()]):
                raise reply.unexpected(f"its rows lack {', '.join(absent)}")
            if (table[_CODE].str.strip_chars() != self.contract).any() or page == _MOST_PAGES:
                raise reply.unexpected("it has rows that were not asked for")
            table = table.with_columns(pl.col(_OPEN_INTEREST, long, short).str.strip_chars().cast(pl.Float64))
            rows = table.filter(pl.col(_OPEN_INTEREST) > 0).select(
                date=pl.col(_DATE).str.head(10).str.to_date("%Y-%m-%d"),
                value=(pl.col(long) - pl.col(short)) / pl.col(_OPEN_INTEREST),
            )
            rows = rows.filter(DAY.is_between(self.since, request.now.date()))
            usual = pl.lit(pl.Series([release_time(day) for day in rows["date"]], dtype=UTC_TIME))
            yield stamped(rows, usual.clip(lower_bound=_night_of(report.history_published)))
            if len(records) < _PAGE:
                return
