"""A long table from many pieces, in one step. A frame for each piece would take longer than working the piece out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sources.store.schema import Schema

Piece = Mapping[str, Any]
"""For each column of text, the one label of all its rows; for any other, an array, in which NaN stands for null."""


def stacked(schema: Schema, pieces: Sequence[Piece]) -> pl.DataFrame:
    if not pieces:
        return schema.frame()
    owner = np.repeat(np.arange(len(pieces)), [len(piece["time"]) for piece in pieces])
    columns = []
    for name, dtype in schema.dtypes.items():
        each = [piece[name] for piece in pieces]
        if dtype == pl.String:
            columns.append(pl.Series(name, each).gather(owner))
        else:
            columns.append(pl.Series(name, np.concatenate(each), nan_to_null=True).cast(dtype))
    return pl.DataFrame(columns)
