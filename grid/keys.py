"""The keys that several kinds of table share."""

from collections.abc import Collection, Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from grid.cadences import DEFAULTS
from grid.transforms.recipes import Transform
from sources.model import Model, suggestion
from sources.release import Clock, ClockText, Dated, PeriodName, Timing


def _no_repeats(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(items)) < len(items):
        raise ValueError(f"{next(item for item in items if items.count(item) > 1)!r} is listed twice")
    return items


Distinct = AfterValidator(_no_repeats)
Name = Annotated[str, Field(min_length=1, max_length=200)]
Horizon = Annotated[int, Field(ge=1, le=1000, strict=True)]
Lag = Annotated[int, Field(ge=0, le=3650, strict=True)]
Horizons = Annotated[tuple[Horizon, ...], Field(min_length=1), Distinct]
Lags = Annotated[tuple[Lag, ...], Field(min_length=1), Distinct]
TransformName = Annotated[str, AfterValidator(lambda text: Transform.parse(text).name)]


class Axes(Model):
    horizons: Horizons = DEFAULTS["daily"].horizons
    lags: Lags = DEFAULTS["daily"].lags


class Timed(Model):
    """The keys that say when values come out."""

    clock: ClockText | None = None
    delay_days: Annotated[int, Field(ge=0, le=3650, strict=True)] | None = None
    first_seen: bool = False
    period: PeriodName | None = None
    dated: Dated | None = None
    revised: bool | None = None

    def timing(self, default_clock: str | None = None) -> Timing:
        clock = self.clock or default_clock
        return Timing(Clock.parse(clock) if clock else None, self.delay_days, self.first_seen, self.period, self.dated)


def require_known(where: str, what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{where}: there is no {what} {name!r}; {suggestion(name, set(known))}")
