"""How fast the features of a study move, which decides how much of an edge its screen and its holdout can see."""

import numpy as np
import polars as pl

from miner.results.tables.mined import Mined
from miner.search.subject import Subject
from miner.stats.arrays import Floats
from miner.stats.persistence import holdout_shares, screen_share
from miner.stats.power import Forms
from miner.stats.ranks import centred_ranks, dense_codes

MOST_FORMS = 96
"""A sample of so many will do, and then a large grid costs no more than a small one."""
FEWEST_ROWS_A_STRETCH = 10


def forms_of(mined: Mined, places: pl.DataFrame) -> Forms:
    """Of the transforms that were tested in these places, each at its shortest horizon. It sees no holdout."""
    timed = places.filter("times_a_market")
    tested = mined.evaluated.specs.drop_nulls("q").join(timed, on=["target", "series"], how="semi")
    forms = tested.group_by("target", "series", "transform").agg(pl.col("horizon", "lag").min())
    sample = np.random.default_rng(0).permutation(forms.height)[:MOST_FORMS]
    in_the_screen: list[float] = []
    in_the_holdout: list[tuple[float, float]] = []
    for target, series, transform, horizon, lag in forms.sort("target", "series", "transform")[sample].rows():
        subject = mined.subjects[target]
        share = subject.definition.protocol.holdout_share
        stretches = max(round((1 - share) / share), 2)
        ranks = _ranks_in_one_market(subject, series, transform, horizon, lag)
        if len(ranks) > max(2 * horizon, FEWEST_ROWS_A_STRETCH * stretches) and ranks.any():
            in_the_screen.append(screen_share(ranks, horizon))
            in_the_holdout += holdout_shares(ranks, stretches)
    return Forms.of(in_the_screen, in_the_holdout) if in_the_screen else Forms()


def _ranks_in_one_market(subject: Subject, series: str, transform: str, horizon: int, lag: int) -> Floats:
    """Row by row, and centred. A basket is stood for by its oldest member."""
    rows = subject.explored.rows(horizon)
    for members in rows.legs.get("member", ()):
        rows = rows[members.which == members.which[0]]
    values = subject.features[series].values(rows, lag, transform)
    return centred_ranks(dense_codes(values[~np.isnan(values)]))
