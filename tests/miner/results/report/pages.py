"""Making report pages, and reading them as a reader would: by the labels on them."""

import numpy as np
import polars as pl
from bs4 import BeautifulSoup

from miner.results.schemas import TABLES

AWKWARD = "</script><img src=x id=markup>'\" {{ 7*7 }} $$x$$"


def tables_of(results):
    return {name: results.table(name) for name in TABLES}


def page_of(results):
    return BeautifulSoup((results.folder / "report.html").read_text("utf-8"), "html.parser").main


def card_of(page, finding_id):
    return page.find(id=f"finding-{finding_id}")


def crowded(results, count):
    """Its tables with so many copies of its first finding. Every third is untradable, and those are the best graded."""
    tables, first = tables_of(results), results.findings["finding_id"][0]
    ids = pl.DataFrame({"finding_id": [f"{number:010d}" for number in range(count)]})
    for name in ("findings", "checklist", "details", "curves"):
        tables[name] = ids.join(tables[name].filter(finding_id=first).drop("finding_id"), how="cross")
    random, number = np.random.default_rng(0), pl.col("finding_id").cast(int)
    is_untradable = number % 3 == 0
    findings = tables["findings"].sort("finding_id")
    tables["findings"] = findings.with_columns(
        grade=pl.when(is_untradable | (number == 1)).then(pl.lit("promising")).otherwise(pl.lit("weak")),
        tags=pl.when(is_untradable).then(["untradable"]).otherwise([]),
        target=pl.when(number % 2 == 0).then(pl.lit("gold")).otherwise(pl.lit(AWKWARD)),
        net_sharpe=pl.when(~is_untradable).then(pl.Series(random.normal(size=count))),
        dev_t=random.normal(3, 1, count),
        rho=random.normal(0, 0.1, count),
        q=10 ** random.uniform(-9, -1, count),
    ).sort("grade", "finding_id")
    tables["run"] = tables["run"].with_columns(findings=count)
    return tables


def _number(label):
    return float(label.replace("−", "-").replace(",", "").removesuffix("%")) / (100 if label.endswith("%") else 1)


def _read_off(chart, percents):
    """What the labels of the y axis say of these heights."""
    ticks = [(float(tick["y"][:-1]), _number(tick.text)) for tick in chart.select("text.y")]
    return np.polyval(np.polyfit(*zip(*ticks, strict=True), 1), percents)


def bar_values(chart):
    tops, heights = (np.array([float(bar[side][:-1]) for bar in chart.select("rect.mark")]) for side in ("y", "height"))
    return _read_off(chart, tops) + _read_off(chart, tops + heights)  # one end of a bar is at 0


def stretches(chart, name):
    """For each unbroken part of a line: its places in percent of the width, and its values."""
    parts = [np.array(line["points"].split(), float) / 100 for line in chart.select(f"polyline[data-name='{name}']")]
    return [(part[::2], _read_off(chart, part[1::2])) for part in parts]
