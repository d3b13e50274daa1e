"""What the tables say of strategies that were made elsewhere."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from grid.timeline import to_datetime, to_microseconds
from miner.grades import Graded
from miner.holdout.watch import NewData
from miner.inspection.remarks import Remark
from miner.results import schemas
from miner.results.curves import Block
from miner.results.portraits import Portraits, curves_table, payoffs_table
from miner.results.tables.findings import bar_columns, finding_row, in_order
from miner.results.tables.mined import Mined, Row
from miner.results.units import unit_details
from miner.results.verdict import verdict
from miner.search.splits import Search, TwoBlocks
from miner.stats import luck
from miner.strategies.book import Book
from miner.strategies.findings import remarks_on
from miner.strategies.screening import FEWEST_PERIODS, ROUNDING
from miner.strategies.stage import Judged
from miner.targets.units import OF_A_STRATEGY
from miner.workspace.trials import count_trials

FAMILY = "strategy"
CURVE_POINTS = 400
Tables = dict[str, pl.DataFrame]


def with_strategies(tables: Tables, mined: Mined) -> Tables:
    """Their own two tables, and their rows in those that every study has."""
    graded = {finding.id: finding for finding in mined.graded_strategies}
    trials = count_trials(mined.run.ledger).for_luck_bar if mined.judged else 0
    portraits, as_of = Portraits(), to_microseconds(mined.run.as_of)
    rows: dict[str, list[Row]] = {name: [] for name in ("strategies", "judgements", "specs", "findings", "inspection")}
    for judged in mined.judged:
        strategies = list(_strategies(judged, graded, trials))
        rows["strategies"] += strategies
        rows["judgements"].append(_judgement(judged, strategies))
        rows["specs"] += _specs(judged, strategies)
        rows["inspection"] += _remarks(judged)
        book, family = judged.holdout.book, judged.holdout.family
        for row, watched in judged.findings.items():
            if (finding := graded[watched.id]).lead.spec != watched.lead.spec:
                continue  # it is another set's too
            has_ended = as_of - book.data_through > book.cadence.stale_after
            is_stale = has_ended and _was_expected_to_go_on(finding, book)
            own = finding_row(finding, FAMILY, family.cut, book.data_through, has_ended=has_ended, is_stale=is_stale)
            rows["findings"].append(own | _as_given(finding, book))
            if mined.run.options.presentation:
                blocks, method = _blocks(judged, row, finding), judged.holdout.screened.method
                portraits.add_blocks(finding, blocks, method, unit_details(OF_A_STRATEGY))

    added = {name: schemas.TABLES[name].frame(each) for name, each in rows.items()}
    added |= {"details": schemas.DETAILS.frame(portraits.details), "curves": curves_table([portraits])}
    added["payoffs"] = payoffs_table([portraits])
    for name, more in added.items():
        if name not in tables or more.height:
            tables[name] = pl.concat([tables[name].select(more.columns), more]) if name in tables else more
    if mined.judged:
        tables["findings"] = in_order(tables["findings"])
        tables["specs"] = tables["specs"].unique("spec_id", keep="first", maintain_order=True)
    return tables


def _strategies(judged: Judged, graded: Mapping[str, Graded], trials: int) -> Iterator[Row]:
    """Best first, and those that were not tested last."""
    screened, family, definition = judged.holdout.screened, judged.holdout.family, judged.holdout.book.definition
    luck_bar = TwoBlocks(definition.protocol).t_to_clear(Search(trials, 0))
    places = {int(screened.tested[place]): place for place in screened.best_first}
    for row in [*places, *(row for row in range(len(family.specs)) if row not in places)]:
        spec, periods = family.specs[row], int(screened.periods[row])
        own: Row = {"set_name": definition.name, "strategy": spec.series, "spec_id": spec.spec_id, "periods": periods}
        if row not in places:
            yield own | {"grade": "weak", "status": "too_short" if periods < FEWEST_PERIODS else "constant"}
            continue
        figures = {name: float(values[places[row]]) for name, values in screened.figures.items() if name != "periods"}
        adjusted, t, years = float(screened.adjusted_p[places[row]]), figures["t"], figures["years"]
        survives = adjusted < definition.protocol.q
        finding = graded[judged.findings[judged.lead_of[row]].id] if row in judged.lead_of else None
        # It must pass both the screen and the luck bar, and a t grows with the root of time.
        shortfall = max(screened.t_to_pass / figures["screen_t"], luck_bar / t) if t > 0 else None
        per_period = figures["sharpe"] * (years / periods) ** 0.5
        own |= figures | {
            "finding_id": finding and finding.id,
            # A frozen lead keeps its place in the screen that it passed.
            "grade": finding.grade if finding and (survives or row in judged.findings) else "weak",
            "cause": finding and _cause(finding),
            "status": "survivor" if survives else "screened_out",
            "p": float(screened.p[places[row]]),
            "adjusted_p": adjusted,
            "deflated_sharpe": luck.deflated_sharpe(
                per_period, periods, figures["skew"], figures["kurtosis"], trials=trials, trial_variance=1 / periods
            ),
            "years_to_convince": years * shortfall**2 if shortfall else None,
        }
        yield own


def _was_expected_to_go_on(finding: Graded, book: Book) -> bool:
    """Its record was current when it was frozen, or has grown since. Any other is an old file."""
    if not (frozen := finding.frozen):
        return False
    ended = to_microseconds(frozen.window_end)
    return book.data_through > ended or to_microseconds(frozen.as_of) - ended <= book.cadence.stale_after


def _as_given(finding: Graded, book: Book) -> Row:
    """It has no feature, and so no correlation and no direction."""
    definition = book.definition
    rule = "Made elsewhere. Only its returns were given, so nothing here knows which side it takes."
    if definition.target:
        rule = f"Holds the positions in {definition.target.name} that were given."
    bar = bar_columns(finding.lead, definition.protocol.model_copy(update={"validate_share": 0.0}), finding.frozen)
    return {"rho": None, "direction": None, "rule": rule, "tilt": False} | bar


def _cause(finding: Graded) -> str:
    """Of a poor grade, in few words."""
    if failures := finding.lead.failures:
        return f"it fails the question `{failures[0].question}`"
    return "rows that it was not designed on spoke against it"


def _judgement(judged: Judged, strategies: list[Row]) -> Row:
    screened, family, book = judged.holdout.screened, judged.holdout.family, judged.holdout.book
    row: Row = {
        "set_name": book.definition.name,
        "variants": len(book.names),
        "tried": family.size,
        "judged_through": to_datetime(min(family.cut, book.data_through)),
        "was_cut_later": family.was_cut_later,
        "has_benchmark": book.market is not None,
        "spa_p": screened.spa_p,
        "pbo": screened.pbo,
    }
    if not len(screened.tested):
        return row | {"verdict": verdict(row, None), "times": [], "equity": [], "drawdown": []}
    best = strategies[0]
    sharpe_per_t = best["sharpe"] / best["screen_t"] if abs(best["t"]) > ROUNDING else best["years"] ** -0.5
    row |= {
        "best": best["strategy"],
        "luck_sharpe": max(float(screened.luck_t.mean()), 0) * sharpe_per_t,
        "needed_sharpe": screened.t_to_pass * sharpe_per_t,
    }
    return row | _curve(judged, int(screened.tested[screened.best_first[0]])) | {"verdict": verdict(row, best)}


def _curve(judged: Judged, row: int) -> Row:
    """Compounded, and thinned so that each point keeps the deepest drawdown of its stretch."""
    book = judged.holdout.screened.development
    log_equity = np.cumsum(np.log(np.maximum(1 + book.payoffs(row).net, 1e-12)))
    fall = np.expm1(log_equity - np.maximum.accumulate(np.maximum(log_equity, 0)))
    stretches = np.array_split(np.arange(len(fall)), min(CURVE_POINTS, len(fall)))
    last = [stretch[-1] for stretch in stretches]
    return {
        "times": [to_datetime(time) for time in book.end[book.alive(row)][last]],
        "equity": np.exp(log_equity[last].clip(-50, 50)).tolist(),
        "drawdown": [float(fall[stretch].min()) for stretch in stretches],
    }


def _specs(judged: Judged, strategies: list[Row]) -> Iterator[Row]:
    family = judged.holdout.family
    shared = vars(family.specs[0]) | {
        "feature_family": FAMILY,
        "family_size": family.size,
        "dropped_windows": 0,
        "holdout_start": to_datetime(family.cut),
    }
    for row in strategies:
        own = {name: row.get(name) for name in ("spec_id", "status", "p", "finding_id")}
        yield shared | own | {"series": row["strategy"], "n": row["periods"], "q": row.get("adjusted_p")}


def _remarks(judged: Judged) -> Iterator[Row]:
    book = judged.holdout.screened.development
    touched: dict[Remark, list[str]] = {remark: [] for remark in book.remarks}
    for row, finding in judged.findings.items():
        for remark in remarks_on(book, row):
            touched.setdefault(remark, []).append(finding.id)
    for each, finding_ids in touched.items():
        yield vars(each) | {"check_name": each.check, "finding_ids": sorted(finding_ids)}


def _blocks(judged: Judged, row: int, finding: Graded) -> list[Block]:
    holdout, frozen = judged.holdout, finding.frozen
    before = holdout.before_the_cut(frozen) if frozen else holdout.screened.development
    later: dict[str, NewData] = {}
    if frozen and finding.verdict:
        later["holdout"] = holdout.held_out(row, frozen)
    if finding.forward:
        later["forward"] = finding.forward.opened
    blocks = [("development", before.payoffs(row), before.portrayal(row))]
    blocks += [(block, each.payoffs, each.portrayal) for block, each in later.items()]
    if "costs" in before.unsaid:
        blocks = [(block, replace(payoffs, cost=None), portrayal) for block, payoffs, portrayal in blocks]
    return [block for block in blocks if len(block[1].gross)]
