"""`miner calibrate`."""

from typing import Annotated

import typer

from flows.commands.options import Home


def calibrate(
    study: Annotated[str | None, typer.Argument(metavar="[STUDY]", help="Without one, simulated markets.")] = None,
    home: Home = None,
    runs: Annotated[int, typer.Option(min=1, max=100_000, help="Runs on noise.")] = 50,
    edge_runs: Annotated[int, typer.Option(min=0, max=100_000, help="Runs for each size of planted edge.")] = 10,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Measure how often the pipeline is fooled by noise, and what size of edge it finds. It spends nothing."""
    from flows.terminal.calibration import show_calibration
    from flows.terminal.printing import progress, say
    from miner.known_studies import find_study
    from miner.simulation import calibration
    from miner.simulation.markets import Markets
    from miner.simulation.own_data import OwnData
    from miner.workspace.calibrations import keep_calibration
    from miner.workspace.home import Workspace

    with progress() as show_progress:
        worlds = OwnData(find_study(study, home), Workspace.locate(home)) if study else Markets()
        measured = calibration.calibrate(worlds, runs, edge_runs, seed, show_progress)
    show_calibration(measured, worlds.edge_unit, of_a_study=bool(study))
    if isinstance(worlds, OwnData) and measured.by_sharpe:
        planted = sum(rate.tries for rate in measured.by_sharpe.values())
        keep_calibration(Workspace.locate(home), worlds.conditions, planted, measured.reach, measured.reckoned_reach)
        say("The figure is kept, and each run shows it for as long as the study stays as it is.")
