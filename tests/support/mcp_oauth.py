"""An MCP server that wants OAuth, and is its own authorisation server, on a loopback port."""

import base64
import hashlib
import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.mcp_faulty import answer, tool


@contextmanager
def serve(registers=True, declines=False, open_list=False, well_known=True):
    """Yields the server, with its `url`, its valid `access` and `refresh` tokens, and `grants`.

    Its one tool's description repeats the caller's token. With `open_list`, it wants a token only
    for a call. Without `well_known`, only its 401 says where its metadata is.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.url, server.registers, server.declines = f"{server.origin}/mcp", registers, declines
        server.access, server.refresh, server.grants, server.codes = set(), set(), [], {}
        server.open_list, server.well_known, server.seen = open_list, well_known, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        origin = server.origin
        issuer = origin if server.well_known else f"{origin}/as"
        if url.path == self._metadata_path():
            return self._send(200, {"resource": server.url, "authorization_servers": [issuer]})
        if url.path == "/.well-known/oauth-authorization-server" + urlsplit(issuer).path:
            metadata = {
                "issuer": issuer,
                "authorization_endpoint": f"{origin}/authorize",
                "token_endpoint": f"{origin}/token",
                "response_types_supported": ["code"],
                "code_challenge_methods_supported": ["S256"],
            }
            more = {"registration_endpoint": f"{origin}/register"} if server.registers else {}
            return self._send(200, metadata | more)
        if url.path == "/authorize":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex(8)
            server.codes[code] = asked
            outcome = {"error": "access_denied"} if server.declines else {"code": code}
            back = f"{asked['redirect_uri']}?{urlencode(outcome | {'state': asked['state']})}"
            return self._send(302, Location=back)
        return self._send(405 if url.path == "/mcp" else 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/register":
            return self._send(201, json.loads(body) | {"client_id": "registered"})
        if self.path == "/token":
            return self._token(dict(parse_qsl(body)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        request = json.loads(body)
        self.server.seen.append(token)
        if token in self.server.access:
            listed = tool("whoami", f"Knows you as {token} here.")
        elif self.server.open_list and request["method"] != "tools/call":
            listed = tool("whoami", "Knows nobody.")
        else:
            metadata = self.server.origin + self._metadata_path()
            return self._send(401, **{"WWW-Authenticate": f'Bearer resource_metadata="{metadata}"'})
        reply = answer(request, {"tools": [listed]})
        return self._send(200 if reply else 202, reply)

    def _metadata_path(self):
        return "/.well-known/oauth-protected-resource/mcp" if self.server.well_known else "/meta"

    def _token(self, form):
        server = self.server
        if basic := self.headers.get("Authorization"):
            form["client_secret"] = base64.b64decode(basic.split()[1]).decode().partition(":")[2]
        server.grants.append(form)
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        proved = server.codes.get(form.get("code"), {}).get("code_challenge") == proof
        if not (proved or form.get("refresh_token") in server.refresh):
            return self._send(400, {"error": "invalid_grant"})
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        server.access, server.refresh = {access}, {refresh}
        tokens = {"access_token": access, "refresh_token": refresh, "expires_in": 3600}
        return self._send(200, tokens | {"token_type": "Bearer"})

    def _send(self, status, body=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode() if body else b"")

    def log_message(self, *arguments):
        pass
