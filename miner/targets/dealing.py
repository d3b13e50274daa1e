"""What the live record needs of a target: the terms of each order as it is published, and later what it earned."""

import typing
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from grid.layout import TargetDefinition
from grid.timeline import Times
from miner.stats.arrays import Floats, Integers
from miner.targets.interface import Order, Rows

SIGNS = {"long": 1, "home": 1, "over": 1, "flat": 0, "short": -1, "away": -1, "under": -1}
EARLY_SHARE = 0.4
"""Of the usual gap between prices. A holiday may bring the one that an order was meant for so far forward."""


@dataclass(frozen=True)
class Ticket:
    """What must be written down of an order, so that nothing is left to choose when it is settled."""

    venue: "Venue"
    until: int
    """When its period is expected to end."""
    periods: float
    """How much of one period's trading it stands for. The forecast is shared out by this."""
    item: str = ""
    """Which of the venue's names or games."""
    unit_cost: float = 0.0
    line: float | None = None


@dataclass(frozen=True)
class Settlement:
    """Of those orders whose period is over. Figures are for a size of 1, on the side that the order took."""

    which: Integers
    entered: Times
    exited: Times
    earned: Floats
    growth: Floats
    """The size that it had drifted to by its exit."""
    funding: Floats


class Venue(typing.Protocol):
    """The data that settles an order: one price, one panel, or one market of a league."""

    @property
    def definition(self) -> TargetDefinition: ...

    def moves(self) -> tuple[Integers, Floats]:
        """The day on which each move ended, and the move. Empty unless it is a single instrument."""

    def settle(self, orders: pl.DataFrame) -> Settlement:
        """`orders` have `item`, `sign`, `act_by`, `horizon`, `worst_odds` and `line`, as they were published."""


class Dealing(typing.Protocol):
    @property
    def venues(self) -> Sequence[Venue]: ...

    def tickets(self, rows: Rows, orders: Sequence[Order], deviation: float) -> list[Ticket]:
        """One for each order. `deviation` is that of a period's payoff under the rule."""


def entry_rows(times: Times, act_by: Times) -> Integers:
    """The row at which each order is filled: the one that it was meant for, or else the next."""
    slack = EARLY_SHARE * np.median(np.diff(times)) if len(times) > 1 else 0
    return np.searchsorted(times, act_by - int(slack))


def last_weekday(times: Times) -> Times:
    """The start of the last weekday by each time: a period's last price may be as old as that."""
    days = np.busday_offset(times.astype("datetime64[us]").astype("datetime64[D]"), 0, roll="backward")
    return days.astype("datetime64[us]").astype(np.int64)


def no_moves() -> tuple[Integers, Floats]:
    return np.empty(0, np.int64), np.empty(0)
