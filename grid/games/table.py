"""A `[games.*]` table, and the layout that it makes: every game target against every feature that suits it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, SerializeAsAny, ValidationInfo, model_validator

from grid.games.features import BOOKMAKER_MARGIN, IDEAS, PAST_SCORES, TARGETS, BuiltIn, Idea, OwnFeature
from grid.games.history import League
from grid.keys import Axes, Distinct, Lags, Name, Timed, TransformName
from grid.layout import FeatureSeries, Layout, OfOneFeed, TargetDefinition
from grid.protocol import Protocol
from grid.strictness import Setting, Stricter
from grid.transforms.recipes import Transform
from sources.fetching import Feed
from sources.games.columns import BOOK_BOUNDS
from sources.games.feature_file import FeatureFile
from sources.games.file import GameFile
from sources.games.records import LINES, MINUS_110, ODDS
from sources.games.registry import GAME_SOURCES
from sources.games.source import GameSource
from sources.model import Model, suggestion

DEFAULT_LAGS = (0, 3)


@dataclass(frozen=True, kw_only=True)
class GameDefinition(OfOneFeed, TargetDefinition):
    """Its `key` is one of `TARGETS`."""

    league: League
    price: float | None = None
    """The decimal odds of a spread or total that has none of its own, as the study states them."""


def _as_decimal(price: float) -> float:
    decimal = 1 - 100 / price if price <= -100 else price
    if not 2 / BOOK_BOUNDS[1] <= decimal <= 2:
        raise ValueError("is no price for both sides of a line; write it as in -110 or 1.91")
    return decimal


class Feature(Timed):
    source: FeatureFile
    transforms: Annotated[tuple[TransformName, ...], Field(min_length=1), Distinct] = ("level",)
    made_of: frozenset[Literal["past_scores", "bookmaker_margin"]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _hand_the_file_its_keys(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        # A clock says when a game's value is out. A team's weekly figure needs a delay, as any sparse series does.
        clocked = "clock" in given and "team" not in given
        is_timed = clocked or given.get("first_seen") is True or ("delay_days" in given and "team" in given)
        return cls.with_source(FeatureFile, given, info, is_timed=is_timed)

    @model_validator(mode="after")
    def _only_teams_have_a_past(self) -> Self:
        if self.transforms != ("level",) and not self.source.team:
            raise ValueError("a game has one value, so `transforms` need a file that is keyed by `team`")
        return self


class Games(Model):
    source: SerializeAsAny[GameSource]
    targets: Annotated[tuple[str, ...], Field(min_length=1), Distinct] | None = None
    built_in: Annotated[tuple[str, ...], Distinct] | None = None
    features: dict[Name, Feature] = {}
    lags: Lags | None = None
    start: date | None = None
    renamed: dict[Name, Name] = {}
    revised: bool | None = None
    price: Annotated[float, AfterValidator(_as_decimal)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _hand_the_source_its_keys(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict) or isinstance(given.get("source"), GameSource):
            return given
        if (name := str(given.get("source", ""))) not in GAME_SOURCES:
            problem = f"unknown source {name!r}" if name else "`source` is missing"
            raise ValueError(f"{problem}; {suggestion(name, GAME_SOURCES)}")
        return cls.with_source(GAME_SOURCES[name], given, info)

    @model_validator(mode="after")
    def _asks_for_what_there_is(self) -> Self:
        for what, asked, offered in (("target", self.targets, self._targets), ("feature", self.built_in, self._ideas)):
            if unknown := [name for name in asked or () if name not in offered]:
                raise ValueError(f"this source gives no {what} {unknown[0]!r}; {suggestion(unknown[0], offered)}")
        if taken := self.features.keys() & IDEAS.keys():
            raise ValueError(f"a built-in feature is called {min(taken)!r}; give yours another name")
        for name, entry in self.features.items():
            if self.source.listing == "winner_first" and not entry.source.team:
                raise ValueError(f"feature {name!r} is keyed by game, and so by who won it; key it by `team`")
        self._present_names()
        return self

    @property
    def _targets(self) -> list[str]:
        return [key for key in TARGETS if key not in ODDS or key in self.source.markets]

    @property
    def _ideas(self) -> list[str]:
        return [key for key, idea in IDEAS.items() if not idea.needs or idea.needs & self.source.markets]

    def _present_names(self) -> dict[str, str]:
        steps, present = {**self.source.franchises, **self.renamed}, {}
        for old, name in steps.items():
            for _ in steps:
                name = steps.get(name, name)
            if name in steps:
                raise ValueError(f"`renamed` goes round in a circle from {old!r}; map each old name to the present one")
            present[old] = name
        return present

    def lay_out(self, name: str, axes: Axes, protocol: Protocol) -> Layout:
        league = League(name, self._present_names(), self.source)
        built_in = [self._built_in(league, key) for key in (self._ideas if self.built_in is None else self.built_in)]
        own = [_own_feature(league, f"{name}.{called}", entry) for called, entry in self.features.items()]
        feeds = [self._feed(f"{name}.{called}", entry) for called, entry in self.features.items()]
        lags = self.lags or (axes.lags if "lags" in axes.model_fields_set else DEFAULT_LAGS)
        targets = [
            GameDefinition(
                name=f"{name}.{key}",
                target_class="bet" if key in ODDS else "result",
                feed=name,
                key=key,
                horizons=(1,),
                lags=tuple(sorted(lags)),
                protocol=protocol,
                start=self.start,
                tags=() if key in ODDS else ("baseline_only",),
                settings=_declarations(self.features) | self._terms_of_the_bet(key),
                league=league,
                price=self.price,
            )
            for key in self.targets or self._targets
        ]
        pairs: dict[str, list[FeatureSeries]] = {target.name: [*_suited(built_in, target), *own] for target in targets}
        return Layout([Feed(name, self.source), *feeds], [*built_in, *own], targets, pairs)

    def _terms_of_the_bet(self, key: str) -> dict[str, Setting]:
        """Better odds, or a later time for the same lines, loosen a study. Saying a time at last does not."""
        terms = {}
        if key in LINES:
            terms["price"] = Setting(round(self.price or MINUS_110, 2), Stricter.WHEN_LOWER)
        if (
            key in ODDS
            and isinstance(self.source, GameFile)
            and (self.source.closing or self.source.lines_hours_before)
        ):
            terms["lines_hours_before"] = Setting(self.source.lines_hours_before or 0.0, Stricter.WHEN_HIGHER)
        return terms

    def _feed(self, name: str, entry: Feature) -> Feed:
        """Times that name no zone are the league's. Read as UTC, a stamp after a night game would come before it."""
        source, zone = entry.source, self.source.local_zone
        if not source.zone and not entry.clock and zone != "UTC":
            source = source.model_copy(update={"zone": zone})
        return Feed(name, source, entry.timing())

    def _built_in(self, league: League, key: str) -> BuiltIn:
        return BuiltIn(
            name=f"{league.feed}.{key}",
            family=_family_of(IDEAS[key]),
            feed=league.feed,
            key=key,
            transforms={transform: transform for transform in IDEAS[key].transforms},
            revised=self.source.is_revised if self.revised is None else self.revised,
            made_of=IDEAS[key].made_of,
            league=league,
        )


def _family_of(idea: Idea) -> str:
    if PAST_SCORES in idea.made_of:
        return "form"
    return "market" if idea.needs else "schedule"


def _suited(built_in: list[BuiltIn], target: GameDefinition) -> list[BuiltIn]:
    return [feature for feature in built_in if target.key in IDEAS[feature.key].targets]


def _own_feature(league: League, name: str, entry: Feature) -> OwnFeature:
    recipes = tuple(Transform.parse(text) for text in entry.transforms)
    return OwnFeature(
        name=name,
        family="own",
        feed=name,
        transforms={recipe.name: recipe.identity for recipe in recipes},
        revised=entry.revised,
        made_of=entry.made_of,
        league=league,
        keyed_by=entry.source.keyed_by,
        recipes=recipes,
        has_clock=entry.clock is not None,
    )


def _declarations(features: Mapping[str, Feature]) -> dict[str, Setting]:
    """Claiming exemption from the own-past controls, or taking back a link to the costs, loosens a study."""
    settings = {}
    for name, entry in features.items():
        is_controlled, is_linked = PAST_SCORES not in entry.made_of, BOOKMAKER_MARGIN in entry.made_of
        settings[f"{name}'s own-past control"] = Setting(is_controlled, Stricter.WHEN_HIGHER)
        settings[f"{name}'s link to the bookmaker's margin"] = Setting(is_linked, Stricter.WHEN_HIGHER)
    return settings


def lay_out_games(tables: Mapping[str, Games], axes: Axes, protocol: Protocol) -> Layout:
    return sum((table.lay_out(name, axes, protocol) for name, table in tables.items()), Layout())
