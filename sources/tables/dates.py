"""A column of text, numbers or native times as dates and times, with its order decided from all of it."""

from datetime import datetime
from typing import get_args

import polars as pl

from sources.tables.cells import AmbiguousCellError, CellError, computed, is_missing, refuse_first, spread_sample
from sources.tables.date_forms import DateForm, DateOrder, form_of
from sources.tables.moments import LOCAL_TIME, Moments
from sources.tables.numeric_dates import NOT_A_DATE, from_numbers
from sources.tables.strptime import strptime

EARLIEST, LATEST = datetime(1600, 1, 1), datetime(2200, 1, 1)
_MAX_FORMS = 100


def parse_moments(cells: pl.Series, order: DateOrder | None = None) -> Moments:
    if cells.dtype == pl.Date or cells.dtype == pl.Datetime:
        moments = _from_native(cells)
    else:
        text = cells.cast(pl.String)
        sample = spread_sample(text).str.strip_chars()
        if sample.cast(pl.Float64, strict=False).is_not_null().sum() * 2 > len(sample):
            moments = from_numbers(text)
        else:
            moments = _from_text(text, order)[0] if order else _in_evident_order(text)
    refuse_first(~moments.local.is_between(EARLIEST, LATEST), "is not between the years 1600 and 2200; mend it")
    return moments


def _from_native(cells: pl.Series) -> Moments:
    if cells.dtype == pl.Date:
        return Moments.of(cells.cast(LOCAL_TIME), has_time=False)
    if getattr(cells.dtype, "time_zone", None) is None:
        return Moments.of(cells.cast(LOCAL_TIME), has_time=True)
    offset = (cells.dt.base_utc_offset() + cells.dt.dst_offset()).dt.total_minutes()
    return Moments.of(cells.dt.replace_time_zone(None).cast(LOCAL_TIME), has_time=True, offset_minutes=offset)


def _in_evident_order(text: pl.Series) -> Moments:
    readings: dict[DateOrder, Moments] = {}
    faults: list[tuple[int, CellError]] = []
    # A sample rules out most orders cheaply. If it rules out all, the whole column shows which cell is at fault.
    sample = spread_sample(text, 200)
    orders = [order for order in get_args(DateOrder) if len(text) < 20_000 or _reads(sample, order)]
    for order in orders or get_args(DateOrder):
        try:
            readings[order], needed_order = _from_text(text, order)
        except _UnreadError as error:
            faults.append((error.count, error))
            continue
        if not needed_order:
            return readings[order]
    if not readings:
        raise min(faults, key=lambda fault: fault[0])[1]
    # 14/08/19 can always be read as 2014-08-19. That is a rival only if it makes the series denser.
    if "year-first" in readings and _span(readings["year-first"]) > min(map(_span, readings.values())):
        del readings["year-first"]
    first, *rivals = readings.values()
    choices = " or ".join(f'date_order = "{order}"' for order in readings)
    for rival in rivals:
        refuse_first(
            first.local != rival.local,
            f"can be read in more than one order, like all its column; set {choices}",
            AmbiguousCellError,
        )
    return first


def _reads(text: pl.Series, order: DateOrder) -> bool:
    try:
        _from_text(text, order)
    except CellError:
        return False
    return True


def _span(moments: Moments) -> int:
    return int(pl.select(pl.lit(moments.local.max()) - pl.lit(moments.local.min())).to_series().dt.total_days()[0])


class _UnreadError(CellError):
    count = 0
    """How many cells failed: the order with the fewest is the one that the user meant."""


def _from_text(text: pl.Series, order: DateOrder) -> tuple[Moments, bool]:
    """The moments, and whether `order` mattered. Each round reads every cell shaped like the first unread one."""
    unread = text.to_frame("text").with_row_index("row").drop_nulls()
    parts: list[tuple[pl.Series, Moments]] = []
    forms: list[DateForm] = []
    is_tidied = False
    while unread.height and len(forms) < _MAX_FORMS:
        form = form_of(unread["text"][0], order)
        if form is None and is_tidied:
            break
        if form is None:
            unread = unread.filter(~is_missing(unread["text"])).with_columns(pl.col("text").str.strip_chars())
            is_tidied = True
            continue
        fits = computed(unread["text"], pl.first().str.contains(form.pattern))
        if not fits[0]:
            break
        shaped, unread = (unread, unread.clear()) if fits.all() else (unread.filter(fits), unread.filter(~fits))
        local = strptime(shaped["text"], form.format)
        parts.append((shaped["row"], Moments.of(local, form.has_time, form.offset_minutes, form.is_period)))
        forms.append(form)
    failed = pl.concat([unread["row"]] + [rows.filter(part.local.is_null()) for rows, part in parts])
    needed_order = any(form.needs_order for form in forms)
    if len(failed):
        error = _UnreadError(failed.sort()[0], f"is not a {order} date; mend it" if needed_order else NOT_A_DATE)
        error.count = len(failed)
        raise error
    if needed_order:
        _refuse_half_converted(parts, forms)
    return Moments.assembled(parts, len(text)), needed_order


def _refuse_half_converted(parts: list[tuple[pl.Series, Moments]], forms: list[DateForm]) -> None:
    """A spreadsheet set to the other order converts the dates that it can, wrongly, and leaves the rest as text."""
    converted = [rows for (rows, _), form in zip(parts, forms, strict=True) if not form.needs_order]
    if converted and all(
        ((moments.local.dt.day() > 12) == form.needs_order).all()
        for (_, moments), form in zip(parts, forms, strict=True)
    ):
        raise CellError(
            converted[0][0],
            "may have had its day and month swapped by a spreadsheet, which left the dates past the 12th as text; "
            "use the file as it was downloaded",
        )
