"""How the id of a series or target is spelt: its inputs' ids and its key, or for a group those of all its members."""

from collections.abc import Iterable

_AFTER_A_PART = "|"


def is_whole(member_id: str) -> bool:
    """Whether it is the id of a group that is taken as one."""
    return member_id.endswith(_AFTER_A_PART)


def single_ids(member_id: str) -> list[str]:
    return member_id.split(_AFTER_A_PART)[:-1] if is_whole(member_id) else [member_id]


def id_of_a_whole(ids: Iterable[str]) -> str:
    return "".join(each + _AFTER_A_PART for each in sorted(ids))


def id_of_a_single(input_ids: list[str], key: str) -> str:
    return f"{'+'.join(input_ids)}/{key}"


def inputs_and_key(member_id: str) -> tuple[list[str], str]:
    input_ids, _, key = member_id.partition("/")
    return input_ids.split("+"), key
