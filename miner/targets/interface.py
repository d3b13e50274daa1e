"""What grading needs of a target. Each kind implements it, and nothing else knows which is which."""

import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self, runtime_checkable

import numpy as np
import polars as pl

from grid.timeline import DAY, Timeline, Times
from miner.cadence import Cadence
from miner.inspection.remarks import Remark
from miner.method import Method
from miner.stats.arrays import Codes, Floats, Integers, Mask, less
from miner.stats.foresight import News
from miner.stats.ranks import dense_codes
from miner.stats.spearman import Correlations, Variance
from miner.targets.units import Units

if TYPE_CHECKING:
    from miner.targets.dealing import Dealing
    from miner.targets.ranking.sample import Sample

YEAR = 365.2425 * DAY
WHOLE_YEAR_SHARE = 0.8
"""A year with less than this share of the usual number of periods has a hole in it."""
SEASONAL_CONTROLS = 12 + 2 * 2
"""Month dummies, and the sine and cosine of two harmonics."""


@dataclass(frozen=True)
class Leg:
    """Row i reads the feature of the entity `names[which[i]]`, times `sign`."""

    names: Sequence[str]
    which: Integers
    sign: float = 1.0

    def of_rows(self, rows: slice | Mask | Integers) -> "Leg":
        return Leg(self.names, self.which[rows], self.sign)


@dataclass(frozen=True)
class Rows:
    """Chances to act, ordered by period."""

    horizon: int
    start: Times
    end: Times
    outcome: Floats
    """NaN for a row whose window is unfinished or dropped. It is not tested, but a position may still be taken."""
    period: Integers
    """A day, a match week, a rebalance. Cuts, folds, placebo flips and leave-one-out move whole periods."""
    place: Integers
    """Where the target keeps the row, for its own use."""
    legs: Mapping[str, Sequence[Leg]]
    """For each way a timeline may be keyed, the legs that add up to a row's feature."""
    ranking: "Ranking"
    overlap: int = 1
    """How many periods an outcome spans. The screen takes one period in so many."""
    unit_cost: Floats | None = None
    """What a unit of each row costs to trade, where that differs from row to row."""

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: slice | Mask | Integers) -> Self:
        return type(self)(
            horizon=self.horizon,
            start=self.start[which],
            end=self.end[which],
            outcome=self.outcome[which],
            period=self.period[which],
            place=self.place[which],
            legs={key: [leg.of_rows(which) for leg in legs] for key, legs in self.legs.items()},
            ranking=self.ranking,
            overlap=self.overlap,
            unit_cost=None if self.unit_cost is None else self.unit_cost[which],
        )

    @cached_property
    def outcome_codes(self) -> Codes:
        return dense_codes(self.outcome)

    def screened(self) -> Mask:
        """The finished rows that do not overlap. Periods count from the sample's first, so new data keeps the phase."""
        return (self.period % self.overlap == 0) & ~np.isnan(self.outcome)


class Readings(typing.Protocol):
    """What some rows read of one series: each transform at each lag, lags varying fastest."""

    def each(self) -> Iterator[Floats]: ...

    def correlate_pooled(self, into: Correlations, block: Integers) -> None:
        """With the rows' outcomes, all ranked together."""


class Ranking(typing.Protocol):
    """Among which rows a feature and an outcome are ranked. The screen, the gauntlet and the rule all ask it."""

    def as_read(self, timeline: Timeline) -> Timeline:
        """What its rows read of a feature: the values as they are, or scores that need the feature's own past."""

    def sample(self, rows: Rows, feature: Floats) -> "Sample": ...

    def training(self, feature: Floats) -> Floats:
        """What a rule keeps of its training values."""

    def scores(self, training: Floats, feature: Floats, rows: Rows) -> Floats:
        """Centred mid-ranks, from -1 to 1; NaN where the feature is."""

    def has_few_values(self, training: Floats, few: int) -> bool: ...

    def correlate(self, rows: Rows, block: Integers, series: Iterable[tuple[Readings, Correlations]]) -> None:
        """Screen each series into its `Correlations`. `block` is each row's block of time, for the placebo."""

    def variance(self, found: Correlations) -> Variance: ...

    def labels(self, rows: Rows, leg: Leg) -> dict[str, pl.Series]:
        """The columns that `miner rows` needs to add, so that a reader can rank the rows alike."""


@dataclass(frozen=True)
class ByMember:
    """The parts that add up to a basket's payoffs: a line for each member, and a column for each period."""

    names: Sequence[str]
    gross: Floats
    exposure: Floats


@dataclass(frozen=True)
class Payoffs:
    """What a rule earned in each period in which its feature had a value. Periods do not overlap."""

    start: Times
    gross: Floats
    cost: Floats | None
    """None where nothing can be traded."""
    exposure: Floats
    """A row for each thing that the rule may merely be holding (the market; home sides; away sides), by period."""
    drift: Floats
    """What a unit of each exposure earned on average in this window."""
    per_year: float
    trades: int
    """How often a position was entered or left."""
    by_member: ByMember | None = None

    @property
    def net(self) -> Floats:
        return self.gross if self.cost is None else less(self.gross, 1.0, self.cost)

    def excess(self, drift: Floats | None = None) -> Floats:
        """The gross payoff beyond what the exposure alone would have earned."""
        excess = self.gross
        for earned, held in zip((self.drift if drift is None else drift).tolist(), self.exposure, strict=True):
            excess = less(excess, earned, held)
        return excess

    def excess_by_member(self) -> dict[str, Floats]:
        """Empty if it has no members."""
        if not (members := self.by_member):
            return {}
        return dict(zip(members.names, members.gross - self.drift * members.exposure, strict=True))


@dataclass(frozen=True)
class Confounders:
    """A line for each."""

    by_row: Floats
    by_period: Floats | None = None
    """Those that come first, if a period has many rows that share them. A column for each of its periods."""


@dataclass(frozen=True)
class Baseline:
    """One naive alternative. The rule beats it if `value` is above `threshold`."""

    name: str
    value: float
    threshold: float = 0.0


@dataclass(frozen=True)
class Obstacle:
    """Why a rule's payoff, as it is counted, could not have been had."""

    detail: str
    cure: str


@dataclass(frozen=True)
class Survivorship:
    value: float
    threshold: float
    passed: bool
    words: str


@dataclass(frozen=True)
class Periods:
    """Of each payoff: when its period ended, and what was held in it."""

    until: Times
    position: Floats | None
    """None where nobody says."""


@dataclass(frozen=True)
class Portrayal:
    """What a reader of this kind of target wants beside the common figures."""

    facts: Mapping[str, str] = field(default_factory=dict)
    curves: Mapping[str, Floats] = field(default_factory=dict)
    """Payoffs to draw beside the rule's, such as its baselines', for the same periods."""
    periods: Periods | None = None


@dataclass(frozen=True)
class Order:
    row: int
    """The upcoming row that it acts on."""
    instrument: str
    side: str
    size: float
    worst_odds: float | None = None


@dataclass(frozen=True, kw_only=True)
class Phrases:
    """The words in which a rule on this kind of target is told."""

    action: str
    """With room for a `side`, the `target` and the `span` of time: "{side} {target} for {span}"."""
    sides: tuple[str, str]
    """What a positive signal takes, and what a negative one does."""
    count: int
    unit: str
    """The horizon is `count` of these."""
    is_held: bool = False
    """Its positions are sized by the signal, in something that one might hold anyway."""
    ends: tuple[str, str] | None = None
    """Where a high feature lies and where a low one does, unless it is ranked among its training values."""
    readings: Mapping[str, str] = field(default_factory=dict)
    """By what a feature is keyed, how a row puts its legs together."""


@dataclass(frozen=True)
class Pace:
    screened_rows: float
    """A year, in the unit of the screen's n."""
    bets_a_day: float = 1.0
    can_enter_late: bool = True
    can_be_had: bool = True
    """False if `attainable` blocks every rule on it."""
    times_a_market: bool = False
    """Its rule sets a feature against its own past, and not one team or name against another."""


class Outcomes(typing.Protocol):
    """What there is to predict, and when. The screen needs nothing else."""

    @property
    def cadence(self) -> Cadence: ...

    @property
    def periods(self) -> Times:
        """When each period of the sample starts. A cut falls on one of these."""

    @property
    def data_through(self) -> int:
        """Rows that start before this time have earned their first payoff; later ones are still to come."""

    def rows(self, horizon: int) -> Rows:
        """Every row that has earned a payoff, overlapping ones too."""

    def controls(self, rows: Rows, *, own_past: bool) -> "Confounders":
        """`calendar_controls` first; with `own_past`, its past outcomes too."""

    def is_own_past(self, made_of: frozenset[str], *, of_own_data: bool) -> bool:
        """Whether a feature is made from this target's past outcomes."""

    def news(self, horizon: int, read: Callable[[Rows], Floats]) -> Iterable[News]:
        """A raw series, which `read` gives for any rows, beside the outcomes after and before each of its changes.

        There is one for each way of reading a change, and the leak test takes the worst.
        """

    def survivorship(self) -> Survivorship | None:
        """Whether its members look picked with hindsight; None if it has no members."""


class Trading(typing.Protocol):
    """What a signal earns. It has a value for each row: a score from -1 to 1, 0 to hold fire, NaN with no feature."""

    @property
    def cost_inputs(self) -> frozenset[str]:
        """What its costs are computed from, in the words of `FeatureSeries.made_of`. Empty if they are flat."""

    def payoffs(self, rows: Rows, signal: Floats) -> Payoffs:
        """`rows` are all the rows of a stretch of time."""

    def delayed(self, rows: Rows, signal: Floats) -> Payoffs | None:
        """The payoffs of one who acts a row late; None where that has no meaning."""

    def baselines(self, rows: Rows, signal: Floats, payoffs: Payoffs, random_p: float) -> list[Baseline]:
        """Empty if there is no bet. Chance is beaten when it does as well less than `random_p` of the time."""

    def obstacles(self, rows: Rows, signal: Floats, known_at: Times) -> list[Obstacle]:
        """Empty if the payoffs of these rows could have been had. `known_at` is when each row's feature came out."""


class Presentation(typing.Protocol):
    """What a reader is shown, and told to do next. No grade rests on it."""

    @property
    def units(self) -> Units: ...

    def phrases(self, horizon: int) -> Phrases: ...

    def pace(self, horizon: int) -> Pace: ...

    def portray(self, rows: Rows, signal: Floats, payoffs: Payoffs) -> Portrayal: ...

    def upcoming(self, horizon: int, as_of: int) -> Rows:
        """The rows that decide what to do next. They have no outcomes. Empty if the target's data is stale."""

    def orders(self, rows: Rows, signal: Floats) -> list[Order]: ...


class Target(Outcomes, typing.Protocol):
    """Outcomes that can be cut short, traded and presented."""

    @property
    def trading(self) -> Trading: ...

    @property
    def presentation(self) -> Presentation: ...

    @property
    def dealing(self) -> "Dealing": ...

    def before(self, time: int) -> Self:
        """The target with everything from `time` on taken away."""

    def under(self, method: Method) -> Self:
        """The target as it is traded with these constants."""


@runtime_checkable
class Inspectable(typing.Protocol):
    """A kind of target that checks its own data."""

    def remarks(self) -> list[Remark]:
        """One for each check, passed ones too. It is asked of the part before a cut, so it sees no holdout."""


def periods_a_year(starts: Times) -> float:
    """The pace of the years in which the data is whole. A break that comes every year counts, and a hole does not."""
    if len(starts) < 2:
        return 1.0
    elapsed = (starts - starts[0]) / YEAR
    year = elapsed[:-1].astype(np.int64)
    counts = np.bincount(year, minlength=int(elapsed[-1]) + 1)
    lengths = np.minimum(elapsed[-1] - np.arange(len(counts)), 1)
    # A median over periods, and not over years, so that no number of thin years can outvote the full ones.
    is_whole = counts >= WHOLE_YEAR_SHARE * np.median(counts[year]) * lengths
    return float(counts[is_whole].sum() / lengths[is_whole].sum())


def calendar_controls(times: Times) -> Floats:
    """Month dummies (which add up to a constant), two annual harmonics and a linear trend."""
    month = times.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64) % 12
    years = (times - times[:1]) / YEAR
    angles = 2 * np.pi * np.outer([1, 2], years)
    return np.vstack([month == np.arange(12)[:, None], np.sin(angles), np.cos(angles), years])


def without_the_season(controls: Floats) -> Floats:
    """For a feature that is the season. `controls` begin with `calendar_controls`, of which the trend stays."""
    return np.vstack([np.ones(controls.shape[1]), controls[SEASONAL_CONTROLS:]])
