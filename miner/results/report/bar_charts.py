"""A finding's small charts, each from one section of `details`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from miner.results.report.axes import bar_axis, number_axis
from miner.results.report.charts import Chart, bars
from miner.results.report.overview import Row
from miner.results.report.printing import in_unit
from miner.targets.units import Unit

FIFTHS = ["1", "2", "3", "4", "5"]
RHO, SHARPE = Unit("rank correlation, from −1 to 1"), Unit("Sharpe ratio, annual")


@dataclass(frozen=True)
class Panel:
    title: str
    term: str
    chart: Chart


def panels(sections: Mapping[str, list[Row]], outcome: Unit, span: str | None, *, has_feature: bool) -> list[Panel]:
    found, words = [], f"{outcome.words}, {span}" if span else outcome.words
    if rows := sections.get("quantile"):
        by_fifth = {row["label"]: row for row in rows}
        every_fifth = [by_fifth.get(fifth, {"label": fifth, "value": None, "rows": 0}) for fifth in FIFTHS]
        x_title = "fifth of the feature, lowest first" + ("; ties share one" if len(rows) < len(FIFTHS) else "")
        chart = _chart(every_fifth, FIFTHS, x_title, f"Mean {words}", outcome)
        found.append(Panel("What follows the feature?", "fifth", chart))
    if rows := sections.get("fold"):
        chart = _chart(rows, _spans(rows), "stretch tested", f"Excess {words}, on the side taken", outcome)
        found.append(Panel("Does it hold, fitted on the past?", "fold", chart))
    if rows := sections.get("third"):
        unit = RHO if has_feature else SHARPE
        chart = _chart(rows, _spans(rows), "third of the calendar", unit.words.capitalize(), unit)
        found.append(Panel("Does the sign hold in each third?", "regimes", chart))
    if rows := sections.get("decade"):
        chart = _chart(rows, [row["label"] for row in rows], "decade, in every open block", "Net Sharpe ratio", SHARPE)
        found.append(Panel("Does it last?", "net Sharpe", chart))
    return found


def _chart(rows: Sequence[Row], labels: Sequence[str], x_title: str, y_title: str, unit: Unit) -> Chart:
    values = [row["value"] or 0.0 for row in rows]
    y = number_axis(y_title, min(0, *values), max(0, *values), is_share=unit.is_share)
    tips = [f"{row['label']}: {in_unit(row['value'], unit.is_share)}, in {row['rows'] or 0:,} rows" for row in rows]
    return Chart(bar_axis(x_title, labels), y, bars=bars(y, values, tips))


def _spans(rows: Sequence[Row]) -> list[str]:
    """From labels such as "2002-03-01 to 2004-11-30": the years, or the first month where those would repeat."""
    dates = [row["label"].split(" to ") for row in rows]
    if len({first[:4] for first, _ in dates}) < len(dates):
        return [f"{first[5:7]}/{first[:4]}" for first, _ in dates]
    return [first[:4] if first[:4] == last[:4] else f"{first[:4]}–{last[2:4]}" for first, last in dates]
