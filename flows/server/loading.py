"""Importing Prefect quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """What is made meanwhile lasts as long as the process, so the garbage collector need never look at it.

    Prefect's models are a million such objects. Walking them again and again took a third of the import, and the exit.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
