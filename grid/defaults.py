"""A study's `[defaults]` table: the keys that its series share."""

from collections.abc import Mapping
from typing import Any

from grid.keys import Timed
from grid.series_table import MADE_OF_OTHERS
from sources.model import suggestion
from sources.own.calendar import Calendar
from sources.own.file import FileSource
from sources.public.adapter import Adapter
from sources.registry import source_named
from sources.tables.keys import SeriesKeys

Keys = Mapping[str, Any]

_OF_ONE_FILE = {
    "path",
    "member",
    "sheet",
    "table",
    "header_row",
    "by",
    "columns",
    "only",
    "column",
    "where",
    "known_at",
    "date_column",
    "time_column",
}
"""Where the defaults name a file or a frame, these describe that one alone."""


def with_defaults(series: Keys, defaults: Keys) -> dict[str, Any]:
    allowed = Timed.allowed_keys() | FileSource.allowed_keys() | _OF_ONE_FILE | {"source", "transforms"}
    for key in defaults:
        if key not in allowed:
            raise ValueError(f"defaults: {key!r} is no key that series can share; {suggestion(str(key), allowed)}")
    return {
        name: _taken_by(keys, defaults) | dict(keys) if isinstance(keys, Mapping) else keys
        for name, keys in series.items()
    }


def _taken_by(keys: Keys, defaults: Keys) -> dict[str, Any]:
    wanted = {"transforms"} if "family" in keys else set()
    if not any(key in keys for key in MADE_OF_OTHERS):
        wanted |= _keys_of_own_data(keys.get("source", defaults.get("source", "file")))
        names_its_own = "path" in keys or not isinstance(keys.get("source", ""), str)
        if names_its_own and ("path" in defaults or not isinstance(defaults.get("source", ""), str)):
            wanted -= _OF_ONE_FILE
        if "column" in keys:
            wanted -= {"columns"}
        if "columns" in keys:
            wanted -= {"column", "by"}
    return {key: value for key, value in defaults.items() if key in wanted}


def _keys_of_own_data(source: Any) -> set[str]:
    """A public source or a calendar takes none: a clock meant for files would overrule its publisher's own."""
    of_any = Timed.allowed_keys() | {"source"}
    splitting = {"by", "columns", "only"}
    if not isinstance(source, str):
        return of_any | splitting | SeriesKeys.allowed_keys()
    try:
        kind = source_named(source)
    except ValueError:
        return {"source"}  # The series' own check says which one is wrong.
    if issubclass(kind, Adapter | Calendar):
        return {"source"}
    if kind is FileSource:
        return of_any | splitting | kind.allowed_keys()
    return of_any | (kind.allowed_keys() - _OF_ONE_FILE)
