"""One `miner serve` for all the tests that need a Prefect server."""

import os
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from flows.server.environment import prepare_prefect, users_server
from tests.operations.processes import BRISK, Api, Started, environment, started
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

    @contextmanager
    def as_the_users_server(self, **variables):
        """For commands in this process, which then imports Prefect once for all of them."""
        with mock.patch.dict(os.environ, BRISK | self.api.variables | variables):
            prepare_prefect(users_server())
            from prefect.context import SettingsContext, get_settings_context
            from prefect.settings import Settings

            from flows.server.connection import flush

            with SettingsContext(profile=get_settings_context().profile, settings=Settings()):
                yield
                flush()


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


@pytest.fixture
def through_prefect(serving, cli):
    """`cli`, with PREFECT_API_URL naming that server."""

    def run(*arguments, **variables):
        with serving.as_the_users_server(**variables):
            return cli(*arguments)

    return run
