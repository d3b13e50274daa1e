"""Where the screen left each survivor: its figures, its neighbours in the grid, and how much had been tried."""

import polars as pl

from miner.checklist.leads import Standing
from miner.run import Run
from miner.search.bars import IS_HYPOTHESIS
from miner.search.evaluation import Evaluated
from miner.search.figures import Neighbour
from miner.workspace.trials import count_trials, tested_specs


def standings_of(run: Run, evaluated: Evaluated) -> dict[int, Standing]:
    if not evaluated.measured:
        return {}
    specs, count, tested = evaluated.specs, count_trials(run.ledger), tested_specs(run.ledger)
    features = tested.group_by("target_id").agg(pl.struct("series_id", "transform").n_unique())
    features_tested = dict(features.rows())
    hypotheses = tested.filter(IS_HYPOTHESIS).height
    in_grid = [row for row, (spec, _) in evaluated.measured.items() if not spec.hypothesis]
    adjacent = _neighbours(specs.filter(~IS_HYPOTHESIS), in_grid) if in_grid else {}
    figures = specs[list(evaluated.measured)].select("spec_id", "target_id", "n", "rho", "p", "q", "family_size")
    standings = {}
    for row, (spec_id, target_id, n, rho, p, q, family_size) in zip(evaluated.measured, figures.rows(), strict=True):
        if not (stated := evaluated.hypotheses.get(spec_id)):
            neighbours, trials, beside = adjacent[row], count.for_luck_bar, features_tested[target_id]
        elif stated.seen:
            neighbours, trials, beside = stated.neighbours, count.for_luck_bar, hypotheses + stated.seen.features_tested
        else:
            # Ideas tried by hand count too: the hypothesis may be the best of them.
            neighbours, trials, beside = [], hypotheses + count.manual, hypotheses
        standings[row] = Standing(n, rho, p, q, family_size, neighbours, trials, beside)
    return standings


def _neighbours(specs: pl.DataFrame, rows: list[int]) -> dict[int, list[Neighbour]]:
    """For each of these rows, the tested specs one step away in lag or in horizon."""
    line = ["series", "transform", "target"]
    numbered = specs.select(*line, "horizon", "lag", "rho", "p").with_row_index("row")
    near = numbered.join(numbered[rows], on=line, how="semi").with_columns(
        pl.col("horizon", "lag").rank("dense").over(line).cast(pl.Int64)
    )
    pairs = near.filter(pl.col("row").is_in(rows)).join(near.drop_nulls("rho"), on=line, suffix="_other")
    lag_step, horizon_step = (pl.col(f"{axis}_other") - pl.col(axis) for axis in ("lag", "horizon"))
    pairs = pairs.filter(lag_step.abs() + horizon_step.abs() == 1).sort("row", "row_other")
    found: dict[int, list[Neighbour]] = {row: [] for row in rows}
    for row, rho, p, at_longer_lag in pairs.select("row", "rho_other", "p_other", longer=lag_step > 0).rows():
        found[row].append(Neighbour(rho, p, at_longer_lag))
    return found
