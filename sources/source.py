"""What every source implements: its keys in a study, and a fetch that yields batches of values."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar, cast

import polars as pl
from pydantic import AfterValidator, ValidationInfo

from sources.model import Model
from sources.paths import user_path
from sources.store.schema import UTC_TIME as UTC_TIME

if TYPE_CHECKING:
    from sources.net.http import Http


def _beside_the_study(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / user_path(path)


StudyPath = Annotated[Path, AfterValidator(_beside_the_study)]


@dataclass(frozen=True)
class Batch:
    """Values of one field, as a source gave them.

    `rows` has `observed_at` (UTC; midnight for a date) and a finite `value`. It may have `entity` (a team, a ticker)
    and `stamp`, the time from which the value was public. With no stamp, the series' clock and delay decide.
    Several rows for one entity and date are versions, and need different stamps.
    """

    rows: pl.DataFrame
    field: str = "value"
    stamped_by: Literal["publisher", "rule"] = "rule"
    tolerance: float = 0.0
    """A value within this relative distance of the stored one is the same value."""
    cursor: str | None = None
    """Handed back in the next `Request`, so that a fetch can resume."""
    notes: tuple[str, ...] = ()
    """Things the user should hear about: skipped rows, suspicious values."""
    whole_until: datetime | None = None
    """The source is known to be behind with values released from then on, so they are not late when they come."""
    reached: str | None = None
    """How far the fetch has come, in words. By default, the date of the last row."""
    is_daily: bool = False
    """Its table shows it to be daily, however many of its days are empty."""

    @property
    def key(self) -> list[pl.Expr]:
        """The `entity` and `observed_at` of its rows, as the store has them."""
        entity = pl.col("entity").cast(pl.String) if "entity" in self.rows else pl.lit("")
        return [entity.alias("entity"), pl.col("observed_at").cast(UTC_TIME)]


Made = TypeVar("Made")


class Shared:
    """What several series of one fetch need alike, such as the file that holds them all."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}
        self._last: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        if key not in self._made:
            self._made[key] = make()
        return cast(Made, self._made[key])

    def once_running(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Kept only until another key is asked for, so that a thousand files are not all held at once."""
        if key not in self._last:
            self._last.clear()
            self._last[key] = make()
        return cast(Made, self._last[key])


def no_network() -> "Http":
    raise TypeError("a source that makes requests must name its host")


@dataclass(frozen=True)
class Request:
    """What a source may know when it fetches."""

    now: datetime
    stored: Callable[[str], pl.DataFrame]
    """The latest stored version of a field: `entity`, `observed_at`, `value`. Empty on a first fetch."""
    http: Callable[[], "Http"]
    cursor: str | None = None
    zone: str = "UTC"
    """The time zone of the series' clock, for times that name none."""
    shared: Shared = field(default_factory=Shared)

    @classmethod
    def first(cls, now: datetime, http: Callable[[], "Http"] = no_network) -> Self:
        """As if nothing were stored."""
        nothing = pl.DataFrame(schema={"entity": pl.String, "observed_at": UTC_TIME, "value": pl.Float64})
        return cls(now, lambda _: nothing, http)


class Source(Model):
    """The fields of a subclass are its keys in a study."""

    terms: ClassVar[str] = "your own data"
    omits_payouts: ClassVar[bool] = False
    """Its prices are known to fall by each dividend."""

    @property
    def host(self) -> str | None:
        """The host that is asked; None for local data, whose faults are errors and not staleness."""
        return None

    @property
    def default_clock(self) -> str | None:
        """When on its date a value is struck, as in "16:00 America/New_York"."""
        return None

    @property
    def knows_its_timing(self) -> bool:
        """Whether the times at which its values are struck and come out rest on no word of the user's."""
        return False

    @property
    def is_revised(self) -> bool | None:
        """Whether the publisher changes past values; None if only the user can say."""
        return None

    @property
    def stand_in(self) -> "Source | None":
        """What is stored in its place, as another series, until it has given any values."""
        return None

    @property
    def whole(self) -> "Source":
        """The source of which it is a part, and whose fingerprint stands for it."""
        return self

    @property
    def fingerprinted(self) -> Hashable:
        """Sources that agree in this have one fingerprint."""
        return id(self)

    def fingerprint(self) -> str | None:
        """Changes whenever the data does. While it stays the same, the source is not read again."""
        return None

    @abstractmethod
    def fetch(self, request: Request) -> Iterator[Batch]:
        """Yield what the source has. Batches yielded before a `SourceError` are kept."""
