"""Judging a series of payoffs, whatever made them."""

from dataclasses import dataclass, replace

from miner.method import Method
from miner.search.allowance import lags_for
from miner.search.breadth import Spread, spread_of
from miner.stats import hac, performance
from miner.stats.arrays import less, total_of
from miner.targets.interface import Baseline, Payoffs

BEST_PERIODS_REMOVED = 5


@dataclass(frozen=True)
class Backtest:
    periods: int
    per_year: float
    trades: int
    t: float
    """Of the gross payoff, in excess of what its exposure alone would have earned."""
    gross_sharpe: float
    excess_sharpe: float
    skew: float
    kurtosis: float
    annual_gross: float
    annual_excess_without_best: float
    baselines: list[Baseline]
    spread: Spread | None = None
    """Over a basket's members."""
    annual_cost: float | None = None
    net_t: float | None = None
    net_sharpe: float | None = None
    net_sharpe_late: float | None = None
    late_t: float | None = None
    late_share: float | None = None
    """Of its excess payoff, what is left when each position is entered a row late."""


def backtest_of(payoffs: Payoffs, late: Payoffs | None, baselines: list[Baseline], method: Method) -> Backtest:
    """`late` is what the same positions earn when entered a row late, where that has a meaning."""
    excess, per_year, lags = payoffs.excess(), payoffs.per_year, lags_for(payoffs, method)
    years = max(len(excess), 1) / per_year
    skew, kurtosis = performance.skew_and_kurtosis(excess)
    backtest = Backtest(
        periods=len(excess),
        per_year=per_year,
        trades=payoffs.trades,
        t=hac.payoff_t(excess, lags),
        gross_sharpe=performance.sharpe(payoffs.gross, per_year),
        excess_sharpe=performance.sharpe(excess, per_year),
        skew=skew,
        kurtosis=kurtosis,
        annual_gross=total_of(payoffs.gross) / years,
        annual_excess_without_best=performance.total_without_best(excess, BEST_PERIODS_REMOVED) / years,
        baselines=baselines,
        spread=spread_of(payoffs.excess_by_member(), lags),
    )
    if payoffs.cost is not None:
        backtest = replace(
            backtest,
            annual_cost=total_of(payoffs.cost) / years,
            net_t=hac.payoff_t(less(excess, 1.0, payoffs.cost), lags),
            net_sharpe=performance.sharpe(payoffs.net, per_year),
        )
    if late is not None:
        late_excess, on_time = late.excess(), total_of(excess)
        backtest = replace(
            backtest,
            late_t=hac.payoff_t(late_excess, lags),
            late_share=total_of(late_excess) / on_time if on_time > 0 else 1.0,
            net_sharpe_late=None if late.cost is None else performance.sharpe(late.net, per_year),
        )
    return backtest
