"""Looking remarks up in a run's `inspection` table."""

from typing import Any

import polars as pl


def touching(inspection: pl.DataFrame, finding_id: str) -> list[dict[str, Any]]:
    """The remarks on a finding's series and target, other than checks that passed."""
    return inspection.filter(pl.col("finding_ids").list.contains(finding_id)).to_dicts()


def by_series(inspection: pl.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """The remarks on each series that has any, other than checks that passed."""
    return inspection.filter(pl.col("outcome") != "passed").rows_by_key("series", named=True, include_key=True)


def by_finding(inspection: pl.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """What `touching` gives, for every finding at once."""
    touched = inspection.explode("finding_ids").drop_nulls("finding_ids")
    return touched.rows_by_key("finding_ids", named=True)
