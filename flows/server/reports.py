"""Serving a workspace's reports beside Prefect's UI, behind the same password.

A report is asked for by its study and its hash, and is found in the ledger, so no part of an address becomes a path.

Prefect guards whatever lies under `/api`. Its UI keeps the password in the browser's storage, from which a link cannot
send it. So a link leads to a page that exchanges the password for a ticket, and comes back with that.
"""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route, Router

from sources.errors import MinerError

REPORT = "report.html"
DOOR = Path(__file__).with_name("door.html")
PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
SANDBOXED = PRIVATE | {
    # The sandbox gives the page an origin of its own, apart from the UI's storage. The rest forbids it any request.
    "Content-Security-Policy": (
        "sandbox allow-scripts allow-modals; default-src 'none'; script-src 'unsafe-inline'; "
        "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    )
}


def report_address(study: str, report_hash: str) -> str:
    """It names no host or port, and so holds through any tunnel."""
    return f"/reports/{quote(study, safe='')}/{report_hash}"


@dataclass(frozen=True)
class Reports:
    home: Path
    tickets: set[str] = field(default_factory=set)
    """Each is good for one request."""

    def add_routes(self, guarded: Router, open_to_all: Router) -> None:
        guarded.routes.append(Route("/reports/ticket", self._ticket))
        # Ahead of the UI, which takes every address that is left.
        open_to_all.routes.insert(0, Route("/reports/{study}/{hash}", self._report_or_door))

    def _ticket(self, _: Request) -> Response:
        ticket = secrets.token_urlsafe()
        self.tickets.add(ticket)
        return PlainTextResponse(ticket, headers=PRIVATE)

    def _report_or_door(self, request: Request) -> Response:
        try:
            self.tickets.remove(request.query_params.get("ticket", ""))
        except KeyError:
            return HTMLResponse(DOOR.read_bytes(), 401, PRIVATE)
        return self._report(request.path_params["study"], request.path_params["hash"])

    def _report(self, study: str, wanted: str) -> Response:
        # Slow to import, and most servers are never asked for a report.
        from miner.workspace.home import Workspace
        from sources.store.parquet import content_hash

        try:
            runs = [run for run in Workspace(self.home).published.runs(study) if run.hashes.get(REPORT) == wanted]
        except MinerError as error:
            return _refusal(500, str(error))
        if not runs:
            return _refusal(404, "The workspace that is served here has no such report.")
        run = runs[-1].folder
        findings = f"`miner findings --run {run.name}` lists its findings."
        try:
            page = (run / REPORT).read_bytes()
        except FileNotFoundError:
            return _refusal(410, f"This run's report is gone: only the latest runs keep one (--keep-runs). {findings}")
        if content_hash(page) != wanted:
            return _refusal(409, f"This run's report is not as it was published, and is not shown. {findings}")
        return HTMLResponse(page, headers=SANDBOXED)


def _refusal(status: int, reason: str) -> Response:
    return PlainTextResponse(reason, status, SANDBOXED)
