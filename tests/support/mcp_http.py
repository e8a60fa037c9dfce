"""The faulty MCP server on a loopback port, over streamable HTTP or SSE."""

import json
import queue
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.mcp_faulty import answer


@contextmanager
def serve(**options):
    """Yields the server, with its `url` and the `headers` of each request.

    Besides the options of `mcp_faulty`: `sse`, `events` (replies as an event stream), `hang`,
    and `status`, `body` and `location` for a fixed reply.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.options, server.headers = options, []
        server.outbox, server.closing = queue.Queue(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/mcp"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.outbox.put(None)
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers.append(self.headers)
        if not self.server.options.get("sse"):
            return self._send(self.server.options.get("status", 405))
        self.server.outbox.put(None)  # ends the stream of an earlier session
        outbox = self.server.outbox = queue.Queue()
        self._send(200, "event: endpoint\ndata: /messages\n\n", "text/event-stream")
        with suppress(OSError):
            for reply in iter(outbox.get, None):
                self.wfile.write(_event(reply).encode())

    def do_POST(self):
        options = self.server.options
        self.server.headers.append(self.headers)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if options.get("hang"):
            return self.server.closing.wait()
        if "status" in options:
            return self._send(options["status"], options.get("body", ""), "text/html")
        if options.get("sse") and self.path != "/messages":
            return self._send(405)
        reply = answer(request, options)
        if reply and options.get("sse"):
            self.server.outbox.put(reply)
        if reply is None or options.get("sse"):
            return self._send(202)
        if options.get("events"):
            return self._send(200, _event(reply), "text/event-stream")
        return self._send(200, json.dumps(reply))

    def _send(self, status, body="", kind="application/json"):
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            if location := self.server.options.get("location"):
                self.send_header("Location", location)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def _event(reply):
    return f"event: message\r\ndata: {json.dumps(reply)}\r\n\r\n"
