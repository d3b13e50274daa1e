"""Dates in a form that the study spells out with `date_format`. They are rewritten as ISO dates before all else."""

import re

import polars as pl

from sources.errors import InputError
from sources.tables.cells import computed, quoted, spread_sample
from sources.tables.date_forms import looks_like_date
from sources.tables.dates import EARLIEST, LATEST
from sources.tables.numbers import looks_like_number
from sources.tables.strptime import strptime

_FIELDS = ("%Y", "%y", "%EY", "%q", "%m", "%b", "%B", "%d", "%a", "%A", "%H", "%I", "%M", "%S", "%.f", "%p")
_FIELD = re.compile(r"%[E.]?.?", re.DOTALL)
_YEAR_BEFORE_ERA = {
    "M": 1867,
    "明治": 1867,
    "T": 1911,
    "大正": 1911,
    "S": 1925,
    "昭和": 1925,
    "H": 1988,
    "平成": 1988,
    "R": 2018,
    "令和": 2018,
    "民國": 1911,
}
_ERA_AND_YEAR = f"^({'|'.join(_YEAR_BEFORE_ERA)})([0-9]{{1,3}}|元)(.*)$"
_SUGGESTED = (
    "%Y.%m",
    "%EY.%m.%d",
    "%EY/%m/%d",
    "%EY年%m月%d日",
    "%Y年%m月%d日",
    "%Y年%m月",
    "%Y년 %m월 %d일",
    "%Y%m%d %H%M%S",
    "%Y%m%d %H:%M:%S",
    "%Y%m%d %H:%M",
    "%a, %d %b %Y",
    "%a, %b %d, %Y",
    "%a %b %d %Y",
    "%A, %B %d, %Y",
)


def checked_format(form: str) -> str:
    fields = _FIELD.findall(form)
    if unknown := [field for field in fields if field not in _FIELDS]:
        raise ValueError(f"{unknown[0]!r} is no field of a date; the fields are {' '.join(_FIELDS)}")
    if len([field for field in fields if field in ("%Y", "%y", "%EY")]) != 1 or "%EY" in form[1:]:
        raise ValueError("needs one year: %Y, %y, or %EY at its start, as in '%d.%m.%Y'")
    if ("%q" in form) != ("Q%q" in form):
        raise ValueError("a quarter is written Q%q")
    return form


def suggested_format(sample: list[str]) -> str | None:
    """A rare form that nearly all these cells have, for a message."""
    text = pl.Series(sample, dtype=pl.String)
    return next((form for form in _SUGGESTED if _read(text, form).count() > 0.8 * len(sample)), None)


def with_iso_dates(cells: pl.DataFrame, form: str, name: str, lines: pl.Series) -> pl.DataFrame:
    """Rewrites each column that is mostly in this form. Titles, notes and spoilt cells stay as they are."""
    rewritten: list[pl.Series] = []
    for column in cells:
        if column.dtype != pl.String and not column.dtype.is_numeric():
            continue
        sample = spread_sample(column).cast(pl.String).str.strip_chars()
        sample = sample.filter(sample.str.contains("[0-9]"))
        # Values can happen to fit a form that is all digits, so only the first such column is taken.
        if _read(sample, form).count() * 2 <= len(sample) or (rewritten and looks_like_number(sample[-1])):
            continue
        text = column.cast(pl.String).str.strip_chars()
        dates = _read(text, form)
        is_other = dates.is_null() & dates.is_not_null().cum_max()
        for line, cell in zip(lines.filter(is_other), text.filter(is_other), strict=True):
            if cell and looks_like_date(cell):
                raise InputError(f"{name}, line {line}: {quoted(cell)} does not fit date_format {form!r}; mend it")
        rewritten.append(dates.dt.strftime(_iso_form(form)).fill_null(text).alias(column.name))
    if not rewritten:
        middle = [cell for cell in cells.row(cells.height // 2) if cell] if cells.height else []
        raise InputError(
            f"{name} has no column that fits date_format {form!r}; a row begins {', '.join(map(quoted, middle[:3]))}"
        )
    return cells.with_columns(rewritten)


def _iso_form(form: str) -> str:
    if "%H" in form or "%I" in form:
        return "%Y-%m-%d %H:%M:%S%.f"
    return "%Y-%m-%d" if "%d" in form else "%Y-%m"


def _read(text: pl.Series, form: str) -> pl.Series:
    """Null where a cell does not fit."""
    if form.startswith("%EY"):
        text, form = _with_common_years(text), form.replace("%EY", "%Y")
    if form == "%Y.%m" and text.str.contains(r"^[0-9]{4}\.0[1-9]$").any():
        # Saved as a number, October's 1871.10 has lost its zero. January is then 1871.01.
        text = text.str.replace(r"\.1$", ".10")
    if not re.search("%[qmbB]", form):
        text, form = text + "|01", form + "|%m"
    try:
        dates = strptime(text, form)
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"date_format cannot be used ({cause}); write one such as '%d.%m.%Y %H:%M'") from None
    return computed(dates, pl.when(pl.first().is_between(EARLIEST, LATEST)).then(pl.first()))


def _with_common_years(text: pl.Series) -> pl.Series:
    parts = text.str.extract_groups(_ERA_AND_YEAR).struct.unnest()
    year_of_era = pl.col("2").replace("元", "1").cast(pl.Int64)
    year = pl.col("1").replace_strict(_YEAR_BEFORE_ERA, default=None, return_dtype=pl.Int64) + year_of_era
    return parts.select(pl.concat_str(year, "3")).to_series()
