"""Laying a feature of games beside the results after and before each, for the test of whether it knows the future.

A leak in a rating is small beside the rating itself, and its edge may look like an honest one. It shows once what was
known is taken away: nearly all that is left of the feature is then results still to come.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from grid.games.history import DAY, by_side
from miner.stats.arrays import Floats, Mask
from miner.stats.controls import Controls
from miner.stats.foresight import News
from miner.targets.interface import Rows
from sources.games.records import LINES, ODDS

PAST_SPANS = (1, 2, 4, 8, 16, 32)
OFF_SEASON = 42 * DAY

_SURPRISES = ("score_surprise", "win_surprise")
_EXPECTATIONS = ("score_expected", "win_expected")


class GameNews:
    """For one market. What the prices and the results say is worked out once, for all its features."""

    def __init__(self, games: pl.DataFrame, market: str) -> None:
        self._games, self._is_total = games, market == "total"
        forecasts = _forecasts(games, ["total"] if self._is_total else ["spread", "moneyline"])
        self._is_forecast = np.isfinite(forecasts).sum(axis=0) > 0
        self._forecasts = np.vstack([np.nan_to_num(forecasts), np.isnan(forecasts), np.ones(games.height)])

    def of(self, rows: Rows, read: Callable[[Rows], Floats]) -> list[News]:
        """`rows` are all the games. With no price there is no test, since an honest rating then predicts much."""
        values = np.where(self._is_forecast, read(rows), np.nan)
        if np.isnan(values).all():
            return []

        def news(change: Floats, coming: Floats, past: Floats, reach: int = 0) -> News:
            kept = np.flatnonzero(~np.isnan(change))
            return News(rows.period[kept], change[kept], coming.take(kept, axis=1), past.take(kept, axis=1), reach)

        own, before = self._by_game
        found = [news(values, own, before), news(values - self._teams.previous(rows, read), own, before)]
        for season, rest, known in self._by_season:
            weeks = pl.DataFrame({"week": rows.period}).group_by(season).agg(pl.col("week").n_unique())["week"]
            found.append(news(values, rest, known, int(weeks.to_numpy().max())))
        return found

    @cached_property
    def _teams(self) -> "_Teams":
        games = _with_surprises(self._games, self._forecasts, self._is_forecast, self._is_total)
        return _Teams(games, away_sign=1 if self._is_total else -1)

    @cached_property
    def _by_game(self) -> tuple[Floats, Floats]:
        """Each game's own surprises, and what was known before it."""
        own = self._teams.games.select(_SURPRISES).to_numpy().T
        return own, np.vstack([self._forecasts, self._teams.recent_results()])

    @cached_property
    def _by_season(self) -> list[tuple[pl.Series, Floats, Floats]]:
        """For each way to number the seasons: the surprises that are still to come in one, and what was known."""
        found = []
        for season in _seasons(self._games):
            rest, known = self._teams.season_results(season)
            found.append((season, rest, np.vstack([self._forecasts, known])))
        return found


def _forecasts(games: pl.DataFrame, markets: Sequence[str]) -> Floats:
    lines = [pl.col(LINES[market]) for market in markets if market in LINES]
    chances = [(1 / pl.col(field)).alias(field) for market in markets for field in ODDS[market][:2]]
    return games.select(*lines, *chances).to_numpy().T


def _with_surprises(games: pl.DataFrame, forecasts: Floats, is_forecast: Mask, is_total: bool) -> pl.DataFrame:
    """The score and the win, each split into what the prices expected and the rest."""
    score = games["points" if is_total else "margin"].to_numpy()
    win = np.sign(score - np.nan_to_num(games["total_line"].to_numpy()) * is_total)
    by_prices = Controls(forecasts)
    columns = {}
    for result, surprise, expected in zip((score, win), _SURPRISES, _EXPECTATIONS, strict=True):
        columns[surprise] = by_prices.residual(result) * is_forecast
        columns[expected] = result - columns[surprise]
    return games.select("home", "away", **columns)


def _seasons(games: pl.DataFrame) -> list[pl.Series]:
    """As the file numbers them, and as the calendar's long breaks do, if that is otherwise."""
    numbered = games["season"].rle_id()
    by_breaks = (games["kickoff"].diff() > OFF_SEASON).fill_null(False).cum_sum().alias("season")
    return [numbered, by_breaks] if by_breaks.max() and not by_breaks.equals(numbered) else [numbered]


class _Teams:
    """Figures of each side's own games, put together as a feature of teams is. Each has a column a game."""

    def __init__(self, games: pl.DataFrame, away_sign: int) -> None:
        self.games = games
        sides = by_side(games.with_row_index("place"))
        sides = sides.with_columns(sign=pl.when(side="away").then(away_sign).otherwise(1))
        self._sides = sides.with_columns(pl.col(*_SURPRISES, *_EXPECTATIONS) * pl.col("sign")).sort("place", "side")

    def _of_both_sides(self, sides: pl.DataFrame, figures: Sequence[pl.Expr]) -> Floats:
        signed = sides.select((figure * pl.col("sign")).alias(str(place)) for place, figure in enumerate(figures))
        each = signed.to_numpy().T
        return each[:, ::2] + each[:, 1::2]

    def recent_results(self) -> Floats:
        means = [
            pl.col(name).shift().rolling_mean(span, min_samples=1).over("team").fill_null(0)
            for name in (*_SURPRISES, *_EXPECTATIONS)
            for span in PAST_SPANS
        ]
        return self._of_both_sides(self._sides, means)

    def season_results(self, season: pl.Series) -> tuple[Floats, Floats]:
        """The surprises from each game to its season's end; and those before it, with all that the prices expected."""
        sides = self._sides.with_columns(season=season.gather(self._sides["place"]))

        def share(total: pl.Expr) -> pl.Expr:
            return (total / pl.len()).over("team", "season")

        rest = [share(pl.col(name).cum_sum(reverse=True)) for name in _SURPRISES]
        earlier = [share(pl.col(name).cum_sum() - pl.col(name)) for name in _SURPRISES]
        expected = [share(pl.col(name).sum()) for name in _EXPECTATIONS]
        return self._of_both_sides(sides, rest), self._of_both_sides(sides, [*earlier, *expected])

    def previous(self, rows: Rows, read: Callable[[Rows], Floats]) -> Floats:
        """The feature as each side had it at its last game. Only a feature of teams has such a past."""
        by_team = {}
        for side, leg in zip(("home", "away"), rows.legs["team"], strict=True):
            alone = replace(rows, legs={**rows.legs, "team": [replace(leg, sign=1)]})
            by_team[side] = pl.Series(read(alone)).gather(self._sides["place"])
        value = pl.when(side="home").then(by_team["home"]).otherwise(by_team["away"])
        sides = self._sides.with_columns(value=value)
        previous: Floats = self._of_both_sides(sides, [pl.col("value").shift().over("team")])[0]
        return previous
