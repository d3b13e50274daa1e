"""What an edge would have had to clear in this run, for each series and target that was tested, and each strategy."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.special import ndtri

from grid.protocol import Protocol
from miner.checklist.leaks import sampling_error, sharpe_cap
from miner.checklist.revisions import open_to_revision
from miner.holdout.eligibility import MIN_HOLDOUT_PERIODS
from miner.holdout.reads import Reads
from miner.results.tables.mined import Mined, Row
from miner.search.splits import Search, TwoBlocks, split_of
from miner.search.subject import Subject
from miner.strategies.holdout import EVER
from miner.targets.interface import Pace, periods_a_year


def hurdles_of_the_grid(mined: Mined, findings: pl.DataFrame, trials: int) -> pl.DataFrame:
    """A row for each pair or hypothesis, with its `target`, its `series` and the fields of `Hurdles`.

    `blocked_by` names a question that would hold any finding there at `promising`, whatever its size.
    """
    tested = mined.evaluated.specs.filter(pl.col("q").is_not_null())
    families = tested.group_by("target", "series", "hypothesis", "horizon").agg(
        pl.col("n", "family_size").max(), transforms=pl.col("transform").n_unique()
    )
    stated_bars = dict(findings.drop_nulls("hypothesis").select("hypothesis", "t_needed").rows())
    ends = {name: feature.timeline.expires_at.max(initial=0) for name, feature in mined.market.features.items()}
    rows: list[Row] = []
    for (target,), own in families.sort("target", "series", "hypothesis", "horizon").group_by(
        "target", maintain_order=True
    ):
        rows += _of_a_target(mined, str(target), own, trials, stated_bars, ends)
    if not rows:
        return pl.DataFrame()
    is_in_doubt = pl.col("series").is_in(open_to_revision(mined.run.grid))
    each = pl.DataFrame(rows, schema_overrides={"blocked_by": pl.String})
    return each.with_columns(pl.col("blocked_by").fill_null(pl.when(is_in_doubt).then(pl.lit("revisions"))))


def _of_a_target(
    mined: Mined, name: str, families: pl.DataFrame, trials: int, stated_bars: dict[str, float], ends: dict[str, int]
) -> Iterator[Row]:
    subject, periods = mined.subjects[name], mined.market.targets[name].periods
    definition, protocol, per_year = subject.definition, subject.definition.protocol, periods_a_year(periods)
    paces = {horizon: subject.target.presentation.pace(horizon) for horizon in families["horizon"].unique()}
    # The shortest horizon has the most rows, and loses the fewest to gaps.
    pairs = families.unique(["series", "hypothesis"], keep="first", maintain_order=True)
    luck_t = split_of(protocol).t_needed(Search(trials, int(pairs["transforms"].sum())))
    holdout_t = _t_to_confirm(mined.reads, protocol, is_edge=not definition.tags)
    cut = int(np.searchsorted(periods, subject.cut))
    validation_years = (len(subject.target.periods) - len(subject.explored.target.periods)) / per_year
    blocks_the_target = _question_that_blocks(subject, next(iter(paces.values())))
    has_faulty_inputs = any(remark.outcome == "blocks" for remark in mined.remarks)

    for series, hypothesis, horizon, n, family_size in pairs.drop("target", "transforms").rows():
        pace, years = paces[horizon], n / paces[horizon].screened_rows
        cap = sharpe_cap(protocol, pace.bets_a_day)
        timing_is_sure = definition.timing_is_sure and subject.features[series].definition.timing_is_sure
        if timing_is_sure or not pace.can_enter_late:  # or else `timing` blocks it at the cap itself
            cap += sampling_error(validation_years or years)
        held_out = max(int(np.searchsorted(periods, ends[series])) - cut, 0)
        can_be_read = held_out >= MIN_HOLDOUT_PERIODS and n >= protocol.min_rows
        is_faulty = has_faulty_inputs and any(remark.outcome == "blocks" for remark in subject.remarks_on(series))
        yield {
            "target": name,
            "series": series,
            "times_a_market": pace.times_a_market,
            "is_tradable": not definition.tags,
            "blocked_by": blocks_the_target or ("inputs" if is_faulty else None),
            "explored_years": years,
            "screen_t": screen_bar(protocol.q, family_size),
            "validation_years": validation_years,
            "luck_t": stated_bars.get(hypothesis) or luck_t,
            "highest_sharpe": math.inf if definition.tags else cap,
            "holdout_years": held_out / per_year,
            "holdout_t": holdout_t if can_be_read else math.inf,
        }


def screen_bar(q: float, family_size: int) -> float:
    """The t that survives alone in its family."""
    return -float(ndtri(q / family_size / 2))


def _question_that_blocks(subject: Subject, pace: Pace) -> str | None:
    if not subject.definition.tags and not pace.can_be_had:
        return "attainable"
    members = subject.target.survivorship()
    return "survivorship" if members and not members.passed else None


def hurdles_of_strategies(mined: Mined, trials: int) -> pl.DataFrame:
    """A set with no holdout has a `holdout_t` of minus infinity: its hurdles are those to `promising`."""
    rows = []
    for judged in mined.judged:
        book, screened = judged.holdout.book, judged.holdout.screened
        protocol, is_edge = book.definition.protocol, not book.definition.tags
        rest = book.between(judged.holdout.family.cut, EVER)
        has_holdout = bool(book.definition.keys.designed_until) and len(rest.start) >= MIN_HOLDOUT_PERIODS
        holdout_t = _t_to_confirm(mined.reads, protocol, is_edge=is_edge) if has_holdout else -math.inf
        for years in screened.figures["years"].tolist():
            rows.append(
                {
                    "target": book.definition.name,
                    "is_tradable": is_edge,
                    "blocked_by": None,
                    "explored_years": years,
                    "screen_t": screened.t_to_pass,
                    "validation_years": 0.0,
                    "luck_t": TwoBlocks(protocol).t_needed(Search(trials, 0)),
                    "highest_sharpe": sharpe_cap(protocol, 1) + sampling_error(years) if is_edge else math.inf,
                    "holdout_years": len(rest.start) / book.per_year,
                    "holdout_t": holdout_t,
                }
            )
    return pl.DataFrame(rows)


def _t_to_confirm(reads: Reads, protocol: Protocol, *, is_edge: bool) -> float:
    """For one more read. Benjamini and Hochberg's bar rises with each read of its pool that did not confirm."""
    pool = [reads.verdicts.get(frozen.read_id) for frozen in reads.spent if (not frozen.tags) == is_edge]
    confirmed = sum(verdict is not None and verdict.holdout == "confirms" for verdict in pool)
    return max(protocol.holdout_t, -float(ndtri(protocol.holdout_q * (confirmed + 1) / (len(pool) + 1))))
