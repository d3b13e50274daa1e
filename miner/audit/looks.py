"""A look at any tested spec: its gauntlet and checklist, on development data. It is logged, and grades nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from grid.registration import Registration
from grid.specs import specs_in
from miner.audit.rows import Audit
from miner.checklist.findings import find
from miner.grades import Graded
from miner.known_studies import recorded_study
from miner.results.portraits import portray
from miner.results.runs import Results
from miner.results.schemas import DETAILS
from miner.results.tables.findings import bar_columns, checklist_table, lead_columns
from miner.results.tables.rules import rule_columns
from miner.run import Options, begin
from miner.search.evaluation import Evaluated
from miner.search.gauntlet import run_gauntlet
from miner.vocabulary import AS_GIVEN
from miner.workspace.entries import LOOKS
from miner.workspace.home import Workspace
from sources.errors import InputError


@dataclass(frozen=True)
class Look:
    figures: dict[str, Any]
    """Under the names that they have in `specs` and `findings`."""
    checklist: pl.DataFrame
    details: pl.DataFrame


def look_at(workspace: Workspace, results: Results, spec: dict[str, Any]) -> Look:
    """`spec` is a row of the specs of `results`, which are a study's latest."""
    name, spec_id = results.summary["study"], spec["spec_id"]
    if spec["transform"] == AS_GIVEN:
        raise InputError(
            f"spec {spec_id} is the strategy {spec['series']!r}, which has no feature to put through the gauntlet; "
            '`miner sql "FROM strategies"` has its figures, and its finding if it has one'
        )
    if spec["rho"] is None:
        raise InputError(f"spec {spec_id} was not tested, as it is {spec['status'].replace('_', ' ')}")
    with workspace.writing(f"a look at a spec of {name}"):
        study = recorded_study(workspace, name)
        run = begin(study, workspace, results.summary["as_of"], Options())
        registration = Registration.of(run.grid)
        screened = results.specs.select("spec_id", "n", "rho", "p", "q", "family_size")
        specs = run.grid.specs.join(screened, on="spec_id", how="left", maintain_order="left")
        if (row := specs["spec_id"].index_of(spec_id)) is None:
            raise InputError(f"spec {spec_id} has left study {name!r} since its last results; run the study again")
        workspace.ledger.append(LOOKS, LOOKS.frame([{"study": name, "spec_id": spec_id}]))

        (chosen,), audit = specs_in(specs[row]), Audit(study, workspace)
        subject = audit.subject(audit.market([chosen.series], [chosen.target]), chosen.target)
        (evidence,) = run_gauntlet(subject, [chosen])
        (finding,) = find(run, registration, Evaluated(0, specs, {row: (chosen, evidence)}, np.zeros(0, np.int64)))
    # The lowest grade, so that no payoffs are kept.
    ungraded = Graded(**vars(finding), forward=None, retired_at=None, grade="weak", reason="")
    details = DETAILS.frame(portray(subject, [ungraded]).details)
    figures = spec | lead_columns(finding.lead) | bar_columns(finding.lead, subject.definition.protocol, None)
    return Look(figures | rule_columns(subject, finding.lead, None), checklist_table([finding]), details)
