"""The sources that a `[series.*]` table can name. Each is imported only when a study uses it."""

from pkgutil import resolve_name

from sources.model import suggestion
from sources.source import Source

_SOURCES: dict[str, str | type[Source]] = {
    "file": "sources.file:FileSource",
}


def source_named(name: str) -> type[Source]:
    if name not in _SOURCES:
        raise ValueError(f"unknown source {name!r}; {suggestion(name, _SOURCES)}")
    entry = _SOURCES[name]
    return resolve_name(entry) if isinstance(entry, str) else entry
