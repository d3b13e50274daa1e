"""A group as one target, and a group as one feature of which each member of that target reads its namesake."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from grid.cadences import CadenceName
from grid.layout import FeatureSeries, Member, Read, TargetDefinition, any_is_revised

if TYPE_CHECKING:
    from grid.series import PriceDefinition
    from grid.timeline import Timeline


@dataclass(frozen=True, kw_only=True)
class OfMembers(Member):
    members: Mapping[str, Member]
    """By their names within the group."""

    @property
    def parts(self) -> Sequence[Member]:
        return list(self.members.values())

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(feed for part in self.parts for feed in part.inputs))


@dataclass(frozen=True, kw_only=True)
class BasketDefinition(OfMembers, TargetDefinition):
    members: Mapping[str, "PriceDefinition"]

    @classmethod
    def of(cls, name: str, members: Mapping[str, "PriceDefinition"]) -> Self:
        """They come from one table of the study, and so differ only in their data and costs."""
        if len(members) < 2:
            raise ValueError(f"targets.{name}: a basket needs two members or more; for one, add separately = true")
        first = next(iter(members.values()))
        if first.key == "volatility":
            raise ValueError(f"targets.{name}: volatility cannot be held in a basket; add separately = true")
        return cls(
            name=name,
            members=members,
            target_class=first.target_class,
            horizons=first.horizons,
            lags=first.lags,
            protocol=first.protocol,
            unstated=first.unstated,
            start=first.start,
            end=first.end,
            holdout_from=first.holdout_from,
            tags=first.tags,
            timing_is_sure=all(member.timing_is_sure for member in members.values()),
        )

    def at(self, cadence: CadenceName) -> Self:
        return replace(super().at(cadence), members={name: member.at(cadence) for name, member in self.members.items()})


@dataclass(frozen=True, kw_only=True)
class OwnSeries(OfMembers, FeatureSeries):
    members: Mapping[str, FeatureSeries]

    @classmethod
    def of(cls, name: str, members: Mapping[str, FeatureSeries]) -> Self:
        first = next(iter(members.values()))
        return cls(
            name=name,
            members=members,
            family=first.family,
            transforms=first.transforms,
            revised=any_is_revised([member.revised for member in members.values()]),
            made_of=first.made_of,
            timing_is_sure=all(member.timing_is_sure for member in members.values()),
        )

    def input_is_revised(self, feed: str) -> bool | None:
        return next(member for member in self.members.values() if feed in member.inputs).input_is_revised(feed)

    def timeline(self, read: Read) -> "Timeline":
        each = {name: member.timeline(read) for name, member in self.members.items()}
        inputs = (
            _stacked({name: line.inputs[place] for name, line in each.items() if place < len(line.inputs)}, 0)
            for place in range(max(len(line.inputs) for line in each.values()))
        )
        return replace(_stacked(each, len(self.transforms)), inputs=tuple(inputs))


def _stacked(each: Mapping[str, "Timeline"], transforms: int) -> "Timeline":
    import numpy as np

    from grid.timeline import Timeline

    levels = [np.empty(0), *(line.levels for line in each.values() if line.levels is not None)]
    stacked = Timeline.stacked(each, "member", transforms)
    has_levels = sum(map(len, levels)) == len(stacked.known_at)
    return replace(stacked, levels=np.concatenate(levels)) if has_levels else stacked


def own_series(features: Sequence[FeatureSeries]) -> list[OwnSeries]:
    """One for each group among them."""
    groups: dict[str, dict[str, FeatureSeries]] = {}
    for feature in features:
        if feature.membership:
            groups.setdefault(feature.membership.group, {})[feature.membership.name] = feature
    return [OwnSeries.of(name, members) for name, members in groups.items()]
