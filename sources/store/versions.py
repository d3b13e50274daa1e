"""How a fetched batch joins a field's history: what is new, what is a revision, and from when each is known."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from sources.errors import InputError
from sources.release import Timing
from sources.source import UTC_TIME, Batch
from sources.store.vintages import BASIS, IS_LIVE, KEY, VINTAGES

READJUSTMENT_NOISE = 1e-4
"""Publishers round adjusted prices, so a common factor shows only to about this precision."""


@dataclass(frozen=True)
class Occasion:
    """The circumstances of a fetch."""

    name: str
    now: datetime
    remote: bool
    previous_fetch: datetime | None
    restate: bool = False
    is_reread: bool = False
    """The file and its keys are as they were, so whatever differs was misread, and is no revision."""


@dataclass(frozen=True)
class Merged:
    history: pl.DataFrame
    added: int
    changed: int = 0
    revised: int = 0
    """Of the changed dates, those that no common rescaling, such as for a dividend, explains."""
    restated: int = 0


def with_known_at(rows: pl.DataFrame, timing: Timing) -> pl.DataFrame:
    """Derive `known_at` as the latest of the stamp, the study's rule and, where it counts, our first sighting."""
    stamp = pl.col("stamp")
    release = stamp
    if timing.is_stated or rows["stamp"].has_nulls():
        by_rule = pl.when(stamp.is_null() | pl.lit(timing.is_stated)).then(timing.released(pl.col("observed_at")))
        release = pl.max_horizontal(stamp, by_rule)
    sighting = pl.when(pl.col("late") | pl.lit(timing.first_seen)).then("seen_at")
    basis = (
        pl.when(pl.col("known_at") > pl.col("release"))
        .then(pl.lit("first_seen", BASIS))
        .when(pl.col("from_publisher") & (pl.col("known_at") == stamp))
        .then(pl.lit("publisher", BASIS))
        .otherwise(pl.lit("rule", BASIS))
    )
    rows = rows.with_columns(release=release).with_columns(known_at=pl.max_horizontal("release", sighting))
    return rows.with_columns(basis=basis).select(*VINTAGES.columns)


def in_store_order(rows: pl.DataFrame) -> pl.DataFrame:
    entity, date = pl.col("entity"), pl.col("observed_at")
    ascends = (entity > entity.shift()) | ((entity == entity.shift()) & (date > date.shift()))
    if rows.select(ascends.all()).item():
        return rows
    return rows.sort(*KEY, "known_at", "stored_at", "stamp", maintain_order=True)


def merge(history: pl.DataFrame, batch: Batch, timing: Timing, occasion: Occasion) -> Merged:
    incoming = _as_history(batch, timing, occasion.now)
    if history.is_empty():
        return Merged(in_store_order(incoming), added=incoming.height)

    history = history.with_row_index("row")
    live = history.filter(IS_LIVE)
    versioned = batch.stamped_by == "publisher"
    restamped = _restamped(live, incoming, occasion, versioned=versioned)
    live = live.filter(~pl.col("row").is_in(restamped["row"].implode()))

    match_on = [*KEY, "stamp"] if versioned else KEY
    stored = live.unique(match_on, keep="last").select(*match_on, stored_value="value")
    compared = incoming.join(stored, on=match_on, how="left", nulls_equal=True, maintain_order="left")
    fresh = _dated_as_new(compared.filter(pl.col("stored_value").is_null()), live, restamped, batch, occasion)
    changed = compared.filter(_differs(batch.tolerance))

    withdrawn, restated_dates = restamped["row"], restamped.n_unique(KEY)
    if occasion.restate:
        # The mended value may be stored already, as a revision of the typo.
        revised = live.filter(pl.struct(match_on).is_duplicated())
        already_revised = compared.join(revised, on=match_on, how="semi", nulls_equal=True, maintain_order="left")
        changed = pl.concat([changed, already_revised]).unique(match_on, maintain_order=True)
    if occasion.restate or occasion.is_reread:
        mended = live.join(changed, on=match_on, how="semi", nulls_equal=True, maintain_order="left")
        withdrawn, restated_dates = pl.concat([withdrawn, mended["row"]]), restated_dates + changed.n_unique(KEY)
        fresh, changed = pl.concat([fresh, _first_sighting_of(changed, mended)]), changed.clear()
    elif versioned:
        changed = _without_old_vintages(changed, incoming, occasion)

    if fresh.is_empty() and changed.is_empty() and withdrawn.is_empty():
        return Merged(history.drop("row"), added=0)
    additions = with_known_at(pl.concat([fresh, changed.with_columns(late=True)]), timing)
    withdrawal = pl.when(pl.col("row").is_in(withdrawn.implode())).then(pl.lit(occasion.now, UTC_TIME))
    history = history.with_columns(withdrawn_at=pl.coalesce("withdrawn_at", withdrawal)).drop("row")
    factor = pl.col("value") / pl.col("stored_value")
    rescaled = ((factor / factor.shift() - 1).abs() < READJUSTMENT_NOISE).fill_null(False)
    return Merged(
        in_store_order(pl.concat([history, additions])),
        added=max(fresh.height - restated_dates, 0),
        changed=changed.height,
        revised=changed.filter(~rescaled).height,
        restated=restated_dates,
    )


def _as_history(batch: Batch, timing: Timing, now: datetime) -> pl.DataFrame:
    rows = batch.rows.select(
        *batch.key,
        value=pl.col("value").cast(pl.Float64),
        stamp=pl.col("stamp").cast(UTC_TIME) if "stamp" in batch.rows else pl.lit(None, UTC_TIME),
        from_publisher=pl.lit(batch.stamped_by == "publisher"),
        seen_at=pl.lit(now, UTC_TIME),
        late=pl.lit(False),
        stored_at=pl.lit(now, UTC_TIME),
        withdrawn_at=pl.lit(None, UTC_TIME),
    )
    return with_known_at(rows, timing)


def _differs(tolerance: float) -> pl.Expr:
    return (pl.col("value") - pl.col("stored_value")).abs() > tolerance * pl.col("stored_value").abs()


def _restamped(live: pl.DataFrame, incoming: pl.DataFrame, occasion: Occasion, *, versioned: bool) -> pl.DataFrame:
    """Stored rows whose timing the batch corrects: it has the same values for their date, under other stamps."""
    # A remote publisher's stamps are never taken back: an incremental reply may restamp old values with its own start.
    if incoming["stamp"].has_nulls() or (versioned and occasion.remote):
        return live.clear()
    covered = live.join(incoming, on=KEY, how="semi")
    unconfirmed = covered.join(incoming, on=[*KEY, "stamp"], how="anti")
    # A file that keeps only the newest vintage has not disowned the older ones.
    dates_with_other_values = covered.join(incoming, on=[*KEY, "value"], how="anti")
    stamped = unconfirmed.filter(pl.col("stamp").is_not_null()).join(dates_with_other_values, on=KEY, how="anti")
    return pl.concat([stamped, unconfirmed.filter(pl.col("stamp").is_null())]).sort("row")


def _dated_as_new(
    rows: pl.DataFrame, live: pl.DataFrame, restamped: pl.DataFrame, batch: Batch, occasion: Occasion
) -> pl.DataFrame:
    if not occasion.remote:
        return rows
    if batch.stamped_by == "publisher":
        newest = live.unique(KEY, keep="last").select(*KEY, stored_value="value", stored_stamp="stamp")
        rows = rows.drop("stored_value").join(newest, on=KEY, how="left", maintain_order="left")
        follows_newest = pl.col("stamp").min().over(KEY) > pl.col("stored_stamp")
        repeats = follows_newest & (pl.col("stamp") == pl.col("stamp").min().over(KEY)) & ~_differs(batch.tolerance)
        return rows.filter(~repeats.fill_null(False)).drop("stored_stamp")
    if occasion.previous_fetch:
        # The rule says that it was out when we last looked, and it was not. Older history is a back-fill.
        overdue = pl.col("stamp").fill_null(pl.col("known_at")) < occasion.previous_fetch
        rows = rows.with_columns(late=(overdue & (pl.col("observed_at") >= live["observed_at"].min())).fill_null(False))
    return _first_sighting_of(rows, restamped)


def _first_sighting_of(rows: pl.DataFrame, replaced: pl.DataFrame) -> pl.DataFrame:
    """A row that stands in for another was seen when that one was."""
    first = replaced.unique(KEY, keep="first").select(*KEY, "seen_at", "late")
    return rows.update(first, on=KEY, maintain_order="left")


def _without_old_vintages(changed: pl.DataFrame, incoming: pl.DataFrame, occasion: Occasion) -> pl.DataFrame:
    """As a version known from now, an edit to an old vintage would hide the newer vintages of its date."""
    newest = incoming.group_by(KEY).agg(pl.col("stamp").max())
    old = changed.join(newest, on=[*KEY, "stamp"], how="anti", maintain_order="left")
    if old.height and not occasion.remote:
        row = old.row(0, named=True)
        raise InputError(
            f"series {occasion.name!r}: the version of {row['observed_at']:%Y-%m-%d} known at "
            f"{row['stamp']:%Y-%m-%d %H:%M} was {row['stored_value']} and is now {row['value']}. If you mended it, "
            f"run `miner ingest` with `--restate {occasion.name}`."
        )
    return changed.join(newest, on=[*KEY, "stamp"], how="semi", maintain_order="left")
