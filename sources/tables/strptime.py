"""Reading dates in one known form, also those that polars cannot: quarters, periods, two-digit years."""

from datetime import date

import polars as pl

from sources.tables.cells import computed


def full_year(two_digits: int) -> int:
    """The latest year that ends so, up to next year."""
    latest = date.today().year + 1
    return latest - (latest - two_digits) % 100


def strptime(text: pl.Series, form: str) -> pl.Series:
    cell = pl.first()
    if "%q" in form:
        cell = cell.str.replace_many(["Q1", "Q2", "Q3", "Q4"], ["Q01", "Q04", "Q07", "Q10"])
        form = form.replace("%q", "%m")
    if "%B" in form:
        if computed(text, cell.str.contains("[A-Za-z]{4}")).any():
            cell = cell.str.replace("([A-Za-z]{3})[A-Za-z]+", "${1}")
        form = form.replace("%B", "%b")
    if form == "%Y":
        cell, form = cell + "01", "%Y%m"
    if "%d" not in form:
        cell, form = cell + "|01", form + "|%d"
    if form.endswith("%H"):
        cell, form = cell + "00", form + "%M"
    repeats = text.head(1000).n_unique() < 500
    local = computed(text, cell.str.to_datetime(form, time_unit="us", strict=False, cache=repeats))
    if "%y" in form:
        year = pl.first().dt.year()
        shift = (year % 100).replace_strict({short: full_year(short) for short in range(100)}, default=None) - year
        if computed(local, shift != 0).any():
            local = computed(local, pl.first().dt.offset_by(pl.format("{}y", shift)))
    return local
