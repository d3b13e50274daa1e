"""Every single series that a study's `[series.*]` tables come down to, with groups spread and formulas written out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from grid.formulas.formula import Formula, shared_parts
from grid.formulas.nodes import Named, Node, TooLargeError, substituted
from grid.formulas.parser import FormulaError, Parsed, parse
from grid.layout import Membership, any_is_revised
from grid.series_table import Series
from sources.errors import InputError
from sources.fetching import Feed
from sources.model import suggestion
from sources.own.members import MemberSource, Split, TableSource
from sources.release import Timing
from sources.source import Shared, Source

MAX_MEMBERS = 5_000


@dataclass(frozen=True, kw_only=True)
class Single:
    """One series: a table's own, or a member of a group."""

    name: str
    table: Series
    """The one that says whether it is a feature."""
    feed: str
    """For a formula, the name under which it was written."""
    revised: bool | None
    timing_is_sure: bool
    first_seen: bool
    membership: Membership | None = None
    formula: Formula | None = None

    @property
    def node(self) -> Node:
        return self.formula.node if self.formula else Named(self.feed)

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.node.names


@dataclass
class Catalogue:
    series: dict[str, Single] = field(default_factory=dict)
    groups: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each group, its members' own names and their full ones: {"index": {"CORN": "index.CORN"}}."""
    feeds: dict[str, Feed] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.series, *self.groups]

    def singles_of(self, name: str) -> list[Single]:
        """The members of a group, or the one series of that name."""
        if name in self.groups:
            return [self.series[member] for member in self.groups[name].values()]
        return [self.series[name]]

    def add(self, single: Single) -> None:
        if single.name in self.series:
            raise ValueError(f"the name {single.name!r} is used twice; rename one")
        self.series[single.name] = single
        if single.membership:
            self.groups.setdefault(single.membership.group, {})[single.membership.name] = single.name

    def timings_of(self, single: Single) -> list[Timing]:
        return [self.feeds[feed].timing for feed in single.inputs]

    def feeds_with_prices(self, priced: Collection[str]) -> dict[str, Feed]:
        """Its feeds, where those of the series or groups named are a target's prices."""
        prices = {feed for name in priced for single in self.singles_of(name) for feed in single.inputs}
        of_features = {feed for single in self.series.values() if single.table.family for feed in single.inputs}
        return {
            name: replace(feed, one_a_day=name in prices, is_only_a_target=name in prices and name not in of_features)
            for name, feed in self.feeds.items()
        }


def resolve(tables: Mapping[str, Series]) -> Catalogue:
    """A group's file is read here, to learn its members, unless `only` names them."""
    catalogue, shared = Catalogue(), Shared()
    for name, table in tables.items():
        if table.source is None:
            continue
        if isinstance(table.source, TableSource) and (table.by or table.columns):
            for member in table.only or _members_found(name, table, table.source, shared):
                source = MemberSource(table=table.source, by=table.by, member=member)
                _add_stored(catalogue, f"{name}.{member}", table, source, Membership(name, member))
        else:
            _add_stored(catalogue, name, table, table.source, None)
    formulas = {name: parse(table.formula) for name, table in tables.items() if table.formula}
    for name in _each_after_its_inputs(tables, formulas):
        if name in formulas:
            _add_formula(catalogue, name, tables, formulas[name])
        for member, other in (tables[name].members or {}).items():
            _add_member(catalogue, tables[name], Membership(name, member), other)
    if both := catalogue.series.keys() & catalogue.groups.keys():
        raise ValueError(f"the name {min(both)!r} is used twice; rename one")
    shared_texts = shared_parts(single.node for single in catalogue.series.values())
    for name, single in catalogue.series.items():
        if single.formula:
            catalogue.series[name] = replace(single, formula=replace(single.formula, shared=shared_texts))
    return catalogue


def _each_after_its_inputs(tables: Mapping[str, Series], formulas: Mapping[str, Parsed]) -> list[str]:
    def table_of(name: str) -> str | None:
        """A member is named by its group and a dot."""
        beginnings = [name[:place] for place, character in enumerate(name) if character == "."]
        return next((each for each in (name, *reversed(beginnings)) if each in tables), None)

    needs = {}
    for name, table in tables.items():
        named = formulas[name].places if name in formulas else (table.members or {}).values()
        needs[name] = [found for other in named if (found := table_of(other))]
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = error.args[1][::-1]
        raise ValueError(f"series.{circle[0]} is made from itself ({' → '.join(circle)}); break the circle") from None


def _members_found(name: str, table: Series, source: TableSource, shared: Shared) -> list[str]:
    try:
        split = Split(source, table.by, shared)
        members = split.matching(table.columns) if table.columns else split.names
    except InputError as error:
        raise ValueError(f"series.{name}: {error}") from None
    if not members:
        raise ValueError(f"series.{name}: {split.table.name} has no values; download or save it again")
    if len(members) > MAX_MEMBERS:
        raise ValueError(
            f"series.{name}: it has {len(members):,} members and the limit is {MAX_MEMBERS:,}; check that `by` names "
            "the column of names, or choose some with `only`"
        )
    return members


def _add_stored(catalogue: Catalogue, name: str, table: Series, source: Source, membership: Membership | None) -> None:
    catalogue.add(
        Single(
            name=name,
            table=table,
            feed=name,
            revised=source.is_revised if table.revised is None else table.revised,
            timing_is_sure=table.timing_is_sure,
            first_seen=table.first_seen,
            membership=membership,
        )
    )
    catalogue.feeds[name] = Feed(name, source, table.timing(source.default_clock), is_revised=bool(table.revised))


def _add_member(catalogue: Catalogue, table: Series, membership: Membership, other: str) -> None:
    where = f"series.{membership.group}.members"
    if other in catalogue.groups:
        example = next(iter(catalogue.groups[other].values()))
        raise ValueError(f"{where}: {other!r} is a group; name one of its members, such as {example!r}")
    if other not in catalogue.series:
        raise ValueError(f"{where}: there is no series {other!r}; {suggestion(other, catalogue.series)}")
    name = f"{membership.group}.{membership.name}"
    catalogue.add(replace(catalogue.series[other], name=name, table=table, membership=membership))


def _add_formula(catalogue: Catalogue, name: str, tables: Mapping[str, Series], parsed: Parsed) -> None:
    """Over groups it has the members that they all have."""
    where = f"series.{name}.formula"
    for other, place in parsed.places.items():
        if other not in catalogue.series and other not in catalogue.groups:
            known = {*catalogue.names, *tables} - {name}
            if signed := sorted(
                each for each in known if each.startswith(other) and parsed.text.startswith(each, place)
            ):
                cure = f"a name with spaces or signs goes between backticks, as in `{signed[-1]}`"
            else:
                cure = suggestion(other, known)
            raise FormulaError(f"{where}: there is no series {other!r}; {cure}", parsed.text, place)
    groups = {other: catalogue.groups[other] for other in parsed.places if other in catalogue.groups}
    members = [member for member in next(iter(groups.values()), {}) if all(member in each for each in groups.values())]
    if groups and not members:
        raise ValueError(f"{where}: it works member by member, and no name is in all of {', '.join(groups)}")
    try:
        if not groups:
            catalogue.add(_worked_out(catalogue, name, tables[name], parsed.node))
        for member in members:
            full_names = {group: members_of[member] for group, members_of in groups.items()}
            single = _worked_out(catalogue, f"{name}.{member}", tables[name], parsed.node, full_names)
            catalogue.add(replace(single, membership=Membership(name, member)))
    except TooLargeError as error:
        raise ValueError(f"{where}: with the formulas that it names written out, {error}") from None


def _worked_out(
    catalogue: Catalogue, name: str, table: Series, written: Node, full_names: Mapping[str, str] | None = None
) -> Single:
    """`full_names` says which member stands for each group."""
    named = {other: catalogue.series[(full_names or {}).get(other, other)] for other in written.names}
    if isinstance(written, Named):
        return replace(named[written.name], name=name, table=table, membership=None)
    node = substituted(written, lambda other: named[other].node)
    inputs = [catalogue.series[feed] for feed in node.names]
    declared = {single.name: single.revised for single in inputs}
    return Single(
        name=name,
        table=table,
        feed=name,
        revised=any_is_revised(declared.values()),
        timing_is_sure=all(single.timing_is_sure for single in inputs),
        first_seen=all(single.first_seen or single.timing_is_sure for single in inputs),
        formula=Formula(name, node, declared),
    )
