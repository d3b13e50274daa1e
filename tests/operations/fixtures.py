"""One `miner serve` for all the tests that need a Prefect server."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.operations.processes import Api, Started, environment, started
from tests.operations.study import (
    ODD_ASSET,
    ODD_SIGNAL,
    ZONE,
    half_a_day_away,
    write_current_study,
    write_rival_modules,
    write_study,
)


@dataclass
class Serving:
    api: Api
    started: Started
    folder: Path
    home: Path
    env: dict[str, str]


@pytest.fixture(scope="session")
def serving(tmp_path_factory, dead_address):
    """From a user's crowded folder: `old`, with stopped data and a plugin, and `Odd one`, with awkward names."""
    folder = tmp_path_factory.mktemp("serving")
    old = write_study(folder / "old", name="old")
    old.write_text(old.read_text().replace('["level"]', '["negated"]'))
    (folder / "own.py").write_text("import miner\n@miner.register_transform\ndef negated(values): return -values")
    write_current_study(folder / "odd", name="Odd one", signal=ODD_SIGNAL, asset=ODD_ASSET)
    write_rival_modules(folder)
    env = environment(folder, dead_address)
    night = ["--cron", half_a_day_away(ZONE), "--timezone", ZONE]
    command = ["miner", "serve", "old/study.toml", "odd/study.toml", "--home", "home", "--port", 0, *night]
    with started(command, folder / "serve.log", env=env | {"MINER_PLUGINS": "own.py"}, cwd=folder) as running:
        yield Serving(Api.of(running, folder / "home"), running, folder, folder / "home", env)
