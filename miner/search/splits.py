"""How the data before the cut is split: explored and scored as one block, or scored on a validation block."""

import typing
from dataclasses import dataclass, field

from grid.protocol import Protocol
from miner.stats.hac import one_sided_p
from miner.stats.luck import NORMAL, expected_best
from miner.targets.interface import Rows, Target


@dataclass(frozen=True)
class Block:
    name: str
    target: Target
    """It ends where the block does, so no outcome reaches into the next."""
    begins: int | None = None
    _rows: dict[int, Rows] = field(default_factory=dict, compare=False)

    def rows(self, horizon: int) -> Rows:
        if horizon not in self._rows:
            rows = self.target.rows(horizon)
            self._rows[horizon] = rows if self.begins is None else rows[rows.start >= self.begins]
        return self._rows[horizon]


@dataclass(frozen=True)
class Search:
    """How much had been tried when a record was judged."""

    trials: int
    features_tested: int
    """On its target."""


class Luck(typing.NamedTuple):
    is_ruled_out: bool
    words: str
    value: float
    threshold: float


class Split(typing.Protocol):
    def blocks(self, development: Target) -> list[Block]:
        """The first is screened and fits the rule. The last scores it."""

    def t_to_clear(self, search: Search) -> float: ...

    def t_needed(self, search: Search) -> float:
        """The least t with which `luck` is ruled out."""

    def luck(self, t: float, net_t: float | None, search: Search) -> Luck:
        """Whether the scored record is more than the search would turn up anyway."""


@dataclass(frozen=True)
class TwoBlocks:
    """Development and holdout. The rule is scored where it was found, so its bar rises with the count of trials."""

    protocol: Protocol

    def blocks(self, development: Target) -> list[Block]:
        return [Block("development", development)]

    def t_to_clear(self, search: Search) -> float:
        return max(self.protocol.min_dev_t, expected_best(search.trials))

    def t_needed(self, search: Search) -> float:
        return self.t_to_clear(search)

    def luck(self, t: float, net_t: float | None, search: Search) -> Luck:
        bar = self.t_to_clear(search)
        trials = "1 trial" if search.trials == 1 else f"{search.trials:,} trials"
        words = f"the rule's t is {t:.2f}, and the bar after {trials} is {bar:.2f}"
        return Luck(t >= bar, words, t, bar)


@dataclass(frozen=True)
class ThreeBlocks:
    """Explore, validate and holdout. The validation block was not searched, so only the features count against it."""

    protocol: Protocol

    def blocks(self, development: Target) -> list[Block]:
        periods = development.periods
        if not len(periods):
            return [Block("explore", development)]
        validated_share = self.protocol.validate_share / (1 - self.protocol.holdout_share)
        begins = int(periods[int(len(periods) * (1 - validated_share))])
        return [Block("explore", development.before(begins)), Block("validate", development, begins)]

    def t_to_clear(self, search: Search) -> float:
        return self.protocol.validate_t

    def t_needed(self, search: Search) -> float:
        for_its_p = -NORMAL.inv_cdf(self.protocol.validate_p / search.features_tested / 2)
        return max(self.t_to_clear(search), for_its_p)

    def luck(self, t: float, net_t: float | None, search: Search) -> Luck:
        bar, lower_t = self.t_to_clear(search), t if net_t is None else min(t, net_t)
        p, most = min(2 * one_sided_p(lower_t), 1), self.protocol.validate_p / search.features_tested
        net = "" if net_t is None else f" and {net_t:.2f} net"
        words = f"in validation t is {t:.2f} gross{net}; it needs {bar:g}, and p under {most:.2g}"
        if lower_t >= bar and p >= most:
            return Luck(False, words, p, most)
        return Luck(lower_t >= bar, words, lower_t, bar)


def split_of(protocol: Protocol) -> Split:
    return ThreeBlocks(protocol) if protocol.validate_share else TwoBlocks(protocol)
