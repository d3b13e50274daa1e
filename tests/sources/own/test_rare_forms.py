"""Layouts and forms that need a key, or that were once misread. All data is synthetic."""

import io
import re
import tomllib
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import xlsxwriter
from pydantic import ValidationError

from sources.errors import InputError
from sources.own.file import FileSource
from sources.tables import archive
from sources.tables.keys import SeriesKeys
from sources.tables.series import series_batch
from tests.sources.own.test_file import CLEAN, DAYS, ROWS, VALUES, fetch, parquet, with_dates, with_values, workbook


@pytest.fixture
def read(tmp_path):
    def read(content, **keys):
        (path := tmp_path / "mine").write_bytes(content.encode() if isinstance(content, str) else content)
        return fetch(path, **keys)

    return read


def refusal(read, content, **keys):
    with pytest.raises(InputError) as caught:
        read(content, **keys)
    return str(caught.value).rpartition("mine")[2]


def as_advised(read, content, key, **keys):
    """Does what a hurried user does: pastes the key from the message into the study."""
    advice = re.search(rf'{key} = ("[^"]*"|{{[^}}]*}}|\d+)', refusal(read, content, **keys))
    return read(content, **keys, **tomllib.loads(advice[0]))


def values(batch):
    return batch.rows["value"].to_list()


def days(batch):
    return batch.rows["observed_at"].dt.date().to_list()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as packed:
        for name, data in files.items():
            packed.writestr(name, data)
    return content.getvalue()


def merged(upper, lower):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, [upper[0], lower[0], "Date", "2020-01-02"])
        sheet.merge_range(0, 1, 0, 2, upper[1])
        sheet.merge_range(0, 3, 0, 4, upper[2])
        sheet.write_row(1, 1, lower[1:] * 2)
        sheet.write_row(3, 1, [1, 2, 3, 4])
    return content.getvalue()


TICKERS, FIELDS = ["Ticker", "A", "B"], ["Price", "Open", "Close"]


@pytest.mark.parametrize(
    ("content", "vague", "exact"),
    [
        (merged(TICKERS, FIELDS), "B", "B Close"),
        (merged(FIELDS, TICKERS), "Close", "Close B"),
        (",A,,B,\nDate,Open,Close,Bid,Ask\n2020-01-02,1,2,3,4\n", "B", "Ask"),
        (merged(TICKERS, FIELDS), "Close", "Close (5)"),
    ],
    ids=["tickers on top", "fields on top", "saved as CSV", "by position"],
)
def test_a_merged_header_cell_names_all_its_columns(read, content, vague, exact):
    assert "several columns called" in refusal(read, content, column=vague)
    assert values(read(content, column=exact)) == [4]


@pytest.mark.parametrize("column", ["A Open", "B"])
def test_a_label_over_the_middle_of_its_columns_names_none(read, column):
    content = ",,A,,,B,\nDate,Open,High,Close,Open,High,Close\n2020-01-02,1,2,3,4,5,6\n"
    assert "has no column" in refusal(read, content, column=column)


def test_a_title_is_no_merged_cell(read):
    assert "'x (2)', 'x (3)'" in refusal(read, "My prices\ndate,x,x\n2020-01-02,1,2\n")


@pytest.mark.parametrize("head", ["A,,,B,\nDate,Last,,Date,Last", "Date,A,,Date.1,B", ",A,,,B"])
def test_series_side_by_side_keep_their_own_dates(read, head):
    content = f"{head}\n2020-01-02,1,,2020-01-03,7\n2020-01-03,2,,2020-01-07,8\n2020-01-06,3,,,\n"
    assert values(read(content, column="A")) == [1, 2, 3]
    batch = read(content, column="B")
    assert (days(batch), values(batch)) == ([date(2020, 1, 3), date(2020, 1, 7)], [7, 8])


def test_dates_of_another_block_are_refused_and_a_release_date_makes_no_block(read):
    rows = "\n2020-01-02,1,2020-01-03,7\n"
    assert "the dates of 'B' are in" in refusal(read, "Date,A,Date,B" + rows, column="B", date_column="Date (1)")
    assert "several columns of dates" in refusal(read, "Date,A,Released,B" + rows, column="B")


def test_metadata_under_the_header_is_skipped(read):
    content = '"";X;X_FLAGS\n"";A rate;\nDecimals;4;\nUnit;EUR;\n2020-01-01;.;none\n2020-01-02;1,5;\n2020-01-03;2,5;\n'
    assert values(read(content, column="X")) == [1.5, 2.5]
    ends_in_a_number = CLEAN.replace("value\n", "value\nDecimals,4\n")
    assert as_advised(read, ends_in_a_number, "header_row").rows.rows() == ROWS


MONTHS = "Made-up returns, in percent\n\n  Value weighted\n,Lo,Hi\n202001,  1.5,  2.5\n202002, -1.5,  3.5\n"
YEARS = "\n Annual\n,Lo,Hi\n  2020, 10.5, 20.5\n\nCopyright nobody\n"
RIVAL = "\n\n  Equal weighted\n,Lo,Hi\n202001,  4.5,  5.5\n202002,  6.5,  7.5\n"


def test_years_below_months_are_another_table(read):
    batch = read(MONTHS + YEARS, column="Hi")
    assert values(batch) == [2.5, 3.5] and "'Annual'" in batch.notes[0]
    assert values(read(MONTHS + YEARS, column="Hi", table=2)) == [20.5]
    assert "has no table 3" in refusal(read, MONTHS + YEARS, table=3)


def test_rival_tables_are_never_merged(read):
    content = MONTHS + RIVAL + YEARS
    message = refusal(read, content, column="Hi", duplicates="last")
    assert re.search("set table to one of 1 .*'Value weighted'.*2 .*'Equal weighted'", message)
    assert values(read(content, column="Hi", table=2)) == [5.5, 7.5]
    assert values(read(content, column="Hi", header_row=10)) == [5.5, 7.5]
    assert "2 tables" in refusal(read, CLEAN + "date,other\n2021-01-04,1\n")


def test_a_spoilt_row_starts_no_table(read):
    assert "line 3: 'oops'" in refusal(read, "date,v\n2020-01-01,1\noops,x\n2020-01-03,3\n")


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "收盘价"), ("shift_jis", "終値"), ("cp1251", "Цена")])
def test_a_header_that_is_not_found_names_the_encoding(read, encoding, name):
    content = CLEAN.replace("value", name).encode(encoding)
    assert as_advised(read, content, "encoding", column=name).rows.rows() == ROWS
    assert "not in the encoding 'utf-8'" in refusal(read, content, encoding="utf-8")
    assert "encoding" not in refusal(read, CLEAN.replace("value", name), column="other")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["H31.4.30", "R1.5.1", "R2.1.6"], [date(2019, 4, 30), date(2019, 5, 1), date(2020, 1, 6)]),
        (["昭和64年1月6日", "平成元年1月9日", "令和2年1月6日"], [date(1989, 1, 6), date(1989, 1, 9), date(2020, 1, 6)]),
        (["2020年1月2日", "2020年1月13日", "2020年2月3日"], DAYS),
        ([f"{day:%a, %d %b %Y}" for day in DAYS], DAYS),
        (["1871.01", "1871.1", "1871.11"], [date(1871, 1, 1), date(1871, 10, 1), date(1871, 11, 1)]),
        (["1871.1", "1871.2", "1871.10"], [date(1871, 1, 1), date(1871, 2, 1), date(1871, 10, 1)]),
    ],
)
def test_a_rare_form_of_date_is_named_and_then_read(read, cells, expected):
    batch = as_advised(read, with_dates(*cells), "date_format")
    assert (days(batch), values(batch)) == (expected, VALUES)


def test_a_date_format_holds_for_frames_and_for_every_row(read):
    columns = {"month": [1871.09, 1871.1], "v": [2001.05, 2002.11]}
    batch = series_batch(pl.DataFrame(columns), SeriesKeys(date_format="%Y.%m"))
    assert (days(batch), values(batch)) == ([date(1871, 9, 1), date(1871, 10, 1)], columns["v"])
    assert read(parquet(**columns), date_format="%Y.%m").rows.equals(batch.rows)
    mixed = with_dates("02/01/2020", "03/01/2020", "01/14/2020")
    assert "line 4: '01/14/2020' does not fit" in refusal(read, mixed, date_format="%d/%m/%Y")
    assert "no column that fits" in refusal(read, CLEAN, date_format="%d/%m/%Y")


@pytest.mark.parametrize("keys", [{"date_format": "%d.%m"}, {"date_format": "%Y%z"}, {"encoding": "zip"}, {"table": 0}])
def test_a_key_that_cannot_work_is_refused(keys):
    with pytest.raises(ValidationError):
        FileSource(path="any.csv", **keys)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<1", "2", "<1"], [0.5, 2, 0.5]),
        (["3,31B", "6,5M", "900"], [3.31e9, 6.5e6, 900]),
        (["1.5 K", "-2.25K", "1,200.5M"], [1500, -2250, 1.2005e9]),
        (["1.5", "2.5 (p)", "3"], [1.5, 2.5, 3]),
    ],
)
def test_a_rare_form_of_number_loses_no_value(read, cells, expected):
    assert "missing" not in refusal(read, with_values(*cells))
    assert values(as_advised(read, with_values(*cells), "replace")) == expected


def test_a_replacement_takes_no_part_of_another_number(read):
    assert "'<10'" in refusal(read, with_values("<1", "<10", "3"), replace={"<1": "0.5"})
    assert values(read(with_values("10", "0", "-5"), replace={"0": "7", "-": "0"})) == [10, 7, -5]


def test_a_column_with_no_value_is_refused(read):
    assert "no value in column 'value'" in refusal(read, with_values("", "NA", ""))


@pytest.mark.parametrize(
    ("header", "day", "times"),
    [
        ("Date,Uhrzeit", "2020-01-13", ["09:00", "16:00"]),
        ("<DATE>,<TIME>", "20200113", ["90000", "160000"]),
        ("Date,Time", "13/01/2020", ["900", "1600"]),
        ("Year,Month,Day,Hour", "2020,1,13", ["9", "16"]),
    ],
)
def test_a_time_column_in_another_spelling_is_named(read, header, day, times):
    content = f"{header},v\n{day},{times[0]},1.5\n{day},{times[1]},2.5\n"
    assert "duplicates" not in refusal(read, content, column="v")
    assert as_advised(read, content, "time_column", column="v").rows["observed_at"].dt.hour().to_list() == [9, 16]


def test_duplicates_is_not_advised_where_it_would_merge_series(read):
    rows = [f"2020-01-{day},{day * stock},{stock},{day}.{stock}\n" for day in range(10, 20) for stock in (101, 103)]
    content = "date,volume,permno,v\n" + "".join(rows)
    assert "duplicates" not in refusal(read, content, column="v")
    assert values(as_advised(read, content, "where", column="v"))[:2] == [10.101, 11.101]
    assert "merging several series" in read(content, column="v", duplicates="last").notes[-1]


def test_an_odd_space_makes_no_second_name(read):
    content = "ticker,date,v\nBRK B,2020-01-02,1\nBRK\u00a0B,2020-01-03,2\nBRK B\u200b,2020-01-06,3\n"
    assert values(read(content)) == values(read(content, where={"ticker": "BRK\u00a0B"})) == [1, 2, 3]


def in_utc(dates, zone, hour=0):
    times = [datetime.combine(day, time(hour), ZoneInfo(zone)).astimezone(UTC) for day in dates]
    return "date,v\n" + "".join(f"{moment},1\n" for moment in times)


SPRING = [date(2021, 3, 1) + timedelta(day) for day in range(42)]
WORKING_DAYS = [day for day in SPRING if day.weekday() < 5]
FIRSTS = [date(2021, month, 1) for month in range(1, 9)]


@pytest.mark.parametrize(
    ("dates", "zone"), [(SPRING, "Europe/Paris"), (SPRING, "Europe/London"), (FIRSTS, "Asia/Tokyo")]
)
@pytest.mark.parametrize("clock_zone", ["UTC", "America/New_York"])
def test_local_midnights_in_utc_are_not_dated_a_day_early(read, dates, zone, clock_zone):
    assert days(as_advised(read, in_utc(dates, zone), "zone", clock_zone=clock_zone)) == dates
    assert days(read(in_utc(dates, zone), clock_zone=zone)) == dates


def test_real_times_of_day_are_not_taken_for_midnights(read):
    for content, dates in [
        (in_utc(WORKING_DAYS, "Europe/London", 22), WORKING_DAYS),
        (in_utc(SPRING, "America/New_York", 17), SPRING),
    ]:
        batch = read(content)
        assert days(batch) == dates and not batch.notes
    assert 'zone = "Europe/Paris"' in read(in_utc(WORKING_DAYS, "Europe/Paris")).notes[0]


def test_a_zip_archive_is_read_as_the_table_in_it(read):
    extras = {"README.txt": "Hello", "__MACOSX/._a.csv": "\0", "terms.pdf": "%PDF"}
    assert read(zipped({"data/a.CSV": CLEAN} | extras)).rows.rows() == ROWS
    assert read(zipped({"a.xlsx": workbook(Data=[["Date", "v"], [DAYS[0], 5]])})).rows["value"][0] == 5
    two = zipped({"a.csv": CLEAN, "b.csv": "date,value\n2021-01-04,7\n"})
    assert "set member to one of 'a.csv', 'b.csv'" in refusal(read, two)
    assert values(read(two, member="b.csv")) == [7]
    assert values(read(two, member="*.csv")) == [*VALUES, 7]


def test_a_zip_archive_has_the_limits_of_a_file(read, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    monkeypatch.setattr(archive, "MAX_MEMBERS", 3)
    assert "bytes when decompressed" in refusal(read, zipped({"a": CLEAN * 9, "b": CLEAN * 9}), member="*")
    assert "files in an archive" in refusal(read, zipped(dict.fromkeys("abcd", CLEAN)))
    assert "within an archive" in refusal(read, zipped({"a.zip": zipped({"a.csv": CLEAN})}))
    assert "other than Deflate" in refusal(read, zipped({"a.csv": CLEAN}, zipfile.ZIP_BZIP2))
    understated = zipped({"a.csv": "1" * 5000}).replace((5000).to_bytes(4, "little"), (50).to_bytes(4, "little"))
    assert "Bad CRC" in refusal(read, understated)
