"""A panel from the user's files."""

from contextlib import suppress
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.errors import InputError
from sources.panels.column import PanelColumn
from sources.panels.file import PanelFile
from sources.source import Request
from tests.sources.public.harness import NOTHING

NOW = datetime(2024, 6, 1, tzinfo=UTC)
PLAIN = "date,symbol,close,volume\n2024-01-02,A,10,5\n2024-01-03,A,11,5\n2024-01-02,B,20,2\n2024-01-03,B,19,3\n"


def batches(source):
    return list(source.fetch(Request(NOW, lambda _: NOTHING, None)))


@pytest.fixture
def read(tmp_path):
    def fields(text, kind=PanelFile, **keys):
        (path := tmp_path / "bars.csv").write_text(text, encoding="utf-8")
        keys = {"benchmark": "A"} | keys if kind is PanelFile else keys
        return {batch.field: batch for batch in batches(kind(path=path, **keys))}

    return fields


def values(batch):
    return batch.rows["value"].to_list()


def stamps(batch):
    return batch.rows["stamp"].dt.strftime("%F %T").to_list()


def test_a_bar_is_known_from_its_last_second_and_volume_is_in_dollars(read):
    fields = read(PLAIN)
    assert list(fields) == ["close", "dollar_volume"]
    assert fields["close"].rows["entity"].to_list() == ["A", "A", "B", "B"]
    assert values(fields["dollar_volume"]) == [50, 55, 40, 57]
    assert stamps(fields["close"])[:2] == ["2024-01-02 23:59:59", "2024-01-03 23:59:59"]


def test_the_order_of_rows_does_not_matter(read):
    header, *lines = PLAIN.splitlines()
    assert read("\n".join([header, *reversed(lines)]))["close"].rows.equals(read(PLAIN)["close"].rows)


def test_hourly_bars_are_read_in_their_zone_and_an_open_one_is_left_out(read):
    text = "time,symbol,close,volume\n" + "".join(f"2024-05-31 {hour}:00,A,{hour},1\n" for hour in range(17, 21))
    close = read(text, bar="1h", zone="America/New_York")["close"]
    assert stamps(close) == [f"2024-05-31 {hour}:59:59" for hour in (21, 22, 23)]
    assert "not closed yet" in close.notes[0]
    with pytest.raises(InputError, match='set bar = "1h"'):
        read(text)


def test_prices_are_adjusted_and_dollar_volume_is_not(read):
    text = "Date,Ticker,Open,Close,Adj Close,Volume\n2024-01-02,A,98,100,50,10\n2024-01-03,A,50,51,51,20\n"
    fields = read(text)
    assert [values(fields[name]) for name in ("open", "close", "dollar_volume")] == [[49, 50], [50, 51], [1000, 1020]]


def test_quote_volume_funding_and_headers_of_ones_own(read):
    fields = read(
        "day,id,last,quote_volume,funding_rate\n2024-01-02,A,7,99,-0.0001\n", headers={"name": "id", "close": "last"}
    )
    assert {name: values(batch) for name, batch in fields.items()} == {
        "close": [7],
        "dollar_volume": [99],
        "funding": [-1e-4],
    }


def test_names_stay_text(read):
    text = "date,symbol,close,volume\n" + "".join(f"2024-01-02,{name},1,1\n" for name in ("007", "A", "NA", "NULL"))
    assert read(text)["close"].rows["entity"].to_list() == ["007", "A", "NA", "NULL"]


def test_a_file_for_each_name(tmp_path):
    for name in ("A", "BRK.B"):
        (tmp_path / f"{name}.csv").write_text("date,close,volume\n2024-01-02,1,1\n", encoding="utf-8")
    close, _ = batches(PanelFile(path=tmp_path / "*.csv", benchmark="A"))
    assert close.rows["entity"].to_list() == ["A", "BRK.B"]


def test_a_price_carried_on_after_the_last_trade_is_no_bar(read):
    close = read(PLAIN + "2024-01-04,B,19,0\n2024-01-04,INDEX,5,0\n")["close"]
    assert values(close) == [10, 11, 20, 19, 5] and "1 of 6 rows" in close.notes[0]


def test_a_jump_that_may_be_a_split_is_noted(read):
    assert "B on 2024-01-04" in read(PLAIN + "2024-01-04,B,1.9,30\n")["close"].notes[0]


def test_repeats_count_once_and_conflicts_need_a_choice(read):
    assert values(read(PLAIN + "2024-01-02,A,10,5\n")["close"]) == [10, 11, 20, 19]
    for choice, kept in (("first", 10), ("last", 12)):
        assert values(read(PLAIN + "2024-01-02,A,12,5\n", duplicates=choice)["close"])[0] == kept


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PLAIN + "2024-01-02,A,12,5\n", "'A' has other values for 2024-01-02"),
        (PLAIN + "2024-01-04,A,-1,5\n", "is no price"),
        (PLAIN + "2024-01-04,A,1,-5\n", "is negative"),
        (PLAIN + "2024-01-04,,1,5\n", "give the row a name"),
        (PLAIN + ",A,1,5\n", "give the row a date"),
        (PLAIN.replace("volume", "size"), "headers.volume"),
        (PLAIN.replace("symbol", "who"), "headers.name"),
        (PLAIN.replace(",A,", ",AA,"), "no bars of the benchmark 'A'"),
        (PLAIN.replace("01-03", "01-09"), "every 168 hours"),
        ("date,symbol,close,volume\n2024-01-02,A,,1\n", "no row with a close"),
        ("date,symbol,close,volume\n", "no rows"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(read, text, words):
    with pytest.raises(InputError, match=words) as raised:
        read(text)
    assert "bars.csv" in str(raised.value)


def test_a_column_is_known_when_its_bar_closes_or_later(read):
    text = "date,symbol,score,known_at\n2024-01-02,A,1,2024-01-02 09:00\n2024-01-03,A,2,2024-01-05 09:00\n"
    assert stamps(read(text, PanelColumn, column="score")["value"]) == ["2024-01-02 23:59:59", "2024-01-05 09:00:00"]


def test_a_sparse_column_must_say_when_it_came_out(read):
    text = "date,symbol,score\n2023-03-31,A,1\n2023-06-30,A,2\n2023-09-30,A,3\n"
    with pytest.raises(InputError, match="delay_days"):
        read(text, PanelColumn, column="score")
    assert values(read(text, PanelColumn, column="score", is_timed=True)["value"]) == [1, 2, 3]


ODD = ["", "0", "-1", "NA", "inf", "1e308", "1e-320", "x", '"', "2024-01-02", "2024-01-02 10:00", "9999-12-31", "1,5"]
HEADERS = ["date", "symbol", "close", "volume", "open", "adj close", "funding", "known_at"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 7), st.sampled_from(ODD + HEADERS)), max_size=4),
    st.integers(4, 8),
    st.integers(1, 4),
)
def test_a_damaged_table_gives_sound_bars_or_an_input_error(tmp_path_factory, damage, width, height):
    rows = [[f"2024-01-0{day}", name, "10", "5", "9", "8", "0", "2024-02-01"] for name in "AB" for day in (2, 3)]
    cells = [list(HEADERS), *rows]
    for row, column, text in damage:
        cells[row][column] = text
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text("\n".join(",".join(row[:width]) for row in cells[: height + 1]), encoding="utf-8")
    for source in (PanelFile(path=path, benchmark="A"), PanelColumn(path=path, column="volume")):
        with suppress(InputError):
            for batch in batches(source):
                assert not any(batch.rows.null_count().row(0)) and batch.rows["value"].is_finite().all()
                assert batch.rows.select((pl.col("stamp") > pl.col("observed_at")).all()).item()
                assert batch.field not in ("close", "open") or (batch.rows["value"] > 0).all()
