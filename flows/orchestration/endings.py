"""How a flow run ends in the UI: its name, its state and its message.

An automation hears of a state by its name. The manual's alert expects `Failed`, `Crashed` and `Stale`.
"""

import logging
from collections.abc import Sequence
from typing import Any

from prefect import State, get_client
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from flows.orchestration.occasion import Occasion
from flows.orchestration.runner import Parcel, log
from flows.terminal.printing import printable
from sources.words import some_of

LONGEST_NAME = 250


def note_in_the_name(note: str) -> None:
    """In place of any earlier note, since the running flow keeps the name that it began with."""
    if note:
        _rename(f"{flow_run.name}, {note}")


def _rename(name: str) -> None:
    with get_client(sync_client=True) as client:
        client.set_flow_run_name(flow_run.id, printable(name)[:LONGEST_NAME])


def completed(result: object, sentences: Sequence[str], stale: Sequence[str], *, replay: bool = False) -> State[Any]:
    name = "Completed"
    if stale:
        name, sentences = "Stale", [*sentences, f"Stale: {some_of(stale)}."]
    message = printable(" ".join(filter(None, sentences)))
    return Completed(name="Replayed" if replay else name, message=message, data=Parcel(result))


def failed(error: Exception, occasion: Occasion) -> State[Any]:
    """The name gives the reason too: a page that was opened before a quick failure never loads its log."""
    log(str(error), logging.ERROR)
    note_in_the_name(": ".join(filter(None, [occasion.label, str(error)])))
    message = printable(f"{occasion.notice} {error}".strip())
    return Failed(name="ReplayFailed" if occasion.replay else "Failed", message=message, data=error)


def refused(error: Exception, run_name: str) -> State[Any]:
    """For a bad parameter. Whoever typed it is watching, and nobody else need be alerted."""
    log(str(error), logging.ERROR)
    _rename(run_name)
    return Failed(name="Refused", message=printable(str(error)), data=error)
