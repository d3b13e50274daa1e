"""Prefect's server, with three changes.

It serves the reports of MINER_HOME, a write waits for SQLite's lock, and an event waits for none that is lost.
"""

import os
from pathlib import Path
from typing import Any

from prefect.server.api.server import create_app
from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import set_database_config
from prefect.server.events.ordering import memory
from prefect.server.events.schemas.events import ReceivedEvent
from prefect.settings import PREFECT_API_DATABASE_CONNECTION_URL

from flows.server.reports import Reports


class QueueingSqlite(AioSqliteConfiguration):
    """Each transaction takes the write lock as it begins, and so waits its turn.

    Most of Prefect's begin as DEFERRED, read, and then write. SQLite refuses that step at once, whatever the busy
    timeout, if another connection has written since the read or is writing, and Prefect answers 503. Its own services
    write every few seconds. Plain reads begin no transaction, and still never wait.
    """

    def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
        return super().begin_transaction(session, with_for_update=True)


class CausalOrdering(memory.CausalOrdering):
    """Prefect finds this class by its name, in the module that PREFECT_SERVER_EVENTS_CAUSAL_ORDERING names.

    It holds a run's change of state back from automations until it has seen the one before, for up to 15 minutes.
    It forgets what it has seen at a restart, so the notice of a crash waited in full. In a server of one process a
    run's events come in order: an earlier one that is not being handled by now will never come.
    """

    async def wait_for_leader(self, event: ReceivedEvent) -> None:
        if event.follows and await self.event_has_started_processing(event.follows):
            await super().wait_for_leader(event)


def application() -> Any:
    url = PREFECT_API_DATABASE_CONNECTION_URL.value()
    if url.startswith("sqlite"):  # the user may have named a PostgreSQL database
        set_database_config(QueueingSqlite(connection_url=url))
    app: Any = create_app(final=True)
    Reports(Path(os.environ["MINER_HOME"])).add_routes(guarded=app.api_app.router, open_to_all=app.router)
    return app
