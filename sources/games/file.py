"""Games from the user's own table, whose columns the study names."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Literal, Self

import polars as pl
from pydantic import Field, model_validator

from sources.games import columns, records, refusals, sides, soundness
from sources.games.source import GameSource, require_results
from sources.release import Zone
from sources.source import Batch, Request
from sources.tables import DateOrder, DecimalMark, Table, digest_files
from sources.tables.keys import FileKeys


class GameFile(FileKeys, GameSource):
    zone: Zone = "UTC"
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    odds: Literal["decimal", "american"] = "decimal"
    closing: bool = False
    """Whether the lines are those that stood at kickoff."""
    lines_hours_before: Annotated[float, Field(gt=0, le=24 * 366)] | None = None
    """How long before kickoff the lines were on offer, where `lines_at` does not say."""
    sides: soundness.Sides = "home_and_away"

    date: str = "date"
    time: str | None = None
    home: str = "home"
    away: str = "away"
    home_score: str = "home_score"
    away_score: str = "away_score"
    id: str | None = None
    season: str | None = None
    spread: str | None = None
    """Positive when the home side is favoured."""
    handicap: str | None = None
    """Added to the home side's score, as bookmakers quote it."""
    favourite: str | None = None
    """Names the side that the line favours, whatever its sign."""
    lines_at: str | None = None
    spread_home_odds: str | None = None
    spread_away_odds: str | None = None
    total_line: str | None = None
    over_odds: str | None = None
    under_odds: str | None = None
    home_odds: str | None = None
    draw_odds: str | None = None
    away_odds: str | None = None

    @model_validator(mode="after")
    def _markets_are_whole(self) -> Self:
        if self.spread and self.handicap:
            raise ValueError("give `spread` (positive when home is favoured) or `handicap` (negative), not both")
        if self.favourite and "spread" not in self.markets:
            raise ValueError("`favourite` needs the favourite's line; name that column with `spread`")
        if self.closing and (self.lines_at or self.lines_hours_before):
            raise ValueError("closing lines stood at kickoff; give `closing` or the time of earlier lines, not both")
        for market, (first, second, *_) in records.ODDS.items():
            named = self._odds_fields(market)
            if named and not {first, second} <= set(named):
                raise ValueError(f"`{first}` and `{second}` go together; name both columns")
            if named and market not in self.markets:
                raise ValueError(f"`{first}` needs its line; name that column with `{records.LINES[market]}`")
        return self

    @property
    def markets(self) -> frozenset[str]:
        named = {"spread": self.spread or self.handicap, "total": self.total_line, "moneyline": self.home_odds}
        return frozenset(market for market, column in named.items() if column)

    @property
    def local_zone(self) -> str:
        return self.zone

    @property
    def listing(self) -> soundness.Sides:
        return self.sides

    def earlier_lines_at(self, kickoff: pl.Expr, stored: pl.Expr) -> pl.Expr:
        by_rule = super().earlier_lines_at(kickoff, stored)
        if self.lines_hours_before:
            by_rule = kickoff - timedelta(hours=self.lines_hours_before)
        # The store keeps the times of a column that the study no longer names.
        return pl.coalesce(stored, by_rule) if self.lines_at else by_rule

    def numbers(self, table: Table, column: str) -> pl.Series:
        return table.numbers(column, decimal=self.decimal, missing=self.missing)

    def fingerprint(self) -> str:
        return digest_files(self.path)

    def fetch(self, request: Request) -> Iterator[Batch]:
        table = self.read()
        clock = self.time or table.find("time")
        games = columns.fixtures(table, self.date, clock, self.home, self.away, zone=self.zone, order=self.date_order)
        figures = columns.results(table, self.home_score, self.away_score, self.numbers) | self._lines(table, games)
        for market in records.ODDS:
            figures |= self._odds(table, market)
        games = games.with_columns(
            **figures,
            id=records.names_in(table, self.id) if self.id else pl.lit(""),
            season=self._seasons(table, self.season) if self.season else pl.col("date").dt.year(),
            closing=self.closing,
        )
        games = require_results(table, records.one_row_a_game(table, games))
        if self.sides == "winner_first":
            # Once the sides are mixed, a line that always favours the first would no longer show.
            refusals.refuse_faults(table, games, self.sides, [soundness.one_side_is_favoured, soundness.listed_twice])
            games = records.one_row_a_game(table, sides.without_regard_to_the_result(games))
        refusals.require_sound_dates(table, games, request.now)
        refusals.refuse_faults(table, games, self.sides)
        yield Batch(pl.DataFrame(), notes=table.notes)
        yield from records.batches(games, request, self.zone, remote=False)

    def _seasons(self, table: Table, column: str) -> pl.Series:
        years = table.text(column).str.extract(r"^((?:19|20)\d\d)").cast(pl.Int64)
        table.require(years.is_not_null(), column, "is no season; write 2024 or 2024-25")
        return years

    def _lines(self, table: Table, games: pl.DataFrame) -> dict[str, pl.Series]:
        lines = {}
        named = ("spread", self.spread, 1), ("spread", self.handicap, -1), ("total_line", self.total_line, 1)
        for field, column, sign in named:
            if column:
                line = self.numbers(table, column)
                table.require(columns.is_line(line) | line.is_null(), column, "is no line; they go in steps of 0.25")
                lines[field] = sign * line + 0.0
        if self.favourite:
            lines["spread"] = sides.spread_by_favourite(table, self.favourite, games, lines["spread"])
        if self.lines_at:
            lines["lines_at"] = columns.line_times(table, self.lines_at, games, self.zone, self.date_order)
        return lines

    def _odds_fields(self, market: str) -> dict[str, str]:
        return {field: column for field in records.ODDS[market] if (column := getattr(self, field))}

    def _odds(self, table: Table, market: str) -> dict[str, pl.Series]:
        odds = {}
        other = "decimal" if self.odds == "american" else "american"
        for field, column in (named := self._odds_fields(market)).items():
            quoted = self.numbers(table, column)
            odds[field] = columns.from_american(quoted) if self.odds == "american" else quoted
            problem = f'is not {self.odds} odds; mend it, or set odds = "{other}"'
            table.require((odds[field] > 1).fill_null(True), column, problem)
        if odds:
            unpriced = pl.DataFrame(odds).select(pl.all_horizontal(pl.all().is_null())).to_series()
            draws = ", or name the draw's with `draw_odds`" if market == "moneyline" and not self.draw_odds else ""
            low, high = columns.BOOK_BOUNDS
            problem = f"and its market's other odds do not imply {low:.0%} to {high:.0%} in all; mend or empty them"
            table.require(columns.is_book(list(odds.values())) | unpriced, next(iter(named.values())), problem + draws)
        return odds
