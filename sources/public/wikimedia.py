"""Wikipedia page views by people, as a daily mean over the last week."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, ClassVar
from urllib.parse import quote

import polars as pl
from pydantic import BaseModel, Field

from sources.errors import SourceError
from sources.net.service import Service
from sources.public.adapter import DAY, Adapter, stamped, trailing_mean, utc_after
from sources.source import Batch, Request

_FIRST_DAY = date(2015, 7, 1)
_SPACING_WITH_A_CONTACT = 1.0


class _Day(BaseModel):
    timestamp: str
    views: int


class _Views(BaseModel):
    items: Annotated[list[_Day], Field(min_length=1)]


class Wikimedia(Adapter):
    """An article's daily views by people, as the mean of the last `days`.

    It is known at 00:00 UTC, 2 days after its date. A night fetches the whole history, and 7 times as fast if
    MINER_CONTACT is set.
    """

    service = Service("wikimedia", "https://wikimedia.org", spacing=7, wants_the_library_named=True)
    terms = "Wikimedia page views: CC0"
    gets_revised = True
    example: ClassVar = {"article": "Recession"}

    article: Annotated[str, Field(min_length=1)]
    project: Annotated[str, Field(pattern=r"^[a-z-]+(\.[a-z]+)+$")] = "en.wikipedia"
    days: Annotated[int, Field(ge=1, le=366)] = 7
    """Each value is the mean of this many days. A week takes out the weekday cycle."""
    since: date = _FIRST_DAY

    def batches(self, request: Request) -> Iterator[Batch]:
        http = request.http()
        title = quote(self.article.replace(" ", "_"), safe="")
        first = max(self.since - timedelta(self.days - 1), _FIRST_DAY)
        reply = http.get(
            self.service,
            f"/api/rest_v1/metrics/pageviews/per-article/{self.project}/all-access/user/{title}"
            f"/daily/{first:%Y%m%d}/{request.now:%Y%m%d}",
            accept={404},
            spacing=_SPACING_WITH_A_CONTACT if http.settings.contact else None,
        )
        if reply.status == 404:
            raise SourceError(
                f"{self.project} has no views of {self.article!r} since {first}; check the title, capitals included"
            )
        views = [(day.timestamp[:8], day.views) for day in reply.json(_Views).items]
        rows = pl.DataFrame(views, {"date": pl.String, "value": pl.Float64}, orient="row")
        rows = rows.with_columns(DAY.str.to_date("%Y%m%d")).sort("date")
        # A day with no views is left out. Days after the last row are not loaded yet, and stay missing.
        rows = rows.upsample("date", every="1d").with_columns(pl.col("value").fill_null(0))
        yield stamped(trailing_mean(rows, self.days), utc_after(days=2))
