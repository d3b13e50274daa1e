"""A panel as a target."""

from dataclasses import replace
from typing import Self

import numpy as np

from grid.layout import Read
from grid.panels.table import PanelDefinition
from miner.cadence import CADENCES
from miner.method import Method
from miner.targets.panels.dealing import PanelDealing
from miner.targets.panels.outcomes import PanelOutcomes
from miner.targets.panels.presentation import PanelPresentation
from miner.targets.panels.trading import PanelTrading
from miner.targets.panels.universe import Universe
from sources.errors import InputError


class PanelTarget(PanelOutcomes):
    @classmethod
    def build(cls, definition: PanelDefinition, read: Read) -> Self:
        universe = Universe.build(definition, read)
        if definition.is_local and len(universe.starts) and not universe.is_open.any():
            raise InputError(
                f"panel {definition.name!r} never has {definition.min_names} names with {definition.min_history_days} "
                f"days of history and {definition.min_dollar_volume:,.0f} of dollar volume a day; give it more data, "
                "or lower `min_names`, `min_history_days` or `min_dollar_volume`"
            )
        return cls(definition, universe, CADENCES[definition.cadence])

    @property
    def trading(self) -> PanelTrading:
        return PanelTrading(self)

    @property
    def presentation(self) -> PanelPresentation:
        return PanelPresentation(self, self.trading)

    @property
    def dealing(self) -> PanelDealing:
        return PanelDealing(self, self.presentation)

    def before(self, time: int) -> Self:
        return replace(self, universe=self.universe.first(int(np.searchsorted(self.universe.starts, time))))

    def under(self, method: Method) -> Self:
        return self
