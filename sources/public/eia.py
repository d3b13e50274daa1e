"""The US Energy Information Administration: weekly petroleum stocks, gas storage and spot prices."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import Annotated, ClassVar, Literal
from zoneinfo import ZoneInfo

import polars as pl
from pydantic import AliasPath, BaseModel, Field

from sources.errors import InputError
from sources.net.reply import Reply
from sources.net.service import ApiKey, Service
from sources.public.adapter import DAY, Adapter, stamped, stored_values
from sources.public.federal_holidays import holidays_after
from sources.source import UTC_TIME, Batch, Request
from sources.tables import Table
from sources.tables.workbook import read_workbook

Report = Literal["petroleum", "gas", "petroleum_spot", "gas_spot"]

_NEW_YORK = ZoneInfo("America/New_York")
_MORNING, _NIGHT = time(10, 30), time(23, 59)
_LATE_WEEKS = {date(2022, 6, 17): 13, date(2023, 11, 3): 13}
_LATE_IN_THE_DAY = {date(2025, 11, 28)}
_LATE_SPOT_PRICES = {date(2025, 9, 3), date(2025, 9, 4), date(2025, 9, 5), date(2025, 12, 18), date(2025, 12, 19)}
_SeriesId = Annotated[str, Field(pattern=r"^[A-Z0-9][A-Z0-9_-]*$")]
_ROWS = {"date": pl.Date, "value": pl.Float64}


def release_time(period: date, report: Report) -> datetime:
    hour = _NIGHT
    if report.endswith("_spot"):
        days = 15 if period in _LATE_SPOT_PRICES else 10
    elif period in _LATE_WEEKS:
        days = _LATE_WEEKS[period]
    elif closures := holidays_after(period, 7):
        days = 10 if any("Christmas Day" in name for name in closures) else 7
    else:
        days = 5 if report == "petroleum" else 6
        if period not in _LATE_IN_THE_DAY:
            hour = _MORNING
    return datetime.combine(period + timedelta(days), hour, _NEW_YORK).astimezone(UTC)


def _with_release(rows: pl.DataFrame, report: Report, request: Request) -> pl.DataFrame:
    rows = rows.filter(DAY.is_between(date(1970, 1, 1), request.now.date()))
    return rows.with_columns(release=pl.Series([release_time(day, report) for day in rows["date"]], dtype=UTC_TIME))


class Eia(Adapter):
    """Weekly stocks or daily spot prices as published, from the workbooks, which need no key.

    Stocks are known at 10:30 in New York, 5 days after their date for petroleum and 6 for gas. A holiday in that week
    moves it to 23:59 after 7 days, and Christmas to 10 days. Three late weeks are listed in the adapter. Spot prices
    are known at 23:59 after 10 days. If a workbook's own release date is later than the rule, its newest row takes
    that date. A night fetches the whole history.
    """

    service = Service("eia", "https://www.eia.gov")
    terms = "US EIA: public domain, credit requested; spot prices are a vendor's"
    gets_revised = True
    example: ClassVar = {"id": "WCESTUS1", "report": "petroleum"}

    id: _SeriesId
    report: Report
    since: date = date(2000, 1, 1)

    def batches(self, request: Request) -> Iterator[Batch]:
        folder = "pet" if self.report.startswith("petroleum") else "ng"
        frequency = "d" if self.report.endswith("_spot") else "w"
        reply = request.http().get(self.service, f"/dnav/{folder}/hist_xls/{self.id}{frequency}.xls")
        rows, published = _read_workbook(reply, self.id)
        newest = rows["date"].max()
        # A stored row may carry the workbook's date. Sent again with the rule's, it would be dated earlier.
        stored = stored_values(request)
        rows = rows.filter(pl.col("date") >= self.since).join(stored, on=["date", "value"], how="anti")
        rows = _with_release(rows, self.report, request)
        came_late = (
            (pl.col("date") == newest)
            & ~DAY.is_in(stored["date"].implode())
            & (pl.col("release").dt.convert_time_zone(_NEW_YORK.key).dt.date() < published)
        )
        yield stamped(rows.filter(~came_late), pl.col("release"))
        seen = min(datetime.combine(published, _NIGHT, _NEW_YORK), request.now).astimezone(UTC)
        yield stamped(rows.filter(came_late), pl.col("release").clip(lower_bound=seen), stamped_by="publisher")


def _read_workbook(reply: Reply, series_id: str) -> tuple[pl.DataFrame, date]:
    """The values, and the day on which the workbook came out."""
    try:
        data = read_workbook(reply.body, reply.where, "Data 1")
        source_key = data.row(1)[:2]
        rows = data.cells[3:].select(date=pl.nth(0), value=pl.nth(1).replace("", None)).drop_nulls("value")
        dates = Table.from_frame(rows, reply.where).moments("date").local.dt.date()
        rows = rows.select(date=dates, value=pl.col("value").cast(pl.Float64))
        published = _release_date(read_workbook(reply.body, reply.where, "Contents").cells)
    except (InputError, pl.exceptions.PolarsError, LookupError, ValueError) as error:
        raise reply.unexpected(f"it is not a whole workbook of the usual layout ({type(error).__name__})") from None
    if rows["date"].has_nulls():
        raise reply.unexpected("a value has no date")
    if source_key != ("Sourcekey", series_id) or rows.is_empty():
        raise reply.unexpected(f"it holds no values of {series_id}")
    return rows, published


def _release_date(contents: pl.DataFrame) -> date:
    beside = {label: value for row in contents.rows() for label, value in pairwise(row)}
    return datetime.strptime(str(beside["Release Date:"]), "%m/%d/%Y").date()


class _Row(BaseModel):
    period: date
    series: str
    value: float | None


class _Page(BaseModel):
    total: int = Field(validation_alias=AliasPath("response", "total"))
    rows: list[_Row] = Field(validation_alias=AliasPath("response", "data"))


class EiaApi(Adapter):
    """The same weekly stocks as `eia`, known at the same times, for users with a key."""

    service = Service("eia_api", "https://api.eia.gov", key=ApiKey("EIA_API_KEY"))
    terms = "US EIA: public domain, credit requested"
    gets_revised = True
    example: ClassVar = Eia.example

    id: _SeriesId
    report: Literal["petroleum", "gas"]
    since: date = date(2000, 1, 1)

    def batches(self, request: Request) -> Iterator[Batch]:
        route = "petroleum/stoc/wstk" if self.report == "petroleum" else "natural-gas/stor/wkly"
        query: dict[str, str | int] = {
            "frequency": "weekly",
            "data[]": "value",
            "facets[series][]": self.id,
            "start": str(self.since),
            "sort[0][column]": "period",
            "sort[0][direction]": "asc",
            "length": 5000,
        }
        offset, total = 0, 1
        while offset < total:
            reply = request.http().get(self.service, f"/v2/{route}/data/", query | {"offset": offset})
            page = reply.json(_Page)
            if {row.series for row in page.rows} != {self.id}:
                raise reply.unexpected(f"it does not hold {self.id}, from row {offset} of {page.total}")
            rows = pl.DataFrame([(row.period, row.value) for row in page.rows], _ROWS, orient="row")
            yield stamped(_with_release(rows, self.report, request), pl.col("release"))
            offset, total = offset + len(page.rows), page.total
