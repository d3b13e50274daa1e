"""What each table and column of a run means, as `columns.toml` words it."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from miner.results.schemas import TABLES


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
    for name, schema in TABLES.items():
        entry = written[name]
        borrowed = written[entry["as_in"]]["columns"] if "as_in" in entry else {}
        meanings = borrowed | entry["columns"]
        tables[name] = TableMeaning(entry["about"], {column: meanings[column] for column in schema.columns})
    return Meanings(written["units"], tables)
