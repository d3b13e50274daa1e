"""The table of what the robust edges would do next."""

import polars as pl

from grid.timeline import DAY, to_datetime, to_microseconds
from miner.results import schemas
from miner.results.tables.findings import IS_EDGE
from miner.results.tables.mined import Mined


def signals_table(mined: Mined, findings: pl.DataFrame) -> pl.DataFrame:
    live_edges = set(findings.filter(IS_EDGE, has_ended=False)["finding_id"])
    as_of = to_microseconds(mined.run.as_of)
    rows = []
    for finding in mined.graded.findings:
        if finding.id not in live_edges or not finding.frozen:
            continue
        spec = finding.lead.spec
        sealed, feature = mined.market.targets[spec.target], mined.market.features[spec.series]
        for order, act_by, known_at in sealed.orders(finding.frozen, feature, spec, as_of):
            row = {
                "finding_id": finding.id,
                "act_by": to_datetime(act_by),
                "input_known_at": to_datetime(known_at),
                "input_age_days": (as_of - known_at) / DAY,
            }
            rows.append(vars(spec) | vars(order) | row)
    return schemas.SIGNALS.frame(rows)
