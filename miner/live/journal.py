"""The ledger's record of signals. A run adds one entry, if it has a signal in time or can settle an earlier one.

An entry's own time is when its signals came out. Its tables are packed as JSON, since in so small a file each Parquet
column would cost more than the rows. Times are in microseconds.
"""

from dataclasses import dataclass
from typing import Self

import polars as pl

from miner.workspace.entries import NUMBERS, WATCH_EVENTS
from miner.workspace.ledger import Ledger, entry_kind
from miner.workspace.published import PUBLISHED
from sources.store.schema import COUNT, NUMBER, OPTIONAL_NUMBER, OPTIONAL_TEXT, TEXT, Column, Schema

NEVER = 2**62
EDGE = ("study", "finding_id")
"""The columns that tell one study's edge from another."""

JOURNAL = entry_kind("signals", {"study": TEXT, **dict.fromkeys(["given", "settled", "venues"], OPTIONAL_TEXT)})
GIVEN = Schema(
    "given",
    {
        **dict.fromkeys(["finding_id", "read_id", "series", "target", "instrument", "side"], TEXT),
        # The first read that was published of the same idea, in any study.
        "idea": TEXT,
        # The id of the data that settles it, and which of its names or games.
        "venue": TEXT,
        "item": TEXT,
        "sign": Column(pl.Int64, between=(-1, 1)),
        "size": NUMBER,
        "act_by": COUNT,
        "until": COUNT,
        "horizon": COUNT,
        "unit_cost": NUMBER,
        "worst_odds": OPTIONAL_NUMBER,
        "line": OPTIONAL_NUMBER,
        # The edge's yearly deviation, its forecast net Sharpe ratio, and how much of a year's trading this signal is.
        "risk": NUMBER,
        "sharpe": NUMBER,
        "years": NUMBER,
    },
)
SETTLED = Schema(
    "settled",
    {"signal": COUNT, "entered": COUNT, "exited": COUNT, "earned": NUMBER, "growth": NUMBER, "funding": NUMBER},
)
"""`signal` counts all that were ever given, from 0. A later row for the same signal is a correction."""
VENUES = Schema("venues", {"venue": TEXT, "same_as": TEXT, "days": Column(pl.List(pl.Int64)), "moves": NUMBERS})
"""Each venue once, with some moves by which it is known under another name."""


@dataclass(frozen=True)
class Journal:
    signals: pl.DataFrame
    """`GIVEN`, with `signal`, `study`, `entry`, `published_at` and `withdrawn_at`."""
    settled: pl.DataFrame
    venues: pl.DataFrame
    publications: pl.Series
    """Every time at which the book may have changed, in order."""

    @classmethod
    def of(cls, ledger: Ledger) -> Self:
        entries = ledger.table(JOURNAL).with_columns(published_at=pl.col("recorded_at").dt.epoch("us"))
        runs = ledger.table(PUBLISHED).filter(replay=False)
        runs = runs.select("study", "entry", replaced_at=pl.col("recorded_at").dt.epoch("us"))
        retired = ledger.table(WATCH_EVENTS).filter(event="retired")
        retired = retired.group_by("read_id").agg(retired_at=pl.col("recorded_at").min().dt.epoch("us"))

        # A study's next run takes back what has not been entered yet. So does a retirement, in whichever study.
        entries = entries.join_asof(runs, on="entry", by="study", strategy="forward", check_sortedness=False)
        signals = _unpacked(entries, GIVEN, "study", "entry", "published_at", "replaced_at")
        signals = signals.join(retired, on="read_id", how="left", maintain_order="left").with_columns(
            signal=pl.int_range(pl.len()), withdrawn_at=pl.min_horizontal("replaced_at", "retired_at", pl.lit(NEVER))
        )
        return cls(
            signals.drop("replaced_at", "retired_at"),
            _unpacked(entries, SETTLED).unique("signal", keep="last", maintain_order=True),
            _unpacked(entries, VENUES),
            pl.concat([entries["published_at"], runs["replaced_at"]]).unique().sort(),
        )


def stood_at(entry: pl.Expr) -> pl.Expr:
    """Whether a signal was out in time for this entry, and had not been taken back."""
    return (pl.col("published_at") < pl.min_horizontal("act_by", entry)) & (entry <= pl.col("withdrawn_at"))


def append(ledger: Ledger, study: str, given: pl.DataFrame, settled: pl.DataFrame, venues: pl.DataFrame) -> None:
    tables = {GIVEN: given, SETTLED: settled, VENUES: venues}
    packed = {schema.name: _packed(schema.checked(table)) for schema, table in tables.items() if table.height}
    if packed:
        ledger.append(JOURNAL, JOURNAL.frame([{"study": study} | packed]))


def _packed(table: pl.DataFrame) -> str:
    return str(table.select(pl.struct(pl.all().implode()).struct.json_encode()).item())


def _unpacked(entries: pl.DataFrame, schema: Schema, *beside: str) -> pl.DataFrame:
    lists = pl.Struct({name: pl.List(dtype) for name, dtype in schema.dtypes.items()})
    packed = entries.drop_nulls(schema.name).select(*beside, pl.col(schema.name).str.json_decode(lists))
    return packed.unnest(schema.name).explode(*schema.columns)
