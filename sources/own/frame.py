"""A series from a polars or pandas frame."""

import hashlib
from collections.abc import Iterator
from typing import Any, Self

import polars as pl
from pydantic import ConfigDict, Field

from sources.errors import InputError
from sources.source import Batch, Request, Source
from sources.tables.keys import SeriesKeys
from sources.tables.series import series_batch


class FrameSource(Source, SeriesKeys):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    frame: pl.DataFrame = Field(exclude=True, repr=False)
    called: str = Field(exclude=True)
    digest: str
    """Stands where a file has its path: other values under an old name are compared with the store, and become a new
    series unless they are mostly the old one."""

    @classmethod
    def of(cls, data: Any, called: str, keys: dict[str, Any]) -> Self:
        frame = as_polars(data, called)
        rows = frame.select(pl.exclude(pl.Object)).hash_rows().to_numpy().tobytes() if frame.width else b""
        digest = hashlib.sha256(repr(frame.schema).encode() + rows).hexdigest()[:16]
        return cls.model_validate(keys | {"frame": frame, "called": called, "digest": digest})

    def fetch(self, request: Request) -> Iterator[Batch]:
        yield series_batch(self.frame, self, zone=request.zone, name=self.called, now=request.now)


def as_polars(data: Any, called: str) -> pl.DataFrame:
    """A copy. The index of a pandas frame or series becomes a column, unless it only counts the rows."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data.lazy().collect()
    if not hasattr(data, "reset_index"):
        raise InputError(
            f"{called} is a {type(data).__name__}; give a polars or pandas frame of dates and values, "
            "or a pandas series with dates for its index"
        )
    table = data.to_frame(data.name or "value") if data.ndim == 1 else data
    only_counts = table.index.dtype.kind in "iu" and table.index.name is None
    try:
        table = table.reset_index(drop=only_counts)
        table.columns = [" ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in table.columns]
        # Periods and columns of mixed types are read as a file's text would be.
        as_text = {name: "string" for name, kind in table.dtypes.items() if str(kind).startswith(("period", "object"))}
        return pl.from_pandas(table.astype(as_text).copy())
    except (ValueError, TypeError) as error:
        raise InputError(f"{called} cannot be read ({error}); keep only its dates and values") from error
