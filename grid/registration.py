"""A registration: the grid and its protocol, hashed before any test; and how two of them differ."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from itertools import product
from typing import Any, Literal, NamedTuple, Self

from grid.layout import Member, TargetDefinition
from grid.retiming import is_known_earlier, is_struck_later
from grid.specs import Grid, digest
from grid.strictness import as_scores, looser_settings

Direction = Literal["new", "stricter", "looser", "neutral"]
Terms = Mapping[str, Any]


class SinglePair(NamedTuple):
    series_id: str
    target_id: str
    series: Terms
    target: Terms


@dataclass(frozen=True)
class Registration:
    """Series and targets are keyed by their permanent ids, so a new name is no new idea."""

    series: Mapping[str, Terms]
    targets: Mapping[str, Terms]
    hypotheses: Mapping[str, Terms] = field(default_factory=dict)
    searched: Mapping[str, Terms] = field(default_factory=dict)
    """Beside hypotheses: for each target, the transforms of each series that the grid itself tries."""

    @classmethod
    def of(cls, grid: Grid) -> Self:
        series = {
            grid.id_of(feature): _history(grid, feature)
            | {"transforms": dict(feature.transforms), "revised": feature.revised}
            # Saying for the first time whether a series is revised states a fact; taking it back is looser.
            | {"strictness": {"revised": float(bool(feature.revised))}}
            for feature in grid.features.values()
        }
        targets = {
            grid.id_of(target): _history(grid, target)
            | {
                "start": target.start and target.start.isoformat(),
                "horizons": list(target.horizons),
                "lags": list(target.lags),
                "strictness": as_scores(target.protocol.settings() | dict(target.settings)),
                "series": sorted(grid.id_of(feature) for feature in grid.layout.pairs[target.name]),
            }
            | _stated_dates(target)
            for target in grid.targets.values()
        }
        hypotheses = {grid.hypothesis_id(each): vars(each) for each in grid.layout.hypotheses}
        searched = {
            grid.id_of(grid.targets[name]): {grid.id_of(each): sorted(each.transforms.values()) for each in features}
            for name, features in grid.layout.searched.items()
            if features
        }
        return cls(series, targets, hypotheses, searched)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))

    @cached_property
    def json(self) -> str:
        stated = {"hypotheses": self.hypotheses, "searched": self.searched} if self.hypotheses else {}
        return json.dumps({"series": self.series, "targets": self.targets} | stated, sort_keys=True)

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.json.encode()).hexdigest()[:16]

    @cached_property
    def grid_hash(self) -> str:
        """The same for any two registrations that list the same specs."""
        series = sorted((key, sorted(terms["transforms"].values())) for key, terms in self.series.items())
        targets = sorted((key, t["horizons"], t["lags"], t["series"]) for key, t in self.targets.items())
        if self.hypotheses:
            return digest(series, targets, sorted(self.hypotheses), json.dumps(self.searched, sort_keys=True))
        return digest(series, targets)

    def single_pairs(self, series_id: str, target_id: str) -> list["SinglePair"]:
        """The pair itself; for a basket, each member with the series that it reads."""
        series, target = self.series[series_id], self.targets[target_id]
        if "members" not in target:
            return [SinglePair(series_id, target_id, series, target)]
        targets = _members_of(target)
        if "members" not in series:
            return [SinglePair(series_id, key, series, terms) for key, terms in targets.items()]
        named = {terms["member"]: (key, terms) for key, terms in _members_of(series).items()}
        return [
            SinglePair(namesake[0], key, namesake[1], terms)
            for key, terms in targets.items()
            if (namesake := named.get(terms["member"]))
        ]

    def amendment_of(self, earlier: "Registration") -> tuple[Direction, list[str]]:
        """Looser if anything is. Adding or removing specs is neither: it is paid for in the family and the luck bar."""
        changes = [
            *_changed_hypotheses(earlier.hypotheses, self.hypotheses),
            *_changes("series", earlier.series, self.series),
            *_changes("target", earlier.targets, self.targets),
        ]
        directions = {direction for direction, _ in changes}
        in_words = list(dict.fromkeys(words for _, words in changes))
        if "looser" in directions:
            return "looser", in_words
        return "stricter" if "stricter" in directions else "neutral", in_words


def _history(grid: Grid, member: Member) -> dict[str, Any]:
    """It begins when the last of its inputs does. A lone timing is stored bare, and several as a list."""
    if member.parts:
        members = {grid.id_of(part): _terms_of_a_part(grid, part) for part in member.parts}
        first = min((terms["first"] for terms in members.values() if terms["first"]), default=None)
        return {"name": member.name, "first": first, "members": members}
    holdings = grid.holdings_of(member)
    timings = [holding.timing for holding in holdings]
    firsts = [holding.first.date().isoformat() for holding in holdings if holding.first]
    return {
        "name": member.name,
        "timing": timings[0] if len(timings) == 1 else timings,
        "first": max(firsts) if len(firsts) == len(holdings) else None,
    } | ({"form": member.formula.form} if member.formula else {})


def _terms_of_a_part(grid: Grid, part: Member) -> dict[str, Any]:
    """Only what it does not share with the rest of its group."""
    settings = part.settings if isinstance(part, TargetDefinition) else {}
    name = part.membership.name if part.membership else part.name
    return _history(grid, part) | {"member": name, "strictness": as_scores(settings)}


def _members_of(whole: Terms) -> dict[str, Terms]:
    """Each with the terms that it would have alone."""
    return {
        key: {**whole, **terms, "strictness": whole["strictness"] | terms["strictness"]}
        for key, terms in whole["members"].items()
    }


def _stated_dates(target: TargetDefinition) -> dict[str, str]:
    dates = {"end": target.end, "holdout_from": target.holdout_from}
    return {key: day.isoformat() for key, day in dates.items() if day}


def timings_in(terms: Terms) -> tuple[str, ...]:
    """One for each input of a series or target."""
    timing = terms["timing"]
    return (timing,) if isinstance(timing, str) else tuple(timing)


def timings_then_and_now(earlier: Terms, now: Terms) -> list[tuple[str, str]]:
    """The inputs of kin in another form cannot be paired, so each timing that went is set beside each that came."""
    then, present = timings_in(earlier), timings_in(now)
    if earlier.get("form") == now.get("form") and len(then) == len(present):
        return list(zip(then, present, strict=True))
    unchanged = [(timing, timing) for timing in then if timing in present]
    return [*unchanged, *product(sorted({*then} - {*present}), sorted({*present} - {*then}))]


def loosened(earlier: Terms, now: Terms) -> list[str]:
    """The settings of a series or target that are looser now than they were."""
    return looser_settings(earlier["strictness"], now["strictness"])


def _is_looser(kind: str, setting: str, earlier: Terms, now: Terms) -> bool:
    if setting == "timing":
        is_looser = is_known_earlier if kind == "series" else is_struck_later
        return any(is_looser(old, new) for old, new in timings_then_and_now(earlier, now))
    if setting == "end":
        return sample_ends(now) < sample_ends(earlier)
    return setting == "start" and (now["start"] or "") > (earlier["start"] or "")


def _changed_hypotheses(earlier: Mapping[str, Terms], now: Mapping[str, Terms]) -> Iterator[tuple[Direction, str]]:
    """One that is edited is another hypothesis, and both count."""
    for key in sorted(earlier.keys() - now.keys()):
        yield "neutral", f"hypothesis {earlier[key]['name']!r} withdrawn"
    for key, terms in now.items():
        if key not in earlier:
            yield "neutral", f"hypothesis {terms['name']!r} added"


def _changes(kind: str, earlier: Mapping[str, Terms], now: Mapping[str, Terms]) -> Iterator[tuple[Direction, str]]:
    for key in sorted(earlier.keys() - now.keys()):
        yield "neutral", f"{kind} {earlier[key]['name']} removed"
    for key, terms in now.items():
        called = f"{kind} {terms['name']}"
        if key not in earlier:
            yield "neutral", f"{called} added"
            continue
        before = earlier[key]
        yield from _changes(kind, before.get("members", {}), terms.get("members", {}))
        for setting in sorted({*terms, *before} - {"strictness", "series", "transforms", "members"}):
            if (then := before.get(setting)) != (given := terms.get(setting)):
                is_looser = _is_looser(kind, setting, before, terms)
                yield "looser" if is_looser else "neutral", f"{called}: {setting} {then} → {given}"
        if before.get("transforms") != terms.get("transforms"):
            yield "neutral", f"{called}: transforms {list(before['transforms'])} → {list(terms['transforms'])}"
        if before.get("series") != terms.get("series"):
            gained, lost = set(terms["series"]) - set(before["series"]), set(before["series"]) - set(terms["series"])
            yield "neutral", f"{called}: paired with {len(gained)} more series, and no longer with {len(lost)}"
        looser = loosened(before, terms)
        for name in sorted({*looser, *loosened(terms, before)}):
            old, new = abs(before["strictness"][name]), abs(terms["strictness"][name])
            yield "looser" if name in looser else "stricter", f"{called}: {name} {old:g} → {new:g}"


TRIMMED_AFTER = timedelta(days=90)
"""A sample that starts this much later than it once did has been cut short; less may be a vendor's rounding."""


def sample_begins(terms: Terms) -> date | None:
    return date.fromisoformat(max(terms["first"], terms.get("start") or "")) if terms["first"] else None


def sample_ends(terms: Terms) -> date:
    return date.fromisoformat(terms["end"]) if "end" in terms else date.max
