"""The rows behind a spec's `rho`, so that anyone can recompute it."""

from collections.abc import Collection
from dataclasses import fields

import polars as pl

from grid.specs import Grid
from grid.study import Study
from grid.timeline import to_microseconds
from miner.cuts import NO_DATA
from miner.market import Market
from miner.results import Results
from miner.subject import Spec, Subject
from miner.workspace import Workspace
from sources.errors import InputError
from sources.source import UTC_TIME


class Audit:
    """A study's last run, on the data as it stood then. It reaches no further than the run's cuts."""

    def __init__(self, study: Study, workspace: Workspace) -> None:
        self._store, self._results = workspace.store, Results.latest(workspace, study.name)
        self._grid = Grid.of(study.name, study.layout, self._store.catalog())
        self._specs = self._results.specs

    def tested_specs(self) -> pl.DataFrame:
        """Those that the study still has, under its present names, each with its `rho`."""
        return self._grid.specs.join(
            self._specs.select("spec_id", "rho").drop_nulls(), on="spec_id", maintain_order="left"
        )

    def market(self, series: Collection[str], targets: Collection[str]) -> Market:
        run = self._results.summary
        return Market.load(self._grid, self._store, run["as_of"], stored_by=run["started_at"], only=(series, targets))

    def subject(self, market: Market, target: str) -> Subject:
        own = self._grid.specs.filter(target=target)
        cut = self._specs.join(own, on="spec_id", how="semi")["holdout_start"][0]
        return market.subject(target, to_microseconds(cut) if cut else NO_DATA)

    def rows(self, spec_id: str) -> pl.DataFrame:
        if self._specs.filter(spec_id=spec_id).is_empty():
            raise InputError(
                f"{spec_id!r} is no spec of study {self._grid.study!r}; take a `spec_id` from specs.parquet"
            )
        found = self._grid.specs.filter(spec_id=spec_id).select(field.name for field in fields(Spec))
        if found.is_empty():
            raise InputError(f"spec {spec_id} has left the study since its last run; put it back to see its rows")
        spec = Spec(*found.row(0))
        return screen_rows(self.subject(self.market([spec.series], [spec.target]), spec.target), spec)


def screen_rows(subject: Subject, spec: Spec) -> pl.DataFrame:
    feature, rows = subject.features[spec.series], subject.explored_rows(spec.horizon)
    rows = rows[rows.screened()]
    times = {"start": rows.start, "end": rows.end, "known_at": feature.known_at(feature.entries(rows, spec.lag))}
    figures = {"feature": feature.values(rows, spec.lag, spec.transform), "outcome": rows.outcome}
    group = {}
    if rows.rank_group is not None:
        leg = rows.legs[feature.timeline.keyed_by][0]
        group = {"rank_group": rows.rank_group, "name": pl.Series(leg.names, dtype=pl.String).gather(leg.which)}
    return pl.DataFrame(times | figures | group).drop_nans("feature").with_columns(pl.col(*times).cast(UTC_TIME))
