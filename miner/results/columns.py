"""What each table and column of a run, and of the book, means, as `columns.toml` words it."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from miner.live.positions import POSITIONS
from miner.live.scores import LIVE_PAYOFFS, RECORD
from miner.results.schemas import TABLES

EXPLAINED = TABLES | {table.name: table for table in (POSITIONS, RECORD, LIVE_PAYOFFS)}


@dataclass(frozen=True)
class TableMeaning:
    about: str
    columns: dict[str, str]
    """In the order of the table's schema."""


@dataclass(frozen=True)
class Meanings:
    units: str
    tables: dict[str, TableMeaning]


def read_meanings() -> Meanings:
    written = tomllib.loads(files(__package__).joinpath("columns.toml").read_text("utf-8"))
    tables = {}
    for name, schema in EXPLAINED.items():
        entry = written[name]
        borrowed = written[entry["as_in"]]["columns"] if "as_in" in entry else {}
        meanings = borrowed | entry["columns"]
        tables[name] = TableMeaning(entry["about"], {column: meanings[column] for column in schema.columns})
    return Meanings(written["units"], tables)
