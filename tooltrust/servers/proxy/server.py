"""The MCP server that clients see, in either era of the protocol."""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import anyio
from mcp import types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, event_to_notification
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from tooltrust import __version__
from tooltrust.core.types import Json
from tooltrust.servers.proxy.hub import Hub
from tooltrust.servers.proxy.link import Verbatim
from tooltrust.servers.proxy.prompts_resources import LISTS
from tooltrust.servers.proxy.revisions import for_client, for_server
from tooltrust.servers.proxy.upstream import Upstream

_GREETING = 5  # seconds; clients give up on a handshake sooner than on a list
_FORWARDED = ("prompts/get", "resources/read", "completion/complete")


class ProxyServer(Server[Any]):
    def __init__(self, hub: Hub) -> None:
        super().__init__("tooltrust", version=__version__, get_tool_input_schema=self._schema)
        self._hub = hub
        self._listener = ListenHandler(hub)
        self._subscribed: dict[int, dict[str, Upstream]] = defaultdict(dict)
        self.middleware = [self._around]
        for method in ("tools/list", "tools/call", *LISTS, *_FORWARDED):
            self.add_request_handler(method, types.RequestParams, self._answer)
        self.add_request_handler("resources/subscribe", types.SubscribeRequestParams, self._watch)
        self.add_request_handler("resources/unsubscribe", types.SubscribeRequestParams, self._drop)
        self.add_request_handler(
            "subscriptions/listen", types.SubscriptionsListenRequestParams, self._listen
        )
        self.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._keep_informed
        )

    def create_initialization_options(self, *args: Any, **kwargs: Any) -> InitializationOptions:
        """A server that starts late may bring anything, so everything is declared."""
        return super().create_initialization_options(NotificationOptions(True, True, True))

    def _schema(self, name: str) -> Json | None:
        offer = self._hub.offers.get(name)
        return offer.definition["inputSchema"] if offer else None

    async def _around(self, ctx: ServerRequestContext[Any, Any], call_next: Any) -> Any:
        if ctx.method in ("initialize", "server/discover"):
            with anyio.move_on_after(_GREETING):
                await self._hub.ready.wait()
            self.instructions = self._hub.instructions()
        try:
            result = await call_next(ctx)
        except Verbatim as answer:
            stamp = self.server_info_stamp
            return for_client(ctx.method, answer.result, ctx.protocol_version, stamp)
        if ctx.method == "initialize" and self.instructions:  # stdio took its options earlier
            return {**result, "instructions": self.instructions}
        return result

    async def _answer(self, ctx: ServerRequestContext[Any], _: types.RequestParams) -> NoReturn:
        hub, params = self._hub, for_server(dict(ctx.params or {}))
        report = partial(_report, ctx) if "progress_token" in (ctx.meta or {}) else None
        if not hub.ready.is_set():
            await hub.ready.wait()
        if ctx.method == "tools/call":
            may_ask = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
            raise Verbatim(await hub.call(params, report, may_ask))
        if ctx.method == "tools/list":
            raise Verbatim({"tools": [offer.definition for offer in hub.offers.values()]})
        if ctx.method in LISTS:
            raise Verbatim(await hub.library.listing(ctx.method))
        raise Verbatim(await hub.library.forward(ctx.method, params, report))

    async def _keep_informed(self, ctx: ServerRequestContext[Any], _: object) -> None:
        """Runs as long as a session of the older era, whose end cancels it."""
        send, receive = anyio.create_memory_object_stream[ServerEvent](1000)
        watched = self._subscribed[_session(ctx)]

        def deliver(event: ServerEvent) -> None:
            # An update may name a part of the resource that was subscribed to.
            if not isinstance(event, ResourceUpdated) or event.uri.startswith(tuple(watched)):
                with suppress(anyio.WouldBlock):
                    send.send_nowait(event)

        unsubscribe = self._hub.subscribe(deliver)
        with send, receive:
            try:
                async for event in receive:
                    await ctx.session.send_notification(event_to_notification(event, {}))
            finally:
                unsubscribe()
                await _release(self._subscribed.pop(_session(ctx), {}))

    async def _watch(self, ctx: ServerRequestContext[Any], params: Any) -> None:
        await self._add(self._subscribed[_session(ctx)], params.uri)

    async def _drop(self, ctx: ServerRequestContext[Any], params: Any) -> None:
        if upstream := self._subscribed[_session(ctx)].pop(params.uri, None):
            await upstream.watch(params.uri, -1)

    async def _listen(self, ctx: ServerRequestContext[Any], params: Any) -> Any:
        watched: dict[str, Upstream] = {}
        try:
            for uri in params.notifications.resource_subscriptions or ():
                with suppress(MCPError):
                    await self._add(watched, uri)
            honoured = params.notifications.model_copy(
                update={"resource_subscriptions": [*watched]}
            )
            return await self._listener(ctx, params.model_copy(update={"notifications": honoured}))
        finally:
            await _release(watched)

    async def _add(self, watched: dict[str, Upstream], uri: str) -> None:
        await self._hub.ready.wait()
        upstream = await self._hub.library.owner(uri)
        if uri not in watched:
            watched[uri] = upstream  # first, since an update may come before the answer
            try:
                await upstream.watch(uri, +1)
            except MCPError:
                watched.pop(uri, None)
                raise


def _session(ctx: ServerRequestContext[Any]) -> int:
    """`ctx.session` is new for each request, but what the client sent at the start is not."""
    return id(ctx.session.client_params)


async def _release(watched: dict[str, Upstream]) -> None:
    with anyio.move_on_after(1, shield=True):
        async with anyio.create_task_group() as tasks:
            for uri, upstream in watched.items():
                tasks.start_soon(upstream.watch, uri, -1)


async def _report(ctx: ServerRequestContext[Any], update: Json) -> None:
    with suppress(ValueError):
        step = types.ProgressNotificationParams.model_validate(update)
        await ctx.session.report_progress(step.progress, step.total, step.message)
