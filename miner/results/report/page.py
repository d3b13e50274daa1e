"""Filling in the templates, which escape all text."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from miner.results import wording
from miner.results.remarks import by_series
from miner.results.report import charts, listing, overview
from miner.results.report.cards import cards
from miner.results.report.glossary import GLOSSARY
from miner.results.report.printing import in_unit, shown, with_code
from miner.results.report.variants import variants
from miner.results.verdict import basis
from miner.vocabulary import GRADES

ASSETS = Path(__file__).parent / "assets"

Tables = Mapping[str, pl.DataFrame]


def report_page(tables: Tables) -> str:
    specs, listed = tables["specs"], listing.listed(tables["findings"])
    grid_survivors = specs.select((pl.col("hypothesis").is_null() & (pl.col("status") == "survivor")).sum()).item()
    return _render(
        "report.html",
        run=tables["run"].row(0, named=True),
        variants=variants(tables["judgements"], tables["strategies"]),
        basis=basis,
        changes=overview.changes(tables["history"], tables["findings"]),
        placebo=overview.placebo_chart(tables["placebo"], grid_survivors),
        p_values=overview.p_value_chart(specs),
        survivor_map=overview.survivor_map(specs),
        findings={row["finding_id"]: row for row in listed.iter_rows(named=True)},
        misses=[] if listed.height else overview.nearest_misses(specs),
        cards=cards(listed.filter("in_full"), tables),
        signals=tables["signals"].head(overview.MOST_ROWS).to_dicts(),
        signal_count=tables["signals"].height,
        health=overview.source_health(tables["sources"]),
        history=wording.history_in_words(tables["sources"]),
        remarks=by_series(tables["inspection"]),
    )


def finding_page(tables: Tables, finding_id: str) -> str:
    alone = listing.listed(tables["findings"].filter(finding_id=finding_id))
    run, card = tables["run"].row(0, named=True), cards(alone, tables)[finding_id]
    return _render("one_finding.html", run=run, f=alone.row(0, named=True), card=card)


def _render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants takes longer than it saves in the one page of a run
    )
    environment.filters.update(shown=shown, in_unit=in_unit, with_code=with_code, counted=wording.counted)
    environment.globals.update(
        wording=wording,
        grades=GRADES,
        from_the_top=charts.from_the_top,
        grid=charts.GRID,
        glossary=GLOSSARY,
        style=_inlined("style.css", "charts.css", "phone.css", "print.css"),
        script=_inlined("tips.js", "findings.js"),
    )
    return environment


def _inlined(*names: str) -> Markup:
    return Markup("\n".join((ASSETS / name).read_text("utf-8") for name in names))
