"""What an ingest noticed, in words. A group's members would each say the same, and share a line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from miner.results.wording import counted
from sources.ingest import Arrival
from sources.words import some_of

BY_COMMAND = "run `miner ingest` with `--restate {}`"
IN_PYTHON = "pass restate={!r}"
_COUNT = re.compile(r"(?<![^ ])\d[\d,]*(?= )")


def notes_on(arrivals: Sequence[Arrival], how_to_restate: str = BY_COMMAND) -> list[str]:
    return [*_of_the_sources(arrivals), *_of_changes(arrivals, how_to_restate)]


def _of_the_sources(arrivals: Sequence[Arrival]) -> Iterator[str]:
    """Notes that differ only in their counts are given once, with the first series' counts."""
    alike: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for arrival in arrivals:
        for note in arrival.notes:
            asks_for_action = ";" in note  # and its figures may then be what the user must look up
            alike[note if asks_for_action else _COUNT.sub("#", note)].append((arrival.name, note))
        for note in _warnings_of(arrival):
            alike[note].append((arrival.name, note))
    for said in alike.values():
        names, notes = zip(*said, strict=True)
        if len(set(notes)) == 1:
            yield f"{some_of(names)}: {notes[0]}"
        else:
            yield f"{names[0]}: {notes[0]}; likewise {some_of(names[1:])}"


def _warnings_of(arrival: Arrival) -> Iterator[str]:
    yield from arrival.troubles
    if arrival.retimed_from:
        yield f"its timing was {arrival.retimed_from}; `known_at` is derived anew, and grades built on it are void"


def _of_changes(arrivals: Sequence[Arrival], how_to_restate: str) -> Iterator[str]:
    for remote in (False, True):
        if changed := {each.name: each.changed for each in arrivals if each.changed and each.remote == remote}:
            note = f"{counted(sum(changed.values()), 'changed value')} stored as new versions, known from now"
            if not remote:
                note += f"; if you mended them, {how_to_restate.format(next(iter(changed)))}"
            if not remote and len(changed) > 1:
                note += ", and likewise for the others"
            yield f"{some_of(list(changed))}: {note}"
    if restated := {each.name: each.restated for each in arrivals if each.restated}:
        yield f"{some_of(list(restated))}: {counted(sum(restated.values()), 'date')} restated"
