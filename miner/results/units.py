"""A finding's units, as rows of `details`."""

from collections.abc import Iterable, Mapping
from typing import Any

from miner.targets.units import Unit, Units

SECTION = "unit"
PERCENT = 100.0
UNSTATED = Units(payoff=Unit("payoffs"), outcome=Unit("outcome"), periods=Unit("periods"))
"""Of a run that was published before units were."""


def unit_details(units: Units) -> list[dict[str, Any]]:
    """`value` is what a figure is multiplied by to be printed."""
    return [
        {"section": SECTION, "label": name, "text": unit.words, "value": PERCENT if unit.is_share else 1.0}
        for name, unit in vars(units).items()
    ]


def units_in(details: Iterable[Mapping[str, Any]]) -> Units:
    stated = {row["label"]: Unit(row["text"], row["value"] == PERCENT) for row in details if row["section"] == SECTION}
    return Units(**stated) if stated else UNSTATED
