"""Whatever Python writes is read back exactly or refused, and no bytes raise anything but an InputError."""

import io
import zipfile
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from sources.errors import InputError
from sources.tables import AmbiguityError, Table, parse_table
from sources.tables.keys import SeriesKeys
from sources.tables.series import series_batch

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)

DATE_FORMS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%B %d, %Y", "%Y%m%d", "%d%b%Y"]
TIME_FORMS = [" %H:%M:%S", "T%H:%M:%S.%fZ", " %I:%M:%S %p", " %H:%M:%S+00:00", " %H:%M:%S UTC"]
PIECES = [
    *(
        "date",
        "value",
        "known_at",
        "ticker",
        "time",
        "year",
        "month",
        "Total",
        "# ",
        "X99Q1",
        "X99Q2",
        "NA",
        "inf",
        "e",
    ),
    *(
        "2020-01-02",
        "13/01/2020",
        "1/2/20",
        "29-Feb-00",
        "1999Q1",
        "20200102",
        "43832",
        "1577923200",
        "9" * 20,
        "0",
        "1",
    ),
    *(" 10:30", " 25:61", "T00:00:00Z", "+05:30", "1.5", "1,234", "-", "(", ")", "%", "€", ".", "é", "٣", "\ufeff"),
    *(",", ";", "\t", '"', " ", "\n", "\r"),
]
cells = st.lists(st.sampled_from(PIECES), max_size=2).map("".join)


def column(texts):
    return Table.from_frame(pl.DataFrame({"x": texts}, schema={"x": pl.String}), "frame")


@quick
@given(st.lists(st.dates(date(1900, 1, 1), date(2090, 1, 1)), min_size=1, max_size=6), st.sampled_from(DATE_FORMS))
def test_dates_come_back_or_are_truly_ambiguous(days, form):
    try:
        times = column([day.strftime(form) for day in days]).moments("x").observed("UTC")
    except AmbiguityError:
        assert all(day.day <= 12 for day in days) and form[:2] in ("%d", "%m")
    else:
        assert times.dt.date().to_list() == days


@quick
@given(st.integers(10**9, 2 * 10**9), st.sampled_from(TIME_FORMS))
def test_times_come_back(seconds, form):
    times = [datetime.fromtimestamp(seconds, UTC) + timedelta(hours=5 * step) for step in range(4)]
    assert column([time.strftime("%Y-%m-%d" + form) for time in times]).moments("x").observed("UTC").to_list() == times


@quick
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=6),
    st.integers(0, 4),
    st.sampled_from([("", "."), (",", "."), (".", ","), ("", ","), ("\u202f", ","), ("'", ".")]),
    st.sampled_from(["{}", "${}", "{} €", "{}%", " {} "]),
    st.sampled_from(["-{}", "−{}", "({})", "{}-"]),
)
def test_numbers_come_back_or_are_truly_ambiguous(integers, places, marks, unit, negative):
    values = [integer / 10**places for integer in integers]
    sizes = [f"{abs(value):,.{places}f}".translate(dict(zip(b",.", marks, strict=True))) for value in values]
    texts = [
        negative.format(unit.format(size).strip()) if value < 0 else unit.format(size)
        for value, size in zip(values, sizes, strict=True)
    ]
    content = "date;x\n" + "".join(f"2020-01-02;{text}\n" for text in texts)
    table = parse_table(content.encode(), "file")
    assert table.numbers("x", decimal=marks[1]).to_list() == values
    try:
        assert table.numbers("x").to_list() == values
    except AmbiguityError:
        assert places in (0, 3)


@settings(quick, max_examples=400)
@given(st.lists(st.lists(cells, min_size=1, max_size=3), max_size=5), st.booleans(), st.binary(max_size=2))
def test_any_content_is_read_or_refused(rows, is_headed, junk):
    text = ("date,value\n2020-01-01,1\n" if is_headed else "") + "\n".join(map(",".join, rows))
    with suppress(InputError):
        found = series_batch(parse_table(text.encode() + junk, "file"), SeriesKeys(), zone="Asia/Tokyo").rows
        assert found["observed_at"].is_sorted() and found["value"].is_finite().all()
        assert not any(found.null_count().row(0))


@settings(quick, max_examples=300)
@given(st.lists(cells, min_size=1, max_size=3))
def test_any_cells_are_read_or_refused(texts):
    table = column(texts)
    for read in (table.numbers, lambda name: table.moments(name).observed("UTC")):
        with suppress(InputError):
            assert len(read("x")) == len(texts)


@quick
@given(st.integers(0, 5), st.integers(0, 1), cells)
def test_one_spoilt_cell_costs_no_other_row_and_is_never_passed_over(row, place, spoilt):
    rows = [[f"2021-03-{day + 14}", f"{day}.5"] for day in range(6)]
    rows[row][place] = '"' + spoilt.replace('"', '""') + '"'
    with suppress(InputError):
        batch = series_batch(parse_table("\n".join(map(",".join, [["date", "v"], *rows])).encode(), "f"), SeriesKeys())
        found = {(time.day, value) for time, value in batch.rows.rows()}
        assert found >= {(day + 14, day + 0.5) for day in range(6) if day != row}
        assert len(found) == 6 or batch.notes


@settings(quick, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 250), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_zip_archive_is_read_rightly_or_refused(damage):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.csv"), "date,v\n2020-01-02,1\n", zipfile.ZIP_DEFLATED)
    spoilt = bytearray(content.getvalue())
    for place, byte in damage:
        spoilt[place % len(spoilt)] = byte
    with suppress(InputError):
        assert parse_table(bytes(spoilt), "file").numbers("v").to_list() == [1]


FORMAT_PIECES = [
    "%Y",
    "%y",
    "%EY",
    "%m",
    "%d",
    "%b",
    "%B",
    "%a",
    "Q%q",
    "%H",
    "%I",
    "%M",
    "%S",
    "%.f",
    "%p",
    *"%.-/ 年",
]


@settings(quick, max_examples=60)
@given(
    st.none() | st.lists(st.sampled_from(FORMAT_PIECES), max_size=5).map(lambda pieces: "%Y" + "".join(pieces)),
    st.dictionaries(cells, cells | st.just(0.5), max_size=2),
    st.lists(st.lists(cells, min_size=2, max_size=3), max_size=4),
    st.none() | st.integers(1, 4),
    st.none() | st.integers(1, 2),
)
def test_any_keys_are_used_or_refused(date_format, replacements, rows, header_row, table):
    text = "date,v,t\n2020-01-01,1,930\n" + "\n".join(map(",".join, rows))
    with suppress(InputError, ValidationError):
        keys = SeriesKeys(column="v", date_format=date_format, replace=replacements, time_column="t")
        found = parse_table(text.encode(), "file", date_format=date_format, header_row=header_row, table=table)
        assert series_batch(found, keys).rows["value"].is_finite().all()


@settings(quick, max_examples=20)
@given(
    st.lists(st.tuples(st.integers(1, 4), st.sampled_from(["\n", "Title 2\n", "\n\nA, b\n"])), min_size=2, max_size=4)
)
def test_each_of_several_tables_comes_back_alone(tables):
    text = "".join(
        f"{gap},v\n" + "".join(f"20200{month + 1},{number}.5\n" for month in range(months))
        for number, (months, gap) in enumerate(tables, 1)
    )
    for number, (months, _) in enumerate(tables, 1):
        assert parse_table(text.encode(), "file", table=number).numbers("v").to_list() == [number + 0.5] * months
