"""A panel's bars from the user's own files."""

from collections.abc import Iterator
from typing import Literal

import polars as pl
from pydantic import Field

from sources.errors import InputError
from sources.model import suggestion
from sources.panels.bars import BAR_LENGTHS, Bar, PanelSource, field_batches
from sources.panels.long_table import SAME_NAME, LongTable, LongTableKeys, Role, usual_gap_hours
from sources.panels.returns import compounded, growth
from sources.source import Batch, Request
from sources.tables import digest_files
from sources.tables.table import listed
from sources.units import ReturnUnit

SUSPECT_JUMP = 5
"""A close this many times the last, or as far below it, is more often a split or a new coin than a return."""
_JUMPS_SHOWN = 3


class PanelFile(PanelSource, LongTableKeys):
    negative_prices: Literal["refuse", "quotes"] = "refuse"
    """With "quotes", a minus sign only marks a close that is the middle of bid and ask, as in CRSP's files."""
    unit: ReturnUnit | None = None
    """If it is given, the file holds each bar's return in place of a close."""
    needs_volume: bool = Field(default=True, exclude=True)
    """The study's costs or universe go by it."""

    def fingerprint(self) -> str:
        return digest_files(self.path)

    def fetch(self, request: Request) -> Iterator[Batch]:
        bars, notes = self._read(request)
        yield from field_batches(bars, self.bar, "rule", notes)

    def _read(self, request: Request) -> tuple[pl.DataFrame, tuple[str, ...]]:
        long = LongTable.read(self)
        rows, bar = long.keyed(self._fields(long), besides=())
        rows, notes = _traded(long, rows)
        rows, more = long.one_row_each(rows, bar, request.now)
        self._require_spacing(long, rows, bar)
        if self.bar == "1mo":
            rows, of_months = long.one_row_each(rows, self.bar, request.now)
            more += of_months
        if self.unit:
            rows = compounded(rows)
        if "dollar_volume" not in rows:
            more.append("it has no volume, so names of any size are traded at the flat cost")
        names = set(rows["entity"].unique())
        if self.benchmark not in names and self.benchmark not in request.stored("close")["entity"]:
            hint = suggestion(self.benchmark, names) + long.table.hints.about_encoding(self.benchmark)
            raise InputError(f"{long.table.name} has no bars of the benchmark {self.benchmark!r}; {hint}")
        return rows.drop("row"), long.table.notes_with([*notes, *more, *_suspected_jumps(rows)])

    def _fields(self, long: LongTable) -> pl.DataFrame:
        has_volume = self.needs_volume or bool(long.header("dollar_volume"))
        if self.unit:
            fields = growth(long, self.unit).to_frame("close")
            return fields.with_columns(dollar_volume=_volume(long, "dollar_volume")) if has_volume else fields
        if long.header("return") and not (long.header("close") or long.header("adjusted_close")):
            raise InputError(f'{long.table.name} has returns and no close; set unit = "percent" or "fraction"')
        return _price_fields(long, self.negative_prices == "quotes", has_volume or bool(long.header("volume")))

    def _require_spacing(self, long: LongTable, rows: pl.DataFrame, bar: Bar) -> None:
        hours = usual_gap_hours(rows)
        is_monthly = hours is not None and 25 * 24 <= hours <= 35 * 24
        if is_monthly and self.bar == "1mo":
            return
        if is_monthly:
            raise InputError(f'{long.table.name} has monthly bars; set bar = "1mo"')
        # Two dates three days apart may be a Friday and a Monday.
        if hours and not (hours == 1 if bar == "1h" else hours <= 4 * 24):
            raise InputError(
                f"{long.table.name} has a bar about every {hours:g} hours; a panel takes hourly, daily or monthly bars"
            )
        if hours and bar != self.bar:
            raise InputError(f'{long.table.name} has {"hourly" if bar == "1h" else "daily"} bars; set bar = "{bar}"')


def _volume(long: LongTable, *roles: Role) -> pl.Series:
    if not any(map(long.header, roles)):
        raise InputError(
            f"{long.table.name} has no column {roles[-1].replace('_', ' ')!r}; set headers.{roles[-1]} to one of "
            f"{listed(long.table.columns)}; or give a flat `cost_bps`, and no `min_dollar_volume`"
        )
    volume = long.numbers(column := long.required(*roles))
    if not volume.count():
        raise InputError(f"{long.table.name} has no value in column {column!r}; name another, or save it again")
    long.table.require(volume.fill_null(0) >= 0, column, "is negative; mend it, or list it under `missing`")
    return volume.alias(column)


def _price_fields(long: LongTable, has_quotes: bool, has_volume: bool) -> pl.DataFrame:
    """Prices are adjusted where the file allows. Dollar volume is not: a split leaves it as it was."""
    close_column = long.required("close") if long.header("close") else long.required("adjusted_close", "close")

    def prices(column: str) -> pl.Series:
        return long.numbers(column).abs() if has_quotes else long.numbers(column)

    close = prices(close_column)
    fields, is_idle = close.to_frame("close"), pl.repeat(False, len(close), eager=True)
    if has_volume:
        volume = _volume(long, "dollar_volume", "volume")
        is_in_dollars, is_idle = volume.name == long.header("dollar_volume"), (volume == 0).fill_null(False)
        fields = fields.with_columns(dollar_volume=volume if is_in_dollars else volume * close)
    for role in ("open", "high", "low"):
        if header := long.header(role):
            # Vendors write 0 for a price that they lack.
            fields = fields.with_columns(prices(header).alias(role)).with_columns(pl.when(pl.col(role) > 0).then(role))
    if long.header("adjusted_close"):
        adjusted = prices(long.required("adjusted_close"))
        fields = fields.with_columns(pl.exclude("close", "dollar_volume") * (adjusted / close), close=adjusted)
    if header := long.header("funding"):
        fields = fields.with_columns(funding=long.numbers(header))
    is_priced = ((close > 0) & (fields["close"] > 0)).fill_null(True) | is_idle
    problem = "is no price; mend it, or list it under `missing`"
    if close.filter(close < 0).n_unique() > 1:  # a code for no value is always the same number
        problem = 'is no price; if a minus sign marks the middle of bid and ask, set negative_prices = "quotes"'
    long.table.require(is_priced, close.name, problem)
    return fields


def _traded(long: LongTable, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """A bar with no trade only repeats an old price. A name that never has volume, such as an index, keeps its bars."""
    is_bar = pl.col("close") > 0
    if "dollar_volume" in rows and (rows["dollar_volume"] == 0).any():
        is_bar &= pl.col("dollar_volume").ne_missing(0) | (pl.col("dollar_volume").max().over("entity") == 0)
    kept = rows.select(is_bar.fill_null(False)).to_series()
    if not kept.any():
        raise InputError(f"{long.table.name} has no row with a close; download or save it again")
    if kept.all():
        return rows, []
    return rows.filter(kept), [f"{(~kept).sum():,} of {rows.height:,} rows have no close or no trade, and are left out"]


def _suspected_jumps(rows: pl.DataFrame) -> list[str]:
    follows = SAME_NAME & (pl.col("observed_at").diff() <= 3 * BAR_LENGTHS["1d"])
    is_usual = (pl.col("close") / pl.col("close").shift()).is_between(1 / SUSPECT_JUMP, SUSPECT_JUMP)
    jumps = rows.filter(follows & ~is_usual).select("entity", "observed_at")
    if jumps.is_empty():
        return []
    shown = ", ".join(f"{name} on {time:%Y-%m-%d}" for name, time in jumps.head(_JUMPS_SHOWN).rows())
    return [
        f"{jumps.height:,} close(s) move more than {SUSPECT_JUMP}-fold in one bar ({shown}) and count as returns; "
        "if they are splits, use adjusted prices"
    ]
