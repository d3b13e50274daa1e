"""Vintages as they are published: a column for each release (the Philadelphia Fed, ALFRED), or a file (FRED-MD)."""

import re
from calendar import monthrange
from datetime import date, timedelta
from pathlib import PurePath

from sources.errors import InputError
from sources.tables.strptime import full_year

_BY_PERIOD = re.compile(r"(?P<series>[A-Za-z]\w*?)(?P<year>\d\d)(?:M(?P<month>0?[1-9]|1[0-2])|Q(?P<quarter>[1-4]))")
_BY_DAY = re.compile(r"(?P<series>\w+)_(?P<day>(?:19|20)\d{6})")
_IN_A_FILE_NAME = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)"
    r"(?:[-_]?q(?P<quarter>[1-4])|(?:[-_m]|(?=\d\d))(?P<month>1[0-2]|0?[1-9])(?:[-_]?(?P<day>\d\d))?)(?!\d)",
    re.IGNORECASE,
)
_LONGEST_MONTH = 31


def vintage_days(columns: list[str], day: int | None = None) -> dict[str, date]:
    """The day by whose end each column was out, in order; empty unless all are vintages of one series."""
    vintages = [_vintage(column, day) for column in columns]
    if len(columns) < 2 or None in vintages or len({vintage[0] for vintage in vintages if vintage}) > 1:
        return {}
    days = {column: vintage[1] for column, vintage in zip(columns, vintages, strict=True) if vintage}
    return dict(sorted(days.items(), key=lambda item: item[1]))


def _vintage(column: str, day: int | None) -> tuple[str, date] | None:
    if match := _BY_PERIOD.fullmatch(column):
        return match["series"], _day_of_release(full_year(int(match["year"])), match, day)
    if match := _BY_DAY.fullmatch(column):
        try:
            return match["series"], date.fromisoformat(match["day"])
        except ValueError:
            return None
    return None


def day_of_a_file(path: str, day: int | None = None) -> date | None:
    """The day by whose end a file was out, if its name holds one day, month or quarter."""
    matches = list(_IN_A_FILE_NAME.finditer(PurePath(path).name))
    if len(matches) != 1:
        return None
    (match,) = matches
    if not match["day"]:
        return _day_of_release(int(match["year"]), match, day)
    try:
        return date(int(match["year"]), int(match["month"]), int(match["day"]))
    except ValueError:
        return None


def _day_of_release(year: int, named: re.Match[str], day: int | None) -> date:
    """The name gives no day of release. Unless the study does, only the period's last cannot be too early."""
    last_month = int(named["month"] or 3 * int(named["quarter"]))
    last_day = date(year, last_month, monthrange(year, last_month)[1])
    if day is None:
        return last_day
    if named["month"] and day > _LONGEST_MONTH:
        raise InputError(f"vintage_day is {day}, and {named[0]!r} is a month; give its day of release, up to 31")
    first_day = date(year, last_month if named["month"] else last_month - 2, 1)
    return min(first_day + timedelta(day - 1), last_day)
