"""The layout that a study's series, targets and pairs make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from grid.baskets import BasketDefinition, own_series
from grid.catalogue import Catalogue, Single
from grid.keys import Axes, require_known
from grid.layout import FeatureSeries, Layout, Member, Membership, OfOneFeed, Read, TargetDefinition
from grid.pairs import Pair, check_pairs
from grid.protocol import Protocol
from grid.retiming import is_struck_later, struck_first
from grid.strictness import Setting, Stricter
from grid.target_table import Target
from grid.transforms.recipes import Transform
from sources.release import Timing
from sources.units import ReturnUnit

if TYPE_CHECKING:
    import polars as pl

    from grid.timeline import Timeline


@dataclass(frozen=True, kw_only=True)
class PlainSeries(OfOneFeed, FeatureSeries):
    recipes: tuple[Transform, ...]

    def timeline(self, read: Read) -> "Timeline":
        from grid.timeline import timeline_of

        if self.formula:
            return self.formula.timeline(read, self.recipes)
        return timeline_of(read(self.feed, "value"), self.recipes)

    def input_is_revised(self, feed: str) -> bool | None:
        return self.formula.revised[feed] if self.formula else self.revised


@dataclass(frozen=True, kw_only=True)
class PriceDefinition(OfOneFeed, TargetDefinition):
    """Its `key` is the `kind` of its outcome."""

    stated_cost: float | None
    """In basis points; for a difference, in its own units."""
    unit: ReturnUnit | None = None
    timing: Timing
    adjusted: bool = False
    """The study vouches that its prices allow for dividends, splits and rolls."""
    omits_payouts: bool = False
    """Its source says that they do not."""
    legs_have_other_clocks: bool = False

    def prices(self, read: Read) -> "pl.DataFrame":
        """Their vintages."""
        return self.formula.prices(read) if self.formula else read(self.feed, "value")


def lay_out(
    catalogue: Catalogue, targets: Mapping[str, Target], pairs: Sequence[Pair], axes: Axes, protocol: Protocol
) -> Layout:
    _check_targets(catalogue, targets)
    feeds = catalogue.feeds_with_prices([target.series for target in targets.values()])
    features: list[FeatureSeries] = [_feature(single) for single in catalogue.series.values() if single.table.family]
    definitions: list[TargetDefinition] = []
    for name, target in targets.items():
        members = member_definitions(name, target, catalogue, axes, protocol)
        if target.series in catalogue.groups and not target.separately:
            definitions.append(
                BasketDefinition.of(name, dict(zip(catalogue.groups[target.series], members, strict=True)))
            )
        else:
            definitions += members
    _refuse_twins("targets", definitions)
    for whole in own_series(features):
        if any(pair.admits(whole, target) for pair in pairs for target in definitions):
            features.append(whole)
    check_pairs(pairs, features, definitions)
    admitted = {
        target.name: [feature for feature in features if any(pair.admits(feature, target) for pair in pairs)]
        for target in definitions
    }
    # A member that only its basket reads is no feature in itself, and so may be another's series too.
    read_alone = {feature.name for paired in admitted.values() for feature in paired}
    only_parts = {part.name for feature in features for part in feature.parts} - read_alone
    features = [feature for feature in features if feature.name not in only_parts]
    _refuse_twins("features", features)
    formulas = [replace(each.formula, name=each.name) for each in catalogue.series.values() if each.formula]
    return Layout(list(feeds.values()), features, definitions, admitted, formulas=formulas)


def _feature(single: Single) -> PlainSeries:
    recipes = tuple(Transform.parse(text) for text in single.table.transforms)
    return PlainSeries(
        name=single.name,
        family=single.table.family or "",
        feed=single.feed,
        transforms={recipe.name: recipe.identity for recipe in recipes},
        revised=single.revised,
        timing_is_sure=single.timing_is_sure or single.first_seen,
        membership=single.membership,
        formula=single.formula,
        recipes=recipes,
    )


def member_definitions(
    name: str, target: Target, catalogue: Catalogue, axes: Axes, protocol: Protocol
) -> list[PriceDefinition]:
    """A target of each member, if its series is a group; otherwise the one."""
    if target.series not in catalogue.groups:
        return [_definition(name, target, catalogue.series[target.series], catalogue, axes, protocol)]
    return [
        _definition(name, target, catalogue.series[full_name], catalogue, axes, protocol, Membership(name, member))
        for member, full_name in catalogue.groups[target.series].items()
    ]


def _definition(
    name: str,
    target: Target,
    single: Single,
    catalogue: Catalogue,
    axes: Axes,
    protocol: Protocol,
    membership: Membership | None = None,
) -> PriceDefinition:
    cost, timings = target.cost_of(membership), catalogue.timings_of(single)
    return PriceDefinition(
        name=f"{name}.{membership.name}" if membership else name,
        target_class=target.target_class,
        feed=single.feed,
        key=target.kind,
        horizons=tuple(sorted(axes.horizons)),
        lags=tuple(sorted(axes.lags)),
        protocol=protocol,
        unstated=frozenset({"horizons", "lags", "min_rows"} - axes.model_fields_set - protocol.model_fields_set),
        start=target.start,
        end=target.end,
        holdout_from=target.holdout_from,
        tags=() if target.tradable else ("untradable",),
        settings={
            target.cost_key: Setting(cost or 0.0, Stricter.WHEN_HIGHER),
            # One way lifts the Sharpe cap, and the other makes a finding an edge.
            "tradable": Setting(target.tradable, Stricter.NEITHER_WAY),
        },
        timing_is_sure=single.timing_is_sure,
        membership=membership,
        stated_cost=cost,
        unit=target.unit,
        formula=single.formula,
        timing=struck_first(timings),
        legs_have_other_clocks=any(is_struck_later(str(struck_first(timings)), str(each)) for each in timings),
        adjusted=target.adjusted,
        omits_payouts=any(catalogue.feeds[feed].source.omits_payouts for feed in single.inputs),
    )


def _check_targets(catalogue: Catalogue, targets: Mapping[str, Target]) -> None:
    target_of: dict[tuple[str, bool], str] = {}
    for name, target in targets.items():
        where = f"targets.{name}"
        require_known(where, "series", [target.series], catalogue.names)
        if (twin := target_of.setdefault((target.series, target.kind == "volatility"), name)) != name:
            raise ValueError(f"targets {twin!r} and {name!r} both use series {target.series!r}; keep one")
        members = catalogue.groups.get(target.series)
        if not members and (target.separately or isinstance(target.costs, dict)):
            raise ValueError(
                f"{where}: `separately` and a cost for each member need a group, and {target.series!r} is one series"
            )
        if members and isinstance(target.costs, dict):
            require_known(f"{where}.{target.cost_key}", "member", target.costs, [*members, "default"])
            if "default" not in target.costs and (unpriced := members.keys() - target.costs.keys()):
                raise ValueError(f"{where}.{target.cost_key}: {min(unpriced)!r} has no cost; add it, or a `default`")


def _refuse_twins(kind: str, members: Sequence[Member]) -> None:
    """They would have one id."""
    first_named: dict[object, str] = {}
    for member in members:
        singles = frozenset(
            (each.inputs, each.formula and each.formula.form, each.key) for each in member.parts or [member]
        )
        if (twin := first_named.setdefault((bool(member.parts), singles), member.name)) != member.name:
            raise ValueError(f"{kind} {twin!r} and {member.name!r} are the same series; keep one")
