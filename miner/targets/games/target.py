"""A game's result, or a bet on it, as a target."""

from dataclasses import replace
from typing import Self

import polars as pl

from grid.games.history import week_start
from grid.games.table import GameDefinition
from grid.layout import Read
from grid.timeline import to_microseconds
from miner.method import Method
from miner.targets.games.dealing import GameDealing
from miner.targets.games.inspection import inspect_league
from miner.targets.games.offers import Offers
from miner.targets.games.outcomes import KICKOFF, LONGEST_GAME, GameOutcomes
from miner.targets.games.presentation import GamePresentation
from miner.targets.games.trading import GameTrading
from sources.games.records import ODDS


class GameTarget(GameOutcomes):
    @classmethod
    def build(cls, definition: GameDefinition, read: Read) -> Self:
        played, coming = definition.league.latest(read)
        played = played.filter(to_microseconds(definition.begins) <= KICKOFF)
        inspected = inspect_league(definition.league, played, with_prices=definition.key in ODDS)
        played = inspected.games
        weeks = played.select(week_start(KICKOFF).unique(maintain_order=True)).to_series().to_numpy()
        through = played["kickoff"][-1] + 1 if played.height else 0
        if definition.key not in ODDS:
            return cls(definition, played, coming, weeks, through, None, inspected.remarks)
        offers = Offers.of(played, definition.key, definition.price)
        remarks = [*inspected.remarks, *offers.remarks(definition.feed, definition.key)]
        return cls(definition, offers.tested, coming, weeks, through, offers, remarks)

    @property
    def trading(self) -> GameTrading:
        return GameTrading(self)

    @property
    def presentation(self) -> GamePresentation:
        return GamePresentation(self, self.trading)

    @property
    def dealing(self) -> GameDealing:
        return GameDealing(self)

    def before(self, time: int) -> Self:
        cut = pl.select(week_start(pl.lit(time, pl.Int64))).item()
        games, weeks = self.games.filter(cut >= KICKOFF + LONGEST_GAME), self.periods[self.periods < cut]
        offers = self.offers and self.offers.before(cut)
        return replace(self, games=games, coming=self.coming.clear(), periods=weeks, data_through=cut, offers=offers)

    def under(self, method: Method) -> Self:
        return self
