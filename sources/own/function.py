"""A source that is a function of the user's own."""

import inspect
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import Any, ClassVar, TypeVar

import polars as pl
from pydantic import computed_field, create_model

from sources.errors import InputError
from sources.own.code import code_digest, file_of
from sources.own.frame import as_polars
from sources.own.plugins import blamed_on
from sources.registry import add_source
from sources.source import Batch, Request, Source
from sources.tables.keys import SeriesKeys
from sources.tables.series import series_batch

Function = TypeVar("Function", bound=Callable[..., Any])
CUTS = (1 / 3, 2 / 3)
"""Where the truncation test ends the series. Each costs a call, which may be a download."""


class OwnSource(Source, SeriesKeys):
    function: ClassVar[Callable[..., Any]]
    called: ClassVar[str]
    own_keys: ClassVar[list[str]]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def code(self) -> str:
        """With it in the series' origin, what changed code gives is compared with the store, as another file is."""
        return code_digest(type(self).function, self.called)

    def fetch(self, request: Request) -> Iterator[Batch]:
        # No date is later anywhere on Earth than tomorrow's in UTC.
        whole = self._until(request.now.date() + timedelta(1), request.zone)
        days = whole.rows["observed_at"].dt.date().unique().sort()
        # Each cut is the eve of a row, so that the month or week which the row before it stands for is complete.
        for place in sorted({int(len(days) * share) for share in CUTS} - {0}):
            until = days[place] - timedelta(1)
            if whole.stamped_by == "rule" or _known_by(whole.rows, until).height:
                self._require_same_past(whole.rows, self._until(until, request.zone).rows, until)
        yield whole

    def _until(self, until: date, zone: str) -> Batch:
        function = type(self).function
        with blamed_on(f"{self.called}, asked for the rows until {until},", file_of(function)):
            data = function(until, **{key: getattr(self, key) for key in self.own_keys})
        called = f"what {self.called} returned"
        batch = series_batch(as_polars(data, called), self, zone=zone, name=called)
        # A day's grace, since the function may count days in its own time zone.
        if (late := batch.rows.filter(pl.col("observed_at").dt.date() > until + timedelta(1))).height:
            raise InputError(
                f"{self.called} was asked for the rows until {until}, and gave one of {late['observed_at'][0]:%Y-%m-%d}"
                "; cut its input at `until` before computing anything from it"
            )
        return batch

    def _require_same_past(self, whole: pl.DataFrame, truncated: pl.DataFrame, until: date) -> None:
        key = [column for column in ("observed_at", "stamp") if column in whole]
        both = _known_by(whole, until).join(_known_by(truncated, until), on=key, how="full", coalesce=True)
        differing = both.filter(~pl.col("value").is_close(pl.col("value_right"), rel_tol=1e-9).fill_null(False))
        if differing.height:
            row = differing.sort(key).row(0, named=True)
            now, then = ("absent" if row[name] is None else f"{row[name]:.9g}" for name in ("value", "value_right"))
            raise InputError(
                f"{self.called} peeks ahead: its value of {row['observed_at']:%Y-%m-%d} is {now}, but {then} when the "
                f"data ends on {until}. Compute each value from its own date and earlier ones."
            )


def _known_by(rows: pl.DataFrame, until: date) -> pl.DataFrame:
    return rows.filter(pl.col(column).dt.date() <= until for column in ("observed_at", "stamp") if column in rows)


def register_source(function: Function, name: str | None = None) -> Function:
    """Make `function(until: date, **keys) -> frame` a source that a study can name. Also a decorator.

    It returns the rows dated up to `until`, computed from nothing later. Its other parameters are keys of the series.
    """
    name = name or getattr(function, "__name__", "")
    if not name.isidentifier():
        raise InputError(f"a source cannot be called {name!r}; pass a `name` of letters, digits and '_'")
    called, parameters = f"source {name!r}", list(inspect.signature(function).parameters.values())
    if not parameters or parameters[0].name != "until":
        raise InputError(f"the first parameter of {called} must be `until`, the last date that it may use")
    keys = {key.name: (Any, ... if key.default is key.empty else key.default) for key in parameters[1:]}
    for key in parameters[1:]:
        if key.name in _TAKEN or hasattr(OwnSource, key.name) or key.kind in (key.VAR_KEYWORD, key.VAR_POSITIONAL):
            raise InputError(f"{called} cannot take `{key}`: each key needs a name that no series has already")
    code_digest(function, called)
    kind: type[OwnSource] = create_model("OwnSource", __base__=OwnSource, **keys)  # type: ignore[call-overload]
    kind.function, kind.called, kind.own_keys = function, called, list(keys)
    add_source(name, kind)
    return function


_KEYS_OF_EVERY_SERIES = {"source", "family", "transforms", "clock", "delay_days", "first_seen", "revised"}
_TAKEN = _KEYS_OF_EVERY_SERIES | OwnSource.allowed_keys() | OwnSource.__class_vars__
