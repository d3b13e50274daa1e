"""What `miner calibrate` measured, for the terminal."""

from flows.terminal.printing import say, table
from miner.results.wording import rounded
from miner.simulation.calibration import Calibration


def show_calibration(measured: Calibration, edge_unit: str, *, of_a_study: bool) -> None:
    data = "its own development data, scrambled" if of_a_study else "simulated markets"
    say(f"Calibrated on {data}; 95% intervals.\n", "bold")
    say(f"Noise runs with a robust finding:              {measured.false_robust}")
    say(f"Noise runs with a promising or robust finding: {measured.false_promising}")
    if not measured.power:
        return
    if not any(rate.tries for rate in measured.power.values()):
        say("\nNo edge could be planted: no feature covers enough of a target's development data.", "bold")
        return
    say(f"\nPlanted edges, in {edge_unit}:")
    table(["edge", "graded robust"], ([edge, str(rate)] for edge, rate in measured.power.items()), "  ")
    if (smallest := measured.smallest_edge) is None:
        say(f"No edge up to {max(measured.power):g} is found four times in five.")
    else:
        say(f"The smallest edge found four times in five is about {smallest:.2g}.")
    if measured.by_sharpe:
        _show_reach(measured)
    if of_a_study:
        say("These runs cut their holdout from the development data, so the real study has somewhat more power.")


def _show_reach(measured: Calibration) -> None:
    say("\nBy the true Sharpe ratio of the study's best rule on them (tradable targets, if it has any):")
    table(
        ["Sharpe", "found, under any series"],
        ([sharpe, str(rate)] for sharpe, rate in measured.by_sharpe.items()),
        "  ",
    )
    reckoned = "none" if measured.reckoned_reach is None else rounded(measured.reckoned_reach)
    if measured.reach is None:
        most = max(measured.by_sharpe)
        say(
            f"\nNo Sharpe ratio up to {rounded(most)} is found four times in five, so a null result rules none out.",
            "bold",
        )
    else:
        say(f"\nThe measured reach is a Sharpe ratio of about {rounded(measured.reach)}.", "bold")
        say("A null result speaks against edges of that size, and says little of smaller ones.")
    say(f"The formula by which every run states its reach gives {reckoned} for these runs.")
