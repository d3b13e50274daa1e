"""A price, a yield, a spread or a series of returns as a target."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from grid.layout import Read
from grid.series import PriceDefinition
from grid.timeline import microseconds
from miner.cadence import CADENCES
from miner.method import Method, current_method
from miner.targets.interface import Obstacle
from miner.targets.prices.dealing import PriceDealing
from miner.targets.prices.legs import obstacles_of_legs
from miner.targets.prices.outcomes import PriceOutcomes
from miner.targets.prices.presentation import PricePresentation
from miner.targets.prices.returns import compounded
from miner.targets.prices.striking import Striking
from miner.targets.prices.trading import PriceTrading
from sources.store.vintages import latest

NO_PAYOUTS = Obstacle(
    "its prices lack dividends, so each payout counts as a loss that no holder makes",
    'total-return prices, such as `source = "yahoo"`; `adjusted = true`, if the fund pays none; or `tradable = false`',
)


class PriceTarget(PriceOutcomes):
    @classmethod
    def build(cls, definition: PriceDefinition, read: Read) -> Self:
        vintages, cadence = definition.prices(read), CADENCES[definition.cadence]
        striking = Striking.of(definition.timing, cadence, vintages["observed_at"])
        if definition.end:
            vintages = vintages.filter(striking.last_day(pl.col("observed_at")) <= definition.end)
        newest = latest(vintages).with_columns(struck=striking.struck(pl.col("observed_at")))
        first_known = vintages.filter(pl.col("observed_at").is_first_distinct())["known_at"]
        price = compounded(definition.name, newest, definition.unit) if definition.unit else newest["value"].to_numpy()
        obstacles = obstacles_of_legs(definition, newest["observed_at"], read)
        if definition.omits_payouts and not definition.adjusted:
            obstacles += (NO_PAYOUTS,)
        return cls(
            definition=definition,
            struck=microseconds(newest["struck"]),
            price=price,
            known_at=microseconds(first_known),
            first=int((newest["observed_at"] < definition.begins).sum()),
            last_date=newest["observed_at"][-1] if newest.height else None,
            cadence=cadence,
            method=current_method(cadence),
            period=striking.period,
            obstacles=obstacles,
        )

    @cached_property
    def trading(self) -> PriceTrading:
        return PriceTrading(self)

    @property
    def presentation(self) -> PricePresentation:
        return PricePresentation(self, self.trading)

    @property
    def dealing(self) -> PriceDealing:
        return PriceDealing(self, self.presentation)

    def before(self, time: int) -> Self:
        end = int(np.searchsorted(self.struck, time))
        # Copies, since a slice would keep the holdout within reach.
        struck, price, known_at = self.struck[:end].copy(), self.price[:end].copy(), self.known_at[:end].copy()
        return replace(self, struck=struck, price=price, known_at=known_at, last_date=None)

    def under(self, method: Method) -> Self:
        return self if method == self.method else replace(self, method=method)
