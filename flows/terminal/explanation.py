"""One finding or spec in full, for the terminal."""

from typing import TYPE_CHECKING, Any

import polars as pl

from flows.terminal.inspection import show_remarks
from flows.terminal.printing import GRADE_STYLES, cell, say, table
from miner.results.neighbourhood import neighbourhoods
from miner.results.remarks import touching
from miner.results.runs import Results
from miner.results.schemas import FINDINGS
from miner.results.units import units_in
from miner.results.wording import WHAT_T_MEASURES, hypothesis_in_words, scored_block, spec_in_words, way_forward

if TYPE_CHECKING:
    from miner.audit.looks import Look
from miner.vocabulary import AS_GIVEN

BLOCKS = ("development", "explore", "validate", "holdout", "forward")
SECTIONS = {
    "fold": ("Walk-forward folds", "tested on", "excess when fired"),
    "third": ("Calendar thirds", "dates", "rho"),
    "quantile": ("Outcome by fifth of the feature", "fifth", "mean {outcome}"),
    "member": ("Each member's share of the payoff before the holdout", "member", "share"),
    "decade": ("By decade, in all the blocks that are open", "decade", "net Sharpe ratio"),
}
SECTIONS_OF_A_STRATEGY = {"third": ("Calendar thirds", "dates", "Sharpe ratio")}


def show_finding(results: Results, finding_id: str) -> None:
    finding = results.finding(finding_id)
    checklist, details = (
        results.table(name).filter(finding_id=finding["finding_id"]) for name in ("checklist", "details")
    )
    tags = f"  [{', '.join(finding['tags'])}]" if finding["tags"] else ""
    say(f"{finding['grade']}  {finding['finding_id']}  {spec_in_words(finding)}{tags}", GRADE_STYLES[finding["grade"]])
    for sentence in filter(None, (finding["rule"], finding["reason"], *hypothesis_in_words(finding))):
        say(sentence)
    if checklist.is_empty():
        return
    has_rivals = finding["survivors"] > 1 and not finding["hypothesis"]
    among = f", of {finding['survivors']} that survive the screen" if has_rivals else ""
    say(f"\nLead spec {finding['spec_id']}{among}.")
    remarks = touching(results.table("inspection"), finding["finding_id"])
    _show_evidence(results, finding, checklist, details, remarks)
    say("\nFor a better grade", "bold")
    for step in way_forward(finding, checklist.filter(verdict="fail").to_dicts()):
        say(f"  {step}")


def show_look(results: Results, look: "Look") -> None:
    spec = look.figures
    say(f"{spec['status'].replace('_', ' ')}  {spec['spec_id']}  {spec_in_words(spec)}", "bold")
    say(spec["rule"])
    say("This look is logged. It shows data before the holdout alone, and changes no grade.")
    if spec["finding_id"]:
        say(f"The spec belongs to finding {spec['finding_id']}, which another spec leads.")
    say()
    _show_evidence(results, spec, look.checklist, look.details, [])


def _show_evidence(
    results: Results,
    finding: dict[str, Any],
    checklist: pl.DataFrame,
    details: pl.DataFrame,
    remarks: list[dict[str, Any]],
) -> None:
    # A validation block was not searched, so the best of the search's trials is nothing to measure it against.
    of_the_search = () if finding["scored_on"] == "validate" else ("noise_sharpe", "deflated_sharpe")
    for where, names in (
        ("In the screen", ("rho", "n", "q", "bonferroni_p")),
        (scored_block(finding).capitalize(), ("dev_t", "t_needed", "gross_sharpe", *of_the_search)),
    ):
        say(f"{where}: " + ", ".join(f"{name} {cell(finding[name])}" for name in names if finding[name] is not None))

    show_remarks(remarks)
    say("\nChecklist", "bold")
    verdict = pl.col("verdict").replace({"fail": "FAIL", "does_not_apply": "n/a"})
    answers = checklist.select("question", verdict, "value", "threshold", "detail")
    table(answers.columns, answers.rows(), "  ")
    outcome = units_in(details.to_dicts()).outcome.words
    has_feature = finding["transform"] != AS_GIVEN
    for section, (title, label, value) in (SECTIONS if has_feature else SECTIONS_OF_A_STRATEGY).items():
        if rows := details.filter(section=section).select("label", "rows", "value").rows():
            say(f"\n{title}", "bold")
            table([label, "rows", value.format(outcome=outcome)], rows, "  ")
    if has_feature and not finding["hypothesis"]:
        _show_neighbours(results, finding, details)
    _show_payoffs(finding, details)


def _show_neighbours(results: Results, finding: dict[str, Any], details: pl.DataFrame) -> None:
    near = neighbourhoods(
        FINDINGS.frame([finding | {"finding_id": finding["finding_id"] or ""}]), results.specs, details
    )
    if near.is_empty():
        return
    say("\nNeighbouring lags and horizons (rho, on the same rows as its own)", "bold")
    labelled = near.with_columns(
        lag=pl.format("lag {}", "lag"), horizon=pl.coalesce("span", pl.format("{}", "horizon"))
    )
    grid = labelled.pivot("lag", index="horizon", values="rho")
    table(grid.columns, grid.rows(), "  ")


def _show_payoffs(finding: dict[str, Any], details: pl.DataFrame) -> None:
    unit = units_in(details.to_dicts()).payoff
    say(f"\nGross against net, in {unit.words}{'; 0.01 is 1%' if unit.is_share else ''}", "bold")
    blocks = details.filter(pl.col("section").is_in(BLOCKS))
    if blocks.height:
        figures = blocks.drop_nulls("value").pivot("label", index=["section", "rows"], values="value")
        table(["block", "periods", *figures.columns[2:]], figures.rows(), "  ")
        say(f"  {WHAT_T_MEASURES}")
    sharpes = {"gross": "gross_sharpe", "net": "net_sharpe", "net, entering one row late": "net_sharpe_late"}
    shown = [f"{cell(finding[name])} {words}" for words, name in sharpes.items() if finding[name] is not None]
    say(f"  Sharpe ratio {scored_block(finding)}: {'; '.join(shown)}")
    for block, label, text in blocks.drop_nulls("text").select("section", "label", "text").rows():
        say(f"  {label} ({block}): {text}")
