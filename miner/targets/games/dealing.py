"""Published bets. Nobody knows whether a quote was still there, so each is paid the less of two prices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from grid.games.table import GameDefinition
from miner.stats.arrays import Floats, Integers
from miner.targets.dealing import Settlement, Ticket, no_moves
from miner.targets.games.outcomes import LONGEST_GAME, GameOutcomes
from miner.targets.games.settlement import Bets
from miner.targets.interface import Order, Rows
from sources.games.records import LINES


@dataclass(frozen=True)
class GameDealing:
    outcomes: GameOutcomes

    @property
    def definition(self) -> GameDefinition:
        return self.outcomes.definition

    @property
    def venues(self) -> list[Self]:
        return [self] if self.outcomes.is_bet else []

    def tickets(self, rows: Rows, orders: Sequence[Order], deviation: float) -> list[Ticket]:
        market, tickets = self.definition.key, []
        for order in orders:
            assert order.worst_odds
            game = self.outcomes.coming.row(int(rows.place[order.row]), named=True)
            # A fair bet's variance is its odds less one, and a week's is the sum over its bets.
            weeks = (order.worst_odds - 1) / deviation**2
            line = game[LINES[market]] if market in LINES else None
            tickets.append(Ticket(self, int(rows.end[order.row]), weeks, game["game"], line=line))
        return tickets

    def moves(self) -> tuple[Integers, Floats]:
        return no_moves()

    def settle(self, orders: pl.DataFrame) -> Settlement:
        """At the published line and worst odds, or at the price on record for the game if that pays less."""
        assert self.outcomes.offers
        market = self.definition.key
        bets = orders.select("sign", "act_by", "worst_odds", game="item", published_line="line").with_row_index("which")
        games = bets.join(self.outcomes.offers.games, on="game", maintain_order="left")
        taken = (games["sign"] < 0).cast(pl.Int64).to_numpy(), np.arange(games.height)

        at_its_line = games.with_columns(pl.col("published_line").alias(LINES[market])) if market in LINES else games
        published = Bets.on(at_its_line, market)
        as_published = published.won[taken] * (games["worst_odds"].to_numpy() - 1) - published.lost[taken]
        earned = np.minimum(as_published, Bets.on(games, market).net[taken])

        which, kickoff = games["which"].cast(pl.Int64).to_numpy(), games["kickoff"].to_numpy()
        entered, nothing = np.minimum(games["act_by"].to_numpy(), kickoff), np.zeros(games.height)
        return Settlement(which, entered, kickoff + LONGEST_GAME, earned, growth=nothing, funding=nothing)
