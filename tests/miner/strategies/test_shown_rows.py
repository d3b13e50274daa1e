"""Positions are judged on their target's own outcomes, and what they show can be no holdout of the grid's."""

import numpy as np
import polars as pl
import pytest

from miner.workspace.entries import CUTS
from sources.errors import InputError
from tests.lab import DAYS, weekdays
from tests.miner.results.payoff_oracle import assert_payoffs_give_the_figures

DATES = pl.Series(weekdays(DAYS)).cast(pl.Date)
EARLY, LATER = DATES[DAYS // 2], DATES[DAYS * 3 // 4]


def with_positions(lab, **keys):
    lab.with_edge()
    pl.DataFrame({"date": DATES, "follows": np.sign(lab.signal)}).write_csv(lab.path.parent / "held.csv")
    lab.study["strategies"] = {"mine": {"path": "held.csv", "target": "y"} | keys}
    return lab


def of_the_grid(results):
    return results.findings.filter(series="x").select("grade", "holdout").row(0)


def test_rows_that_positions_showed_are_no_holdout_even_when_the_positions_are_gone(lab):
    assert of_the_grid(with_positions(lab).run()) == ("promising", "unread")
    lab.run()
    assert lab.workspace.ledger.table(CUTS).height == 1
    del lab.study["strategies"]
    assert of_the_grid(lab.run(reason="The grid alone.")) == ("promising", "unread")


def test_positions_with_a_date_of_design_leave_the_grid_its_holdout(lab):
    results = with_positions(lab, designed_until=str(EARLY)).run(presentation=True)
    assert of_the_grid(results) == ("robust", "confirms")
    assert_payoffs_give_the_figures(results)
    held = results.payoffs.join(results.findings.filter(series="follows"), on="finding_id")["position"]
    assert held.to_list() == np.sign(lab.signal)[: len(held)].tolist()


def test_positions_may_not_show_a_stated_holdout(lab):
    with_positions(lab).study["targets"]["y"]["holdout_from"] = str(LATER)
    with pytest.raises(InputError, match="would show its outcomes"):
        lab.run()
    assert lab.workspace.ledger.table(CUTS).is_empty()


def test_positions_designed_before_a_stated_holdout_are_judged(lab):
    with_positions(lab, designed_until=str(EARLY)).study["targets"]["y"]["holdout_from"] = str(LATER)
    assert of_the_grid(lab.run()) == ("robust", "confirms")
