"""The figures of a set of strategies, for the terminal."""

from flows.terminal.printing import cell, say, table
from miner.results.runs import Results
from miner.results.verdict import basis

BEST_SHOWN = 5
COLUMNS = ["strategy", "grade", "sharpe", "t", "adjusted_p", "deflated_sharpe", "years_to_convince"]


def show_judgements(results: Results) -> None:
    for judgement in results.table("judgements").drop_nulls("best").iter_rows(named=True):
        best = results.strategies.filter(set_name=judgement["set_name"]).drop_nulls("sharpe").head(BEST_SHOWN)
        say()
        table(COLUMNS, best.select(COLUMNS).rows())
        say(f"\n{basis(judgement, best.row(0, named=True))}")
        overfitting = "" if judgement["pbo"] is None else f"; probability of overfitting {judgement['pbo']:.0%}"
        needed = f"Sharpe needed to pass the screen {judgement['needed_sharpe']:.2f}"
        say(f"{needed}; SPA p {cell(judgement['spa_p'])}{overfitting}.")
