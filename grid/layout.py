"""What any part of a study comes down to: feeds to ingest, feature series, targets, and which may meet which."""

import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from typing import TYPE_CHECKING, Self

import polars as pl

from grid.cadences import DEFAULTS, CadenceName
from grid.formulas.formula import Formula
from grid.protocol import Protocol
from grid.strictness import Setting
from sources.fetching import Feed

if TYPE_CHECKING:
    from grid.strategies import StrategySet
    from grid.timeline import Timeline

Read = Callable[[str, str], pl.DataFrame]
"""From a feed's name and a field, to its vintages as of the run, in the store's order."""

CALENDAR, SEASON, LISTED_DATES = "calendar", "season", "listed_dates"
"""What a feature that is known in advance may be `made_of`."""


@dataclass(frozen=True)
class Membership:
    """A place in a group: `index.CORN` is the member named CORN of the group `index`."""

    group: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Member(ABC):
    """A feature series or a target."""

    name: str
    key: str = ""
    """Tells it from the others of the same inputs. Part of its id, so it must not hold a name the user chose."""
    timing_is_sure: bool = False
    """When its values come out rests on no word of the user's: our adapter says so, or they are known in advance."""
    membership: Membership | None = None
    formula: Formula | None = None

    def is_called(self, names: Collection[str]) -> bool:
        """By its own name, or by its group's."""
        return self.name in names or (self.membership is not None and self.membership.group in names)

    @property
    def parts(self) -> Sequence["Member"]:
        """The members of a group that is taken as one; none otherwise."""
        return ()

    @property
    def formulas(self) -> list[Formula]:
        """Its own, or those of its parts."""
        return [single.formula for single in self.parts or [self] if single.formula]

    @property
    @abstractmethod
    def inputs(self) -> tuple[str, ...]:
        """The names of the feeds that it is made from. Their order is part of its id."""


@dataclass(frozen=True, kw_only=True)
class OfOneFeed(Member):
    """Only a member's own code may ask for its `feed`. Everything else follows `inputs`."""

    feed: str
    """For a formula, only its name."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.formula.inputs if self.formula else (self.feed,)


@dataclass(frozen=True, kw_only=True)
class FeatureSeries(Member):
    """A series and its transforms. Its survivors on one target are one finding."""

    family: str
    transforms: Mapping[str, str]
    """Each transform's name, and what stands for it in a spec's id."""
    revised: bool | None
    made_of: frozenset[str] = frozenset()
    """Ingredients that a target's cost model or controls may share, such as "dollar_volume"."""

    @abstractmethod
    def timeline(self, read: Read) -> "Timeline": ...

    def input_is_revised(self, feed: str) -> bool | None:
        """What the study declares of one input. Unless a series can say better, each is as revised as the whole."""
        return self.revised

    def unmatched(self, read: Read) -> list[str]:
        """The teams, games or names in a user's file that the target does not have, so that no row reads them."""
        return []


@dataclass(frozen=True, kw_only=True)
class TargetDefinition(Member):
    """Each kind of target subclasses this with what it needs to be built."""

    target_class: str
    horizons: tuple[int, ...]
    lags: tuple[int, ...]
    protocol: Protocol
    start: date | None = None
    tags: tuple[str, ...] = ()
    """`untradable` or `baseline_only`: real, perhaps, but no edge."""
    settings: Mapping[str, Setting] = field(default_factory=dict)
    """Those beside the protocol's that a study could loosen, such as costs."""
    end: date | None = None
    holdout_from: date | None = None
    cadence: CadenceName = "daily"
    unstated: frozenset[str] | None = None
    """Those of `horizons`, `lags` and `min_rows` that follow its cadence. None if its data does not set a cadence."""

    def at(self, cadence: CadenceName) -> Self:
        """Once its data has shown how often it has a row."""
        if self.unstated is None or cadence == self.cadence:
            return self
        defaults = DEFAULTS[cadence]
        min_rows = defaults.min_rows if "min_rows" in self.unstated else self.protocol.min_rows
        return replace(
            self,
            cadence=cadence,
            horizons=defaults.horizons if "horizons" in self.unstated else self.horizons,
            lags=defaults.lags if "lags" in self.unstated else self.lags,
            protocol=self.protocol.model_copy(update={"min_rows": min_rows}),
            timing_is_sure=False,  # no adapter says when in its week or month a value was struck
        )

    @property
    def begins(self) -> datetime:
        """No row of its sample is dated before this."""
        return datetime.combine(self.start or date.min, time(), UTC)


@dataclass(frozen=True)
class Hypothesis:
    """One spec, written down with its sign."""

    name: str
    series: str
    transform: str
    target: str
    horizon: int
    lag: int
    sign: int
    reason: str


@dataclass(frozen=True)
class Layout:
    feeds: Sequence[Feed] = ()
    features: Sequence[FeatureSeries] = ()
    targets: Sequence[TargetDefinition] = ()
    pairs: Mapping[str, Sequence[FeatureSeries]] = field(default_factory=dict)
    """For each target's name, the feature series that the pair policy or a hypothesis lets it meet."""
    hypotheses: Sequence[Hypothesis] = ()
    searched: Mapping[str, Sequence[FeatureSeries]] = field(default_factory=dict)
    """`pairs` without the series and transforms that only hypotheses ask for. Empty if there are no hypotheses."""
    formulas: Sequence[Formula] = ()
    strategies: Sequence["StrategySet"] = field(default=(), kw_only=True)

    def __add__(self, other: "Layout") -> "Layout":
        return Layout(
            [*self.feeds, *other.feeds],
            [*self.features, *other.features],
            [*self.targets, *other.targets],
            {**self.pairs, **other.pairs},
            [*self.hypotheses, *other.hypotheses],
            {**self.searched, **other.searched},
            [*self.formulas, *other.formulas],
            strategies=[*self.strategies, *other.strategies],
        )

    def searched_on(self, target: str) -> Sequence[FeatureSeries]:
        """The feature series of which each transform is tried at each of the target's horizons and lags."""
        return self.searched.get(target, self.pairs[target])

    def spec_count(self) -> int:
        each = (specs_between(feature, target) for target in self.targets for feature in self.searched_on(target.name))
        return sum(each) + len(self.hypotheses)


class LaidOut(typing.Protocol):
    """A study, or a stand-in for one with other data."""

    @property
    def name(self) -> str: ...

    @property
    def layout(self) -> Layout: ...

    @property
    def written(self) -> str:
        """As JSON, for the ledger."""


def any_is_revised(declared: Collection[bool | None]) -> bool | None:
    """What holds of a whole, from what is declared of its parts. None if it rests on one of which nothing is said."""
    if any(declared):
        return True
    return None if None in declared else False


def specs_between(feature: FeatureSeries, target: TargetDefinition) -> int:
    return len(feature.transforms) * len(target.horizons) * len(target.lags)


def member_pairs(feature: Member, target: Member) -> list[tuple[Member, Member]]:
    """Which single series each single target reads, when these two meet. In a group it is its namesake."""
    if not feature.parts:
        return [(feature, part) for part in target.parts or [target]]
    named = {part.membership.name: part for part in feature.parts if part.membership}
    return [
        (named[part.membership.name], part)
        for part in target.parts
        if part.membership and part.membership.name in named
    ]
