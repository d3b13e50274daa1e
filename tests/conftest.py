import gc
import os
import socket
import tempfile
import uuid
from pathlib import Path
from unittest import mock

import pytest

PREFECT_HOME = tempfile.TemporaryDirectory(prefix="prefect-tests-", ignore_cleanup_errors=True)
# Prefect reads these when it is imported, so they are set before any test module loads.
os.environ.update(
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_HOME=PREFECT_HOME.name,
)
os.environ.pop("PREFECT_API_URL", None)

if "PYTEST_XDIST_WORKER" in os.environ:
    # The workers already fill the cores, and idle threads would only spin. The commands that tests start keep
    # polars' usual threads, so where their tables are compared with a worker's, that number is tested too.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with mock.patch.dict(os.environ, POLARS_MAX_THREADS="1"):
        import polars

        polars.thread_pool_size()  # starts the pool

LONGEST_FILES = ("test_serve", "test_prefect", "test_dask", "test_compose", "test_public_study", "test_calibration")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since the tests of servers spend much of their time waiting."""
    return (os.cpu_count() or 1) + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests go to one worker, and so do all that share `miner serve`. The longest groups start first."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        return
    for item in items:
        group = "serving" if "serving" in item.fixturenames else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: ("serving" not in item.fixturenames, item.path.stem not in LONGEST_FILES))


def pytest_collection_finish():
    """All that has been imported stays to the end, so the garbage collector need not walk it again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """No test cuts the machine's power. Those of crashes still see each sync, and commands make real ones."""
    with mock.patch.object(os, "fsync", lambda descriptor: None):
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real data that may not be redistributed."""
    if not os.environ.get("MINER_TEST_DATA"):
        pytest.skip("MINER_TEST_DATA is not set")
    return Path(os.environ["MINER_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def dead_address():
    """A loopback port that is ours, and refuses every connection."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(autouse=True)
def private_user_folders(monkeypatch, tmp_path_factory, dead_address):
    """No test touches the real user's config or workspace, or a real service."""
    for name in [name for name in os.environ if name.startswith(("MINER_URL_", "MINER_HTTP_"))]:
        monkeypatch.delenv(name)
    for name in ("MINER_CONTACT", "FRED_API_KEY", "EIA_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MINER_URL_ALL", dead_address)
    monkeypatch.setenv("MINER_HTTP_PACE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    folder = tmp_path_factory.getbasetemp() / "users" / uuid.uuid4().hex  # made by whoever first writes there
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
    monkeypatch.delenv("MINER_HOME", raising=False)


@pytest.fixture
def lab(tmp_path):
    from tests.lab import Lab

    return Lab(tmp_path / "lab")


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `miner` in this process, and give its exit code, output and errors."""
    from flows.cli import main

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["miner", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return (stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def questions():
    """The checklist, to be changed by a test. It is put back in its order, which `monkeypatch` would not keep."""
    from miner.checklist.questions import QUESTIONS

    before = dict(QUESTIONS)
    yield QUESTIONS
    QUESTIONS.clear()
    QUESTIONS.update(before)
