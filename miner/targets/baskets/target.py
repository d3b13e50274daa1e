"""A basket of prices as a target."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from grid.baskets import BasketDefinition
from grid.cadences import cadence_of
from grid.layout import Read
from grid.timeline import DAY
from miner.cadence import CADENCES
from miner.method import Method
from miner.targets.baskets.dealing import BasketDealing
from miner.targets.baskets.outcomes import BasketOutcomes
from miner.targets.baskets.presentation import BasketPresentation
from miner.targets.baskets.trading import BasketTrading
from miner.targets.prices.target import PriceTarget
from sources.errors import InputError


class BasketTarget(BasketOutcomes):
    @classmethod
    def build(cls, definition: BasketDefinition, read: Read) -> Self:
        members = {name: PriceTarget.build(member, read) for name, member in definition.members.items()}
        _require_one_cadence(definition, members)
        return cls(definition, members, CADENCES[definition.cadence])

    @cached_property
    def trading(self) -> BasketTrading:
        return BasketTrading(self)

    @property
    def presentation(self) -> BasketPresentation:
        return BasketPresentation(self, self.trading)

    @property
    def dealing(self) -> BasketDealing:
        return BasketDealing({name: member.dealing for name, member in self.members.items()})

    def before(self, time: int) -> Self:
        return replace(self, members={name: member.before(time) for name, member in self.members.items()})

    def under(self, method: Method) -> Self:
        if all(member.method == method for member in self.members.values()):
            return self
        return replace(self, members={name: member.under(method) for name, member in self.members.items()})


def _require_one_cadence(definition: BasketDefinition, members: Mapping[str, PriceTarget]) -> None:
    """A horizon counts rows, and five days of one member do not add up with five months of another."""
    for name, member in members.items():
        if len(member.struck) > member.method.volatility_warm_up:
            own = cadence_of([round(np.median(np.diff(member.struck)) / DAY)])
            if own != definition.cadence:
                raise InputError(
                    f"basket {definition.name!r} has {definition.cadence} members, and {name} is {own}; make a "
                    "basket of each cadence, or give every member at the sparser one"
                )
