"""What a panel's files call their names, and prices with a minus sign. All data is synthetic."""

import pytest

from sources.errors import InputError
from sources.panels.column import PanelColumn
from sources.panels.file import PanelFile
from tests.sources.panels.test_panel_file import batches


def closes(path, **keys):
    rows = next(batch.rows for batch in batches(PanelFile(path=path, **keys)) if batch.field == "close")
    return dict(rows.group_by("entity", maintain_order=True).agg("value").rows())


def write(path, *rows):
    path.write_text("date,name,close,volume,id\n" + "".join(f"{row}\n" for row in rows), encoding="utf-8")
    return path


def test_a_name_that_every_file_shares_is_no_name(tmp_path):
    for coin, close in (("A", 1), ("B", 2)):
        write(tmp_path / f"{coin}.csv", f"2024-01-02,2781,{close},5", f"2024-01-03,2781,{close},5")
    assert closes(tmp_path / "*.csv", benchmark="A") == {"A": [1, 1], "B": [2, 2]}


def test_the_files_of_one_name_keep_it(tmp_path):
    for day in (2, 3):
        write(tmp_path / f"{day}.csv", f"2024-01-0{day},A,{day},5")
    assert closes(tmp_path / "*.csv", benchmark="A") == {"A": [2, 3]}


def test_two_stocks_of_one_name_are_told_apart_and_not_merged(tmp_path):
    rows = [f"2024-01-{day},Acme,{stock}.5,5,{stock}" for day in range(10, 20) for stock in (11, 12)]
    with pytest.raises(InputError, match=r'tells them apart; set headers.name = "id"$'):
        closes(write(tmp_path / "bars.csv", *rows), benchmark="Acme")


def test_an_odd_space_makes_no_second_name(tmp_path):
    path = write(tmp_path / "bars.csv", "2024-01-02,BRK B,1,5", "2024-01-03,BRK\u00a0B,2,5")
    assert closes(path, benchmark="BRK B") == {"BRK B": [1, 2]}


def test_a_minus_sign_may_mark_a_quote(tmp_path):
    path = write(tmp_path / "bars.csv", "2024-01-02,A,10,5,-1", "2024-01-03,A,-11,5,", "2024-01-04,A,-12,5,")
    with pytest.raises(InputError, match='negative_prices = "quotes"'):
        closes(path, benchmark="A")
    assert closes(path, benchmark="A", negative_prices="quotes") == {"A": [10, 11, 12]}


def test_a_column_with_no_value_is_refused(tmp_path):
    with pytest.raises(InputError, match="no value in column 'id'"):
        batches(PanelColumn(path=write(tmp_path / "bars.csv", "2024-01-02,A,10,5,"), column="id"))
    with pytest.raises(InputError, match="no value in column 'volume'"):
        closes(write(tmp_path / "bars.csv", "2024-01-02,A,10,,"), benchmark="A")
