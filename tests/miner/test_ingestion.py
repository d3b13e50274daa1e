"""What an ingest points out."""

import polars as pl
import pytest

from miner.results.arrivals import notes_on
from sources.ingest import Arrival
from tests.fake_services.games import league
from tests.miner.targets.games.bench import GamesLab
from tests.miner.targets.panels.bench import PanelLab


def notes_of(lab, feed):
    return [note for arrival in lab.ingest() if arrival.name == feed for note in arrival.notes]


@pytest.mark.parametrize(
    ("keys", "misspelt"),
    [({"team": "home"}, "home"), ({"game": "id"}, "id"), ({"home": "home", "away": "away"}, "away")],
)
def test_a_team_or_game_that_the_league_lacks(tmp_path, keys, misspelt):
    games = league(seasons=1)
    rows = games.select("id", "date", "home", "away", value="tip", known_at="date")
    lab = GamesLab(tmp_path).nfl(games).own("right", rows, **keys)
    lab.own("wrong", pl.concat([rows, rows.head(1).with_columns(pl.lit("Typo").alias(misspelt))]), **keys)
    right, (wrong,) = (arrival.notes for arrival in lab.ingest()[1:])
    assert not right and wrong.startswith("1 of its keys") and "Typo" in wrong


def test_a_name_that_the_panel_lacks(tmp_path):
    lab = PanelLab(tmp_path, names=12, days=60).bars()
    (tmp_path / "x.csv").write_text("date,symbol,x\n2018-01-02,N000,1\n2018-01-02,Typo,2\n")
    lab.keys["columns"] = {"x": {"path": "x.csv", "delay_days": 0}}
    (note,) = notes_of(lab, "coins.columns.x")
    assert note.startswith("1 of its keys") and note.endswith("'Typo'")


def test_notes_that_differ_only_in_counts_share_a_line_and_those_to_act_on_do_not():
    arrivals = [
        Arrival(name, changed=n, notes=[f"{n:,} of 9,000 rows are left out", f"-99 occurs {n} time(s); set missing"])
        for name, n in (("a", 1), ("b", 2000))
    ]
    assert notes_on(arrivals) == [
        "a: 1 of 9,000 rows are left out; likewise b",
        "a: -99 occurs 1 time(s); set missing",
        "b: -99 occurs 2000 time(s); set missing",
        "a, b: 2,001 changed values stored as new versions, known from now; if you mended them, run `miner ingest` "
        "with `--restate a`, and likewise for the others",
    ]
