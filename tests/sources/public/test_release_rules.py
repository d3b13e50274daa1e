from datetime import date

import pytest

from sources.public import cftc, eia
from tests.sources.public.harness import utc


@pytest.mark.parametrize(
    ("positions", "released", "why"),
    [
        ("2024-08-20", "2024-08-23 19:30", "Friday 15:30 in summer"),
        ("2024-01-16", "2024-01-19 20:30", "a Monday holiday moves nothing"),
        ("2024-06-18", "2024-06-24 19:30", "a Wednesday holiday"),
        ("2024-11-26", "2024-12-02 20:30", "Thanksgiving"),
        ("2021-12-28", "2022-01-03 20:30", "New Year, observed on the Friday before"),
        ("2017-07-03", "2017-07-10 19:30", "Monday's positions, before a Tuesday holiday"),
        ("2018-12-04", "2018-12-10 20:30", "a day of mourning"),
        ("2013-10-01", "2013-10-26 03:59", "the 2013 shutdown"),
        ("2018-12-24", "2019-02-02 04:59", "the 2018 shutdown"),
        ("2023-01-31", "2023-02-25 04:59", "the ION incident"),
        ("2025-09-30", "2025-11-20 04:59", "the 2025 shutdown"),
    ],
)
def test_cftc(positions, released, why):
    assert cftc.release_time(date.fromisoformat(positions)) == utc(released), why


@pytest.mark.parametrize(
    ("report", "period", "released", "why"),
    [
        ("petroleum", "2024-08-16", "2024-08-21 14:30", "Wednesday 10:30"),
        ("gas", "2024-02-02", "2024-02-08 15:30", "Thursday 10:30, in winter"),
        ("petroleum", "2024-05-24", "2024-06-01 03:59", "Memorial Day"),
        ("gas", "2024-11-22", "2024-11-30 04:59", "Thanksgiving"),
        ("petroleum", "2025-12-19", "2025-12-30 04:59", "Christmas"),
        ("petroleum", "2021-12-17", "2021-12-28 04:59", "Christmas, observed on the Friday"),
        ("petroleum", "2022-06-17", "2022-07-01 03:59", "a systems failure"),
        ("petroleum", "2023-11-03", "2023-11-17 04:59", "a skipped week"),
        ("petroleum", "2025-11-28", "2025-12-04 04:59", "late in the day"),
        ("gas_spot", "2025-08-04", "2025-08-15 03:59", "daily prices come out weekly"),
        ("petroleum_spot", "2025-09-04", "2025-09-20 03:59", "the latest that was seen"),
    ],
)
def test_eia(report, period, released, why):
    assert eia.release_time(date.fromisoformat(period), report) == utc(released), why
