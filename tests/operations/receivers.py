"""Where notifications go in the tests, all on loopback, and the automations of the manual that send them."""

import email
import email.policy
import json
import re
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import BaseRequestHandler, StreamRequestHandler, ThreadingTCPServer

MANUAL = Path(__file__).parents[2] / "docs/operating.md"


@dataclass
class Receiver:
    address: str
    received: list = field(default_factory=list)

    @property
    def url(self):
        return f"http://{self.address}"


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(200)
        self.end_headers()


class Mailbox(StreamRequestHandler):
    """As much of SMTP as delivers a message."""

    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for command in self.rfile:
            if command.upper().startswith(b"QUIT"):
                self.wfile.write(b"221 bye\r\n")
                return
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                message = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(email.message_from_bytes(message, policy=email.policy.default))
            self.wfile.write(b"250 ok\r\n")


class Hanging(StreamRequestHandler):
    """Never answers. It notes each caller that gives up."""

    def handle(self):
        self.server.received.append(self.rfile.read())


@contextmanager
def receiver(handler):
    with ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads, server.received = True, []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield Receiver(f"127.0.0.1:{server.server_address[1]}", server.received)
        finally:
            server.shutdown()


def from_the_manual(pattern):
    return re.search(pattern, MANUAL.read_text("utf-8"), re.DOTALL)[1]


def documented_trigger(study):
    trigger = json.loads(from_the_manual("```json\n(.*?)```"))
    trigger["match"]["miner.study"] = study
    return trigger


def documented_message():
    return from_the_manual("```jinja\n(.*?)```")


def add_automation(api, called, trigger, message, block_type, **settings):
    """Its id. `settings` are the block's."""
    kind = api.get(f"/block_types/slug/{block_type}")["id"]
    schema = api.post("/block_schemas/filter", block_schemas={"block_type_id": {"any_": [kind]}})[0]["id"]
    block = api.post("/block_documents/", name=called, data=settings, block_type_id=kind, block_schema_id=schema)
    if block_type == "webhook":
        action = {"type": "call-webhook", "payload": message}
    else:
        action = {"type": "send-notification", "subject": "A grade changed", "body": message}
    actions = [action | {"block_document_id": block["id"]}]
    return api.post("/automations/", name=called, trigger=trigger, actions=actions)["id"]


def tunnel_to(address):
    """A handler that passes a connection on, as `ssh -L` does."""
    host, port = address.removeprefix("http://").split(":")

    def pass_on(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Tunnel(BaseRequestHandler):
        def handle(self):
            with socket.create_connection((host, int(port))) as far_end:
                threading.Thread(target=pass_on, args=(self.request, far_end), daemon=True).start()
                pass_on(far_end, self.request)

    return Tunnel
