"""The server itself. A service lives under its name, which is where `MINER_URL_ALL` sends it.

To add one: `services.route("nflverse", lambda call: Response(b"game_id,..."))`.
To break one: `services.fail("nflverse", Response(status=503), times=2)`.
"""

import json
import math
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Call:
    service: str
    path: str
    query: dict
    headers: dict
    base: str
    at: float


@dataclass(frozen=True)
class Response:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None
    """Hang up after this many bytes, though the whole length was promised."""
    delay: float = 0.0
    """Seconds of silence before the reply."""
    trickle: float = 0.0
    """Seconds between its bytes."""


def as_json(content, status=200):
    return Response(json.dumps(content).encode(), status, {"Content-Type": "application/json"})


WEB_PAGE = Response(b"<!DOCTYPE html>\n<html><body>Will be right back</body></html>")
SILENCE = Response(delay=3600)


@dataclass
class _Fault:
    service: str
    reply: object
    times: float
    after: int


class FakeServices:
    def __init__(self):
        self.calls = []
        self._routes, self._faults = {}, []
        self._stopping = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.request_queue_size = 64
        self._server.services = self
        self._server.server_bind()
        self._server.server_activate()
        self.address = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def route(self, service, handler):
        """`handler` is a `Response`, or a function from a `Call` to one."""
        self._routes[service] = handler if callable(handler) else lambda _: handler

    def fail(self, service, reply, times=math.inf, after=0):
        """After `after` good replies, send `reply` instead. It may be a function of the good reply."""
        self._faults.append(_Fault(service, reply, times, after))

    def recover(self):
        self._faults.clear()

    def calls_to(self, service):
        return [call for call in self.calls if call.service == service]

    def answer(self, call):
        self.calls.append(call)
        handler = self._routes.get(call.service, lambda _: Response(b"no such service", 404))
        for fault in self._faults:
            if fault.service == call.service and fault.times:
                if not fault.after:
                    fault.times -= 1
                    return fault.reply(handler(call)) if callable(fault.reply) else fault.reply
                fault.after -= 1
        return handler(call)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        services, url = self.server.services, urlsplit(self.path)
        service, _, path = url.path[1:].partition("/")
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        base = f"{services.address}/{service}"
        response = services.answer(Call(service, f"/{path}", query, dict(self.headers), base, time.monotonic()))
        self.close_connection = response.cut_at is not None
        if services._stopping.wait(response.delay):
            self.close_connection = True
            return
        try:
            self._send(response, services._stopping)
        except ConnectionError:
            self.close_connection = True

    def _send(self, response, stopping):
        self.send_response(response.status)
        for name, value in {"Content-Length": len(response.body), **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        body = response.body[: response.cut_at]
        for piece in [body[i : i + 1] for i in range(len(body))] if response.trickle else [body]:
            self.wfile.write(piece)
            if stopping.wait(response.trickle):
                return

    def log_message(self, *_):
        pass
