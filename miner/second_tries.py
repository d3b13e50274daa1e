"""Making a series known earlier than it was when it was tested. That is a second try at the same data."""

from datetime import datetime
from itertools import product

import polars as pl

from grid.registration import Registration, SinglePair, timings_in, timings_then_and_now
from grid.retiming import has_more_lead
from grid.specs import digest
from miner.registrations import Appearance, Pair, Registrations
from miner.run import Run
from miner.vocabulary import TOLERATED_CHANGES
from miner.workspace.entries import FIRST_TESTED
from sources.store.catalog import Holding
from sources.store.vintages import IS_LIVE, KEY, Store


def count_second_tries(run: Run, present: Registration) -> None:
    """A tested spec whose series is now known earlier is one more trial, in its family and for the luck bar."""
    earlier, marked = Registrations(run), []
    for target_id, target in present.targets.items():
        for series_id in target["series"]:
            pair = (series_id, target_id)
            restated = sum(holding.restated_dates for holding in _holdings(run, series_id))
            clans = run.grid.member_clans(series_id) | run.grid.member_clans(target_id)
            was_retimed = any(len(earlier.timings[clan]) > 1 for clan in clans)
            if (was_retimed or restated) and is_second_try(run, earlier, present, pair):
                singles = present.single_pairs(*pair)
                timings = [terms["timing"] for single in singles for terms in (single.series, single.target)]
                marked.append((*pair, digest(*timings, restated, length=8)))
    if not marked:
        return
    tested = run.ledger.table(FIRST_TESTED)
    marks = pl.DataFrame(marked, schema=["series_id", "target_id", "mark"], orient="row")
    again = run.grid.specs.join(tested, on="spec_id", how="semi").join(marks, on=["series_id", "target_id"])
    again = again.with_columns(spec_id=pl.format("{}@{}", "spec_id", "mark")).join(tested, on="spec_id", how="anti")
    if again.height:
        run.ledger.append(FIRST_TESTED, again.sort("spec_id"))


def is_second_try(run: Run, earlier: Registrations, present: Registration, pair: Pair) -> bool:
    """Of a basket, if it is of any member."""
    return any(_is_second_try(run, single, earlier.appearances(pair, single)) for single in present.single_pairs(*pair))


def _is_second_try(run: Run, single: SinglePair, appearances: list[Appearance]) -> bool:
    """Only what was tried before the present timing counts, so that another study's later try harms no first."""
    series, target = single.series, single.target
    for then in appearances:
        if timings_in(then.series) == timings_in(series) and timings_in(then.target) == timings_in(target):
            store, since = run.workspace.store, appearances[0].recorded_at
            return any(_was_stamped_later(store, holding, since) for holding in _holdings(run, single.series_id))
        input_pairs = product(timings_then_and_now(then.series, series), timings_then_and_now(then.target, target))
        if any(has_more_lead(of_series, of_target) for of_series, of_target in input_pairs):
            return True
    return False


def _holdings(run: Run, series_id: str) -> list[Holding]:
    return run.grid.holdings_of(run.grid.features_by_id[series_id])


def _was_stamped_later(store: Store, holding: Holding, since: datetime) -> bool:
    """Whether the same values had later release times in the file, at some time after `since`."""
    if holding.restated_dates <= TOLERATED_CHANGES * holding.dates:
        return False
    history = store.history(holding, next(iter(holding.files)))
    version = [*KEY, "value"]
    now = history.filter(IS_LIVE).group_by(version).agg(now=pl.col("known_at").min())
    withdrawn = history.filter(pl.col("withdrawn_at") > since, ~pl.col("late"))
    then = withdrawn.group_by(*version, "withdrawn_at").agg(pl.col("known_at").min())
    moved = then.join(now, on=version).filter(pl.col("now") < pl.col("known_at"))
    return moved.n_unique(KEY) > TOLERATED_CHANGES * holding.dates
