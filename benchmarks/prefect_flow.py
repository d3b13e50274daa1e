"""What Prefect adds to a run, in wall time and in the CPU time of all its processes.

    python -m benchmarks.prefect_flow STUDY [CHECKOUT]

With CHECKOUT, the commands run that folder's code, such as an earlier release's.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import MINER, table
from flows.server.environment import NO_REPORTING, new_login
from flows.server.starting import started_server

REPEATS = 2


def seconds(command, folder, env):
    """Wall and CPU."""

    def clocks():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), children.ru_utime + children.ru_stime])

    before = clocks()
    subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True)
    return clocks() - before


def rows(study, folder, env):
    def best(homes, *options, **variables):
        runs = [seconds([MINER, "run", study, "--home", home, *options], folder, env | variables) for home in homes]
        return np.min(runs, axis=0)

    def row(name, through_prefect, direct):
        return [name, *(f"{value:.1f}" for value in (*through_prefect, *(through_prefect - direct)))]

    used = ["used"] * REPEATS
    best(used[:1], "--direct")  # fills it, and compiles
    direct_used = best(used, "--direct")
    direct_new = best([f"direct-{number}" for number in range(REPEATS)], "--direct")
    yield row("`--direct`, used workspace", direct_used, direct_used)
    yield row("`--direct`, new workspace", direct_new, direct_new)
    yield row("own server, the user's first run ever", best(["first"]), direct_new)
    yield row("own server, new workspace", best([f"new-{number}" for number in range(REPEATS)]), direct_new)
    yield row("own server, used workspace", best(used), direct_used)
    with started_server(folder, folder / "used", new_login()) as server:
        server.wait_until_ready()
        served = best(used, PREFECT_API_URL=server.access.api_url, PREFECT_API_AUTH_STRING=server.login)
    yield row("a server running (its CPU is left out)", served, direct_used)


def main(study, checkout=None):
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("PREFECT_")]:
            del os.environ[name]
        os.environ.update(NO_REPORTING, XDG_DATA_HOME=folder)
        env = dict(os.environ, PYTHONPATH=str(Path(checkout).resolve())) if checkout else dict(os.environ)
        header = ["`miner run`", "wall s", "CPU s", "wall s over `--direct`", "CPU s over `--direct`"]
        table(header, rows(Path(study).resolve(), Path(folder), env))


if __name__ == "__main__":
    main(*sys.argv[1:])
