"""The tables of a run's inputs: the health of each source, and what the inspection saw."""

from collections import defaultdict
from collections.abc import Mapping

import polars as pl

from miner.inspection.remarks import Remark
from miner.results import schemas
from miner.results.tables.mined import Mined
from miner.results.tables.staleness import Stopped
from sources.store.catalog import Holding


def sources_table(holdings: Mapping[str, Holding], stopped: Stopped) -> pl.DataFrame:
    return schemas.SOURCES.frame(
        vars(holding) | {"series": name, "state": _fault(holding) or stopped.get(name, "fresh")}
        for name, holding in holdings.items()
    )


def _fault(holding: Holding) -> str | None:
    if holding.error:
        return "failed"
    return None if holding.files else "empty"


def inspection_table(mined: Mined) -> pl.DataFrame:
    """In the order of the study's stored series, and then its formulas."""
    findings_touched: dict[Remark, list[str]] = defaultdict(list)
    for finding in mined.graded.findings:
        spec = finding.lead.spec
        for remark in mined.subjects[spec.target].remarks_on(spec.series):
            findings_touched[remark].append(finding.id)
    place = {name: number for number, name in enumerate(mined.run.grid.holdings)}
    return schemas.INSPECTION.frame(
        vars(remark) | {"check_name": remark.check, "finding_ids": sorted(findings_touched[remark])}
        for remark in sorted(mined.remarks, key=lambda remark: place.get(remark.series, len(place)))
    )
