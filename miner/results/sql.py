"""SQL over a workspace. DuckDB is handed tables in memory and denied all files, so a query can change nothing."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from miner.holdout.budget import spent_holdouts
from miner.results.book import Book
from miner.results.runs import Results, runs_of, studies_in
from miner.results.schemas import TABLES
from miner.workspace.entries import LOOKS, MANUAL_TRIALS
from miner.workspace.home import Workspace
from miner.workspace.trials import batches, tested_specs
from sources.errors import InputError

_SEALED_OFF: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}
_QUERIES = ("SELECT", "EXPLAIN", "MULTI")  # DuckDB expands a PIVOT into several statements


def _stacked(name: str, runs: Sequence[Results]) -> pl.DataFrame:
    """One table of many runs, each row with its study and run."""
    table, files = TABLES[name], [each.file(f"{name}.parquet") for each in runs if not each.predates(name)]
    folders = [file.parent for file in files]
    paths = [file.as_posix() for file in files]  # as polars gives them back, on Windows too
    rows = table.frame().with_columns(file=pl.lit(""))
    if files:
        rows = pl.scan_parquet(
            paths,
            schema=table.dtypes,
            missing_columns="insert",
            extra_columns="ignore",
            include_file_paths="file",
            glob=False,
            hive_partitioning=False,
        ).collect()
    labels = {"study": [folder.parents[1].name for folder in folders], "run_id": [folder.name for folder in folders]}
    origin = {
        label: pl.col("file").replace_strict(paths, values, return_dtype=pl.String) for label, values in labels.items()
    }
    return rows.select(**origin | {column: pl.col(column) for column in table.columns})


def _latest(name: str, workspace: Workspace) -> pl.DataFrame:
    return _stacked(name, [Results.latest(workspace, study) for study in studies_in(workspace)])


def _every(name: str, workspace: Workspace) -> pl.DataFrame:
    return _stacked(name, [each for study in studies_in(workspace) for each in runs_of(workspace, study)])


def _past_findings(workspace: Workspace) -> pl.DataFrame:
    runs = _every("run", workspace).select("study", "run_id", "as_of", "replay")
    return runs.join(_every("findings", workspace), on=["study", "run_id"], maintain_order="left_right")


VIEWS: dict[str, Callable[[Workspace], pl.DataFrame]] = {name: partial(_latest, name) for name in TABLES}
VIEWS |= {
    "runs": partial(_every, "run"),
    "past_findings": _past_findings,
    "trials": lambda workspace: tested_specs(workspace.ledger),
    "batches": lambda workspace: batches(workspace.ledger),
    "manual_trials": lambda workspace: workspace.ledger.table(MANUAL_TRIALS),
    "looks": lambda workspace: workspace.ledger.table(LOOKS),
    "reads": spent_holdouts,
    "book": lambda workspace: Book.of(workspace).positions,
    "live_record": lambda workspace: Book.of(workspace).record,
    "live_payoffs": lambda workspace: Book.of(workspace).payoffs,
}


def run_query(workspace: Workspace, query: str) -> pl.DataFrame:
    workspace.require_existing()
    # Only views that the query names are loaded. One that names none, such as SHOW TABLES, is given them all.
    named = VIEWS.keys() & set(re.findall(r"\w+", query.lower()))
    try:
        with duckdb.connect(config=_SEALED_OFF) as connection:
            statements = connection.extract_statements(query)
            if len(statements) != 1 or statements[0].type.name not in _QUERIES:
                raise InputError("give one query that only reads, such as SELECT; results cannot be changed")
            connection.execute("SET TimeZone = 'UTC'; SET lock_configuration = true")
            for name in named or VIEWS:
                connection.register(name, VIEWS[name](workspace))
            return _as_frame(connection.sql(query))
    except duckdb.Error as error:
        views = f"\nThe views are {', '.join(VIEWS)}." if isinstance(error, duckdb.CatalogException) else ""
        raise InputError(f"the query failed. {error}{views}") from None
    except pl.exceptions.PolarsError:
        raise InputError("the query gives a column of a type that no frame can hold; cast it to VARCHAR") from None


def _as_frame(answer: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    """What Python has no value for becomes text: an interval, which may count in months, and a date like infinity."""
    answer = _as_text(answer, [kind == "INTERVAL" for kind in answer.types])
    frame = answer.pl()
    beyond = [
        bool(re.search("DATE|TIMESTAMP", str(kind))) and _leaves_the_calendar(column.to_arrow())
        for kind, column in zip(answer.types, frame, strict=True)
    ]
    return _as_text(answer, beyond).pl() if any(beyond) else frame


def _as_text(answer: duckdb.DuckDBPyRelation, chosen: Sequence[bool]) -> duckdb.DuckDBPyRelation:
    if not any(chosen):
        return answer
    columns = []
    for place, (name, is_chosen) in enumerate(zip(answer.columns, chosen, strict=True), 1):
        expression = f"#{place}::VARCHAR" if is_chosen else f"#{place}"
        columns.append(duckdb.SQLExpression(expression).alias(name))
    return answer.select(*columns)


def _leaves_the_calendar(column: pa.Array) -> bool:
    try:
        if pa.types.is_nested(column.type):
            column.to_pylist()
        else:
            pc.min_max(column).as_py()
    except (OverflowError, ValueError):
        return True
    return False
