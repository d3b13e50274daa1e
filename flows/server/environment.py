"""Prefect's settings. It reads them when it is imported, so they are set first."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from urllib.request import getproxies

from platformdirs import user_data_path

from miner.workspace.home import APP

NO_REPORTING = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
SERVES_REPORTS = "MINER_SERVER_SHOWS_REPORTS"
"""Set if the server in use shows this workspace's reports, so that runs may link to them."""


@dataclass(frozen=True)
class Access:
    api_url: str
    login: str | None = None
    """`user:password`. None leaves it to the user's own PREFECT_API_AUTH_STRING or PREFECT_API_KEY."""


def new_login() -> str:
    return f"miner:{secrets.token_urlsafe(24)}"


def users_server() -> Access | None:
    return Access(url.rstrip("/")) if (url := os.environ.get("PREFECT_API_URL")) else None


def private_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


def users_prefect_folder() -> Path:
    if chosen := os.environ.get("PREFECT_HOME"):
        return Path(chosen).expanduser().absolute()
    return private_folder(user_data_path(APP) / "prefect")


def prepare_prefect(access: Access, *, log_level: str = "CRITICAL") -> None:
    """For a command that prints its own progress and errors. What the user has set stands."""
    ours = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": log_level, "PREFECT_RUNNER_POLL_FREQUENCY": "3"}
    for name, value in (NO_REPORTING | ours).items():
        os.environ.setdefault(name, value)
    os.environ["PREFECT_HOME"] = str(users_prefect_folder())
    os.environ["PREFECT_API_URL"] = access.api_url
    if access.login:
        os.environ["PREFECT_API_AUTH_STRING"] = access.login
        os.environ["PREFECT_API_KEY"] = ""  # a key for Prefect Cloud is none of our server's business
        os.environ[SERVES_REPORTS] = "1"
        keep_loopback_from_proxies()


def keep_loopback_from_proxies() -> None:
    """A proxy could not reach our server, and must not see its password.

    On macOS and Windows, Python ignores the system's proxies once any such variable is set, `no_proxy` too. So they
    are written out beside it.
    """
    proxies = getproxies()
    proxies["no"] = ",".join(filter(None, [proxies.get("no"), "127.0.0.1"]))
    os.environ.update({f"{scheme}_proxy": address for scheme, address in proxies.items()})
