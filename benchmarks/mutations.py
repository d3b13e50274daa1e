"""Break the statistics on purpose, one line at a time in a copy of the checkout, and see whether a test notices.

python -m benchmarks.mutations [WORD ...]
"""

# ruff: noqa: E501  (a mutation a line)

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
STATS, RULE, HOLDOUT = "miner/stats", "miner/search/test_rule.py", "miner/holdout/test_reads.py"
PIPELINE, TRIALS = "miner/test_pipeline.py", "miner/workspace/test_trials.py"
CHECKLIST = "miner/checklist/test_questions.py"
TIMELINE, WATCH = "grid/test_timeline.py", "miner/holdout/test_watch.py"

# What is broken, in which file, the right and the wrong text, and the tests that should notice.
MUTATIONS = [
    ("as-of join admits equal times", "grid/transforms/windows.py", "times[row] - lags[lag]", "times[row] - lags[lag] + 1", TIMELINE),
    ("stale features live on", "grid/transforms/windows.py", " and time <= expires_at[low - 1]", "", TIMELINE),
    ("revisions reach back", "grid/timeline.py", "[0, *revising_entries, len(last_row)]", "[0, len(last_row)]", TIMELINE),
    ("lag ignored by the screen", "miner/search/screen.py", "FeatureReadings(feature, rows, lags)", "FeatureReadings(feature, rows, [0] * len(lags))", PIPELINE),
    ("lag ignored by the gauntlet", "miner/search/features.py", "entries_at_lags(rows, [lag])", "entries_at_lags(rows, [0])", PIPELINE),
    ("as-of ignored by the store", "sources/store/vintages.py", 'wanted &= pl.col("known_at") <= as_of', "pass", PIPELINE),
    ("delay ignored", "sources/release.py", "days=self.delay_days or 0", "days=0", "sources/store/test_vintages.py"),
    ("development reaches the cut", "miner/targets/prices/target.py", "searchsorted(self.struck, time))", 'searchsorted(self.struck, time, "right"))', PIPELINE),
    ("the cut moves back", "miner/holdout/cuts.py", "else max(own, stored)", "else own", PIPELINE),
    ("overlapping rows are screened", "miner/targets/interface.py", "self.period % self.overlap == 0", "self.period >= 0", PIPELINE),
    ("ties are not averaged", "miner/stats/ranks.py", "2 * smaller + tied", "2 * smaller + 1", STATS),
    ("the smaller p of the two", "miner/stats/spearman.py", "rho**2).max(axis=0)", "rho**2).min(axis=0)", STATS),
    ("withdrawn specs leave the family", "miner/search/screen.py", " + past.withdrawn", "", TRIALS),
    ("q is not monotone", "miner/stats/false_discovery.py", "np.minimum.accumulate(scaled[::-1])[::-1]", "scaled", STATS),
    ("the rule's sign is flipped", "miner/search/rule.py", "-1 if correlation < 0 else 1", "1 if correlation < 0 else -1", RULE),
    ("volatility sees the next move", "miner/targets/prices/trading.py", "np.append(np.nan, self.outcomes.step[:-1])", "self.outcomes.step", RULE),
    ("no volatility floor", "miner/targets/prices/trading.py", "min_samples=1) / 2", "min_samples=1) / 200", RULE),
    ("costs are halved", "miner/targets/prices/outcome_kinds.py", "float = 1e-4", "float = 5e-5", RULE),
    ("no embargo", "miner/search/stability.py", "_rows_over_before(rows.end, periods, rows.start[begin])", "begin", RULE),
    ("folds keep their mean", "miner/search/stability.py", "0.0, centred(outcome)", "0.0, outcome", RULE),
    ("HAC without lags", "miner/search/gauntlet.py", "hac.regression_lags(rows.overlap, len(sample.periods) - 1)", "0", RULE),
    ("the larger payoff t", "miner/stats/hac.py", "math.sqrt(max(plain,", "math.sqrt(min(plain,", STATS),
    ("leave-one-out takes the best", "miner/targets/ranking/sample.py", "if sign > 0 else", "if sign < 0 else", RULE),
    ("manual trials do not count", "miner/workspace/trials.py", "return self.distinct + self.manual", "return self.distinct", TRIALS),
    ("no luck bar", "miner/search/splits.py", "max(self.protocol.min_dev_t, expected_best(search.trials))", "self.protocol.min_dev_t", CHECKLIST),
    ("the lead is the strongest, pass or fail", "miner/checklist/findings.py", "(len(lead.failures), -lead.dev_t)", "-lead.dev_t", CHECKLIST),
    ("the Sharpe cap sees the weakest survivor", "miner/checklist/findings.py", "Peers(max(", "Peers(min(", CHECKLIST),
    ("the holdout against its own mean only", "miner/holdout/verdicts.py", "return min(payoffs.excess()", "return max(payoffs.excess()", RULE),
    ("one pool of reads", "miner/holdout/frozen.py", '"no edge" if self.tags else "edge"', '"edge"', HOLDOUT),
    ("a second read of a pair", "miner/holdout/eligibility.py", "earlier := reads.of_same_pair(finding)", "earlier := None", HOLDOUT),
    ("kin are strangers", "sources/store/kin/pairs.py", "KIN_MIN_DATES = 30", "KIN_MIN_DATES = 10**9", HOLDOUT),
    ("the watch counts the holdout again", "miner/holdout/sealed.py", "to_microseconds(frozen.window_end), self.data_through", "to_microseconds(frozen.cut), self.data_through", WATCH),
    ("a likelihood ratio with no penalty", "miner/stats/sequential.py", " - drift**2 / 2", "", STATS),
    ("excess kurtosis for raw", "miner/stats/luck.py", "(kurtosis - 1) / 4", "(kurtosis - 4) / 4", STATS),
]  # fmt: skip


def outcome(copy, *tests):
    """pytest's exit code: 0 if all pass, 1 if one fails."""
    command = [sys.executable, "-m", "pytest", "-x", "-q", *(f"tests/{each}" for each in tests)]
    # Python would take a file changed within the second for its cached self.
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, cwd=copy, env=variables, capture_output=True, check=False).returncode


def stale():
    """Those whose line, or whose tests, are no longer where they were."""
    return [
        name
        for name, path, right, _, tests in MUTATIONS
        if (ROOT / path).read_text("utf-8").count(right) != 1 or not (ROOT / "tests" / tests).exists()
    ]


def main(words):
    assert not stale(), f"the code has changed under {stale()}"
    chosen = [each for each in MUTATIONS if not words or any(word in each[0] for word in words)]
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "checkout"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "data"))
        assert outcome(copy, *{tests for *_, tests in chosen}) == 0, "the tests fail with nothing broken"
        for name, path, right, wrong, tests in chosen:
            source = (copy / path).read_text()
            (copy / path).write_text(source.replace(right, wrong))
            noticed = outcome(copy, tests) == 1
            (copy / path).write_text(source)
            missed += not noticed
            print("noticed" if noticed else "MISSED ", name, flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(bool(main(sys.argv[1:])))
