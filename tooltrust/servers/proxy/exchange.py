"""Send one request to a server, with its timeout, roots and rounds of input."""

import secrets
from collections.abc import Awaitable, Callable
from contextlib import nullcontext

import anyio
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import INTERNAL_ERROR

from tooltrust.core.types import Json
from tooltrust.servers.client import oauth
from tooltrust.servers.client.http import Remote, Unauthorized
from tooltrust.servers.proxy.downstream import ASKS, Caller
from tooltrust.servers.proxy.link import OVERSIZED, Link
from tooltrust.servers.proxy.unanswered import Unanswered, Unsent

_ROUNDS = 10
_TO_PING = 10
_UNSURE = "It may or may not have taken effect."


class Expired(Exception):
    """The session has expired. The server ran nothing, so the request can be sent in a new one."""


async def exchange(
    server: str,
    link: Link,
    method: str,
    params: Json,
    timeout: float,
    caller: Caller | None,
    check: Callable[[], Awaitable[Json]] | None,
) -> Json:
    """Send a request and return its result.

    `check` runs just before a tool's call is sent, and gives the tool's input schema.
    """
    try:
        with (
            anyio.move_on_after(timeout) as clock,
            caller.timed(clock, timeout) if caller else nullcontext(),
            link.serving(caller) as token,
        ):
            if caller:
                await link.roots.deliver(caller)
            if caller and caller.wants_progress:
                params = {**params, "_meta": {**params.get("_meta", {}), "progressToken": token}}
            return await _with_input_rounds(link, method, params, caller, check)
    except ConnectionClosedError:
        if link.transport and link.transport.overflowed:
            link.transport.overflowed = not isinstance(link.transport, Remote)  # which goes on
            said = f"The server {server} {OVERSIZED}, which was dropped. Ask it for less."
            raise Unanswered(f"{said} The request may have taken effect.", "bad_output") from None
        said = f"The server {server} stopped before it answered the request."
        raise Unanswered(f"{said} {_UNSURE}", "crash") from None
    except MCPError as error:
        with link.serving(None):
            if await _session_is_gone(error, link):
                raise Expired from None
        raise
    except OAuthError as error:
        await _prepare_sign_in(error, link)
        raise Unsent(link.connection.explain(error)) from None
    if caller and caller.client.backlog.full:
        said = "The client stopped reading, so the request was cancelled."
        raise Unanswered(f"{said} {_UNSURE}", "cancelled")
    said = f"The server {server} did not answer within {timeout:g} s, so the request was cancelled."
    raise Unanswered(f"{said} {_UNSURE}", "timeout")


async def _with_input_rounds(
    link: Link,
    method: str,
    params: Json,
    caller: Caller | None,
    check: Callable[[], Awaitable[Json]] | None,
) -> Json:
    """Send the request, and again with an older client's answers while the server asks for any."""
    answers: Json = {}
    for number in range(_ROUNDS):
        schema = await check() if check else None
        if not link.alive and not number:
            raise Expired
        result = await link.request(method, params | answers, caller, schema)
        asks = result.get("resultType") == "input_required" and link.modern
        if not asks or caller is None or caller.client.modern:
            return result
        answers = await _input(result, caller)
    raise MCPError(INTERNAL_ERROR, f"The server asked for input {_ROUNDS} times over.")


async def _prepare_sign_in(error: OAuthError, link: Link) -> None:
    """Keep what the next sign-in needs. Raises Expired if the user has signed in meanwhile."""
    if not (isinstance(link.transport, Remote) and oauth.can_sign_in(link.transport.address)):
        return
    address = link.transport.address
    if link.transport.signed_in:
        link.retire()  # the next connection reads the stored sign-in afresh
    elif await oauth.stored_sign_in(address):
        raise Expired from None
    if isinstance(error, Unauthorized | AuthorizationRequiredError) and error.challenge:
        oauth.remember_challenge(address, error.challenge)


async def _input(result: Json, caller: Caller) -> Json:
    """Put the questions of a server of 2026-07-28 to an older client, as requests."""
    answers, asked = {}, result.get("inputRequests")
    if not isinstance(asked, dict):
        asked = {}
    for key, request in asked.items():
        match request:
            case {"method": str(method)} if ASKS.get(method) in caller.capabilities:
                params = request["params"] if isinstance(request.get("params"), dict) else {}
                if params.get("mode") == "url":
                    params = {"elicitationId": secrets.token_hex(8), **params}
                answers[key] = await caller.ask(method, params)
            case _:
                raise MCPError(INTERNAL_ERROR, "The server asks for input that this client lacks.")
    if not answers:
        await anyio.sleep(0.1)
    more = {"inputResponses": answers or None, "requestState": result.get("requestState")}
    return {key: value for key, value in more.items() if value is not None}


async def _session_is_gone(error: MCPError, link: Link) -> bool:
    if isinstance(error, SessionNotFoundError):
        return True
    # The specification says 404, but the TypeScript SDK's examples answer 400.
    refused = isinstance(link.transport, Remote) and link.transport.status == 400
    if not (refused and not link.modern and "session" in str(error).lower()):
        return False
    try:  # a tool that ran may speak of a session of its own, and must not run again
        with anyio.move_on_after(_TO_PING):
            await link.request("ping", {})
    except MCPError as answer:
        return str(answer) == str(error)
    return False
