"""The transport for a server on streamable HTTP, or on the older SSE."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp.client.oauth import Challenge, OAuthError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from tooltrust.servers.client import oauth
from tooltrust.servers.client.endpoints import Address, ServerError
from tooltrust.servers.client.limits import MAX_BYTES, TOO_LARGE

_CALLS = ("tools/call", "prompts/get", "resources/read")
_TO_PROBE = 3  # seconds


class Unauthorized(OAuthError):
    """A server refused a call for want of a key or a sign-in. It ran nothing."""

    def __init__(self, challenge: Challenge) -> None:
        super().__init__("The server refused the call")
        self.challenge = challenge


class Remote:
    """Connects to an address, and keeps the HTTP status that the SDK's errors leave out.

    It uses a stored sign-in, and never asks for one: `challenge` is set if the server wants one.
    """

    def __init__(self, address: Address, sse: bool) -> None:
        self.address, self._sse = address, sse
        self.status: int | None = None
        self.overflowed = False
        self.challenge: Challenge | None = None
        self._auth: httpx2.Auth | None = None

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[tuple[Any, Any]]:
        url, limit = self.address.url, 2 * MAX_BYTES  # our own limit comes first
        self._auth = await oauth.stored_sign_in(self.address)
        if self._sse:
            async with sse_client(
                url, httpx_client_factory=self._client, max_sse_event_size=limit
            ) as streams:
                yield streams
        else:
            async with (
                self._client() as client,
                streamable_http_client(url, http_client=client, max_sse_event_size=limit) as pair,
            ):
                yield pair

    @property
    def signed_in(self) -> bool:
        return self._auth is not None

    async def publishes_oauth(self) -> bool:
        """Whether the server describes a sign-in at one of the standard paths."""
        url = httpx2.URL(self.address.url)
        resource = "/.well-known/oauth-protected-resource"
        paths = (resource + url.path, resource, "/.well-known/oauth-authorization-server")
        with anyio.move_on_after(_TO_PROBE), suppress(httpx2.HTTPError, ServerError):
            async with self._client() as client:
                for path in paths:
                    async with client.stream("GET", url.copy_with(path=path, query=None)) as reply:
                        if reply.is_success and "json" in reply.headers.get("content-type", ""):
                            body = await reply.aread()
                            if b'"authorization_servers"' in body or b'"token_endpoint"' in body:
                                return True
        return False

    def _client(self, headers: Any = None, timeout: Any = None, auth: Any = None) -> Any:
        # Uncompressed, so that the bytes counted are the bytes held. The caller keeps the time.
        client = httpx2.AsyncClient(
            headers={"Accept-Encoding": "identity"},
            timeout=None,
            auth=self._auth,
            event_hooks={"response": [self._observe]},
        )
        client.headers.update(self.address.headers)
        return client

    async def _observe(self, response: httpx2.Response) -> None:
        challenge = Challenge.from_response(response, self.address.url)
        # Streamable HTTP's GET and DELETE are optional, and many servers refuse them.
        if self._sse or response.request.method == "POST":
            self.status = response.status_code
            if oauth.can_sign_in(self.address):
                self.challenge = challenge
        if challenge and not self.signed_in and await _is_call(response.request):
            raise Unauthorized(challenge)  # the SDK's own error gives no cause
        token = response.request.headers.get("Authorization")
        if self._auth and token and token not in self.address.secrets.keys:
            self.address.secrets.keys.append(token)
        events = response.headers.get("content-type", "").startswith("text/event-stream")
        response.stream = _Bounded(response.stream, events, self)


async def _is_call(request: httpx2.Request) -> bool:
    return request.method == "POST" and json.loads(await request.aread()).get("method") in _CALLS


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, events: bool, remote: Remote) -> None:
        self._stream, self._events, self._remote = stream, events, remote

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size, last = 0, b""
        async for chunk in self._stream:
            # An event stream lasts as long as the session, so each event is counted alone.
            ends_event = any(gap in last + chunk for gap in (b"\n\n", b"\n\r\n"))
            size = len(chunk) + (0 if ends_event and self._events else size)
            last = chunk[-2:]
            if size > MAX_BYTES:
                self._remote.overflowed = True
                raise ServerError(f"Stopped reading: {TOO_LARGE}")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
