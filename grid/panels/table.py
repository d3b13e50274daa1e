"""A study's `[panels.*]` table, and the layout that it makes."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from pkgutil import resolve_name
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, ValidationInfo, model_validator

from grid.cadences import DEFAULTS
from grid.keys import Distinct, Name, Timed, TransformName
from grid.layout import FeatureSeries, Layout, OfOneFeed, TargetDefinition
from grid.panels.features import IDEAS, BarFeature, ColumnFeature
from grid.protocol import Protocol
from grid.strictness import Setting, Stricter
from grid.transforms.recipes import Transform
from sources.fetching import Feed
from sources.model import Model, suggestion
from sources.panels.bars import BAR_LENGTHS, PanelSource
from sources.source import Source, StudyPath

PANEL_DEFAULTS = Protocol(
    validate_share=0.2,
    holdout_share=0.2,
    holdout="manual",
    undecided_fails=True,
    # The cap grows with the names. A narrow panel needs this floor: t ≥ 3 in a short block takes a high Sharpe ratio.
    max_sharpe=20.0,
    read_together=True,
)
DEFAULT_HORIZONS = {"1d": ("1d", "3d", "7d"), "1h": ("16h", "24h"), "1mo": ("1mo", "3mo")}
HOURS_IN = {"h": 1, "d": 24, "mo": 30 * 24}
_SOURCES = {"file": "sources.panels.file:PanelFile", "binance": "sources.panels.binance:BinanceArchive"}


def _hours(span: str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d{0,3})(h|d|mo)", span)):
        raise ValueError(f"{span!r} is no span of time; write hours, days or months, as in '16h', '7d' or '3mo'")
    return int(match[1]) * HOURS_IN[match[2]]


def _valid_span(span: object) -> str:
    _hours(span if isinstance(span, str) else repr(span))
    return str(span)


def _valid_feature(text: str) -> str:
    idea, colon, window = text.partition(":")
    if idea not in IDEAS:
        raise ValueError(f"unknown feature {idea!r}; {suggestion(idea, IDEAS)} A column of yours goes under `columns`")
    return f"{idea}:{_valid_span(window)}" if colon else idea


Span = Annotated[str, BeforeValidator(_valid_span)]
BasisPoints = Annotated[float, Field(ge=0, le=10_000)]


class Column(Timed):
    """A column of the user's, from the panel's own files unless it has a `path`."""

    path: StudyPath | None = None
    known_at: str | None = None
    transforms: Annotated[tuple[TransformName, ...], Field(min_length=1), Distinct] = ("level",)


def _by_name(columns: Any) -> Any:
    is_names = isinstance(columns, list | tuple) and all(isinstance(name, str) for name in columns)
    return {name: {} for name in columns} if is_names else columns


@dataclass(frozen=True, kw_only=True)
class PanelDefinition(OfOneFeed, TargetDefinition):
    per_day: float
    """Bars."""
    benchmark: str
    min_history_days: int
    min_dollar_volume: float
    min_names: int
    exclude: tuple[str, ...]
    fee_bps: float
    spread_bps: float
    delisting_loss: float
    adjusted: bool
    is_local: bool


class Panel(Model):
    source: SerializeAsAny[PanelSource]
    horizons: Annotated[tuple[Span, ...], Field(min_length=1)] | None = None
    start: date | None = None
    revised: bool | None = None

    min_history_days: Annotated[int, Field(ge=1, le=3650, strict=True)] = 30
    min_dollar_volume: Annotated[float, Field(ge=0)] = 1_000_000
    min_names: Annotated[int, Field(ge=3, strict=True)] = 10
    exclude: tuple[Name, ...] = ()

    cost_bps: BasisPoints | None = None
    fee_bps: BasisPoints = 10
    spread_bps: BasisPoints = 20
    delisting_loss: Annotated[float, Field(ge=0, le=1)] | None = None
    """What a name that leaves may have lost after its last close, as a share of it. Unsaid, all."""
    adjusted: bool = False
    """The prices allow for payouts, so that falls on a schedule are true losses."""

    features: tuple[Annotated[str, AfterValidator(_valid_feature)], ...] = tuple(IDEAS)
    columns: Annotated[dict[Name, Column], BeforeValidator(_by_name)] = {}

    @model_validator(mode="before")
    @classmethod
    def _hand_the_source_its_keys(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict) or isinstance(given.get("source"), Source):
            return given
        if (named := str(given.get("source", ""))) not in _SOURCES:
            raise ValueError('a panel needs source = "file" or source = "binance"')
        if isinstance(spans := given.get("horizons"), list) and any(_hours(_valid_span(span)) % 24 for span in spans):
            given = {"bar": "1h"} | given
        if isinstance(spans, list) and spans and all(str(span).endswith("mo") for span in spans):
            given = {"bar": "1mo"} | given
        if named == "file" and "cost_bps" in given and not given.get("min_dollar_volume"):
            given = given | {"needs_volume": False}
        return cls.with_source(resolve_name(_SOURCES[named]), given, info)

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.cost_bps is not None and {"fee_bps", "spread_bps"} & self.model_fields_set:
            raise ValueError("give either a flat `cost_bps`, or `fee_bps` and `spread_bps`")
        for name, column in self.columns.items():
            if self.source.host and not column.path:
                raise ValueError(f"column {name!r} needs a `path`, since the panel itself comes from no file")
        return self

    @property
    def per_day(self) -> float:
        return timedelta(days=1) / BAR_LENGTHS[self.source.bar]

    def bars_in(self, span: str) -> int:
        if span.endswith("mo") != (self.source.bar == "1mo"):
            raise ValueError(f'{span!r}: spans in months, such as "3mo", go with bar = "1mo", and no others do')
        bars, left = divmod(timedelta(hours=_hours(span)), BAR_LENGTHS[self.source.bar])
        if left:
            raise ValueError(f'{span!r} is no whole number of daily bars; use days, or hourly bars with bar = "1h"')
        return bars


def lay_out_panels(panels: Mapping[str, Panel], protocol: Protocol) -> Layout:
    return sum((_lay_out(name, panel, protocol.over(_defaults(panel))) for name, panel in panels.items()), Layout())


def _defaults(panel: Panel) -> Protocol:
    if panel.source.bar == "1mo":
        return PANEL_DEFAULTS.model_copy(update={"min_rows": DEFAULTS["monthly"].min_rows})
    return PANEL_DEFAULTS


def _lay_out(name: str, panel: Panel, protocol: Protocol) -> Layout:
    target = _definition(name, panel, protocol)
    feeds, features = [Feed(name, panel.source)], _bar_features(panel, target)
    for header, column in panel.columns.items():
        feed = Feed(f"{name}.columns.{header}", _column_source(panel, header, column), column.timing())
        recipes = tuple(Transform.parse(text) for text in column.transforms)
        feeds.append(feed)
        features.append(
            ColumnFeature(
                name=feed.name,
                family="columns",
                feed=feed.name,
                transforms={recipe.name: recipe.identity for recipe in recipes},
                revised=panel.revised if column.revised is None else column.revised,
                recipes=recipes,
                panel=name,
            )
        )
    return Layout(feeds, features, [target], {name: features})


def _column_source(panel: Panel, header: str, column: Column) -> Source:
    from sources.panels.column import PanelColumn
    from sources.panels.long_table import LongTableKeys

    keys = {"path": column.path} if column.path else panel.source.model_dump(include=set(LongTableKeys.model_fields))
    is_timed = column.delay_days is not None or column.first_seen
    return PanelColumn.model_validate(keys | {"column": header, "known_at": column.known_at, "is_timed": is_timed})


def _bar_features(panel: Panel, target: PanelDefinition) -> list[FeatureSeries]:
    spans: dict[str, dict[int, str]] = {}
    for feature in panel.features:
        idea, _, window = feature.partition(":")
        usual = IDEAS[idea].monthly_windows if target.cadence == "monthly" else IDEAS[idea].windows
        spans.setdefault(idea, {}).update({panel.bars_in(span): span for span in ([window] if window else usual)})
    return [
        BarFeature(
            name=f"{target.name}.{idea}",
            family=IDEAS[idea].family,
            feed=target.feed,
            key=idea,
            transforms={span: f"{bars} bars" for bars, span in windows.items()},
            # A trade is a settled fact. `revisions` still counts the bars that change between ingests.
            revised=bool(panel.revised),
            made_of=IDEAS[idea].made_of,
            timing_is_sure=True,
            windows={span: bars for bars, span in windows.items()},
            per_day=target.per_day,
            horizons=target.horizons,
        )
        for idea, windows in spans.items()
    ]


def _definition(name: str, panel: Panel, protocol: Protocol) -> PanelDefinition:
    fee, spread = (panel.fee_bps, panel.spread_bps) if panel.cost_bps is None else (panel.cost_bps, 0.0)
    settings = {
        "fee_bps": Setting(fee, Stricter.WHEN_HIGHER),
        "spread_bps": Setting(spread, Stricter.WHEN_HIGHER),
        "min_history_days": Setting(panel.min_history_days, Stricter.NEITHER_WAY),
        "min_dollar_volume": Setting(panel.min_dollar_volume, Stricter.NEITHER_WAY),
        "min_names": Setting(panel.min_names, Stricter.NEITHER_WAY),
        "benchmark (as a checksum)": Setting(zlib.crc32(panel.source.benchmark.encode()), Stricter.NEITHER_WAY),
        "exclude (as a checksum)": Setting(zlib.crc32(repr(sorted(panel.exclude)).encode()), Stricter.NEITHER_WAY),
        # Release 0.1.0 registered a cap of 0.3 for every panel, and its end loosens nobody's study.
        "max_rho": Setting(min(protocol.max_rho, 0.3), Stricter.WHEN_LOWER),
    }
    # To say it for the first time states a fact about the file. To lower it afterwards is looser.
    if panel.delisting_loss is not None:
        settings["delisting_loss"] = Setting(panel.delisting_loss, Stricter.WHEN_HIGHER)
    is_monthly = panel.source.bar == "1mo"
    return PanelDefinition(
        name=name,
        target_class="panel",
        feed=name,
        key="relative return",
        horizons=tuple(sorted({panel.bars_in(span) for span in panel.horizons or DEFAULT_HORIZONS[panel.source.bar]})),
        lags=(0,),
        protocol=protocol,
        start=panel.start,
        settings=settings,
        cadence="monthly" if is_monthly else "daily",
        # Monthly orders deal at the close that a feature has read, so a payoff that lives in one row may be a bounce.
        timing_is_sure=not is_monthly,
        per_day=panel.per_day,
        benchmark=panel.source.benchmark,
        min_history_days=panel.min_history_days,
        min_dollar_volume=panel.min_dollar_volume,
        min_names=panel.min_names,
        exclude=panel.exclude,
        fee_bps=fee,
        spread_bps=spread,
        delisting_loss=1.0 if panel.delisting_loss is None else panel.delisting_loss,
        adjusted=panel.adjusted,
        is_local=not panel.source.host,
    )
