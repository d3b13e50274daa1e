"""A study's `[[hypotheses]]` tables, and what they add to its layout."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from grid.catalogue import Catalogue
from grid.keys import Axes, Horizon, Lag, Name, TransformName
from grid.layout import Hypothesis, Layout
from grid.pairs import Pair
from grid.protocol import Protocol
from grid.series import lay_out
from grid.target_table import Target
from sources.model import Model, suggestion

HYPOTHESIS_FAMILY = "hypotheses"
"""The feature family of a series that states none."""
MAX_HYPOTHESES = 1_000


class HypothesisTable(Model):
    name: Name
    series: Name
    transform: TransformName = "level"
    target: Name
    horizon: Horizon
    lag: Lag = 0
    sign: Literal["+", "-"]
    reason: Annotated[str, Field(min_length=1)]

    def laid_out(self) -> Hypothesis:
        keys = self.model_dump()
        keys["sign"] = 1 if self.sign == "+" else -1
        return Hypothesis(**keys)


def lay_out_with_hypotheses(
    catalogue: Catalogue,
    targets: Mapping[str, Target],
    pairs: Sequence[Pair],
    tables: Sequence[HypothesisTable],
    axes: Axes,
    protocol: Protocol,
) -> Layout:
    """Laid out twice: as the grid alone, and with the features and pairs that the hypotheses need."""
    grid_alone = lay_out(catalogue, targets, pairs, axes, protocol)
    if not tables:
        return grid_alone
    hypotheses = [table.laid_out() for table in tables]
    _refuse_repeats(hypotheses)
    for hypothesis in hypotheses:
        _check_names(hypothesis, catalogue, grid_alone, targets)
    widened = _with_their_transforms(catalogue, hypotheses)
    classes = {target.name: target.target_class for target in grid_alone.targets}
    own_pairs = [_pair_for(hypothesis, widened, classes[hypothesis.target]) for hypothesis in hypotheses]
    layout = lay_out(widened, targets, [*pairs, *own_pairs], axes, protocol)
    return replace(layout, hypotheses=hypotheses, searched=grid_alone.pairs)


def _with_their_transforms(catalogue: Catalogue, hypotheses: Sequence[Hypothesis]) -> Catalogue:
    wanted: dict[str, list[str]] = {}
    for hypothesis in hypotheses:
        # The members of a group keep the same transforms, whichever of them is named.
        membership = catalogue.singles_of(hypothesis.series)[0].membership
        wanted.setdefault(membership.group if membership else hypothesis.series, []).append(hypothesis.transform)
    series = dict(catalogue.series)
    for name, transforms in wanted.items():
        for single in catalogue.singles_of(name):
            table = series[single.name].table
            keys = {
                "family": table.family or HYPOTHESIS_FAMILY,
                "transforms": tuple(dict.fromkeys([*table.transforms, *transforms])),
            }
            series[single.name] = replace(single, table=table.model_copy(update=keys))
    return replace(catalogue, series=series)


def _pair_for(hypothesis: Hypothesis, catalogue: Catalogue, target_class: str) -> Pair:
    keys = {
        "family": catalogue.singles_of(hypothesis.series)[0].table.family,
        "classes": [target_class],
        "series": [hypothesis.series],
        "targets": [hypothesis.target],
        "own": hypothesis.series in catalogue.groups,
        "reason": hypothesis.reason,
    }
    return Pair.model_validate(keys)


def _refuse_repeats(hypotheses: Sequence[Hypothesis]) -> None:
    if len(hypotheses) > MAX_HYPOTHESES:
        raise ValueError(
            f"there are {len(hypotheses):,} hypotheses and the limit is {MAX_HYPOTHESES:,}; so many are a search, "
            "which [[pairs]] lay out"
        )
    names: set[str] = set()
    first_of: dict[Hypothesis, Hypothesis] = {}
    for each in hypotheses:
        if each.name in names:
            raise ValueError(f"two hypotheses are called {each.name!r}; rename one")
        names.add(each.name)
        if (twin := first_of.setdefault(replace(each, name="", sign=0, reason=""), each)) is not each:
            how = "the same test" if twin.sign == each.sign else "one test with both signs, which predicts nothing"
            raise ValueError(f"hypotheses {twin.name!r} and {each.name!r} are {how}; keep one")


def _check_names(hypothesis: Hypothesis, catalogue: Catalogue, layout: Layout, targets: Mapping[str, Target]) -> None:
    where, series, target = f"hypothesis {hypothesis.name!r}", hypothesis.series, hypothesis.target
    if series not in catalogue.names:
        raise ValueError(f"{where}: there is no series {series!r}; {suggestion(series, catalogue.names)}")
    if target not in (known := [each.name for each in layout.targets]):
        raise ValueError(f"{where}: there is no target {target!r} among [targets]; {suggestion(target, known)}")
    if members := catalogue.groups.get(series):
        basket = catalogue.groups.get(targets[target].series, {}) if target in targets else {}
        if members.keys().isdisjoint(basket):
            raise ValueError(
                f"{where}: {series!r} is a group, and {target!r} is no basket of its namesakes; name one member, "
                f"such as {next(iter(members.values()))!r}"
            )
