"""Questions of money: could the payoff be had, and is anything left of it?"""

from miner.checklist.baselines import baselines_in_words
from miner.checklist.case import Case, FeatureCase, Reply, StrategyCase


def costs(case: Case) -> Reply:
    gross, cost = case.backtest.annual_gross, case.backtest.annual_cost
    if isinstance(case, StrategyCase) and "costs" in case.unsaid:
        remedy = "returns after costs, and `--net` to say so; or `--untradable`"
        return Reply(False, "nothing says that costs were taken off its returns", remedy=remedy)
    if cost is None:
        return Reply(None, "there is nothing to trade")
    if gross <= 0:
        words = "it earns nothing even before costs take their part"
    elif cost > 0:
        words = f"costs take {cost / gross:.1%} of its payoff; it breaks even at {gross / cost:.2g} times as much"
    else:
        words = "it earns something, and no further costs are charged"
    return Reply(gross > cost, words, gross - cost, 0)


def cost_collinearity(case: FeatureCase) -> Reply:
    if (shared := case.evidence.shared_with_costs) is None:
        return Reply(None, "costs are flat" if case.is_edge else "there is nothing to trade")
    if shared:
        inputs = " and ".join(name.replace("_", " ") for name in shared)
        return Reply(False, f"the feature is made from {inputs}, which also sets the costs", len(shared), 0)
    return Reply(True, "the feature is no input of the cost model", 0, 0)


def baselines(case: Case) -> Reply:
    if isinstance(case, StrategyCase) and "baselines" in case.unsaid:
        remedy = "`--benchmark COLUMN`; or `--benchmark none`, if it holds no market and earns no interest"
        return Reply(False, "it has no benchmark, so it may only be holding the market", remedy=remedy)
    if not (each := case.backtest.baselines):
        return Reply(None, "there is no bet to compare")
    beaten = sum(baseline.value > baseline.threshold for baseline in each)
    words = baselines_in_words({baseline.name: (baseline.value, baseline.threshold) for baseline in each})
    return Reply(beaten == len(each), words, beaten, len(each))


def attainable(case: Case) -> Reply:
    if not case.is_edge:
        return Reply(None, "there is nothing to trade")
    if obstacles := case.obstacles:
        return Reply(False, obstacles[0].detail, len(obstacles), 0, obstacles[0].cure)
    return Reply(True, "its payoff is counted at prices that could be had", 0, 0)
