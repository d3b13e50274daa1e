"""A feed of games, put together again from its fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

import polars as pl

from grid.layout import Read
from sources.games.records import BEFORE_PLAY, CALLED_OFF, ODDS, QUOTED, RESULTS, as_key, key_parts
from sources.games.source import GameSource
from sources.source import UTC_TIME
from sources.store.vintages import is_last_of

SECOND = 1_000_000
DAY = 86_400_000_000
WEEK = 7 * DAY
FIRST_WEEK = 5 * DAY + 11 * DAY // 24
"""Match weeks begin on Tuesday at 11:00 UTC: after Monday night in America, before a midweek round in Europe."""

_KICKOFF = pl.col("kickoff").cast(pl.Int64) * SECOND
_IS_QUOTE = pl.col("entity").str.ends_with(QUOTED)
_assembled: WeakKeyDictionary[Read, dict[str, pl.DataFrame]] = WeakKeyDictionary()
"""Features and targets that are built from one `read` share the work."""
_assembling = Lock()


def week_start(time: pl.Expr) -> pl.Expr:
    return time - (time - FIRST_WEEK) % WEEK


def book_sum(market: str) -> pl.Expr:
    """One plus the bookmaker's margin; null where the market has no prices."""
    odds = ODDS[market]
    return pl.when(pl.col(odds[0]).is_not_null()).then(pl.sum_horizontal(1 / pl.col(field) for field in odds))


@dataclass(frozen=True)
class League:
    """Each frame has `game` (a key), `id`, `home`, `away` and `order` (its date, in microseconds) beside its fields."""

    feed: str
    renamed: Mapping[str, str]
    source: GameSource

    def present_name(self, team: pl.Expr) -> pl.Expr:
        return team.replace(dict(self.renamed)) if self.renamed else team

    def versions(self, read: Read, fields: Sequence[str]) -> pl.DataFrame:
        """Each game as it looked whenever news of these fields came, in order of `known_at`."""
        with _assembling:
            shared = _assembled.setdefault(read, {})
            if (key := repr((self.feed, self.renamed, fields))) not in shared:
                shared[key] = self._assemble(read, fields)
            return shared[key]

    def _assemble(self, read: Read, fields: Sequence[str]) -> pl.DataFrame:
        news = pl.concat(
            [read(self.feed, field).select("entity", "known_at", pl.col("value").alias(field)) for field in fields],
            how="diagonal",
        )
        # A sighting stands alone: a price that it lacks was withdrawn. Any other figure stands until it is corrected.
        record = ["entity", pl.when(_IS_QUOTE).then("known_at")]
        news = news.sort("entity", "known_at", maintain_order=True)
        news = news.with_columns(pl.col(fields).forward_fill().over(record))
        news = news.filter(is_last_of("entity", "known_at"))
        news = news.with_columns(key_parts(pl.col("entity")), pl.col("known_at").dt.epoch("us"), quoted=_IS_QUOTE)
        news = news.with_columns(self.present_name(pl.col("home")), self.present_name(pl.col("away")))
        return news.with_columns(
            game=as_key("date", "home", "away", "meeting"),
            order=pl.col("date").str.to_date("%Y-%m-%d").dt.epoch("us") + pl.col("meeting").cast(pl.Int64),
        ).sort("known_at", "order", "game", maintain_order=True)

    def results(self, read: Read, lines: Sequence[str] = ()) -> pl.DataFrame:
        """The versions that have a score, with the lines that it was played to."""
        return self.versions(read, [*RESULTS, *lines]).drop_nulls(RESULTS)

    def fixtures(self, read: Read, prices: Sequence[str] = ()) -> pl.DataFrame:
        """The versions of each game's date and prices. The store has them just before kickoff, and where the lines
        are earlier ones, they were known just before those were on offer too.
        """
        versions = self.versions(read, ["kickoff", *prices])
        times = self.versions(read, ["kickoff", "closing", "lines_at"]).filter(pl.col("entity").is_last_distinct())
        as_played = versions.filter(~pl.col("quoted"), pl.col("known_at") < _KICKOFF)
        early = as_played.join(times.select("entity", line_time=self._line_time), on="entity", maintain_order="left")
        early = early.filter(pl.col("line_time") < _KICKOFF).with_columns(known_at=pl.col("line_time") - SECOND)
        return pl.concat([early.drop("line_time"), versions]).sort("known_at", "order", "game", maintain_order=True)

    @property
    def _line_time(self) -> pl.Expr:
        """When a game's lines were on offer, in microseconds; null if nobody says."""
        stored = (pl.col("lines_at").cast(pl.Int64) * SECOND).cast(UTC_TIME)
        earlier = self.source.earlier_lines_at(_KICKOFF.cast(UTC_TIME), stored).dt.epoch("us")
        earlier = earlier.clip(upper_bound=_KICKOFF)
        return pl.when(pl.col("closing") == 1).then(_KICKOFF).otherwise(earlier)

    def latest(self, read: Read) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The played games as corrected, and those with no result yet as last seen.

        `kickoff` and `line_time` are in microseconds.
        """
        games = self.versions(read, [*RESULTS, *BEFORE_PLAY])
        games = games.with_columns(kickoff=_KICKOFF, line_time=self._line_time)
        played = games.drop_nulls(RESULTS)
        played, coming = (
            each.filter(pl.col("game").is_last_distinct(), pl.col("kickoff") != CALLED_OFF).sort("kickoff", "game")
            for each in (played, games.join(played, on="game", how="anti", maintain_order="left"))
        )
        return played, coming


def by_side(games: pl.DataFrame) -> pl.DataFrame:
    """Two rows a game. Each has its `team`, and a `sign` that turns the home side's figures into its own."""
    sides = [games.with_columns(team=side, side=pl.lit(side), sign=sign) for side, sign in (("home", 1), ("away", -1))]
    return pl.concat(sides)
