"""The outcomes of a league: a row for each game, and a period for each match week."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np
import polars as pl

from grid.games.features import PAST_SCORES
from grid.games.history import by_side
from grid.games.table import GameDefinition
from grid.timeline import DAY, Times
from miner.cadence import DAILY, Cadence
from miner.inspection.remarks import Remark
from miner.stats.arrays import Floats
from miner.stats.foresight import News
from miner.targets.games.news import GameNews
from miner.targets.games.offers import Offers
from miner.targets.games.settlement import Bets
from miner.targets.interface import (
    Confounders,
    Leg,
    Rows,
    calendar_controls,
)
from miner.targets.ranking.pooled import POOLED
from sources.games.records import LINES, ODDS, SETTLED_BY, as_key

LONGEST_GAME = DAY // 4
PAST_GAMES = (1, 4, 16)
FIXED_LINE_GAMES = 200
FIXED_LINE_SHARE = 0.9
KICKOFF = pl.col("kickoff")


@dataclass(frozen=True)
class GameOutcomes:
    definition: GameDefinition
    games: pl.DataFrame
    """The played games that are tested, by kickoff."""
    coming: pl.DataFrame
    periods: Times
    """The league's weeks, with a line or not. Its targets share one cut, or one would show another's holdout."""
    data_through: int
    offers: Offers | None
    """None where there is no bet."""
    inspection: list[Remark]
    cadence: Cadence = DAILY
    """Games are played on any day, though their periods are weeks."""

    @property
    def is_bet(self) -> bool:
        return self.definition.key in ODDS

    @cached_property
    def bets(self) -> Bets:
        return Bets.on(self.games, self.definition.key)

    @cached_property
    def outcome(self) -> Floats:
        key, margin = self.definition.key, self.games["margin"].to_numpy()
        if not self.is_bet:
            return margin if key == "margin" else (np.sign(margin) + 1) / 2
        if self.is_priced:
            # By its stored key, which neither new data nor a change to the study can draw again.
            digests = b"".join(blake2b(key.encode(), digest_size=4).digest() for key in self.games["entity"].to_list())
            return self.bets.surprise(np.frombuffer(digests, "<u4") / 2**32)
        return (self.games[SETTLED_BY[key]] - self.games[LINES[key]]).to_numpy()

    @cached_property
    def is_priced(self) -> bool:
        """Whether the bookmaker's opinion is in the odds alone, as for over 2.5 goals, and not in a line that moves."""
        if self.definition.key not in LINES:
            return self.is_bet
        lines = self.games[LINES[self.definition.key]].head(FIXED_LINE_GAMES).abs()
        return bool((lines == lines.median()).sum() > FIXED_LINE_SHARE * len(lines))

    def rows(self, horizon: int) -> Rows:
        return self._played_rows

    @cached_property
    def _played_rows(self) -> Rows:
        start = pl.coalesce("line_time", KICKOFF) if self.is_bet else KICKOFF
        rows = self.rows_of(self.games, start, self.outcome)
        # Rounded, or the last bits of a margin that never changes would be ranked.
        return replace(rows, unit_cost=(self.bets.book_sum - 1).round(9)) if self.is_bet else rows

    def rows_of(self, games: pl.DataFrame, start: pl.Expr, outcome: Floats) -> Rows:
        kickoff, place = games["kickoff"].to_numpy(), np.arange(games.height)

        def leg(entity: pl.Expr, sign: int = 1) -> Leg:
            return Leg(games.select(entity).to_series().to_list(), place, sign)

        def team(names: pl.Series, sign: int) -> Leg:
            teams = names.unique().sort()
            return Leg(teams.to_list(), names.cast(pl.Enum(teams)).to_physical().cast(pl.Int64).to_numpy(), sign)

        signs = {"home": 1, "away": self._away_sign}
        legs = {
            "team": [team(games[side], sign) for side, sign in signs.items()],
            "side": [leg(as_key("game", pl.lit(side)), sign) for side, sign in signs.items()],
            "game": [leg(pl.col("game"))],
            "id": [leg(pl.col("id"))],
            "pairing": [leg(as_key("date", "home", "away"))],
        }
        period = np.searchsorted(self.periods, kickoff, "right") - 1
        starts = games.select(start).to_series().to_numpy(writable=True)
        return Rows(1, starts, kickoff + LONGEST_GAME, outcome, period, place, legs, POOLED)

    @property
    def _away_sign(self) -> int:
        return 1 if self.definition.key == "total" else -1

    def controls(self, rows: Rows, *, own_past: bool) -> Confounders:
        calendar = calendar_controls(rows.start)
        return Confounders(np.vstack([calendar, self._own_past()[:, rows.place]]) if own_past else calendar)

    def _own_past(self) -> Floats:
        """Each side's mean outcome in its last games, put together as a feature of teams is."""
        sides = by_side(self.games.select("home", "away", outcome=self.outcome).with_row_index("place")).sort("place")
        sign = pl.col("sign") if self._away_sign < 0 else pl.lit(1)
        centre = 0.5 if self.definition.key == "win" else 0
        past = (sign * (pl.col("outcome") - centre)).shift()
        means = {str(n): sign * past.rolling_mean(n, min_samples=1).over("team").fill_null(0) for n in PAST_GAMES}
        return sides.select("place", **means).group_by("place", maintain_order=True).sum().drop("place").to_numpy().T

    def is_own_past(self, made_of: frozenset[str], *, of_own_data: bool) -> bool:
        return PAST_SCORES in made_of

    def news(self, horizon: int, read: Callable[[Rows], Floats]) -> list[News]:
        return self._news.of(self.rows(horizon), read)

    @cached_property
    def _news(self) -> GameNews:
        return GameNews(self.games, self.definition.key)

    def survivorship(self) -> None:
        return None

    def remarks(self) -> list[Remark]:
        return self.inspection
