"""Printing. Whatever a user wrote is shown as text, never as markup or a control sequence."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

GRADE_STYLES = {"robust": "bold green", "promising": "yellow", "weak": "dim", "failed": "red"}
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str = "", style: str | None = None) -> None:
    _console().print(printable(text), style=style)


def cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    return f"{value:,}" if type(value) is int else printable(str(value)).replace("\n", " ")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Plain columns that are never cut short, so that ids can be copied and lines searched."""
    rows = list(rows)
    lines = [[cell(value) for value in row] for row in (header, *rows)]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(header))]
    numeric = [any(isinstance(row[column], int | float) for row in rows) for column in range(len(header))]

    def aligned(line: list[str]) -> str:
        gaps = [" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)]
        cells = (gap + text if right else text + gap for text, gap, right in zip(line, gaps, numeric, strict=True))
        return (indent + "  ".join(cells)).rstrip()

    say(aligned(lines[0]), "bold")
    sys.stdout.writelines(f"{aligned(line)}\n" for line in lines[1:])


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, and plain lines in a log. It goes to standard error, apart from the results."""
    console = _console(stderr=True)
    if not console.is_terminal:
        yield lambda message: console.print(printable(message))
        return
    with console.status("") as status:
        yield lambda message: status.update(Text(printable(message)))
