"""The gauntlet: everything that is measured of a survivor, on development data only."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain

from grid.layout import CALENDAR, LISTED_DATES, SEASON
from grid.specs import Spec
from grid.timeline import DAY, Times
from miner.inspection.remarks import Remark
from miner.inspection.windows import remarks_on_news
from miner.search.backtest import Backtest, backtest_of
from miner.search.evidence import Evidence
from miner.search.rule import Rule, Trade, trade
from miner.search.stability import calendar_thirds, walk_forward
from miner.search.subject import Subject
from miner.stats import hac
from miner.stats.arrays import brief
from miner.stats.controls import Controls, PeriodControls
from miner.stats.foresight import NO_FORESIGHT, Foresight, foresight_of
from miner.targets.interface import YEAR, Confounders, Obstacle, without_the_season
from miner.targets.ranking.sample import Sample

COST_LOOKALIKE = 0.8
"""A feature whose ranks follow the costs this closely is their input, whatever it is said to be made of."""


@dataclass(frozen=True)
class Fitted:
    sample: Sample
    rule: Rule
    trades: list[Trade]
    """One for each of the subject's blocks."""

    @property
    def scored(self) -> Trade:
        return self.trades[-1]


def fit(subject: Subject, spec: Spec) -> Fitted:
    feature, rows = subject.features[spec.series], subject.explored.rows(spec.horizon)
    values, known_at = feature.read(rows, spec)
    sample = rows.ranking.sample(rows, values)
    # The direction is the stated one, or else the screen's, so that no later test can pass by agreeing with another.
    direction = spec.sign or sample.correlations_by_phase()[0]
    rule = Rule.of(sample.training(), direction, subject.method)
    explored = Trade.of(rule, subject.explored.target, rows, values, known_at)
    later = [trade(rule, block.target, block.rows(spec.horizon), feature, spec) for block in subject.validation_blocks]
    return Fitted(sample, rule, [explored, *later])


def backtest(subject: Subject, scored: Trade) -> Backtest:
    trading, random_p = subject.target.trading, subject.definition.protocol.random_timing_p
    baselines = trading.baselines(scored.rows, scored.signal, scored.payoffs, random_p)
    return backtest_of(scored.payoffs, trading.delayed(scored.rows, scored.signal), baselines, subject.method)


def _held_fixed(confounders: Confounders, sample: Sample, *, is_the_season: bool) -> Controls | PeriodControls:
    kept, every_row = sample.kept, confounders.by_row
    columns = every_row[:, kept] if isinstance(kept, slice) else every_row.take(kept, axis=1)
    if confounders.by_period is None:
        return Controls(without_the_season(columns) if is_the_season else columns)
    shared = confounders.by_period.take(sample.rows.period[sample.periods[:-1]], axis=1)
    return PeriodControls(without_the_season(shared) if is_the_season else shared, columns, sample.periods)


class Gauntlet:
    """For one target. It keeps what its specs share."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._survivorship = subject.target.survivorship()
        self._columns: dict[tuple[int, bool], Confounders] = {}
        self._foresights: dict[tuple[str, int, str, int], tuple[Foresight, list[Remark]]] = {}
        self._last_controls: tuple[Hashable, Controls | PeriodControls] | None = None
        self._remarks_on = cache(subject.remarks_on)

    def measure(self, spec: Spec) -> Evidence:
        subject, feature = self._subject, self._subject.features[spec.series]
        fitted = fit(subject, spec)
        sample, direction, rows = fitted.sample, fitted.rule.direction, fitted.sample.rows
        lags = hac.regression_lags(rows.overlap, len(sample.periods) - 1)
        folds = walk_forward(sample, subject.method)
        weakest_rho, weakest_p = sample.weakest_without_a_period(direction)
        years = (len(sample.periods) - 1) / fitted.scored.payoffs.per_year
        bets_a_day = len(rows) * spec.horizon / rows.overlap / max(years, 1e-9) * DAY / YEAR
        foresight, on_its_news = self._foresight(spec)
        return Evidence(
            foresight=foresight,
            explored_years=years,
            breadth=max(bets_a_day, 1.0),
            direction=direction,
            hac_t=hac.slope_t(sample.scores, sample.outcome, sample.periods, lags),
            controlled_t=self._controls(spec, sample).slope_t(sample.scores, sample.outcome, sample.periods, lags),
            phases=sample.correlations_by_phase(),
            thirds=calendar_thirds(sample),
            folds=folds,
            oos_excess=sum(fold.value * fold.rows for fold in folds) / max(sum(fold.rows for fold in folds), 1),
            weakest_rho=weakest_rho,
            weakest_p=weakest_p,
            backtest=backtest(subject, fitted.scored),
            late_inputs=_count_late(fitted.trades[0].known_at[sample.kept], rows.start, spec.lag * DAY),
            causal=bool(feature.causal[feature.number_of(spec.transform)]),
            shared_with_costs=self._shared_with_costs(spec, sample),
            survivorship=self._survivorship,
            validated_horizons=self._validated_horizons(spec),
            remarks=self._remarks_on(spec.series) + on_its_news,
            obstacles=self._obstacles(fitted),
        )

    def _obstacles(self, fitted: Fitted) -> list[Obstacle]:
        """The scored block may be too short to hold a rare loss, so those before it are asked too."""
        for each in reversed(fitted.trades):
            if found := each.obstacles(self._subject.target):
                return found
        return []

    def _foresight(self, spec: Spec) -> tuple[Foresight, list[Remark]]:
        """Of the series before any transform, at the shortest lag. No horizon or slow transform dilutes a leak here."""
        subject, feature = self._subject, self._subject.features[spec.series]
        if feature.definition.timing_is_sure and set(feature.definition.inputs) <= set(subject.definition.inputs):
            return NO_FORESIGHT, []  # it is worked out from the target's own past
        made_of = feature.definition.made_of
        if CALENDAR in made_of and LISTED_DATES not in made_of:
            return NO_FORESIGHT, []  # a rule of the calendar knows nothing, though a list may be made with hindsight
        has_levels = feature.timeline.levels is not None
        lag = min(spec.lag, *subject.definition.lags)
        key = (spec.series, lag, "", 0) if has_levels else (spec.series, lag, spec.transform, spec.horizon)
        if key not in self._foresights:
            target = subject.explored.target
            if has_levels:
                # A formula can dilute a leak as a transform can, so each of its inputs is asked too.
                asked = [feature, *feature.inputs]
                readers = [partial(each.levels, lag=lag) for each in asked]
            else:
                readers = [partial(feature.values, lag=lag, transform=spec.transform)]
            foresights, suspect = [], []
            # One at a time, since a basket has some for each member.
            for news in chain.from_iterable(target.news(spec.horizon, read) for read in readers):
                foresights.append(foresight_of(news))
                if remarks_on_news(feature.definition.inputs, [news]):
                    suspect.append(news)
            worst = max(foresights, key=lambda each: each.t_of_the_whole, default=NO_FORESIGHT)
            self._foresights[key] = worst, remarks_on_news(feature.definition.inputs, suspect)
        return self._foresights[key]

    def _shared_with_costs(self, spec: Spec, sample: Sample) -> list[str] | None:
        if not (inputs := self._subject.target.trading.cost_inputs):
            return None
        declared = inputs & self._subject.features[spec.series].definition.made_of
        return sorted(declared or (inputs if abs(sample.cost_correlation()) > COST_LOOKALIKE else ()))

    def _controls(self, spec: Spec, sample: Sample) -> Controls | PeriodControls:
        """Specs that follow one another often have the same rows."""
        subject = self._subject
        made_of = subject.features[spec.series].definition.made_of
        own_past = not subject.target.is_own_past(made_of, of_own_data=spec.series in subject.of_own_data)
        if (shared := (spec.horizon, own_past)) not in self._columns:
            # Specs come horizon by horizon, and a large basket's controls take hundreds of megabytes for each.
            self._columns = {key: kept for key, kept in self._columns.items() if key[0] == spec.horizon}
            self._columns[shared] = subject.explored.target.controls(
                subject.explored.rows(spec.horizon), own_past=own_past
            )
        kept = sample.kept
        key = (*shared, SEASON in made_of, (kept.start, kept.stop) if isinstance(kept, slice) else kept.tobytes())
        if not self._last_controls or self._last_controls[0] != key:
            self._last_controls = None  # freed before the next are made
            self._last_controls = key, _held_fixed(self._columns[shared], sample, is_the_season=SEASON in made_of)
        return self._last_controls[1]

    def _validated_horizons(self, spec: Spec) -> dict[int, float]:
        feature, correlations = self._subject.features[spec.series], {}
        for block in self._subject.validation_blocks:
            for horizon in self._subject.definition.horizons:
                if horizon != spec.horizon:
                    rows = block.rows(horizon)
                    values = feature.values(rows, spec.lag, spec.transform)
                    correlations[horizon] = rows.ranking.sample(rows, values).correlation()
        return correlations


@brief
def _count_late(known_at: Times, start: Times, lag: int) -> int:
    late = 0
    for row in range(len(start)):
        late += known_at[row] >= start[row] - lag
    return late


def run_gauntlet(subject: Subject, specs: Sequence[Spec]) -> list[Evidence]:
    gauntlet = Gauntlet(subject)
    return [gauntlet.measure(spec) for spec in specs]
