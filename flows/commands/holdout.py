"""`miner holdout`."""

from typing import Annotated

import typer

from flows.commands.options import FindingArgument, Home, StudyArgument

app = typer.Typer(help="Spend a holdout, or list those that have been spent.", no_args_is_help=True)


@app.command()
def read(
    study: StudyArgument,
    finding: FindingArgument,
    prediction: Annotated[str, typer.Option(help="What you expect. It goes into the ledger before the read.")],
    home: Home = None,
) -> None:
    """Read a finding's holdout. It can be read once, ever."""
    from flows.terminal.printing import progress, say
    from flows.terminal.summary import show_run
    from miner.known_studies import find_study
    from miner.manual_read import read_holdout
    from miner.runner import DirectRunner
    from miner.workspace.home import Workspace

    workspace = Workspace.locate(home)
    with progress() as show_progress:
        results, finding_id = read_holdout(
            find_study(study, home), workspace, finding, prediction, DirectRunner(show_progress)
        )
    show_run(results, workspace)
    row = results.finding(finding_id)
    say(f"\nYou predicted: {prediction}")
    say(
        f"Holdout of {finding_id}: {row['holdout']} (t {row['holdout_t']:.2f}, q {row['holdout_q']:.2g}). "
        f"It is {row['grade']}.",
        "bold",
    )


@app.command("list")
def list_reads(home: Home = None) -> None:
    """Show each read, its prediction beside its outcome, and when new data will have rebuilt the block."""
    from flows.terminal.printing import say
    from miner.holdout.budget import spent_holdouts
    from miner.results.runs import Results, studies_in
    from miner.results.wording import counted, spec_in_words
    from miner.workspace.home import Workspace

    workspace = Workspace.locate(home)
    reads = spent_holdouts(workspace)
    say(f"{counted(reads.height, 'holdout read')} in {workspace.path}", "bold")
    # The ledger has a horizon only as a number of rows.
    spans = {
        (study, target, horizon): span
        for study in set(reads["study"]).intersection(studies_in(workspace))
        for target, horizon, span in Results.latest(workspace, study).findings["target", "horizon", "span"].rows()
    }
    for row in reads.iter_rows(named=True):
        row["span"] = spans.get((row["study"], row["target"], row["horizon"]))
        years = (row["window_end"] - row["cut"]).days / 365.2425
        outcome = (
            f"{row['holdout']} (t {row['t']:.2f}, q {row['q']:.2g})"
            if row["holdout"]
            else "interrupted; the next run finishes it"
        )
        say(f"\n{row['recorded_at']:%Y-%m-%d}  {row['study']}  {row['finding_id']}  {spec_in_words(row)}", "bold")
        say(f"  Predicted: {row['prediction']}")
        say(f"  Expected:  t {row['expected_t']:.2f}, and {row['chance']:.0%} to confirm, shrunk for selection")
        say(f"  Outcome:   {outcome}")
        say(f"  Spent:     {row['cut']:%Y-%m-%d} to {row['window_end']:%Y-%m-%d} ({years:.1f} years)")
        when = f"in {row['years_to_rebuild']:.1f} years" if row["years_to_rebuild"] else "if the data has been kept up"
        say(f"  Rebuilt:   new data makes a block of that size by {row['rebuilt_at']:%Y-%m-%d}, {when}")
