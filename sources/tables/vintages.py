"""Observation × vintage sheets: a column for each release, as the Philadelphia Fed and ALFRED publish them."""

import re
from calendar import monthrange
from datetime import date

from sources.tables.dates import full_year

_BY_PERIOD = re.compile(r"(?P<series>[A-Za-z]\w*?)(?P<year>\d\d)(?:M(?P<month>0?[1-9]|1[0-2])|Q(?P<quarter>[1-4]))")
_BY_DAY = re.compile(r"(?P<series>\w+)_(?P<day>(?:19|20)\d{6})")


def vintage_days(columns: list[str]) -> dict[str, date]:
    """The day by whose end each column was out, in order; empty unless all are vintages of one series."""
    vintages = [_vintage(column) for column in columns]
    if len(columns) < 2 or None in vintages or len({vintage[0] for vintage in vintages if vintage}) > 1:
        return {}
    days = {column: vintage[1] for column, vintage in zip(columns, vintages, strict=True) if vintage}
    return dict(sorted(days.items(), key=lambda item: item[1]))


def _vintage(column: str) -> tuple[str, date] | None:
    if match := _BY_PERIOD.fullmatch(column):
        # The name gives no day of release, and only the period's last cannot be too early.
        year, month = full_year(int(match["year"])), int(match["month"] or 3 * int(match["quarter"]))
        return match["series"], date(year, month, monthrange(year, month)[1])
    if match := _BY_DAY.fullmatch(column):
        try:
            return match["series"], date.fromisoformat(match["day"])
        except ValueError:
            return None
    return None
