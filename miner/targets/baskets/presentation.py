"""What is shown of a rule on a basket, and the position that it takes next in each member."""

import math
from dataclasses import dataclass, replace

import numpy as np

from grid.timeline import DAY
from miner.stats.arrays import Floats
from miner.stats.performance import sharpe
from miner.targets.baskets.outcomes import BasketOutcomes
from miner.targets.baskets.trading import BasketTrading
from miner.targets.interface import YEAR, Order, Pace, Payoffs, Periods, Phrases, Portrayal, Rows
from miner.targets.units import Unit, Units


@dataclass(frozen=True)
class BasketPresentation:
    outcomes: BasketOutcomes
    trading: BasketTrading

    @property
    def units(self) -> Units:
        periods = next(iter(self.outcomes.members.values())).presentation.units.periods
        return Units(
            payoff=Unit("returns on capital (each of n members at up to 10%/√n volatility a year)", is_share=True),
            outcome=Unit(f"move in units of a {periods.words.removesuffix('s')}'s volatility"),
            periods=periods,
        )

    def phrases(self, horizon: int) -> Phrases:
        of_one = next(iter(self.outcomes.members.values())).presentation.phrases(horizon)
        return replace(
            of_one,
            action=of_one.action.replace("{target}", "each member of {target}"),
            ends=("in the top third of its own past", "in the bottom third of its own past"),
            readings={"member": " of that member"},
        )

    def pace(self, horizon: int) -> Pace:
        per_year, members = self.outcomes.per_year, self.outcomes.members.values()
        live_members = sum(len(member.periods) for member in members) / max(len(self.outcomes.periods), 1)
        can_be_had = not all(member.obstacles or member.kind.obstacles for member in members)
        bets_a_day = live_members * per_year * DAY / YEAR
        return Pace(per_year / horizon, bets_a_day, can_be_had=can_be_had, times_a_market=True)

    def portray(self, rows: Rows, signal: Floats, payoffs: Payoffs) -> Portrayal:
        book = self.trading.book(rows, signal)
        holding = book.holding
        facts = {
            "Members traded": f"{len(book.accounts):,} of {len(self.outcomes.members):,}",
            "Sharpe ratio of holding the basket": f"{sharpe(holding, payoffs.per_year):.2f}",
        }
        ends = np.append(self.outcomes.periods[1:], self.outcomes.data_through)
        return Portrayal(facts, {"holding the basket": holding}, Periods(ends[book.periods], payoffs.exposure[0]))

    def upcoming(self, horizon: int, as_of: int) -> Rows:
        """A member whose prices have stopped has none."""
        members = self.outcomes.members.values()
        return self.outcomes.joined(horizon, [member.presentation.upcoming(horizon, as_of) for member in members])

    def orders(self, rows: Rows, signal: Floats) -> list[Order]:
        orders = [
            replace(order, row=int(share.own[order.row]), instrument=share.member.name)
            for share in self.outcomes.shares(rows)
            for order in share.member.target.presentation.orders(rows[share.own], signal[share.own])
            if math.isfinite(order.size)
        ]
        return [replace(order, size=order.size / math.sqrt(len(orders))) for order in orders]
