"""Dates that are written as numbers: digits alone, Excel's day numbers, and epochs."""

from datetime import datetime, timedelta

import polars as pl

from sources.tables.cells import computed, is_missing, refuse_first, spread_sample
from sources.tables.moments import LOCAL_TIME, Moments
from sources.tables.strptime import strptime

NOT_A_DATE = "is not a date; mend it or delete the row (2024-01-31 is always understood)"
# Digits alone, by their count. The years keep them apart from epochs and Excel's day numbers.
_COMPACT = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_COMPACT_YEARS = range(1700, 2100)
_EXCEL_DAYS = (10_000, 73_000)  # 1927 to 2099
_EXCEL_DAY_OF_1970 = 25_569
_EPOCH_SECONDS = (10**8, 41 * 10**8)  # 1973 to 2099
_MODERN_EPOCH_SECONDS = 63 * 10**7  # 1990
_EPOCH_UNITS = (1, 10**3, 10**6, 10**9)


def numeric_form(number: float) -> str | None:
    """How a number of this size would be a date: a strptime format, "excel", "epoch", or None."""
    if not 0 < number < _EPOCH_SECONDS[1] * _EPOCH_UNITS[-1]:
        return None
    digits = str(int(number))
    if number == int(number) and len(digits) in _COMPACT and int(digits[:4]) in _COMPACT_YEARS:
        try:
            datetime.strptime(digits, _COMPACT[len(digits)])
            # Epoch seconds from 2023 on begin with 17, so an hour's stamp must be of a later century.
            if len(digits) < 10 or digits >= "19":
                return _COMPACT[len(digits)]
        except ValueError:
            pass
    if _EXCEL_DAYS[0] <= number < _EXCEL_DAYS[1]:
        return "excel"
    return "epoch" if any(_EPOCH_SECONDS[0] <= number / unit < _EPOCH_SECONDS[1] for unit in _EPOCH_UNITS) else None


def from_numbers(text: pl.Series) -> Moments:
    numbers = computed(text, pl.first().cast(pl.Float64, strict=False))
    if numbers.null_count() > text.null_count():
        numbers = text.str.strip_chars().cast(pl.Float64, strict=False)
        refuse_first(numbers.is_null() & ~is_missing(text), NOT_A_DATE)
    numbers = numbers.fill_nan(None)
    refuse_first(numbers.abs() > _EPOCH_SECONDS[1] * _EPOCH_UNITS[-1], NOT_A_DATE)
    forms = [form for number in spread_sample(numbers) if (form := numeric_form(number))]
    if not forms:
        refuse_first(numbers.is_not_null(), NOT_A_DATE)
        return Moments.assembled([], len(text))
    form = max(forms, key=forms.count)
    if form == "epoch":
        return Moments.of(_from_epochs(numbers), has_time=True, offset_minutes=0)
    if form == "excel":
        refuse_first(~numbers.is_between(61, _EXCEL_DAYS[1]), NOT_A_DATE)  # Excel miscounts days before March 1900
        seconds = ((numbers - _EXCEL_DAY_OF_1970) * 86_400).round().cast(pl.Int64)
        local = (seconds * 10**6).cast(LOCAL_TIME)
        _refuse_strays(local, numbers < _EXCEL_DAYS[0])
        return Moments.of(local, has_time=True)
    digits = numbers.cast(pl.Int64).cast(pl.String)
    width = next(width for width, compact in _COMPACT.items() if compact == form)
    refuse_first((digits.str.len_bytes() != width) | (numbers != numbers.floor()), NOT_A_DATE)
    local = strptime(digits, form)
    refuse_first(local.is_null() & numbers.is_not_null(), NOT_A_DATE)
    return Moments.of(local, has_time="%H" in form, is_period="%d" not in form)


def _from_epochs(numbers: pl.Series) -> pl.Series:
    """Seconds to nanoseconds since 1970. Units may differ by row where every row is plainly a modern time."""
    number = pl.first()
    own_unit = pl.coalesce(
        pl.when(number.is_between(_MODERN_EPOCH_SECONDS * unit, _EPOCH_SECONDS[1] * unit)).then(pl.lit(unit, pl.Int64))
        for unit in _EPOCH_UNITS
    )
    units = computed(numbers, own_unit)
    is_early = units.is_null() & numbers.is_not_null()
    if is_early.any():
        typical = numbers.abs().quantile(0.9) or 0
        unit = next(unit for unit in _EPOCH_UNITS if typical <= _EPOCH_SECONDS[1] * unit)
        refuse_first(numbers.abs() > 2 * _EPOCH_SECONDS[1] * unit, NOT_A_DATE)
        units = pl.repeat(unit, len(numbers), dtype=pl.Int64, eager=True)
    # A float holds a count of nanoseconds to within a quarter of a microsecond, so rounding restores it.
    local = (numbers * (10**6 / units)).round().cast(pl.Int64).cast(LOCAL_TIME)
    _refuse_strays(local, is_early)
    return local


def _refuse_strays(local: pl.Series, is_early: pl.Series) -> None:
    """Any small number is some early date. It is believed only if the series runs on from there."""
    if is_early.any():
        times = local.drop_nulls().sort()
        after_gap = times.filter(times.diff() > timedelta(days=800))
        if len(after_gap):
            refuse_first(is_early & (local < after_gap[0]), NOT_A_DATE)
