"""A study's `[targets.*]` table."""

from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from grid.keys import Name
from grid.layout import Membership
from grid.outcome_keys import OutcomeKeys

COST_FORMS = ("of all", "by member")
"""They show in the place of an error, and are no keys of the user's."""
Cost = Annotated[float, Field(ge=0, le=10_000)]
Costs = Annotated[
    Annotated[Cost, Tag("of all")] | Annotated[dict[Name, Cost], Tag("by member")],
    Discriminator(lambda given: "by member" if isinstance(given, dict) else "of all"),
]


class Target(OutcomeKeys):
    series: Name
    target_class: Name = Field(alias="class")
    cost_bps: Costs | None = None
    cost: Costs | None = None
    """Of a difference, in its own units."""
    tradable: bool = True
    adjusted: bool = False
    separately: bool = False

    @model_validator(mode="before")
    @classmethod
    def _volatility_is_untradable(cls, given: Any) -> Any:
        is_volatility = isinstance(given, dict) and given.get("kind") == "volatility"
        return {"tradable": False} | given if is_volatility else given

    @model_validator(mode="after")
    def _cost_is_stated(self) -> Self:
        if self.kind == "volatility":
            if self.cost_bps is not None or self.cost is not None or self.tradable:
                raise ValueError("realised volatility cannot be traded; leave out its cost and `tradable`")
        elif self.kind == "difference" and self.cost_bps is not None:
            raise ValueError("a difference has no basis points; give `cost`, in the series' own units")
        elif self.kind != "difference" and self.cost is not None:
            raise ValueError('`cost` is for kind = "difference"; give `cost_bps`')
        elif self.tradable == (self.costs is None):
            raise ValueError(f"give either `{self.cost_key}` (the cost of one trade, one way) or `tradable = false`")
        return self

    @property
    def cost_key(self) -> str:
        return "cost" if self.kind == "difference" else "cost_bps"

    @property
    def costs(self) -> float | dict[str, float] | None:
        return self.cost if self.kind == "difference" else self.cost_bps

    def cost_of(self, membership: Membership | None) -> float | None:
        if not isinstance(self.costs, dict):
            return self.costs
        if membership and membership.name in self.costs:
            return self.costs[membership.name]
        return self.costs["default"]
