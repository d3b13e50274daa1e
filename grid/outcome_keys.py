"""The keys of a `[targets.*]` table that say what its series holds, and where its sample and its holdout lie."""

from datetime import date
from itertools import pairwise
from typing import Literal, Self

from pydantic import model_validator

from sources.model import Model
from sources.units import ReturnUnit

Kind = Literal["price", "yield", "return", "difference", "volatility"]


class OutcomeKeys(Model):
    kind: Kind = "price"
    unit: ReturnUnit | None = None
    start: date | None = None
    end: date | None = None
    holdout_from: date | None = None

    @model_validator(mode="after")
    def _returns_have_a_unit(self) -> Self:
        if self.kind == "return" and not self.unit:
            raise ValueError('returns need their `unit`: "percent" if 1% is written 1.0, or "fraction" if it is 0.01')
        if self.unit and self.kind != "return":
            raise ValueError('`unit` is for a series of returns; add kind = "return", or leave it out')
        return self

    @model_validator(mode="after")
    def _dates_are_in_order(self) -> Self:
        stated = [(key, getattr(self, key)) for key in ("start", "holdout_from", "end") if getattr(self, key)]
        for (earlier_key, earlier), (later_key, later) in pairwise(stated):
            if later <= earlier:
                raise ValueError(f"`{later_key}` ({later}) must come after `{earlier_key}` ({earlier})")
        return self
