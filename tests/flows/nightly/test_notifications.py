"""Changes of grade, from a run to a mailbox or a chat, set up as the manual says."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from flows.job import Job
from flows.launch import run_mining
from grid.study import load_study
from miner.workspace.home import Workspace
from tests.operations.processes import eventually
from tests.operations.receivers import (
    Hanging,
    Mailbox,
    Webhook,
    add_automation,
    documented_message,
    documented_trigger,
    from_the_manual,
    receiver,
)
from tests.operations.study import run_night, write_study

pytest_plugins = ["tests.operations.fixtures"]

STUDY, SIGNAL = "told", 'a "b" <i>c</i> {{ d }}'
CHANGES = ["went from new to promising", "went from promising to robust"]
ATTEMPTS = 4


@pytest.fixture(scope="module")
def told(serving, tmp_path_factory):
    """A study whose grade changed twice before its first run on the server, and all who listen for that."""
    folder, api = tmp_path_factory.mktemp("told"), serving.api
    study = write_study(folder, name=STUDY, signal=SIGNAL)
    run_night(study, Workspace(folder / "home"), holdout=False)
    run_night(study, Workspace(folder / "home"))
    trigger = documented_trigger(STUDY)
    trigger["match"]["miner.grade"].append("promising")

    def tell(called, block_type, **settings):
        return add_automation(api, called, trigger, documented_message(), block_type, **settings)

    with ExitStack() as stack:
        hanging, chat, mailbox = (stack.enter_context(receiver(kind)) for kind in (Hanging, Webhook, Mailbox))
        tell("stuck", "custom-webhook", name="stuck", url=hanging.url, form_data="{{body}}", timeout=0.3)
        tell(
            "chat", "custom-webhook", name="chat", url=chat.url, json_data=json.loads(from_the_manual('`({"text.*?)`'))
        )
        options = from_the_manual(r"`mailtos://[^?]*\?(.*?)`")
        tell("mail", "slack-webhook", url=f"mailto://{mailbox.address}?{options}")  # plain, and with no login
        with serving.as_the_users_server():
            run_mining(Job(load_study(study), Workspace(folder / "home")), direct=False)
        yield SimpleNamespace(hanging=hanging, chat=chat, mailbox=mailbox)


def assert_each_change_once(texts):
    assert all(text.startswith(f"{STUDY}: {SIGNAL} level → asset") for text in texts), texts
    assert sorted(change for text in texts for change in CHANGES if change in text) == CHANGES


def test_a_first_run_on_the_server_shows_the_earlier_changes_that_it_sends(told, serving):
    page = serving.api.artifacts(serving.api.run_called(f"{STUDY} by command"))[f"{STUDY}-changes"]
    assert "| new | promising |" in page and "| promising | robust |" in page and "No grade changed" not in page


def test_a_slack_style_webhook_gets_each_change_as_json(told):
    eventually(lambda: len(told.chat.received) >= len(CHANGES), 60)
    assert_each_change_once([json.loads(body)["text"] for body in told.chat.received])


def test_a_mailbox_gets_each_change_as_plain_text(told):
    eventually(lambda: len(told.mailbox.received) >= len(CHANGES), 60)
    for message in told.mailbox.received:
        assert (message["To"], message["Subject"]) == ("you@example.com", "A grade changed")
        assert message.get_content_type() == "text/plain"
    assert_each_change_once([message.get_content() for message in told.mailbox.received])


def test_a_receiver_that_hangs_is_tried_again_and_stops_neither_the_run_nor_other_messages(told, serving):
    def attempts(change):
        return sum(change.encode() in request for request in told.hanging.received)

    eventually(lambda: all(attempts(change) == ATTEMPTS for change in CHANGES), 60)
    eventually(lambda: len(told.chat.received) == len(told.mailbox.received) == len(CHANGES), 60)
    assert serving.api.state(serving.api.run_called(f"{STUDY} by command"))["type"] == "COMPLETED"
