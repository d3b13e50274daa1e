"""The words that the ledger and the results share."""

import polars as pl

from sources.store.schema import (
    Column,
)

GRADES = ("robust", "promising", "weak", "failed")
HELD = ("robust", "promising")
HOLDOUT_STATES = ("unread", "contradicts", "faded", "undecided", "confirms")
"""The verdicts stand worst first."""
STATUSES = ("too_short", "constant", "screened_out", "survivor")
GRADE = Column(pl.String, among=GRADES)
PREVIOUS_GRADE = Column(pl.String, nullable=True, among=GRADES)

TOLERATED_CHANGES = 0.01
"""The share of a series' dates that may be mended before it counts as revised, or as other data."""

AS_GIVEN = "as given"
"""What stands for the transform of a strategy that was made elsewhere."""

SIGN = Column(pl.Int8, nullable=True, between=(-1, 1))
"""That which a hypothesis states. A spec of a grid has none."""
