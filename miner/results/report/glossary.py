"""What each term means: in the report, when a reader points at it, and in docs/glossary.md, which this prints."""

GLOSSARY = {
    "The search": {
        "spec": "One feature, target, horizon and lag.",
        "family": "A kind of feature.",
        "horizon": "How far ahead the outcome reaches.",
        "lag": "The feature's age when used, in days.",
        "registered": "Specs recorded before any test.",
        "tested": "Specs with enough data.",
        "rho": "The rank correlation of feature and outcome.",
        "p": "How often noise looks this strong.",
        "q": "The false-discovery rate at which it passes.",
        "survivors": "Specs whose q passed. Noise leaves some too.",
        "findings": "Survivors, grouped by series and target.",
        "placebo": "The same search on randomly flipped outcomes.",
        "trials": "All ideas tested in this workspace.",
        "kin": "The same data in another form.",
        "reach": "The smallest Sharpe ratio found four times in five.",
        "hypothesis": "One idea, stated in advance with its sign.",
        "basket": "Many markets, tested as one target.",
        "panel": "Many names, ranked against each other.",
    },
    "Grades and tags": {
        "robust": "It passed every question, and unseen data agrees.",
        "promising": "Nothing fatal was found, but it is unconfirmed.",
        "weak": "It failed a fatal question, or its holdout.",
        "failed": "It has lost a better grade.",
        "tradable": "It has a price to deal at.",
        "untradable": "It has no price to deal at.",
        "baseline_only": "It predicts games, but is no bet.",
        "tilt": "Hold more or less than you otherwise would.",
        "stale": "Expected data has stopped arriving.",
        "history": "Old data that expects no update.",
        "blocks": "A doubt about the data prevents a robust grade.",
        "mended": "A fault in the data was safely repaired.",
        "noted": "An oddity that changes no grade.",
    },
    "Periods": {
        "development": "The data that chose the finding. It flatters.",
        "explore": "A panel's first block, which picks the rule.",
        "validate": "A panel's second block, which scores it.",
        "holdout": "The newest data. It is sealed, and read once.",
        "cut": "Where the holdout begins.",
        "forward": "Data that came after the rule was frozen.",
        "replay": "A run as of a past date.",
    },
    "Figures": {
        "payoff": "What the rule earned, summed without compounding.",
        "Sharpe ratio": "Yearly payoff divided by yearly volatility.",
        "gross Sharpe": "The Sharpe ratio before costs.",
        "net Sharpe": "The Sharpe ratio after costs.",
        "one row late": "The net Sharpe ratio of acting late.",
        "rule t": "The payoff beyond mere exposure, in standard errors.",
        "luck bar": "The t expected of the luckiest worthless trial.",
        "t needed": "The t that rules out luck.",
        "deflated Sharpe": "The confidence that it beats the luckiest trial.",
        "alpha": "The payoff that a benchmark does not explain.",
        "forward ratio": "How strongly new data favours the forecast over nothing.",
        "of its peak": "That ratio, over its highest value.",
        "fifth": "One of five groups, sorted by the feature.",
        "fold": "A stretch tested by a rule fitted earlier.",
        "neighbourhood": "Nearby lags and horizons. A lone peak is suspect.",
    },
    "After the grade": {
        "edge": "A robust finding that can be traded.",
        "signal": "What an edge says to do next.",
        "book": "All signals, netted at equal risk.",
        "live record": "What published signals would have earned.",
    },
    "Backtests from elsewhere": {
        "best by luck": "The Sharpe ratio expected of the luckiest worthless variant.",
        "needed to pass": "The Sharpe ratio that luck rarely beats.",
        "adjusted p": "How often any worthless variant looks this good.",
        "SPA p": "Hansen's test that no variant beats the benchmark.",
        "PBO": "How often the winner ranks below the median elsewhere.",
        "years to convince": "The record needed at this Sharpe ratio.",
    },
    "Questions": {
        "fatal": "Failing it makes a finding weak.",
        "blocking": "Failing it holds a finding at promising.",
        "sample_size": "Are there enough rows and trades?",
        "preregistration": "Was it recorded first, and never loosened?",
        "multiplicity": "Does it pass, counting every spec tested?",
        "luck": "Does it beat the luckiest worthless idea?",
        "autocorrelation": "Does it hold on overlapping rows?",
        "phase": "Does it hold from any starting row?",
        "out_of_sample": "Does it pay when fitted on the past?",
        "regimes": "Does it hold in each third?",
        "single_observations": "Does it survive losing its best periods?",
        "neighbours": "Does it hold at nearby lags and horizons?",
        "confounders": "Is it more than season, trend and past outcomes?",
        "costs": "Is anything left after costs?",
        "cost_collinearity": "Is the feature unrelated to the costs?",
        "baselines": "Does it beat the naive alternatives?",
        "look_ahead": "Was every input known in time?",
        "revisions": "Are the values as first published?",
        "survivorship": "Was nothing dropped with hindsight?",
        "inputs": "Is the data what it claims?",
        "attainable": "Could one have dealt at these prices?",
        "foresight": "Is the series free of future knowledge?",
        "timing": "Does it survive acting late?",
        "breadth": "Do most of a basket's members agree?",
    },
}


def as_markdown() -> str:
    lines = ["# Glossary", "", "<!-- python -m miner.results.report.glossary > docs/glossary.md -->"]
    for heading, terms in GLOSSARY.items():
        lines += ["", f"## {heading}", ""]
        lines += [f"**{term}**: {meaning}\\" for term, meaning in terms.items()]
        lines[-1] = lines[-1].removesuffix("\\")
    return "\n".join(lines)


if __name__ == "__main__":
    print(as_markdown())
