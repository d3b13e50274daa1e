"""A study, as the user writes it in TOML."""

import json
import re
import tomllib
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ModelWrapValidatorHandler, PrivateAttr, ValidationError, model_validator

from grid.calendars.layout import with_calendars
from grid.catalogue import Catalogue, resolve
from grid.defaults import with_defaults
from grid.games.table import Games, lay_out_games
from grid.hypotheses import HypothesisTable, lay_out_with_hypotheses
from grid.keys import Axes, Name
from grid.layout import Layout
from grid.pairs import Pair
from grid.panels.table import Panel, lay_out_panels
from grid.protocol import Protocol
from grid.series_table import Series
from grid.strategies import Strategies, lay_out_strategies
from grid.target_table import COST_FORMS, Target
from sources.errors import InputError
from sources.model import Model, suggestion
from sources.paths import user_path

BUILT_IN = Path(__file__).parent / "builtin"
MAX_SPECS = 5_000_000
MAX_STUDY_BYTES = 10_000_000


def fit_for_a_folder(name: str) -> str:
    if not re.fullmatch(r"\w([\w .-]{0,58}\w)?", name):
        raise ValueError(
            f"{name!r} names the results folder, so use up to 60 letters, digits, spaces, '.', '-' and '_'"
        )
    return name


class Study(Model):
    name: Annotated[str, AfterValidator(fit_for_a_folder)]
    grid: Axes = Axes()
    protocol: Protocol = Protocol()
    defaults: dict[str, Any] = {}
    series: dict[Name, Series] = {}
    targets: dict[Name, Target] = {}
    pairs: tuple[Pair, ...] = ()
    hypotheses: tuple[HypothesisTable, ...] = ()
    games: dict[Name, Games] = {}
    panels: dict[Name, Panel] = {}
    strategies: dict[Name, Strategies] = {}

    _given: Any = PrivateAttr()
    _file: Path | None = PrivateAttr(None)
    _is_record: bool = PrivateAttr(False)

    @model_validator(mode="wrap")
    @classmethod
    def _remember_the_wording(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(given, dict) and all(isinstance(given.get(key), dict) for key in ("series", "defaults")):
            given = given | {"series": with_defaults(given["series"], given["defaults"]), "defaults": {}}
        study = validate(given)
        study._given = given
        return study

    @property
    def file(self) -> Path | None:
        """Where it was loaded from."""
        return self._file

    @property
    def is_record(self) -> bool:
        """It was laid out from the ledger, so its sources may be stand-ins, and must not be read."""
        return self._is_record

    @property
    def written(self) -> str:
        """Its keys as JSON, from which its grid can be laid out again. A source given as an object becomes a file."""
        return json.dumps({**self._given, "series": {name: self._written(name) for name in self.series}}, default=str)

    def _written(self, name: str) -> dict[str, Any]:
        entry, keys = self.series[name], self._given["series"][name]
        if not isinstance(keys, dict) or not isinstance(keys.get("source", ""), str):
            keys = entry.model_dump(exclude={"source"}, exclude_unset=True) | {"source": "file", "path": name}
        if entry.by or entry.columns:
            # With its members named, the grid needs no file.
            return dict(keys, only=list(self.catalogue.groups[name]))
        return dict(keys)

    @cached_property
    def catalogue(self) -> Catalogue:
        return resolve(self.series)

    @cached_property
    def layout(self) -> Layout:
        """Each kind of table adds its part."""
        layout = lay_out_with_hypotheses(
            self.catalogue, self.targets, self.pairs, self.hypotheses, self.grid, self.protocol
        )
        layout = with_calendars(layout)
        layout += lay_out_games(self.games, self.grid, self.protocol)
        layout += lay_out_panels(self.panels, self.protocol)
        layout += Layout(strategies=lay_out_strategies(self.strategies, layout.targets, self.protocol))
        return layout

    @model_validator(mode="after")
    def _has_a_workable_grid(self) -> Self:
        layout = self.layout
        for named in (layout.feeds, layout.features, layout.targets):
            for name, uses in Counter(item.name for item in named).items():
                if uses > 1:
                    raise ValueError(f"the name {name!r} is used twice; rename one")
        count = layout.spec_count()
        if not count and not layout.strategies:
            raise ValueError(
                "nothing would be tested: a study needs a feature, a target and a [[pairs]] table joining them, "
                "or a [[hypotheses]] table"
            )
        if count > MAX_SPECS:
            raise ValueError(
                f"the grid has {count:,} specs and the limit is {MAX_SPECS:,}; narrow the [[pairs]] or the [grid]"
            )
        return self


def built_in_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}


def study_path(study: str | Path) -> Path:
    """A study is a file, or the name of a built-in one."""
    path, built_in = user_path(study), built_in_studies()
    if path.is_file():
        return path.absolute()
    if str(study) in built_in:
        return built_in[str(study)]
    raise InputError(
        f"{study}: no such study file or built-in study; of the built-in ones, {suggestion(str(study), built_in)}"
    )


def load_study(study: str | Path) -> Study:
    path = study_path(study)
    if path.stat().st_size > MAX_STUDY_BYTES:
        raise InputError(f"{path}: a study file may be at most {MAX_STUDY_BYTES // 10**6} MB; is this a data file?")
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: a study is TOML, which must be saved as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    loaded = parse_study(written, folder=path.parent, called=str(path))
    loaded._file = path
    return loaded


def parse_study(
    written: dict[str, Any], *, folder: Path | None = None, called: str = "study", is_record: bool = False
) -> Study:
    try:
        study = Study.model_validate(written, context={"folder": folder or Path.cwd()})
    except ValidationError as error:
        problems = [_in_words(problem) for problem in error.errors() if not _only_follows(problem)]
        more = [f"and {len(problems) - 10} more"] if len(problems) > 10 else []
        raise InputError(f"{called}: " + "\n  ".join(problems[:10] + more)) from None
    study._is_record = is_record
    return study


def _only_follows(problem: Any) -> bool:
    """A list whose items were refused is then also too short."""
    return bool(problem["type"] == "too_short" and len(problem["input"]) >= problem["ctx"]["min_length"])


def _in_words(problem: Any) -> str:
    keys = [part for part in problem["loc"] if part not in COST_FORMS]
    where = ".".join(str(key + 1 if isinstance(key, int) else key) for key in keys)
    if problem["type"] == "value_error":
        what = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        what = "this key is required"
    else:
        what = f"{problem['msg'].replace('tuple', 'list').replace('Tuple', 'List')}, not {problem['input']!r:.80}"
    return f"{where}: {what}" if where else what
