"""Saying why the first run after an install is slow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

Progress = Callable[[str], None]


class _Notice(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress, self._stage, self._has_compiled = progress, "", False

    def show(self, stage: str) -> None:
        self._stage = stage
        self._progress(f"{stage} (slow this once, while it compiles)" if self._has_compiled else stage)

    def on_start(self, _: event.Event) -> None:
        if not self._has_compiled:
            self._has_compiled = True
            self.show(self._stage)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def noting_compilation(progress: Progress) -> Iterator[Progress]:
    """numba sends no event for code that it loads from its cache."""
    notice = _Notice(progress)
    with event.install_listener("numba:compile", notice):
        yield notice.show
