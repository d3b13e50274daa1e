"""What is shown of a rule's bets, and the bets that it places next."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from grid.games.history import WEEK, by_side
from grid.timeline import DAY
from miner.stats.arrays import Floats
from miner.targets.games.outcomes import KICKOFF, GameOutcomes
from miner.targets.games.settlement import Bets
from miner.targets.games.trading import GameTrading, Slip
from miner.targets.interface import (
    YEAR,
    Order,
    Pace,
    Payoffs,
    Periods,
    Phrases,
    Portrayal,
    Rows,
    periods_a_year,
)
from miner.targets.units import Unit, Units

RECENT_GAMES = 200
ACTIONS = {
    "margin": "expects a better margin than usual of {side}",
    "win": "expects more wins than usual of {side}",
    "spread": "backs {side} against the spread",
    "moneyline": "backs {side} to win",
    "total": "backs {side}",
}
STAKES = Unit("stakes won (one stake a bet)")


@dataclass(frozen=True)
class GamePresentation:
    outcomes: GameOutcomes
    trading: GameTrading

    @property
    def units(self) -> Units:
        outcomes, weeks = self.outcomes, Unit("match weeks")
        if outcomes.is_priced:
            return Units(STAKES, Unit("result against the odds (−1 to 1)"), weeks)
        if outcomes.is_bet:
            whose = "total" if outcomes.definition.key == "total" else "home margin"
            return Units(STAKES, Unit(f"{whose} beyond the line in points or goals"), weeks)
        if outcomes.definition.key == "margin":
            return Units(Unit("points or goals beyond the usual margin"), Unit("home margin in points or goals"), weeks)
        return Units(Unit("wins beyond the usual rate"), Unit("home win rate (a draw is half)", is_share=True), weeks)

    def phrases(self, horizon: int) -> Phrases:
        key = self.outcomes.definition.key
        if key == "total":
            sides, reading = ("the over", "the under"), " (home plus away)"
        else:
            sides, reading = ("the home side", "the away side"), " (home less away)"
        readings = {"team": reading, "side": reading}
        return Phrases(action=ACTIONS[key], sides=sides, count=1, unit="game", readings=readings)

    def pace(self, horizon: int) -> Pace:
        rows = self.outcomes.rows(horizon)
        games_a_year = len(rows) / max(len(np.unique(rows.period)), 1) * periods_a_year(self.outcomes.periods)
        offers = self.outcomes.offers
        can_be_had = not (offers and offers.obstacles)
        return Pace(games_a_year, games_a_year * DAY / YEAR, can_enter_late=False, can_be_had=can_be_had)

    def portray(self, rows: Rows, signal: Floats, payoffs: Payoffs) -> Portrayal:
        slip = Slip(rows, signal)
        periods = Periods(payoffs.start + WEEK, payoffs.exposure.sum(axis=0))
        if not self.outcomes.is_bet:
            facts = {"Bets": f"none, as there is no price; a side was picked in {slip.bets:,} games"}
            return Portrayal(facts, periods=periods)
        bets, taken = self.outcomes.bets, slip.place[slip.stakes.any(axis=0)]
        won, lost, odds = (slip.stakes * each[:, slip.place] for each in (bets.won, bets.lost, bets.odds))
        facts = {"Bets": f"{slip.bets:,}, with {slip.bets - (won + lost).sum():g} stakes refunded"}
        if decided := (won + lost).sum():
            facts["Hit rate"] = f"{won.sum() / decided:.1%}"
            # The hit rate at which the return would be nil, with winners at the odds that the rule's winners had.
            winning_odds = (won * odds).sum() / won.sum() if won.any() else odds.sum() / slip.bets
            facts["Break-even hit rate"] = f"{1 / winning_odds:.1%}"
            net, gross = payoffs.net.sum() / slip.bets, payoffs.gross.sum() / slip.bets
            facts["Return on stake"] = f"{net:+.1%}, and {gross:+.1%} at fair odds"
        facts["Bets at an assumed -110"] = f"{bets.assumed[taken].sum():,}"
        if stated := self.outcomes.games[taken]["at_stated_price"].sum():
            facts["Bets at the study's `price`"] = f"{stated:,}"
        for label, closing in (("Seasons at closing lines", 1), ("Seasons at earlier lines", 0)):
            facts[label] = _in_spans(
                self.outcomes.games[taken].filter(closing=closing)["season"].drop_nulls().to_numpy()
            )
        # The naive bettors take every game, so they are drawn staking as much in all as the rule did.
        stake = slip.bets / max(len(slip.place), 1)
        naive = {name: stake * slip.weekly(each) for name, each in self.trading.naive(slip.place).items()}
        return Portrayal(facts, naive, periods)

    def upcoming(self, horizon: int, as_of: int) -> Rows:
        """Games that are next for both sides, at the line last seen.

        While a side has another game to play first, or one whose result is not out, its features are still to change.
        """
        coming = self.outcomes.coming.with_row_index("place").filter(
            pl.col("known_at") > as_of - self.outcomes.cadence.stale_after
        )
        later = by_side(coming).filter(KICKOFF.min().over("team") < KICKOFF)
        coming = coming.join(later, on="game", how="anti", maintain_order="left")
        start = KICKOFF - self._usual_lead
        coming = coming.filter(start > as_of, self.outcomes.offers.is_open if self.outcomes.offers else True)
        rows = self.outcomes.rows_of(coming, start, np.full(coming.height, np.nan))
        return replace(rows, place=coming["place"].cast(pl.Int64).to_numpy())

    @property
    def _usual_lead(self) -> int:
        """How long before kickoff its latest bets were placed. An edge on early lines says nothing of later ones."""
        if not self.outcomes.is_bet:
            return 0
        return int(self.outcomes.games.tail(RECENT_GAMES).select((KICKOFF - pl.col("line_time")).median()).item() or 0)

    def orders(self, rows: Rows, signal: Floats) -> list[Order]:
        """The worst odds to take are the fair ones less the margin that past bets paid. Worse were never tested."""
        if not self.outcomes.is_bet or self.outcomes.games.is_empty():
            return []
        key, games = self.outcomes.definition.key, self.outcomes.coming[rows.place]
        worst = Bets.on(games, key).fair_odds / self.outcomes.bets.book_sum.mean()
        orders = []
        for row in np.flatnonzero(np.nan_to_num(signal)).tolist():
            game, side = games.row(row, named=True), int(signal[row] < 0)
            pick = self._sides[side] if key == "total" else game[self._sides[side]]
            instrument = f"{game['home']} v {game['away']}: {pick} {_terms_of_the_bet(key, game, side)}"
            orders.append(Order(row, instrument, self._sides[side], 1.0, float(worst[side, row])))
        return orders

    @property
    def _sides(self) -> tuple[str, str]:
        return ("over", "under") if self.outcomes.definition.key == "total" else ("home", "away")


def _terms_of_the_bet(market: str, game: dict[str, Any], side: int) -> str:
    if market == "moneyline":
        return "to win"
    if market == "total":
        return f"{game['total_line']:g}"
    handicap = game["spread"] if side else -game["spread"]
    return f"{handicap + 0.0:+g}"  # adding 0.0 turns -0 into +0


def _in_spans(seasons: Floats) -> str:
    years = np.unique(seasons).astype(np.int64)
    spans = np.split(years, np.flatnonzero(np.diff(years) > 1) + 1) if len(years) else []
    return ", ".join(f"{span[0]} to {span[-1]}" if len(span) > 1 else f"{span[0]}" for span in spans) or "none"
