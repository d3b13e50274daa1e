"""The name of a served run."""

from prefect.context import FlowRunContext

from flows.terminal.printing import printable

CATCH_UP = "catch-up"
"""The tag of a run that makes up for missed nights."""
SEPARATOR = " · "


def run_name(kind: str) -> str:
    """A name that a person gave it stays in front. One that the form made up cannot be told from that."""
    context = FlowRunContext.get()
    assert context and context.flow_run and context.parameters
    run, ours = context.flow_run, printable(f"{context.parameters['study']} {kind}")
    if run.auto_scheduled or CATCH_UP in run.tags:
        return ours
    return renamed(run.name, ours) if run.run_count else f"{run.name}{SEPARATOR}{ours}"  # a retry was named before


def renamed(name: str, ours: str) -> str:
    """With other words in the place of ours."""
    return f"{name.rsplit(SEPARATOR, 1)[0]}{SEPARATOR}{ours}"
