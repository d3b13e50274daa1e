"""Load with `pytest_plugins = ["tests.fake_services.fixtures"]` in a test module."""

import pytest

from tests.fake_services.public import serve_public
from tests.fake_services.server import FakeServices
from tests.fake_services.world import World


@pytest.fixture
def services(monkeypatch, private_user_folders):
    """A running server with no routes yet, to which every source is pointed."""
    with FakeServices() as running:
        monkeypatch.setenv("MINER_URL_ALL", running.address)
        yield running


@pytest.fixture
def world(services):
    """The data that `services` now serves as every public source."""
    serve_public(services, world := World())
    return world
