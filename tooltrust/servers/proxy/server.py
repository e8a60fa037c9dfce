"""The MCP server that clients see, in either era of the protocol."""

from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import anyio
from mcp import types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.shared.exceptions import MCPError
from mcp.shared.inbound import validate_mcp_param_headers
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, event_to_notification
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from tooltrust import __version__
from tooltrust.core.types import Json
from tooltrust.servers.proxy.backlog import Backlog
from tooltrust.servers.proxy.calls import tool_error
from tooltrust.servers.proxy.downstream import Downstream
from tooltrust.servers.proxy.hub import Hub
from tooltrust.servers.proxy.peers import PEER, Peer
from tooltrust.servers.proxy.prompts_resources import LISTS
from tooltrust.servers.proxy.revisions import for_client, for_server
from tooltrust.servers.proxy.roots import CHANGED
from tooltrust.servers.proxy.sessions import Session, Sessions
from tooltrust.servers.proxy.upstream import Upstream

# Seconds. Clients give up on a handshake sooner than on a list, so later instructions are left out.
_GREETING = 5
_FORWARDED = ("prompts/get", "resources/read", "completion/complete")
_LOST = (
    "The proxy stopped this client's servers while it was idle, so their state is lost. The call "
    "was not sent. Send it again to start afresh."
)


class _Verbatim(Exception):
    """Carries a result past the SDK's models, which drop unknown fields and reorder schemas."""

    def __init__(self, result: Json) -> None:
        self.result = result


class ProxyServer(Server[Any]):
    """Answers clients' requests from their sessions. `backlog` is that of a client on stdio."""

    def __init__(self, sessions: Sessions, backlog: Backlog | None = None) -> None:
        # Schemas differ by session, so `_answer` checks the Mcp-Param headers.
        super().__init__("tooltrust", version=__version__, get_tool_input_schema=lambda name: None)
        self._sessions, self._config = sessions, sessions.shared.config
        self._backlog = backlog
        self.middleware = [self._around]
        for method in ("tools/list", "tools/call", *LISTS, *_FORWARDED):
            self.add_request_handler(method, types.RequestParams, self._answer)
        self.add_request_handler("logging/setLevel", types.SetLevelRequestParams, self._set_level)
        self.add_request_handler("resources/subscribe", types.SubscribeRequestParams, self._watch)
        self.add_request_handler("resources/unsubscribe", types.SubscribeRequestParams, self._drop)
        self.add_request_handler(
            "subscriptions/listen", types.SubscriptionsListenRequestParams, self._listen
        )
        self.add_notification_handler(CHANGED, types.NotificationParams, self._roots_changed)
        self.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._keep_informed
        )

    def create_initialization_options(self, *args: Any, **kwargs: Any) -> InitializationOptions:
        """Declare every capability, since a server that starts late may bring any of them."""
        return super().create_initialization_options(NotificationOptions(True, True, True))

    def _session(self, ctx: ServerRequestContext[Any], version: str | None = None) -> Session:
        """The client's session, which its first request opens. `version` is a handshake's."""
        params, sessions = ctx.params or {}, self._sessions
        peer: Peer | None = ctx.request and ctx.request.scope[PEER]
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            meta = params.get("_meta") or {}
            info = meta.get(types.CLIENT_INFO_META_KEY)
            if (session := sessions.find(key := peer and peer.key(info))) is None:
                client = self._client(ctx.protocol_version, info, peer)
                session = sessions.open(key, client, expires=peer is not None)
            session.hub.declare(meta.get(types.CLIENT_CAPABILITIES_META_KEY))
        elif (session := sessions.find(connection := ctx.session._connection)) is None:
            if version is None:  # a new one would lack the client's capabilities, roots among them
                raise MCPError(types.INVALID_REQUEST, "There is no session. Connect again.")
            client = self._client(version, params.get("clientInfo"), peer)
            session = sessions.open(connection, client)
            connection.exit_stack.callback(session.scope.cancel)
        if version:
            session.hub.declare(params.get("capabilities"))
        if peer:
            peer.backlog = session.client.backlog
        return session

    def _client(self, version: str, info: object, peer: Peer | None) -> Downstream:
        roots = self._config.roots
        if roots is None:  # another machine's roots could only open more of this one's files
            roots = not (peer and peer.remote)
        return Downstream(version, info, self._backlog, roots)

    async def _around(self, ctx: ServerRequestContext[Any, Any], call_next: Any) -> Any:
        deadline = anyio.current_time() + _GREETING
        if ctx.request and ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            await self._require_identity(ctx, deadline)
        try:
            result = await call_next(ctx)
        except _Verbatim as answer:
            stamp = self.server_info_stamp
            return for_client(ctx.method, answer.result, ctx.protocol_version, stamp)
        if ctx.method not in ("initialize", "server/discover"):
            return result
        with (session := self._session(ctx, result.get("protocolVersion"))).in_use():
            self._sessions.take_loss(session)  # a client that starts afresh expects no state
            with anyio.CancelScope(deadline=deadline):
                await session.hub.ready.wait()
            instructions = await session.hub.instructions()
        return {**result, "instructions": instructions} if instructions else result

    async def _require_identity(self, ctx: ServerRequestContext[Any, Any], deadline: float) -> None:
        """Refuse a sessionless client whose state could not be kept, or not kept apart.

        The error makes a client that also speaks an older revision fall back to a session.
        """
        peer: Peer | None = ctx.request and ctx.request.scope[PEER]
        if not peer or peer.named:
            return
        if not (self._config.require_sessions or (peer.forwarded and peer.fleeting)):
            return
        with anyio.CancelScope(deadline=deadline):
            await self._sessions.surveyed.wait()
        if self._sessions.shared.keeps_state:
            cookie = "" if self._config.require_sessions else " Or send again with our cookie."
            raise MCPError(
                types.UNSUPPORTED_PROTOCOL_VERSION,
                "A server behind this proxy needs a session. Use initialize, or send a header "
                f"Tooltrust-Client with a random value of your own.{cookie}",
                {"supported": list(HANDSHAKE_PROTOCOL_VERSIONS), "requested": ctx.protocol_version},
            )

    async def _answer(self, ctx: ServerRequestContext[Any], _: types.RequestParams) -> NoReturn:
        params = for_server(dict(ctx.params or {}))
        peer: Peer | None = ctx.request and ctx.request.scope[PEER]
        params = peer.resumed(params) if peer else params
        with (session := self._session(ctx)).in_use():
            hub = session.hub
            if not hub.ready.is_set():
                await hub.ready.wait()
            if ctx.method == "tools/list":
                raise _Verbatim({"tools": await hub.tools()})
            if ctx.method in LISTS:
                raise _Verbatim(await hub.library.listing(ctx.method))
            work = partial(hub.library.forward, ctx.method, params)
            if ctx.method == "tools/call":
                _check_headers(ctx, hub, params)
                if self._sessions.take_loss(session):
                    self._sessions.shared.calls.write(hub.client, params["name"], None, "not_sent")
                    raise _Verbatim(tool_error(_LOST))
                work, session.has_called = partial(hub.call, params), True
            result = await session.rounds.run(ctx, params, work)
            raise _Verbatim(peer.resumable(result) if peer else result)

    async def _keep_informed(self, ctx: ServerRequestContext[Any], _: object) -> None:
        """Runs as long as a session of the older era, whose end cancels it."""
        session = self._session(ctx)
        send, receive = anyio.create_memory_object_stream[ServerEvent](1000)

        def deliver(event: ServerEvent) -> None:
            # An update may name a part of the resource that was subscribed to.
            if not isinstance(event, ResourceUpdated) or event.uri.startswith((*session.watched,)):
                with suppress(anyio.WouldBlock):
                    send.send_nowait(event)

        unsubscribe = session.hub.subscribe(deliver)
        with send, receive:
            try:
                if ctx.request:  # what is sent before the client has opened its stream is lost
                    await anyio.sleep(0.25)
                await session.client.greeted(ctx.session)
                async for event in receive:
                    await ctx.session.send_notification(event_to_notification(event, {}))
            finally:
                unsubscribe()

    async def _roots_changed(self, ctx: ServerRequestContext[Any], _: object) -> None:
        await self._session(ctx).hub.roots_changed()

    async def _set_level(self, ctx: ServerRequestContext[Any], params: Any) -> None:
        await self._session(ctx).hub.set_log_level(params.level)

    async def _watch(self, ctx: ServerRequestContext[Any], params: Any) -> None:
        session = self._session(ctx)
        await _add(session.hub, session.watched, params.uri)

    async def _drop(self, ctx: ServerRequestContext[Any], params: Any) -> None:
        if upstream := self._session(ctx).watched.pop(params.uri, None):
            await upstream.watch(params.uri, -1)

    async def _listen(self, ctx: ServerRequestContext[Any], params: Any) -> Any:
        watched: dict[str, Upstream] = {}
        with (session := self._session(ctx)).in_use():
            try:
                await session.hub.ready.wait()
                for uri in params.notifications.resource_subscriptions or ():
                    with suppress(MCPError):
                        await _add(session.hub, watched, uri)
                kept = params.notifications.model_copy(
                    update={"resource_subscriptions": [*watched]}
                )
                return await session.listen(ctx, params.model_copy(update={"notifications": kept}))
            finally:
                await _release(watched)


def _check_headers(ctx: ServerRequestContext[Any], hub: Hub, params: Json) -> None:
    if ctx.request and hub.client.modern and (offer := hub.offers.get(params["name"])):
        schema, arguments = offer.definition["inputSchema"], params.get("arguments") or {}
        if refusal := validate_mcp_param_headers(schema, arguments, ctx.request.headers):
            raise MCPError(refusal.code, refusal.message, refusal.data)


async def _add(hub: Hub, watched: dict[str, Upstream], uri: str) -> None:
    await hub.ready.wait()
    upstream = await hub.library.owner(uri)
    if uri not in watched:
        watched[uri] = upstream  # first, since an update may come before the answer
        try:
            await upstream.watch(uri, +1)
        except MCPError:
            watched.pop(uri, None)
            raise


async def _release(watched: dict[str, Upstream]) -> None:
    with anyio.move_on_after(1, shield=True):
        async with anyio.create_task_group() as tasks:
            for uri, upstream in watched.items():
                tasks.start_soon(upstream.watch, uri, -1)
