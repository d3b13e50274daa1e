"""A basket's orders. Each is an order in one member's price."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from miner.targets.dealing import Ticket
from miner.targets.interface import Order, Rows
from miner.targets.prices.dealing import PriceDealing


@dataclass(frozen=True)
class BasketDealing:
    members: Mapping[str, PriceDealing]

    @property
    def venues(self) -> list[PriceDealing]:
        return list(self.members.values())

    def tickets(self, rows: Rows, orders: Sequence[Order], deviation: float) -> list[Ticket]:
        return [self.members[order.instrument].ticket(int(rows.start[order.row]), 1 / len(orders)) for order in orders]
