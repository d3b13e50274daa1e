"""What the parsers of a column share."""

import numpy as np
import polars as pl

from sources.errors import InputError

MISSING_MARKS = frozenset(
    {"", ".", "..", "-", "--", "–", "—", "na", "n/a", "n.a.", "nan", "nat", "nd", "null", "none", "<na>"}
    | {"#n/a", "#n/a n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
_IS_MISSING = pl.first().str.strip_chars().str.to_lowercase().is_in(list(MISSING_MARKS)).fill_null(True)


class AmbiguityError(InputError):
    """A sound file that can be read in more than one way. The message names the key that settles it."""


class CellError(Exception):
    """A cell that cannot be read. The table adds the file, the line and the value to `problem`."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row = row
        self.problem = problem


class AmbiguousCellError(CellError):
    """A cell that can be read in more than one way."""


def refuse_first(faulty: pl.Series, problem: str, kind: type[CellError] = CellError) -> None:
    if faulty.any():
        raise kind(faulty.arg_true()[0], problem)


def is_missing(text: pl.Series) -> pl.Series:
    return computed(text, _IS_MISSING)


def plainly_spaced(text: pl.Series) -> pl.Series:
    """A no-break or an invisible space, as web pages leave them, must not make a second name of one."""
    if not computed(text, pl.first().str.len_bytes() != pl.first().str.len_chars()).any():
        return text
    visible = pl.first().str.replace_all("[\u200b\u2060\ufeff]", "")
    return computed(text, visible.str.replace_all(r"\p{Zs}", " "))


def spread_sample(values: pl.Series, size: int = 40) -> pl.Series:
    """Some of the filled cells, from all over the column."""
    filled = values.drop_nulls() if values.has_nulls() else values
    return filled[np.arange(0, len(filled), max(1, len(filled) // size))]


def computed(values: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression of `pl.first()` on every core, which the methods of a Series do not use."""
    if len(values) < 20_000:
        return values.to_frame().select(expression).to_series()
    return values.to_frame().lazy().select(expression).collect().to_series()


def quoted(value: object) -> str:
    text = "" if value is None else str(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
