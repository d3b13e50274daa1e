import os
import tempfile
from pathlib import Path

import pytest

# Prefect reads these when it is imported, so they are set before any test module loads.
os.environ.update(
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_HOME=tempfile.mkdtemp(prefix="prefect-tests-"),
)
os.environ.pop("PREFECT_API_URL", None)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data that may not be redistributed."""
    if not os.environ.get("MINER_TEST_DATA"):
        pytest.skip("MINER_TEST_DATA is not set")
    return Path(os.environ["MINER_TEST_DATA"]).resolve()


@pytest.fixture(autouse=True)
def private_user_folders(monkeypatch, tmp_path_factory):
    """No test touches the real user's config or workspace."""
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
    monkeypatch.delenv("MINER_HOME", raising=False)
