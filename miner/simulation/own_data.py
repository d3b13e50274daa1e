"""Worlds made from a study's own development data. Its holdouts play no part."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl

from grid.registration import Registration
from grid.study import Study
from grid.timeline import DAY, to_datetime
from miner.audit.rehearsal import ingested_into_a_copy
from miner.holdout.cuts import cuts_for
from miner.holdout.market import Market
from miner.inspection.reading import inspected
from miner.run import grid_for
from miner.simulation.formula_targets import with_targets_worked_out
from miner.simulation.scrambling import scramblers_for
from miner.simulation.worlds import Data, Planted, Recording, World
from miner.workspace.calibrations import Conditions
from miner.workspace.home import Workspace
from miner.workspace.trials import count_trials
from sources.errors import InputError


class OwnData:
    def __init__(self, study: Study, workspace: Workspace) -> None:
        if not study.layout.spec_count():
            raise InputError(f"study {study.name!r} has only strategies, and their adjusted p needs no calibration")
        data, self.conditions = _development_data(study, workspace)
        layout, self._data = with_targets_worked_out(study.layout, data)
        # The real sources stay behind: this object is sent to other processes.
        self._layout = replace(layout, feeds=[replace(feed, source=Recording.of({})) for feed in layout.feeds])
        self._scramblers = scramblers_for(self._layout, self._data)
        self.edge_sizes, self.edge_unit = self._scramblers[0].edge_sizes, self._scramblers[0].edge_unit

    def draw(self, random: np.random.Generator, edge: float) -> World:
        """Edges go into the study's first kind of target only, since their unit differs from kind to kind."""
        data, planted = self._data, list[Planted]()
        for scrambler in self._scramblers:
            replaced, own = scrambler.draw(random, edge if scrambler is self._scramblers[0] else 0.0)
            data, planted = data | replaced, planted + own
        return World.of(self._layout, data, planted)


def _development_data(study: Study, workspace: Workspace) -> tuple[Data, Conditions]:
    with ingested_into_a_copy(study, workspace) as scratch:
        store, now = scratch.store, datetime.now(UTC)
        grid = grid_for(study, store.catalog(), workspace.ledger)
        market = Market.load(grid, store, now, only=((), grid.targets))
        cuts = cuts_for(market, workspace.ledger)
        periods = sum(int((market.targets[name].periods < cut.time).sum()) for name, cut in cuts.items())
        trials = max(count_trials(workspace.ledger).for_luck_bar, grid.layout.spec_count())
        ends: dict[str, int] = {}
        for name, cut in cuts.items():
            for clan in grid.clans_of_inputs(grid.targets[name]):
                ends[clan] = min(ends.get(clan, cut.time), cut.time)
        data: Data = {}
        for feed in study.layout.feeds:
            holding = grid.holdings[feed.name]
            # A date may be stamped at the midnight before it was struck, so the cut's own day goes too.
            end = ends.get(grid.clans[holding.id])
            early = pl.lit(True) if end is None else pl.col("observed_at") < to_datetime(end - DAY)
            fields = {field: store.vintages(holding, field, as_of=now) for field in holding.files}
            if "value" in fields:
                fields["value"], _ = inspected(feed, holding, fields["value"])
            data[feed.name] = {field: rows.filter(early) for field, rows in fields.items()}
        return data, Conditions(study.name, Registration.of(grid).hash, periods, trials)
