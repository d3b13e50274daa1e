"""The sentence that says what a rule does, against the positions that are really taken."""

import re
from datetime import UTC, datetime

import numpy as np
import pytest

from grid.specs import specs_in
from miner.holdout.market import Market
from miner.run import grid_for
from miner.search.gauntlet import fit
from tests.lab import Lab, persistent, prices

DAYS = 1500


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Edges of both signs, on a smooth feature, a flag, and one that is mostly zero."""
    random, lab = np.random.default_rng(0), Lab(tmp_path_factory.mktemp("rules"))
    lab.study["grid"] = {"horizons": [1], "lags": [0]}
    for sign, way in ((1, "up"), (-1, "down")):
        features = {
            "smooth": persistent(random, DAYS),
            "flag": (random.random(DAYS) < 0.1).astype(float),
            "sparse": np.maximum(random.standard_normal(DAYS) - 1, 0),
        }
        for kind, values in features.items():
            lab.feature(f"{kind}_{way}", values)
        lab.target(
            way, prices(random, sum((each - each.mean()) / each.std() for each in features.values()), sign * 0.2)
        )
    findings = lab.run(holdout=False).findings
    grid = grid_for(lab.load(), lab.workspace.store.catalog(), lab.workspace.ledger)
    market = Market.load(grid, lab.workspace.store, datetime.now(UTC))

    def finding_and_trade(kind, way):
        row = findings.filter(series=f"{kind}_{way}", target=way).row(0, named=True)
        (spec,) = specs_in(grid.specs.filter(spec_id=row["spec_id"]))
        trade = fit(market.subject(way, int(row["holdout_start"].timestamp() * 1e6)), spec).scored
        feature = trade.feature[np.searchsorted(trade.rows.start, trade.payoffs.start)]
        return row, feature, trade.payoffs.exposure[0]

    return finding_and_trade


def told(sentence, feature):
    """The sides that a reader of the sentence would take."""
    sides = np.zeros(len(feature))
    pattern = r"(?i)(long|short)\b.*? is (?:in its \w+ \S+ \()?([-\d.e]+)( or more| or less)?"
    for side, number, reach in re.findall(pattern, sentence):
        value = float(number)
        slack = 5e-4 * abs(value)  # it is printed to four figures
        applies = {" or more": feature >= value - slack, " or less": feature <= value + slack, "": feature == value}
        sides[applies[reach]] = 1 if side.lower() == "long" else -1
    return sides


@pytest.mark.parametrize("kind", ["smooth", "flag", "sparse"])
@pytest.mark.parametrize(("way", "sign"), [("up", 1), ("down", -1)])
def test_the_sentence_names_the_side_that_is_taken(planted, kind, way, sign):
    finding, feature, positions = planted(kind, way)
    assert finding["direction"] == sign
    assert f" {way} for 1 day when {kind}_{way} level is " in finding["rule"]
    assert (told(finding["rule"], feature) != np.sign(positions)).sum() <= 1


def test_only_a_position_on_an_ordinary_day_is_called_a_tilt(planted):
    flag, smooth, sparse = (planted(kind, "up")[0] for kind in ("flag", "smooth", "sparse"))
    assert flag["tilt"] and "a tilt against holding" in flag["rule"]
    assert re.search(r"short when it is 0 \(\d\d% of the time, at 0\.\d+ of a full position\)", flag["rule"])
    assert not smooth["tilt"] and not sparse["tilt"] and "tilt" not in smooth["rule"] + sparse["rule"]
    assert sparse["rule"].endswith("and nothing otherwise.") and "third" not in sparse["rule"]
