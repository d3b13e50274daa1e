"""Naming several things in a message."""

from collections.abc import Sequence


def some_of(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
