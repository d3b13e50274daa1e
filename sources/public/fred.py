"""FRED and ALFRED: every vintage of a series, for users who have a key and accept the terms."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Annotated, ClassVar, Generic, Literal, TypeVar

import polars as pl
from pydantic import AliasChoices, BaseModel, Field, field_validator

from sources.net.http import Http
from sources.net.service import ApiKey, Service
from sources.public.adapter import DAY, NEW_YORK_NIGHT, Adapter, stamped
from sources.source import Batch, Request

_VINTAGES_A_REQUEST = 400
_Item = TypeVar("_Item")


class _Observation(BaseModel):
    realtime_start: date
    date: date
    value: Literal["."] | float


class _Page(BaseModel, Generic[_Item]):
    count: int
    offset: int
    items: list[_Item] = Field(validation_alias=AliasChoices("observations", "vintage_dates"))


class Fred(Adapter):
    """Every vintage of a series. A study must say `accept_terms = true`.

    A value is known at 23:59 in New York on its vintage's date. One that FRED withdraws keeps its last number, and the
    ingest says so. A night fetches the new vintages.
    """

    service = Service("fred", "https://api.stlouisfed.org", spacing=0.6, retries=2, key=ApiKey("FRED_API_KEY"))
    terms = (
        "FRED: storing needs written consent. This product uses the FRED API but is not endorsed or certified by the "
        "Federal Reserve Bank of St. Louis"
    )
    gets_revised = True
    example: ClassVar = {"id": "ICSA", "accept_terms": True}

    id: Annotated[str, Field(pattern=r"^\w+$")]
    accept_terms: Annotated[bool, Field(validate_default=True)] = False
    since: date = date(1776, 7, 4)

    @field_validator("accept_terms")
    @classmethod
    def _require_consent(cls, accepted: bool) -> bool:
        if not accepted:
            raise ValueError(
                "FRED's terms (https://fred.stlouisfed.org/legal/) restrict storing its data, which an ingest does. "
                "Read them, and set `accept_terms = true` if your use is allowed"
            )
        return accepted

    def batches(self, request: Request) -> Iterator[Batch]:
        http = request.http()
        listed = pl.DataFrame({"date": self._all(http, "vintagedates", {}, _Page[date])}, {"date": pl.Date})
        done = date.fromisoformat(request.cursor) if request.cursor else date.min
        wanted = listed.filter(
            NEW_YORK_NIGHT.on(DAY) <= request.now, pl.col("date") > done, pl.col("date") >= self.since
        )
        for vintages in wanted.sort("date").iter_slices(_VINTAGES_A_REQUEST):
            # The service clips each row's start to the window's. So a window begins at the last vintage that we
            # have, and the rows that seem to start there are dropped.
            first, last = vintages["date"][0] if done == date.min else done, vintages["date"][-1]
            window = {"realtime_start": str(first), "realtime_end": str(last), "observation_start": str(self.since)}
            observations = self._all(http, "observations", window, _Page[_Observation])
            yield _versions([row for row in observations if row.realtime_start > done], cursor=str(last))
            done = last

    def _all(self, http: Http, endpoint: str, query: Mapping[str, str], shape: type[_Page[_Item]]) -> list[_Item]:
        items: list[_Item] = []
        while True:
            paged = {"series_id": self.id, "file_type": "json", **query, "offset": str(len(items))}
            reply = http.get(self.service, f"/fred/series/{endpoint}", paged)
            page = reply.json(shape)
            if page.offset != len(items) or (page.count > len(items) and not page.items):
                raise reply.unexpected(f"it ends at row {len(items)} of {page.count}")
            items += page.items
            if len(items) >= page.count:
                return items


def _versions(observations: list[_Observation], cursor: str) -> Batch:
    rows = pl.DataFrame(
        [(row.date, row.realtime_start, None if row.value == "." else row.value) for row in observations],
        {"date": pl.Date, "vintage": pl.Date, "value": pl.Float64},
        orient="row",
    )
    withdrawn = rows.filter(pl.col("value").is_null() & pl.col("value").forward_fill().over("date").is_not_null())
    note = f"{withdrawn['date'].n_unique()} dates were withdrawn in a later vintage; each keeps its last value"
    release = NEW_YORK_NIGHT.on(pl.col("vintage"))
    return stamped(rows, release, stamped_by="publisher", cursor=cursor, notes=(note,) if withdrawn.height else ())
