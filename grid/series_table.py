"""A study's `[series.*]` table."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, SerializeAsAny, ValidationInfo, model_validator

from grid.formulas.parser import parse
from grid.keys import Distinct, Name, Timed, TransformName
from sources.own.members import TableSource
from sources.registry import source_named
from sources.source import Source

Names = Annotated[tuple[Name, ...], Field(min_length=1), Distinct]
MADE_OF_OTHERS = ("members", "formula")
"""The keys that take the place of `source`."""


class Series(Timed):
    source: SerializeAsAny[Source] | None = None
    family: Name | None = None
    transforms: Annotated[tuple[TransformName, ...], Distinct] = ()
    by: Name | None = None
    columns: Names | None = None
    only: Names | None = None
    members: Annotated[dict[Name, Name], Field(min_length=1)] | None = None
    formula: Annotated[str, AfterValidator(lambda text: parse(text).text)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _hand_the_source_its_keys(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        if made_by := next((key for key in MADE_OF_OTHERS if key in given), None):
            known = cls.allowed_keys()
            if others := [key for key in given if key in known and key not in (made_by, "family", "transforms")]:
                raise ValueError(
                    f"`{others[0]}` cannot go with `{made_by}`, whose series bring their own data and timing"
                )
            return given
        if isinstance(given.get("source"), Source):
            return given
        if "source" not in given:
            raise ValueError('`source` is missing; for a file of your own, write source = "file"')
        return cls.with_source(source_named(str(given["source"])), given, info)

    @model_validator(mode="after")
    def _family_and_transforms_go_together(self) -> Self:
        if bool(self.family) != bool(self.transforms):
            raise ValueError(
                "a feature needs both `family` and `transforms`; a series that is only a target has neither"
            )
        return self

    @model_validator(mode="after")
    def _is_split_one_way(self) -> Self:
        if not self.by and not self.columns:
            if self.only:
                raise ValueError("`only` chooses among the members of a group; add `by` or `columns`")
            return self
        if not isinstance(self.source, TableSource):
            raise ValueError("`by` and `columns` split a file or a frame; to group other series, use `members`")
        if self.columns and (self.by or self.source.column):
            raise ValueError("give `by` and `column` for a long file, or `columns` alone for a wide one")
        return self

    @property
    def timing_is_sure(self) -> bool:
        return self.source is not None and self.source.knows_its_timing and self.clock is None and self.dated is None
