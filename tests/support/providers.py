"""Loopback servers that stand in for providers. The model behind each is a simulated one.

    with serve("openai", policy=lambda tools, query: [(tools[0].name, {"city": "Paris"})]) as s:
        s.inject(rate_limit(), RESET)  # the next two requests fail
        ...  # --model {s.model} --api-base {s.url}, with s.environment set
        assert len(s.requests) == 3

A policy returns a list of (name, arguments), or a string of prose, or an `Answer`.
"""

import json
import socket
import struct
import sys
import threading
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.providers_thinking import ROUTES
from tests.support.providers_wire import WIRES, Answer, Refusal

KEY = "sk-test-0123456789abcdefghij"


@dataclass(frozen=True)
class Fault:
    """A response to send in place of the real one. A str body goes out as HTML."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


RESET = "reset the connection"
HANG = "never answer"
TRICKLE = "send the body a byte at a time, for ever"
SLOW_HEADERS = "send the headers a byte at a time, for ever"
FLOOD = "send a body that never ends"
HTML_PAGE = Fault(502, "<html><head><title>502 Bad Gateway</title></head><body>down</body></html>")
SERVER_ERROR = Fault(500, {"error": {"message": "The server had an error.", "code": None}})
NO_QUOTA = Fault(
    429,
    {"error": {"message": "You exceeded your current quota.", "code": "insufficient_quota"}},
)


def rate_limit(seconds=0):
    body = {"error": {"message": "Rate limit reached.", "code": "rate_limit_exceeded"}}
    return Fault(429, body, {"retry-after": str(seconds)})


@dataclass(frozen=True)
class Seen:
    """A chat request as it arrived. `tools` are `Tool`s; `query` is the last message's text."""

    path: str
    headers: dict
    body: dict
    tools: list
    query: str


def first_tool(tools, query):
    return [(tools[0].name, {"city": "Paris"})] if tools else "Hello."


class Provider(ThreadingHTTPServer):
    """`fault(seen)` may return a Fault, or one such as HANG, for any request; `inject` queues them.

    `requests` logs the chat requests, and `other_requests` the paths of all the rest. `key`, when
    set, is the only one accepted. `pages` maps a path to the JSON (or Fault) that is served there.
    """

    daemon_threads = True
    request_queue_size = 256

    def __init__(
        self, kind, *, policy=first_tool, fault=None, models=("m",), key=None, latency=0, pages=None
    ):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.wire = (WIRES | ROUTES)[kind]
        self.policy, self.fault, self.key, self.latency = policy, fault, key, latency
        self.pages = self.wire.pages(models) | (pages or {})
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = self.root + self.wire.base_path
        self.model = self.wire.model
        self.environment = dict.fromkeys(self.wire.key_variables, key or KEY)
        self.requests, self.other_requests = [], []
        self.connections = 0
        self.stopping = threading.Event()
        self._queued = deque()

    def inject(self, *faults):
        self._queued.extend(faults)

    def process_request(self, request, client_address):
        self.connections += 1
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        """Clients get killed and time out on purpose; a broken policy must still be seen."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def respond(self, path, headers, body):
        if not self.wire.is_chat(path.partition("?")[0]):
            self.other_requests.append(path)
            page = self.pages.get(path, Fault(404, {"error": "not found"}))
            return page if isinstance(page, Fault) else Fault(200, page)
        seen = Seen(path, headers, body, self.wire.tools(body), self.wire.query(body))
        self.requests.append(seen)
        self.stopping.wait(self.latency)
        with suppress(IndexError):
            return self._queued.popleft()
        if self.fault and (fault := self.fault(seen)):
            return fault
        try:
            self.wire.check_key(self.key, path, headers)
            self.wire.check(body, seen.tools)
        except Refusal as refusal:
            return Fault(*refusal.args)
        answer = self.policy(seen.tools, seen.query)
        if not isinstance(answer, Answer):
            answer = Answer(text=answer) if isinstance(answer, str) else Answer(calls=answer)
        return Fault(200, self.wire.reply(body, answer.counted(body)))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        size = int(self.headers.get("content-length", 0))
        raw = self.rfile.read(size)
        if len(raw) < size:
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(self.path, headers, json.loads(raw or "{}"))
        if response in (TRICKLE, SLOW_HEADERS, FLOOD):
            return self._never_finish(response)
        if response == HANG:
            self.server.stopping.wait()
        if response in (HANG, RESET):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
            return
        is_page = isinstance(response.body, str)
        payload = (response.body if is_page else json.dumps(response.body)).encode()
        self.send_response(response.status)
        self.send_header("content-type", "text/html" if is_page else "application/json")
        self.send_header("content-length", str(len(payload)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def _never_finish(self, how):
        self.close_connection = True
        start = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
        self.connection.sendall(start + (b"x-slow: " if how == SLOW_HEADERS else b"\r\n"))
        while not self.server.stopping.wait(0 if how == FLOOD else 0.05):
            self.connection.sendall(b" " * (2**20 if how == FLOOD else 1))

    do_GET = do_POST

    def log_message(self, *args):
        pass


@contextmanager
def serve(kind="openai", **settings):
    """`kind` is a key of WIRES or ROUTES, and `settings` are those of Provider."""
    server = Provider(kind, **settings)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.stopping.set()
        server.shutdown()
        server.server_close()
        thread.join()
