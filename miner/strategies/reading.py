"""From a `[strategies.*]` table to its book. It writes nothing, so a refused file costs no trial."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from grid.cadences import DEFAULTS, cadence_of
from grid.strategies import StrategySet
from grid.timeline import DAY, Times, to_datetime, to_microseconds
from miner.cadence import CADENCES
from miner.holdout.market import Market
from miner.inspection.remarks import Remark
from miner.run import Run
from miner.stats.arrays import Floats
from miner.strategies import units
from miner.strategies.book import Book
from miner.strategies.positions import book_of_positions
from miner.targets.interface import periods_a_year
from miner.workspace.calls import RETURNED, CallLog, read_call
from sources.errors import InputError
from sources.model import suggestion
from sources.own.frame import as_polars
from sources.tables import Table
from sources.tables.records import Columns, Days, columns_of

FEWEST_DATES = 3
CASH_GAINS = 0.9
"""A benchmark that does not lose in this share of its periods is cash, and is subtracted as it stands."""


def read_books(run: Run) -> list[Book]:
    return [_book(run, definition) for definition in run.grid.layout.strategies]


def _book(run: Run, definition: StrategySet) -> Book:
    columns = _columns(run, definition)
    if len(columns.days) < FEWEST_DATES:
        raise InputError(f"{columns.called} has only {len(columns.days)} dates; give a row for each day, week or month")
    if not definition.target:
        book = _book_of_returns(definition, columns, to_microseconds(run.started_at))
        # A period is known when it is over.
        unfinished = book.start[book.end > to_microseconds(run.as_of)]
        book = book.between(int(book.start[0]), int(unfinished[0])) if len(unfinished) else book
    else:
        name = definition.target.name
        market = Market.load(run.grid, run.workspace.store, run.as_of, only=([], [name]))
        book = book_of_positions(definition, columns, market.targets[name].for_a_backtest())
        book.remarks.extend(remark for remark in market.remarks if remark.outcome != "passed")
    if not len(book.start):
        raise InputError(f"{columns.called} had earned no return by {run.as_of:%Y-%m-%d}; check its dates")
    _require_development(book)
    return book


def _require_development(book: Book) -> None:
    day = book.definition.keys.designed_until
    if day and day <= to_datetime(book.start[0]).date():
        raise InputError(
            f"{book.definition.name} has no returns up to its `designed_until`, {day}; add the rows that it was "
            "designed on, or leave the date out"
        )


def _columns(run: Run, definition: StrategySet) -> Columns:
    keys = definition.keys
    if keys.calls:
        logs = {log.folder.name: log for log in CallLog.all_in(run.workspace)}
        if keys.calls not in logs:
            raise InputError(f"{run.workspace.path} has no calls of {keys.calls!r}; {suggestion(keys.calls, logs)}")
        return _side_by_side(keys.calls, [path for path in logs[keys.calls].files() if path.suffix == RETURNED])
    if keys.path:
        return columns_of(keys.read(), keys)
    called = f"the frame of {definition.name!r}"
    table = Table.from_frame(as_polars(keys.frame, called), called).with_dates_in(keys.date_format)
    return columns_of(table.replacing(keys.replace), keys)


def _side_by_side(name: str, files: Sequence[Path]) -> Columns:
    """Calls with the same arguments and other returns are told apart by a number."""
    if not files:
        raise InputError(f"no call of {name!r} has returned yet")
    calls = sorted(map(read_call, files), key=lambda call: (call.names, len(call.days)))
    days = np.unique(np.concatenate([call.days for call in calls]))
    values = np.full((sum(len(call.names) for call in calls), len(days)), np.nan)
    names: list[str] = []
    uses = Counter[str]()
    for call in calls:
        values[len(names) : len(names) + len(call.names), np.searchsorted(days, call.days)] = call.values
        uses.update(call.names)
        names += [label if uses[label] == 1 else f"{label} #{uses[label]}" for label in call.names]
    return Columns(f"the calls of {name!r}", days, names, values)


def _book_of_returns(definition: StrategySet, columns: Columns, now: int) -> Book:
    keys = definition.keys
    assert keys.unit
    start, end = periods_of(columns.days)
    if start[-1] > now + DAY:
        raise InputError(f"{columns.called} has a return for {columns.days[-1]}, which is still to come; mend its date")
    benchmark = _benchmark_row(columns, keys.benchmark)
    judged = [row for row in range(len(columns.names)) if row != benchmark]
    unit = "equity" if units.are_curves(columns, keys.unit, judged) else keys.unit

    def returns(row: int) -> Floats:
        return units.returns_of_curve(columns, row) if unit == "equity" else units.returns_in(columns, row, unit)

    gross, deviations = np.empty((len(judged), len(start)), np.float32), []
    for place, row in enumerate(judged):
        gross[place] = each = returns(row)
        present = each[~np.isnan(each)]
        deviations.append(float(present.std()) if len(present) else 0.0)
    units.require_believable_size(columns.called, deviations, periods_a_year(start), unit)

    market = None if benchmark is None else returns(benchmark)
    if market is not None:
        if len(gaps := columns.days[np.isnan(market) & ~np.isnan(gross).all(axis=0)]):
            raise InputError(
                f"{columns.called}: the benchmark has no return on {gaps[0]}, and a strategy has; fill it "
                "in, or delete the row"
            )
        if np.mean(market[~np.isnan(market)] >= 0) >= CASH_GAINS:
            gross -= market.astype(np.float32)
            market = None
    remarks = []
    if unit != keys.unit:
        remarks.append(Remark(definition.name, "unit", "mended", "its columns are equity curves, and are read as such"))
    cadence = cadence_of([round(np.median(end - start) / DAY)])
    if "min_rows" not in definition.protocol.model_fields_set:
        protocol = definition.protocol.model_copy(update={"min_rows": DEFAULTS[cadence].min_rows})
        definition = replace(definition, protocol=protocol)
    return Book(
        definition=definition,
        names=[columns.names[row] for row in judged],
        start=start,
        end=end,
        gross=gross,
        market=market,
        cadence=CADENCES[cadence],
        remarks=remarks,
    )


def _benchmark_row(columns: Columns, name: str | None) -> int | None:
    if name is None or name.lower() == "none":
        return None
    if name not in columns.names:
        raise InputError(f"{columns.called} has no benchmark {name!r}; {suggestion(name, [*columns.names, 'none'])}")
    if len(columns.names) == 1:
        raise InputError(f"{columns.called} has only its benchmark; add a column for each strategy")
    return columns.names.index(name)


def periods_of(days: Days) -> tuple[Times, Times]:
    """A return runs from the end of the row before to the end of its day; or of its month, if all are dated the 1st."""
    months = days.astype("datetime64[M]")
    after = months + 1 if (months == days).all() else days + 1
    end = after.astype("datetime64[us]").astype(np.int64) - 1
    return np.append(end[0] - int(np.median(np.diff(end))), end[:-1]), end
