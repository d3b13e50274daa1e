import numpy as np
import pytest

from tests.lab import Lab, midnight, weekdays
from tests.miner.results.report.pages import AWKWARD


@pytest.fixture(scope="session")
def found(tmp_path_factory):
    """A read edge with forward data, a variant of it whose holdout stays unread, and a leak."""
    lab = Lab(tmp_path_factory.mktemp("report") / "lab").with_edge()
    lab.feature("blurred", lab.signal + 0.4 * np.random.default_rng(1).standard_normal(len(lab.signal)))
    lab.feature(AWKWARD.replace("/", ""), np.append(lab.price[3:] / lab.price[:-3], [1, 1, 1]))
    lab.study["series"][AWKWARD] = lab.study["series"].pop(AWKWARD.replace("/", ""))
    lab.run(midnight(weekdays(4600)[-1]))
    return lab.run(presentation=True)
