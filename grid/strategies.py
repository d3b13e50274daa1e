"""A study's `[strategies.*]` tables: backtests that were made elsewhere, to be judged as they stand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from grid.keys import Name, Timed
from grid.protocol import Protocol
from sources.model import suggestion
from sources.release import Timing
from sources.source import StudyPath
from sources.tables.keys import FileKeys
from sources.tables.records import RecordKeys
from sources.units import ReturnUnit

if TYPE_CHECKING:
    from grid.layout import TargetDefinition

FAMILY_ERROR = 0.05
"""The adjusted p under which a strategy passes the screen. A study's `q` can only lower it."""
KINDS = ("price", "return")
"""Of the targets that positions may be held in."""

RecordUnit = Literal[ReturnUnit, "equity"]


class Strategies(RecordKeys, FileKeys):
    path: StudyPath | None = None  # type: ignore[assignment]
    calls: Name | None = None
    """The name under which `miner.counted` logged them."""
    frame: Any = Field(default=None, exclude=True, repr=False)

    unit: RecordUnit | None = None
    net: bool = False
    untradable: bool = False
    benchmark: Name | None = None

    target: Name | None = None
    """With this, the values are positions in it."""
    clock: str | None = None
    delay_days: int | None = None

    designed_until: date | None = None
    tried: Annotated[int, Field(ge=1, le=10**12)] | None = None

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if [self.path is None, self.calls is None, self.frame is None].count(False) != 1:
            raise ValueError("give one of `path` (a file) and `calls` (the name of a counted function)")
        if self.net and self.untradable:
            raise ValueError("give `net` (costs are taken off) or `untradable`, not both")
        if self.target:
            if self.unit or self.net or self.untradable or self.benchmark or self.calls:
                raise ValueError(
                    "positions are costed and benchmarked by their target; leave out `unit`, `net`, `untradable`, "
                    "`benchmark` and `calls`"
                )
        elif not self.unit:
            raise ValueError('give the `unit` of the returns, "percent" or "fraction"; or the `target` of positions')
        elif self.clock or self.delay_days is not None:
            raise ValueError("`clock` and `delay_days` say when positions are known, so they need a `target`")
        self.timing()
        return self

    def timing(self) -> Timing:
        return Timed(clock=self.clock, delay_days=self.delay_days).timing()


@dataclass(frozen=True)
class StrategySet:
    name: str
    keys: Strategies
    protocol: Protocol
    target: "TargetDefinition | None"

    @property
    def tags(self) -> tuple[str, ...]:
        if self.target:
            return self.target.tags
        return ("untradable",) if self.keys.untradable else ()


def lay_out_strategies(
    tables: Mapping[str, Strategies], targets: Sequence["TargetDefinition"], protocol: Protocol
) -> list[StrategySet]:
    prices = {target.name: target for target in targets if target.key in KINDS and len(target.inputs) == 1}
    for name, keys in tables.items():
        if keys.target and keys.target not in prices:
            raise ValueError(
                f"strategies.{name}: there is no price target {keys.target!r}; {suggestion(keys.target, prices)}"
            )
        if name in {target.name for target in targets}:
            raise ValueError(f"the name {name!r} is used twice; rename one")
    protocol = protocol.model_copy(update={"q": min(protocol.q, FAMILY_ERROR)})
    return [StrategySet(name, keys, protocol, prices.get(keys.target or "")) for name, keys in tables.items()]
