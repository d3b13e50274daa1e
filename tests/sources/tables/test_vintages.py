"""A file for each vintage, and the day on which a vintage came out."""

from datetime import date

import pytest

from sources.errors import InputError
from sources.tables import read_table
from sources.tables.keys import SeriesKeys
from sources.tables.series import series_batch
from sources.tables.vintages import day_of_a_file, vintage_days

FILES = {
    "2020-02.csv": "sasdate,JOBS\nTransform:,5\n12/1/2019,9\n1/1/2020,10\n,\n",
    "2020-03.csv": "sasdate,JOBS\nTransform:,5\n12/1/2019,9\n1/1/2020,11\n2/1/2020,12\n",
    "2020-04.csv": "sasdate,OTHER\nTransform:,5\n12/1/2019,1\n1/1/2020,1\n2/1/2020,1\n3/1/2020,1\n",
}


def versions(folder, files, **keys):
    for name, text in files.items():
        (folder / name).write_text(text)
    rows = series_batch(read_table(folder / "*.csv"), SeriesKeys(column="JOBS", date_order="month-first", **keys)).rows
    return [(f"{day:%Y-%m}", value, f"{stamp:%m-%d}") for day, value, stamp in rows.rows()]


def test_each_file_adds_what_is_new_or_revised_on_its_own_day(tmp_path):
    assert versions(tmp_path, FILES, vintage_files=True, vintage_day=30) == [
        ("2019-12", 9, "02-29"),
        ("2020-01", 10, "02-29"),
        ("2020-01", 11, "03-30"),
        ("2020-02", 12, "03-30"),
    ]


@pytest.mark.parametrize(
    ("more", "keys", "message"),
    [
        ({"2020-04.csv": FILES["2020-03.csv"]}, {}, "set vintage_files = true"),
        ({}, {"vintage_day": 5}, "not read as vintages"),
        ({"current.csv": FILES["2020-03.csv"]}, {"vintage_files": True}, "current.csv is a vintage"),
        ({"2020m3.csv": FILES["2020-03.csv"]}, {"vintage_files": True}, "both the vintage"),
        ({"2020-01.csv": FILES["2020-03.csv"]}, {"vintage_files": True}, "dated after the vintage"),
        ({}, {"vintage_files": True, "vintage_day": 45}, "up to 31"),
    ],
)
def test_files_that_are_not_what_the_keys_say_are_refused(tmp_path, more, keys, message):
    with pytest.raises(InputError, match=message):
        versions(tmp_path, FILES | more, **keys)


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("1999-08/2024-03.csv.gz", date(2024, 3, 31)),
        ("FRED-MD_2024m11.csv", date(2024, 11, 30)),
        ("jobs_202411.csv", date(2024, 11, 30)),
        ("jobs_20240112.csv", date(2024, 1, 12)),
        ("gdp-2024Q2.xlsx", date(2024, 6, 30)),
        ("2015-01_to_2024-12.csv", None),
        ("2024-13.csv", None),
        ("2024-02-30.csv", None),
        ("2024.csv", None),
    ],
)
def test_a_files_name_gives_its_day(name, day):
    assert day_of_a_file(name) == day


def test_a_day_counts_from_the_start_of_a_month_or_quarter():
    assert list(vintage_days(["EMPLOY24M2", "EMPLOY24M3"], 10).values()) == [date(2024, 2, 10), date(2024, 3, 10)]
    assert list(vintage_days(["RUC23Q4", "RUC24Q1"], 46).values()) == [date(2023, 11, 15), date(2024, 2, 15)]
