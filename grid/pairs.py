"""A study's `[[pairs]]` tables: which features may meet which targets."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from grid.keys import Name, require_known
from grid.layout import FeatureSeries, Member, Membership, TargetDefinition, member_pairs
from sources.model import Model


class Pair(Model):
    family: Name
    classes: Annotated[tuple[Name, ...], Field(min_length=1)]
    reason: Annotated[str, Field(min_length=1)]
    series: tuple[Name, ...] | None = None
    targets: tuple[Name, ...] | None = None
    own: bool = False
    """Each member of a group meets its namesake alone."""

    def admits(self, feature: FeatureSeries, target: TargetDefinition) -> bool:
        return (
            feature.family == self.family
            and target.target_class in self.classes
            and (self.series is None or feature.is_called(self.series))
            and (self.targets is None or target.is_called(self.targets))
            and self._joins(feature, target)
        )

    def _joins(self, feature: FeatureSeries, target: TargetDefinition) -> bool:
        """A group is read as one only by a basket, and only with `own`."""
        if feature.parts:
            return self.own and bool(member_pairs(feature, target))
        return not self.own or _are_namesakes(feature.membership, target.membership)


def _are_namesakes(first: Membership | None, second: Membership | None) -> bool:
    return first is not None and second is not None and first.name == second.name


def check_pairs(pairs: Sequence[Pair], features: Sequence[FeatureSeries], targets: Sequence[TargetDefinition]) -> None:
    for number, pair in enumerate(pairs, 1):
        where = f"pair {number}"
        require_known(where, "feature family", [pair.family], {feature.family for feature in features})
        require_known(where, "target class", pair.classes, {target.target_class for target in targets})
        in_family = [feature for feature in features if feature.family == pair.family]
        require_known(where, f"{pair.family} series", pair.series or (), _names_and_groups(in_family))
        in_classes = [target for target in targets if target.target_class in pair.classes]
        require_known(where, f"{' or '.join(pair.classes)} target", pair.targets or (), _names_and_groups(in_classes))
        if pair.own and not any(pair.admits(feature, target) for feature in in_family for target in in_classes):
            raise ValueError(
                f"{where}: `own` joins members of the same name, and {pair.family!r} has no namesake of a target"
            )


def _names_and_groups(members: Sequence[Member]) -> set[str]:
    return {member.name for member in members} | {member.membership.group for member in members if member.membership}
