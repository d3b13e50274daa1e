"""Files as their publishers left them."""

import csv

import polars as pl
import pytest

from sources.errors import InputError
from sources.tables import parse_table, read_table
from sources.tables.keys import SeriesKeys
from sources.tables.series import series_batch

FILES = [
    ("attention/All_Daily_Policy_Data.csv", {}, 13_532, "1985-01-01", 103.83),
    ("attention/fear_greed.parquet", {}, 2_348, "2019-12-01", 25),
    (
        "cftc/raw/deacot2024_annual.txt.gz",
        {"column": "Open Interest (All)", "where": {"CFTC Contract Market Code": "001602"}},
        6,
        "2024-02-06",
        419_546,
    ),
    ("crypto/klines/FTTUSDT.csv", {"column": "close"}, 638, "2021-01-01", 5.806),
    ("energy_inventories/WCESTUS1w.xls", {"column": "WCESTUS1"}, 2_276, "1982-08-20", 338_764),
    (
        "macro_vintages/fred_md/2008-10.csv.gz",
        {"column": "RPI", "date_order": "month-first"},
        597,
        "1959-02-01",
        1887.8,
    ),
    ("prices_energy/wti-day.xls.gz", {}, 8_225, "1986-01-02", 25.56),
    ("prices_equity/SPY.csv.gz", {"column": "close"}, 8_327, "1993-01-29", 24.241411209106445),
    ("reference/PredictorData2022.xlsx", {"column": "Index"}, 1_824, "1871-02-01", 4.5),
    ("reference/SN_d_tot_V2.0.csv.gz", {"column": "N_Sunspots", "missing": [-1]}, 75_910 - 3_247, "2025-10-31", 44),
]


@pytest.mark.parametrize(("name", "keys", "count", "day", "value"), FILES, ids=[case[0] for case in FILES])
def test_a_published_series(shared, name, keys, count, day, value):
    rows = series_batch(read_table(shared / "realdata" / name), SeriesKeys(**keys)).rows
    assert rows.height == count
    assert rows.filter(pl.col("observed_at").dt.strftime("%F") == day)["value"].to_list() == [value]


def test_unemployment_vintages_come_out_after_their_month(shared):
    rows = series_batch(read_table(shared / "realdata/macro_vintages/philly_fed/rucQvMd.xlsx.gz"), SeriesKeys()).rows
    assert rows.height > rows["observed_at"].n_unique()
    assert (rows["stamp"] > rows["observed_at"].dt.offset_by("1mo")).all()
    assert (rows["stamp"].dt.year().min(), rows["stamp"].dt.year().max()) == (1965, 2024)


def test_a_cut_off_workbook_is_refused(shared):
    content = (shared / "realdata/energy_inventories/WCESTUS1w.xls").read_bytes()
    for size in (600, 3_700, len(content) // 2, len(content) - 2_000):
        with pytest.raises(InputError, match="cannot be opened as a workbook"):
            parse_table(content[:size], "cut")


def test_no_football_match_is_lost(shared):
    seasons = sorted((shared / "realdata/football").glob("*.csv"))
    assert seasons
    for season in seasons:
        with season.open(encoding="latin-1", newline="") as file:
            matches = [(row["HomeTeam"].strip(), float(row["FTAG"])) for row in csv.DictReader(file) if row["HomeTeam"]]
        table = read_table(season, ragged="cut")
        assert list(zip(table.text("HomeTeam"), table.numbers("FTAG"), strict=True)) == matches
        assert not table.moments("Date").observed("UTC").has_nulls()
