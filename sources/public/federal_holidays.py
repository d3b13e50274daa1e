"""The weekdays on which US federal offices close, and weekly reports slip."""

from datetime import date, timedelta
from functools import cache

import holidays


@cache
def _closures(year: int) -> dict[date, str]:
    # The government calendar adds days of mourning and closures by executive order, which delay reports too.
    calendar = holidays.country_holidays("US", years=year, categories=("government",), language="en_US")
    return {day: name for day, name in calendar.items() if day.weekday() < 5}


def holidays_after(day: date, days: int) -> list[str]:
    """Names of the observed holidays in the `days` days that follow `day`."""
    following = (day + timedelta(ahead) for ahead in range(1, days + 1))
    return [name for later in following if (name := _closures(later.year).get(later))]


def next_business_day(day: date) -> date:
    day += timedelta(1)
    return next_business_day(day) if day.weekday() >= 5 or day in _closures(day.year) else day
