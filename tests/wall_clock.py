"""Setting the machine's clock, as a run and the book see it."""

from contextlib import ExitStack, contextmanager
from datetime import datetime
from unittest.mock import patch

READERS = (
    "miner.ingestion",
    "miner.results.book",
    "miner.workspace.clock",
    "miner.workspace.ledger",
    "sources.ingest.ingest",
)


@contextmanager
def clock_at(time):
    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return time

    with ExitStack() as patches:
        for module in READERS:
            patches.enter_context(patch(f"{module}.datetime", Stopped))
        yield
