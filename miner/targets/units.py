"""What the figures of a target are counted in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    words: str
    is_share: bool = False
    """It is stored as a fraction, and best read in percent."""


@dataclass(frozen=True)
class Units:
    payoff: Unit
    outcome: Unit
    """Its words follow "mean"."""
    periods: Unit
    """What payoffs are added up by."""


RETURN = Unit("return", is_share=True)
OF_A_STRATEGY = Units(payoff=Unit("returns on capital", is_share=True), outcome=RETURN, periods=Unit("periods"))
