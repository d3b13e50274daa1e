"""Telling the user how far a long task has come."""

import time
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

Progress = Callable[[str], None]
Item = TypeVar("Item")
SECONDS_BETWEEN_COUNTS = 1.0


def counted_off(items: Collection[Item], progress: Progress, words: str) -> Iterator[Item]:
    """`words` has a place for the count, as in "Read {} series". A quick task says nothing, so no log is flooded."""
    told_at = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - told_at >= SECONDS_BETWEEN_COUNTS:
            progress(words.format(f"{done:,} of {len(items):,}"))
            told_at = time.monotonic()
