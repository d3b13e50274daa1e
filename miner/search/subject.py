"""All that a worker is handed for one target: its development data, and nothing past the cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grid.layout import TargetDefinition
from miner.inspection.remarks import Remark
from miner.method import Method
from miner.search.features import Feature
from miner.search.splits import Block, split_of
from miner.targets.interface import Inspectable, Target


@dataclass(frozen=True)
class Subject:
    definition: TargetDefinition
    target: Target
    cut: int
    features: Mapping[str, Feature]
    of_own_data: frozenset[str]
    """The feature series that are made only from the target's own data, or from its kin.

    One with any other input is not among them, or adding the price to a series would lift the own-past controls.
    """
    method: Method
    remarks: Sequence[Remark] = ()
    seen: Sequence[tuple[int, int]] = ()
    """Stretches past the cut that were once development data, and so are no part of the holdout."""

    def under(self, method: Method) -> "Subject":
        return replace(self, target=self.target.under(method), method=method)

    @cached_property
    def target_remarks(self) -> list[Remark]:
        return self.target.remarks() if isinstance(self.target, Inspectable) else []

    def remarks_on(self, series: str) -> list[Remark]:
        """What the inspection has against this feature series and the target, or mended in them."""
        feature_inputs = self.features[series].definition.inputs
        target_inputs = [*self.definition.inputs, *(formula.name for formula in self.definition.formulas)]
        return [
            remark
            for remark in self._not_passed
            if remark.bears_on(feature_inputs, "feature") or remark.bears_on(target_inputs, "target")
        ]

    @cached_property
    def _not_passed(self) -> list[Remark]:
        return [remark for remark in (*self.remarks, *self.target_remarks) if remark.outcome != "passed"]

    @cached_property
    def blocks(self) -> list[Block]:
        return split_of(self.definition.protocol).blocks(self.target)

    @property
    def explored(self) -> Block:
        """What the screen sees and the rule is fitted on."""
        return self.blocks[0]

    @property
    def validation_blocks(self) -> list[Block]:
        return self.blocks[1:]
