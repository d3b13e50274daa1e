"""A user's file, as saved, gives the rows of the clean one or a message that says why not. All data is synthetic."""

import gzip
import io
from datetime import UTC, date, datetime

import polars as pl
import pytest
import xlsxwriter

from sources.errors import InputError
from sources.own.file import FileSource
from sources.source import UTC_TIME, Request
from sources.tables.keys import SeriesKeys
from sources.tables.series import series_batch


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


DAYS = [date(2020, 1, 2), date(2020, 1, 13), date(2020, 2, 3)]
VALUES = [1234.5, -2.25, 3000.0]
ROWS = [(utc(day.year, day.month, day.day), value) for day, value in zip(DAYS, VALUES, strict=True)]
CLEAN = "date,value\n2020-01-02,1234.5\n2020-01-13,-2.25\n2020-02-03,3000\n"
HEADER, *LINES = CLEAN.splitlines(keepends=True)
BODY = "".join(LINES)


def fetch(path, clock_zone="UTC", **keys):
    [batch] = FileSource(path=path, **keys).fetch(Request(utc(2026, 1, 1), None, None, zone=clock_zone))
    assert batch.rows.schema["observed_at"] == UTC_TIME
    return batch


@pytest.fixture
def read(tmp_path):
    def read(content, **keys):
        path = tmp_path / "mine.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return fetch(path, **keys)

    return read


def with_dates(*dates):
    return "whenever,value\n" + "".join(f'"{day}",{value}\n' for day, value in zip(dates, VALUES, strict=True))


def with_values(*values, separator=","):
    rows = zip(DAYS, values, strict=True)
    return f"date{separator}value\n" + "".join(f'{day}{separator}"{value}"\n' for day, value in rows)


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "d mmm yy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return content.getvalue()


def parquet(**columns):
    content = io.BytesIO()
    pl.DataFrame(columns).write_parquet(content)
    return content.getvalue()


SHEET = [["Date", "Value"], *zip(DAYS, VALUES, strict=True)]
ACCENTED = "Société €\n" + with_values("€1,234.50", "-€2.25", "€3,000")
SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": with_values("1.234,5", "-2,25", "3.000", separator=";"),
    "thousands spaces": with_values("1\u00a0234,5 €", "−2,25 €", "3 000 €", separator=";"),
    "accountants": with_values("$1,234.50", "($2.25)", "$ 3,000"),
    "percent": with_values("1234.5%", "2.25%-", "3e3 %"),
    "space before quotes": with_values("1,234.5", "-2.25", "3,000").replace(',"', ', "'),
    **{name: ACCENTED.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "newest first": HEADER + "".join(reversed(LINES)),
    "shuffled": HEADER + LINES[1] + LINES[2] + LINES[0],
    "identical repeats": CLEAN + LINES[0],
    "joined end to end": HEADER + LINES[0] + HEADER + LINES[1] + "# a comment\n" + LINES[2],
    "titles and notes": f'Prices, "raw"\nExported,2024-05-01\nRows,3\n\n{CLEAN}\nTotal,4232\nGot on May 3, 2024\n',
    "empty rows": f"\n{HEADER}\n{LINES[0]},\n  \n{LINES[1]}{LINES[2]},,,\n",
    "no value": CLEAN + "2020-02-04,.\n2020-02-05,NA\n2020-02-06,#N/A\n2020-02-07,\n2020-02-08,nan\n",
    "no header": BODY,
    "pandas series": ",0\n" + BODY,
    "pandas row numbers": ",date,value\n" + "".join(f"{row},{line}" for row, line in enumerate(LINES)),
    "yahoo": "Price,Close\nTicker,SPY\nDate,\n" + BODY,
    "stray quote": 'date,value,remark\n2020-01-02,1234.5,5" disk\n2020-01-13,-2.25,"a\nb"\n2020-02-03,3000,\n',
    "three columns": "Day,Month,Year,value\n2,1,2020,1234.5\n13,1,2020,-2.25\n3,2,2020,3000\n",
    "day first": with_dates("02/01/2020", "13/01/2020", "03/02/2020"),
    "month first": with_dates("1/2/2020", "1/13/2020", "2/3/2020"),
    "short years": with_dates("02.01.20", "13.01.20", "03.02.20"),
    "month names": with_dates("02-Jan-2020", "January 13, 2020", " 3 FEB 20 "),
    "yyyymmdd": with_dates(20200102, 20200113, 20200203),
    "epoch": with_dates(1577923200, 1578873600, 1580688000),
    "milliseconds beside nanoseconds": with_dates(1577923200000, 1578873600000000000, 1580688000000000),
    "excel days": with_dates(43832, 43843, 43864),
    "new york midnights": with_dates(*(f"{day} 00:00:00-05:00" for day in DAYS)),
    "tokyo midnights": with_dates(*(f"{day}T00:00:00.000+09:00" for day in DAYS)),
    "parquet": parquet(value=VALUES, when=DAYS),
    "parquet in tokyo": parquet(t=pl.Series(DAYS).cast(pl.Datetime("ns")).dt.replace_time_zone("Asia/Tokyo"), v=VALUES),
    "workbook": workbook(Contents=[["Latest", DAYS[0], 1]], Data=[["A title"], [], *SHEET], Empty=[]),
    "gzipped workbook": gzip.compress(workbook(Data=SHEET)),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_saved_gives_the_clean_rows(read, form):
    batch = read(SAME[form])
    assert batch.rows.rows() == ROWS
    assert batch.stamped_by == "rule"


AMBIGUOUS = [
    (with_dates("02/01/2020", "03/01/2020", "04/01/2020"), "date_order", {"date_order": "day-first"}, VALUES),
    (with_dates("20-01-02", "20-01-13", "20-02-03"), "date_order", {"date_order": "year-first"}, VALUES),
    (with_values("1,234", "987", "2,500"), "decimal", {"decimal": "."}, [1234, 987, 2500]),
    (with_values("1.234", "987", "2.500", separator=";"), "decimal", {"decimal": ","}, [1234, 987, 2500]),
    (CLEAN + "2020-01-13,7\n", "line 5.*7.0.*-2.25.*line 3.*duplicates", {"duplicates": "last"}, [1234.5, 7, 3000]),
    (CLEAN + "2020-01-13,7\n", "duplicates", {"duplicates": "first"}, VALUES),
    ("date,open, CLOSE \n2020-01-02,1,2\n", "column to one of 'open', 'CLOSE'", {"column": "close"}, [2]),
    ("date,close,volume\n2020-01-02,,2\n", "column to one of", {"column": "volume"}, [2]),
    ("date,x,x\n2020-01-02,1,2\n", r"'x \(2\)', 'x \(3\)'", {"column": "x (3)"}, [2]),
    ("Price,Close,Close\nTicker,A,B\nDate,,\n2020-01-02,1,2\n", "'Close A', 'Close B'", {"column": "B"}, [2]),
    ("a,b,v\n2020-01-02,2020-02-02,1\n", "date_column", {"date_column": "A"}, [1]),
    ("Ticker,date,v\nA,2020-01-02,1\nB,2020-01-03,2\n", "where", {"where": {"ticker": "B"}}, [2]),
    ("city,date,v\nOslo,2020-01-02,1\nRome,2020-01-02,2\n", '"city" = "Oslo"', {"where": {"city": "Oslo"}}, [1]),
    (workbook(A=SHEET[:2], B=SHEET), "sheet to one of 'A', 'B'", {"sheet": "b"}, VALUES),
    (with_values("1", "T", "2"), "line 3: 'T'.*missing", {"missing": ["T"]}, [1, 2]),
]


@pytest.mark.parametrize(("content", "message", "keys", "values"), AMBIGUOUS, ids=[case[1] for case in AMBIGUOUS])
def test_an_ambiguous_file_names_the_key_that_settles_it(read, content, message, keys, values):
    with pytest.raises(InputError, match=f"mine.csv.*{message}"):
        read(content)
    assert read(content, **keys).rows["value"].to_list() == values


FAULTY = {
    "is empty": "",
    "no rows of data": HEADER,
    "web page": "<!DOCTYPE html><p>Too many requests",
    "no column of dates": "a,b\n1,2\n3,4\n",
    "line 2: 'oops' .* not a date": HEADER + "oops,1\n" + BODY,
    "line 5: '2020-02-30'": CLEAN + "2020-02-30,1\n",
    "line 5: 'oops'": CLEAN + "oops,1\n",
    "line 5: a value has no date": CLEAN + ",1\n",
    "line 5: '0020-02-04'": CLEAN + "0020-02-04,1\n",
    "line 4: '01/14/2020' .* day-first": with_dates("13/01/2020", "14/01/2020", "01/14/2020"),
    "line 3: '0' .* not a date": with_dates(1577923200, 0, 1580688000).replace("whenever", "time"),
    "line 2: 'about 5'": with_values("about 5", 1, 2),
    "line 3: 'inf' .* infinite": with_values(1, "inf", 2),
    "line 3: '1e999' .* infinite": with_values(1, "1e999", 2),
    "row 2: '-inf' .* infinite": parquet(date=DAYS, value=[1.0, -float("inf"), 2.0]),
    "line 4: '2,5' .* decimal mark": with_values("1.5", "2.5", "2,5"),
    "line 3: '0.05' .* not in %": with_values("5%", "0.05", "2%"),
    "line 3: '€2' .* one unit": with_values("$1", "€2", "$2"),
    "line 3: '234.5' lies past the last column": f"{HEADER}{LINES[0]}2020-01-03,1,234.5\n",
    "line 2: a quote": HEADER + '2020-01-01,"1\n' + BODY,
    "line 3: a quote": 'date,v,note\n2020-01-01,1,\n2020-01-02,2,"a\n2020-01-03,3,b"\n2020-01-04,4,\n',
    "line 4: 'x'": 'date,v,note\n2020-01-01,1,"two\nlines"\n2020-01-02,x,\n',
    "row 5: 'x'": workbook(Data=[[], *SHEET[:3], [DAYS[2], "x"]]),
    "row 2: .* day and month swapped": workbook(Data=[SHEET[0], [date(2020, 2, 1), 1], ["13/01/2020", 2]]),
    "row 2: .* not between the years": parquet(date=pl.Series([0, 2**31 - 1]).cast(pl.Date), value=[1, 2]),
    "damaged gzip": gzip.compress(CLEAN.encode())[:-9],
    "damaged Parquet": SAME["parquet"][:-20],
    "as a workbook": SAME["workbook"][:-200],
    "line 2: '' in column 'known_at' is empty": "date,v,known_at\n2020-01-02,1,\n2020-01-03,1,2020-01-04\n",
    "line 2: .* before the row's own date": "date,v,known_at\n2020-01-02,1,2020-01-01 09:59\n",
    "give the day of release": "date,v,known_at\n2020-01,1,2020-02\n",
    "after the vintage of 2020-03-31": "date,CL20Q1,CL20Q2\n2020-05-01,1,2\n",
}


@pytest.mark.parametrize("message", FAULTY)
def test_a_fault_names_the_file_the_row_and_the_value(read, message):
    with pytest.raises(InputError, match=f"mine.csv.*{message}"):
        read(FAULTY[message])


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y%m%d"])
@pytest.mark.parametrize("bad", ["31/31/1999", "soon"])
def test_one_bad_date_in_ten_thousand(read, form, bad):
    days = pl.date_range(date(1990, 1, 1), date(2020, 1, 1), eager=True)[:10_000].dt.strftime(form)
    with pytest.raises(InputError, match=f"mine.csv, line 7002: '{bad}'"):
        read(pl.DataFrame({"date": days.scatter(7000, bad), "value": 1.5}).write_csv())


def test_what_is_left_out_is_counted(read):
    batch = read("My prices\ndate,close\n2020-04-16,100\n2020-04-17,\n2020-04-20,-36.98\nSource: me\n")
    assert batch.rows["value"].to_list() == [100, -36.98]
    assert "line 1 'My prices', line 6 'Source: me'" in batch.notes[0]
    assert "1 of 3 rows have no value" in batch.notes[1]


def daily(values):
    days = pl.date_range(date(2022, 5, 1), date(2023, 5, 1), eager=True)
    return pl.DataFrame({"date": days[: len(values)], "value": pl.Series(values, dtype=pl.Float64)})


def test_suspect_values_are_pointed_out_and_kept():
    calm = [100 + day % 3 for day in range(40)]
    assert series_batch(daily(calm), SeriesKeys()).notes == ()
    assert series_batch(daily([-2000, -999, 500]), SeriesKeys()).notes == ()
    coded = series_batch(daily([*calm, -999]), SeriesKeys())
    assert coded.rows.height == 41 and "missing = [-999]" in coded.notes[0]
    assert series_batch(daily([*calm, -999]), SeriesKeys(missing=[-999])).rows.height == 40
    for factor in (1 / 4, 177_400):
        [note] = series_batch(daily(calm + [price * factor for price in calm]), SeriesKeys()).notes
        assert "split" in note and "2022-06-10" in note


def test_a_misspelt_ticker_loses_no_row_and_a_similar_one_adds_none(read):
    rows = "ticker,date,v\nSPY,2020-01-02,1\nspy,2020-01-03,2\nSpY,2020-01-02,8\nSpY,2020-01-06,9\n"
    assert read(rows, where={"ticker": "SPY"}).rows["value"].to_list() == [1, 2]
    with pytest.raises(InputError, match="did you mean 'SPY'"):
        read(rows, where={"ticker": "SPYY"})


def test_other_columns_show_the_decimal_mark(read):
    assert read("date\tprice\tvolume\n2020-01-02\t7,5\t1.234\n", column="volume").rows["value"][0] == 1234
    assert read('date,price,volume\n2020-01-02,7.5,"1,234"\n', column="volume").rows["value"][0] == 1234


def test_a_workbook_keeps_every_digit(read):
    assert read(workbook(Data=[SHEET[0], [DAYS[0], 1.23456789012e-10]])).rows["value"][0] == 1.23456789012e-10


def test_times_of_day_land_on_one_utc_clock(read):
    times = ["2020-03-07 12:00", "2020-03-07T18:00:00.250Z", "2020-03-08 12:00:00", "2020-03-08 1:30 PM +01:00"]
    batch = read("t,v\n" + "".join(f"{time},{row}\n" for row, time in enumerate(times)), clock_zone="America/New_York")
    assert batch.rows.sort("value")["observed_at"].to_list() == [
        utc(2020, 3, 7, 17),
        utc(2020, 3, 7, 18, 0, 0, 250_000),
        utc(2020, 3, 8, 16),
        utc(2020, 3, 8, 12, 30),
    ]


def test_a_column_of_times_joins_the_dates(read):
    batch = read("Date,Time,v\n13/01/2020,03:00,1\n13/01/2020,11:00,2\n", zone="Europe/Moscow")
    assert batch.rows["observed_at"].to_list() == [utc(2020, 1, 13, 0), utc(2020, 1, 13, 8)]


@pytest.mark.parametrize(
    ("times", "zone"),
    [
        ([f"{day} 10:00:00+11:00" for day in DAYS], "UTC"),
        ([f"{day} 20:00:00" for day in DAYS], "America/New_York"),
        ([int(moment.timestamp()) - 9 * 3600 for moment, _ in ROWS], "Asia/Tokyo"),
        (["2020-01-02 00:00+09:00", "2020-01-13 00:00+09:00", "2020-02-03 14:10+09:00"], "UTC"),
    ],
)
def test_daily_bars_keep_their_local_date(read, times, zone):
    assert read(with_dates(*times), clock_zone=zone).rows["observed_at"].dt.date().to_list() == DAYS


def test_versions_are_known_at_the_end_of_their_day(read):
    rows = "2020-01-01,2,2020-03-01\n2020-01-01,1,2020-02-01 00:00:00\n2020-02-01,3,2020-03-09 08:30\n2020-03-01,,\n"
    batch = read("date,value,Known At\n" + rows, clock_zone="America/New_York")
    assert batch.stamped_by == "publisher"
    assert batch.rows.rows() == [
        (utc(2020, 1, 1), 1, utc(2020, 2, 2, 4, 59, 59)),
        (utc(2020, 1, 1), 2, utc(2020, 3, 2, 4, 59, 59)),
        (utc(2020, 2, 1), 3, utc(2020, 3, 9, 12, 30)),
    ]
    assert read("date,value,out\n" + rows, known_at="OUT", clock_zone="America/New_York").rows.equals(batch.rows)


def test_an_hour_that_daylight_saving_repeats_or_skips_is_known_late(read):
    rows = "date,v,known_at\n2020-03-08,1,2020-03-08 02:30\n2020-11-01,2,2020-11-01 01:30\n"
    stamps = read(rows, clock_zone="America/New_York").rows["stamp"]
    assert stamps.to_list() == [utc(2020, 3, 8, 7, 30), utc(2020, 11, 1, 6, 30)]


def test_a_sheet_of_vintages_gives_versions(read):
    batch = read("DATE,GDP99Q4,GDP00Q1,GDP00Q2\n1999:Q3,10,10,11\n1999:Q4,#N/A,20,20\n")
    assert batch.rows.rows() == [
        (utc(1999, 7, 1), 10, utc(1999, 12, 31, 23, 59, 59)),
        (utc(1999, 7, 1), 11, utc(2000, 6, 30, 23, 59, 59)),
        (utc(1999, 10, 1), 20, utc(2000, 3, 31, 23, 59, 59)),
    ]


def test_a_glob_is_one_series_and_one_column_of_dates(tmp_path):
    folder = tmp_path / "study [old]"
    folder.mkdir()
    (folder / "p_1.csv").write_text("Date,Value\n02/01/2020,1234.5\n13/01/2020,-2.25\n")
    (folder / "p_2.csv").write_text("value,date\n3000,03/02/2020\n")
    assert fetch(folder / "p_*.csv").rows.rows() == ROWS
    (folder / "p_3.csv").write_text("date,price\n04/02/2020,1\n")
    with pytest.raises(InputError, match=r"p_3.csv has no column 'Value'"):
        fetch(folder / "p_*.csv", column="value")
    (folder / "p_[12].csv").write_text(HEADER + LINES[0])
    assert fetch(folder / "p_[12].csv").rows.rows() == ROWS[:1]


def test_the_fingerprint_follows_the_bytes(tmp_path):
    source = FileSource(path=tmp_path / "*.csv")
    with pytest.raises(InputError, match="no such file"):
        source.fingerprint()
    prints = []
    for name, content in [("a", CLEAN), ("a", CLEAN), ("a", CLEAN.replace("3000", "3001")), ("b", CLEAN)]:
        (tmp_path / f"{name}.csv").write_text(content)
        prints.append(source.fingerprint())
    assert prints[0] == prints[1] and len(set(prints)) == 3
