"""ERA5 weather from Open-Meteo's archive, averaged over a region's sites."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, Any, ClassVar

import polars as pl
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from sources.net.http import Http
from sources.net.reply import Reply
from sources.net.service import SERVER_FAULTS, THROTTLED, Service
from sources.public.adapter import DAY, Adapter, stamped, stored_values, trailing_mean, utc_after, windows
from sources.source import Batch, Request

_DELAY_DAYS = 8
_PRELIMINARY_DAYS = 120
_DAYS_A_REQUEST = 3653
_CALLS_A_MINUTE = 470
"""With the weight of the request that crosses the minute, at most 30, this stays within 500."""
_WAITS_FOR_THE_MINUTE = 3
_COLUMNS = TypeAdapter(tuple[list[date], list[float | None]])
_Site = tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]]


class _Archive(BaseModel):
    daily: dict[str, list[Any]]


class _Refusal(BaseModel):
    reason: str


class OpenMeteo(Adapter):
    """ERA5 weather, as the mean over `sites` (latitudes and longitudes) and the last `days` UTC days.

    It is known at 00:00 UTC, 8 days after its date. The earlier decades are a later reconstruction. A night fetches
    the last 120 days, and any gaps.
    """

    service = Service("open_meteo", "https://archive-api.open-meteo.com", retried=SERVER_FAULTS)
    terms = "Open-Meteo (ERA5, Copernicus): CC BY 4.0, non-commercial use only"
    gets_revised = True
    example: ClassVar = {"sites": [[41.6, -93.6]], "variable": "temperature_2m_mean"}

    sites: Annotated[tuple[_Site, ...], Field(min_length=1, max_length=50)]
    """Latitude and longitude of each."""
    variable: Annotated[str, Field(pattern=r"^[a-z0-9_]+$")]
    days: Annotated[int, Field(ge=1, le=366)] = 1
    """Each value is the mean of this many days, ending on its date."""
    since: Annotated[date, Field(ge=date(1941, 1, 1))] = date(1997, 1, 1)

    def batches(self, request: Request) -> Iterator[Batch]:
        newest = request.now.date() - timedelta(_DELAY_DAYS)
        settled = stored_values(request)["date"]
        if len(settled):
            settled = settled.filter(settled <= settled[-1] - timedelta(_PRELIMINARY_DAYS))
        for first, last in windows(self.since, newest, _DAYS_A_REQUEST):
            # Days that a server fault left empty are asked for again, like the preliminary ones.
            dates = pl.date_range(first, last, eager=True)
            wanted = dates.filter(~dates.is_in(settled.implode()))
            if wanted.is_empty():
                continue
            start, end = wanted[0] - timedelta(self.days - 1), wanted[-1]
            by_site = pl.concat([self._site(request.http(), site, start, end) for site in self.sites])
            whole_region = pl.when(pl.col("value").count() == len(self.sites)).then(pl.col("value").mean().round(6))
            daily = by_site.group_by(DAY).agg(value=whole_region)
            yield stamped(trailing_mean(daily, self.days), utc_after(days=_DELAY_DAYS))

    def _site(self, http: Http, site: _Site, start: date, end: date) -> pl.DataFrame:
        reply = self._ask(http, site, start, end)
        if reply.status == 400:
            covered = re.search(r"out of allowed range from \S+ to (\d{4}-\d\d-\d\d)", reply.json(_Refusal).reason)
            if covered and str(start) <= covered[1] < str(end):
                reply = self._ask(http, site, start, pl.Series([covered[1]]).str.to_date("%Y-%m-%d").item())
        if reply.status != 200:
            raise reply.refusal()
        daily = reply.json(_Archive).daily
        try:
            dates, values = _COLUMNS.validate_python((daily.get("time"), daily.get(self.variable)))
        except ValidationError:
            raise reply.unexpected(f"it lacks dates or numbers for {self.variable}") from None
        if len(dates) != len(values):
            raise reply.unexpected(f"it has {len(dates)} dates and {len(values)} values")
        return pl.DataFrame({"date": dates, "value": values}, {"date": pl.Date, "value": pl.Float64})

    def _ask(self, http: Http, site: _Site, start: date, end: date) -> Reply:
        query: dict[str, str | float] = {
            "latitude": site[0],
            "longitude": site[1],
            "start_date": str(start),
            "end_date": str(end),
            "daily": self.variable,
            "models": "era5",
            "timezone": "GMT",
        }
        # The service counts a fortnight of ten variables as one call.
        weight = max(1, ((end - start).days + 1) / 14 / 10)
        spacing = weight * 60 / _CALLS_A_MINUTE
        for waits in range(_WAITS_FOR_THE_MINUTE + 1):
            http.pause(61 if waits else 0)
            reply = http.get(
                self.service, "/v1/archive", query, accept={400, THROTTLED}, spacing=spacing, again=waits > 0
            )
            if reply.status != THROTTLED:
                return reply
            if not re.search(rb"Minutely|Too many concurrent", reply.body):
                break
        raise http.give_up(self.service, f"{reply.refusal()}. The next ingest goes on from here")
