import sqlite3
from contextlib import closing

from flows.server.database import FILE_NAME, Database


def execute(folder, statement):
    with closing(sqlite3.connect(folder / FILE_NAME, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def test_a_later_workspace_starts_with_the_schema_and_none_of_the_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "user"))
    first, later = tmp_path / "first", tmp_path / "later"
    first.mkdir(), later.mkdir()
    Database(first).prepare()
    execute(first, "create table flow_run (name)")
    Database(first).mark_as_made()
    execute(first, "insert into flow_run values ('private')")

    for folder in (first, later):
        Database(folder).prepare()
        Database(folder).mark_as_made()
    assert execute(first, "select * from flow_run") == [("private",)]
    assert execute(later, "select * from flow_run") == []
