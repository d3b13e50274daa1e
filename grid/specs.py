"""Enumeration: every feature × target × horizon × lag that the pair policy admits, each with its id."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grid.cadences import cadence_of
from grid.formulas.formula import Formula, input_ids_of
from grid.layout import FeatureSeries, Hypothesis, Layout, Member, TargetDefinition, member_pairs
from grid.member_ids import id_of_a_single, id_of_a_whole, inputs_and_key, is_whole, single_ids
from grid.protocol import Protocol
from sources.store.catalog import Catalog, Holding
from sources.store.identity import new_id

_SAME_HISTORY = dict.fromkeys(["yield", "return", "difference", "volatility"], "price")
"""A series is one history whatever kind of target is made of it, and so has one holdout."""
_SPEC_COLUMNS = pl.Schema(
    {
        **dict.fromkeys(["spec_id", "series", "feature_family", "transform", "target"], pl.String()),
        **dict.fromkeys(["horizon", "lag"], pl.Int64()),
        **dict.fromkeys(["series_id", "target_id", "hypothesis"], pl.String()),
        "sign": pl.Int8(),
    }
)


def digest(*parts: object, length: int = 16) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:length]


@dataclass(frozen=True)
class Grid:
    """A study's layout, tied to the permanent ids of its stored series."""

    study: str
    layout: Layout
    holdings: Mapping[str, Holding]
    clans: Mapping[str, str]
    kin: frozenset[frozenset[str]]
    """The pairs of series that are the same data. A clan is all that a chain of such pairs reaches."""

    @classmethod
    def of(cls, study: str, layout: Layout, catalog: Catalog) -> "Grid":
        """A feed that was never ingested gets the id that a first ingest would give it."""
        held, clans = catalog.of_study(study), catalog.clans()
        holdings = {f.name: held.get(f.name) or Holding(study, f.name, new_id(f.name, clans)) for f in layout.feeds}
        kin = frozenset(frozenset((holding.id, other)) for holding in catalog.holdings for other in holding.kin)
        targets = [
            target.at(cadence_of([holdings[feed].usual_gap for feed in target.inputs])) for target in layout.targets
        ]
        return cls(study, replace(layout, targets=targets), holdings, clans, kin)

    @cached_property
    def targets(self) -> dict[str, TargetDefinition]:
        """Those that the pair policy gives anything to test."""
        return {target.name: target for target in self.layout.targets if self.layout.pairs[target.name]}

    @cached_property
    def features(self) -> dict[str, FeatureSeries]:
        paired = {feature.name for features in self.layout.pairs.values() for feature in features}
        return {feature.name: feature for feature in self.layout.features if feature.name in paired}

    def protocol_of(self, target: str) -> Protocol:
        """A set of strategies stands as the target of its findings."""
        sets = {each.name: each for each in self.layout.strategies}
        return (sets.get(target) or self.targets[target]).protocol

    def holdings_of(self, *members: Member) -> list[Holding]:
        """The stored series of each input, in order. A group's come in the order of its members' ids."""
        singles = [single for member in members for single in sorted(member.parts, key=self.id_of) or [member]]
        return [self.holdings[feed] for single in singles for feed in single.inputs]

    def members_of(self, spec: "Spec") -> tuple[FeatureSeries, TargetDefinition]:
        return self.features[spec.series], self.targets[spec.target]

    @cached_property
    def features_by_id(self) -> dict[str, Member]:
        """With the members of groups."""
        return {self.id_of(each): each for feature in self.features.values() for each in (feature, *feature.parts)}

    def id_of(self, member: Member) -> str:
        if member.parts:
            return id_of_a_whole(map(self.id_of, member.parts))
        if member.formula:
            return id_of_a_single([self.id_of_formula(member.formula)], member.key)
        return id_of_a_single([holding.id for holding in self.holdings_of(member)], member.key)

    def id_of_formula(self, formula: Formula) -> str:
        return formula.id_over([self.holdings[feed].id for feed in formula.inputs])

    def clan_of(self, member_id: str) -> str:
        """What an id shares with its renamed, copied and rescaled kin."""
        if is_whole(member_id):
            return id_of_a_whole(self.member_clans(member_id))
        input_ids, key = inputs_and_key(member_id)
        return id_of_a_single([self._clan_of_input(each) for each in input_ids], _SAME_HISTORY.get(key, key))

    def member_clans(self, member_id: str) -> set[str]:
        """Of each member of a group that is taken as one; otherwise its own."""
        return {self.clan_of(single) for single in single_ids(member_id)}

    def is_of_own_data(self, feature: FeatureSeries, target: TargetDefinition) -> bool:
        """Whether all that each single target reads is made from its own data, or from kin of that."""
        return all(self._is_own_past(read, reader) for read, reader in member_pairs(feature, target))

    def _is_own_past(self, feature: Member, target: Member) -> bool:
        clans = self.clans_of_inputs(feature)
        if not target.formula:
            return clans <= self.clans_of_inputs(target)
        # One leg alone, such as the bill rate of an excess return, is not the target's past.
        return clans in (self.clans_of_inputs(target), {self._clan_of_input(self.id_of_formula(target.formula))})

    def clans_of_inputs(self, member: Member) -> set[str]:
        return {self._clan_of_input(holding.id) for holding in self.holdings_of(member)}

    def _clan_of_input(self, input_id: str) -> str:
        return self.clans.get(input_id, input_id)

    def are_kin(self, first_id: str, second_id: str) -> bool:
        """Directly: the two ends of a yield curve share a clan, and so a cut, but each has its own reads.

        A group that is taken as one is kin to whatever one of its members is kin to.
        """
        if is_whole(first_id) or is_whole(second_id):
            by_clan: dict[str, list[str]] = {}
            for single in single_ids(second_id):
                by_clan.setdefault(self.clan_of(single), []).append(single)
            return any(
                self.are_kin(single, other)
                for single in single_ids(first_id)
                for other in by_clan.get(self.clan_of(single), [])
            )
        if self.clan_of(first_id) != self.clan_of(second_id):
            return False
        (first_inputs, _), (second_inputs, _) = inputs_and_key(first_id), inputs_and_key(second_id)
        return all(
            first == second or frozenset((first, second)) in self.kin
            for first, second in zip(first_inputs, second_inputs, strict=True)
        )

    def share_data(self, first_id: str, second_id: str) -> bool:
        """Whether any series that went into one is of the clan of any that went into the other."""
        return not self._clans_within(first_id).isdisjoint(self._clans_within(second_id))

    def _clans_within(self, member_id: str) -> set[str]:
        inputs = [each for single in single_ids(member_id) for each in inputs_and_key(single)[0]]
        return {self._clan_of_input(each) for whole in inputs for each in (whole, *input_ids_of(whole))}

    def finding_id(self, spec: "Spec") -> str:
        """A hypothesis is a finding by itself. The other specs of a series and target share one."""
        if spec.hypothesis:
            return digest(spec.spec_id, length=10)
        return digest(*map(self.id_of, self.members_of(spec)), length=10)

    @cached_property
    def specs(self) -> pl.DataFrame:
        """Ordered by target, horizon, series, transform and lag: the order in which the screen answers.

        Hypotheses come last, and only they have a `hypothesis` and a `sign`.
        """
        searched = {each.name: each for target in self.targets for each in self.layout.searched_on(target)}
        features = pl.DataFrame(
            [
                (feature.name, feature.family, name, self.id_of(feature), _key(self.id_of(feature), identity))
                for feature in self.features.values()
                if feature.name in searched
                for name, identity in searched[feature.name].transforms.items()
            ],
            schema=dict.fromkeys(["series", "feature_family", "transform", "series_id"], pl.String)
            | {"key": pl.UInt64},
            orient="row",
        )
        parts = [self._specs_of(target, features) for target in self.targets.values()]
        parts.append(pl.DataFrame([self._row_of(each) for each in self.layout.hypotheses], schema=_SPEC_COLUMNS))
        return pl.concat(parts, rechunk=True)

    def hypothesis_id(self, hypothesis: Hypothesis) -> str:
        """Its name and reason are labels, and no part of it."""
        series, target = self.features[hypothesis.series], self.targets[hypothesis.target]
        feature = self.id_of(series), series.transforms[hypothesis.transform]
        return digest(*feature, self.id_of(target), hypothesis.horizon, hypothesis.lag, hypothesis.sign)

    def _row_of(self, hypothesis: Hypothesis) -> dict[str, object]:
        series = self.features[hypothesis.series]
        return vars(hypothesis) | {
            "spec_id": self.hypothesis_id(hypothesis),
            "feature_family": series.family,
            "series_id": self.id_of(series),
            "target_id": self.id_of(self.targets[hypothesis.target]),
            "hypothesis": hypothesis.name,
        }

    def _specs_of(self, target: TargetDefinition, features: pl.DataFrame) -> pl.DataFrame:
        names = pl.Series([feature.name for feature in self.layout.searched_on(target.name)], dtype=pl.String)
        paired = features.filter(pl.col("series").is_in(names.implode()))
        horizon, feature, lag = np.indices((len(target.horizons), paired.height, len(target.lags))).reshape(3, -1)
        target_id = self.id_of(target)
        keys = np.array([[_key(target_id, h, days) for days in target.lags] for h in target.horizons], np.uint64)
        return paired[feature].select(
            pl.Series("spec_id", _hexadecimal(paired["key"].to_numpy()[feature] ^ keys[horizon, lag])).cast(pl.String),
            "series",
            "feature_family",
            "transform",
            pl.lit(target.name).alias("target"),
            pl.Series("horizon", np.array(target.horizons, np.int64)[horizon]),
            pl.Series("lag", np.array(target.lags, np.int64)[lag]),
            "series_id",
            pl.lit(target_id).alias("target_id"),
            pl.lit(None, pl.String).alias("hypothesis"),
            pl.lit(None, pl.Int8).alias("sign"),
        )


def _key(*parts: object) -> int:
    return int(digest(*parts), 16)


def _hexadecimal(keys: NDArray[np.uint64]) -> NDArray[np.bytes_]:
    return np.frombuffer(keys.astype(">u8").tobytes().hex().encode(), "S16")


@dataclass(frozen=True)
class Spec:
    """A row of the grid."""

    spec_id: str
    series: str
    transform: str
    target: str
    horizon: int
    lag: int
    hypothesis: str | None = None
    """Its name, if it is one."""
    sign: int | None = None
    """That of the correlation which the hypothesis states."""


def specs_in(table: pl.DataFrame) -> list[Spec]:
    return [Spec(*row) for row in table.select(field.name for field in fields(Spec)).rows()]
