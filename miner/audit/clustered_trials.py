"""The clustered trial count: specs whose payoffs move together are one try. No luck bar uses it."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass

import polars as pl
from threadpoolctl import threadpool_limits

from grid.specs import digest
from miner.known_studies import recorded_study
from miner.results.runs import studies_in
from miner.runner import in_threads
from miner.workspace.home import Workspace
from miner.workspace.trials import tested_specs
from sources.errors import InputError
from sources.store.parquet import content_hash, write_atomically

MOST_AT_ONCE = 4000
"""A target with more specs is clustered in parts, a few series each, which can only raise the count."""


@dataclass(frozen=True)
class Clusters:
    clusters: int
    unclustered: int
    """Specs that no study's last run holds any more. Each counts as a cluster of its own."""

    @property
    def count(self) -> int:
        return self.clusters + self.unclustered

    def in_words(self) -> str:
        rest = f", {self.unclustered:,} specs no longer in a study" if self.unclustered else ""
        return f"{self.clusters:,} clusters of payoffs{rest}"


def clustered_trials(workspace: Workspace, progress: Callable[[str], None] = lambda _: None) -> Clusters:
    """Cached until a new spec is tested."""
    tested = tested_specs(workspace.ledger)["spec_id"]
    key = digest(len(tested), tested.tail(1000).to_list())
    if known := _cached(workspace, key):
        return known
    left, clusters = set(tested), 0
    for study in studies_in(workspace):
        clusters += _cluster_study(workspace, study, left, progress)
    found = Clusters(clusters, len(left))
    if len(tested):
        with suppress(OSError):  # a workspace that may only be read is counted all the same
            content = json.dumps(asdict(found)).encode()
            write_atomically(workspace.cache / f"clusters-{key}-{content_hash(content)}.json", content)
    return found


def _cached(workspace: Workspace, key: str) -> Clusters | None:
    for path in workspace.cache.glob(f"clusters-{key}-*.json"):
        if path.stem.endswith(content_hash(content := path.read_bytes())):
            return Clusters(**json.loads(content))
    return None


def _cluster_study(workspace: Workspace, name: str, left: set[str], progress: Callable[[str], None]) -> int:
    """Takes what it clusters out of `left`."""
    # These are slow to import, and a cached count does without them.
    from miner.audit.payoff_clusters import count_on_one_target
    from miner.audit.rows import Audit

    try:
        study = recorded_study(workspace, name)
    except InputError:  # it uses a transform or source of the user's own, which this process does not have
        return 0
    audit = Audit(study, workspace)
    specs = audit.tested_specs().filter(pl.col("spec_id").is_in(left)).sort("target", "series", maintain_order=True)
    left -= set(specs["spec_id"])
    if specs.is_empty():
        return 0
    market = audit.market(set(specs["series"]), set(specs["target"]))

    def count(target: str, of_target: pl.DataFrame) -> int:
        progress(f"clustering the payoffs on {target}")
        subject = audit.subject(market, target)
        parts = math.ceil(of_target.height / MOST_AT_ONCE)
        slices = of_target.iter_slices(math.ceil(of_target.height / parts))
        return sum(count_on_one_target(subject, part) for part in slices)

    largest_first = sorted(specs.partition_by("target"), key=len, reverse=True)
    shares = {rows["target"][0]: (rows["target"][0], rows) for rows in largest_first}
    with threadpool_limits(1, "blas"):
        return sum(in_threads(count, shares).values())
