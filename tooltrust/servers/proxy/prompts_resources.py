"""Pass requests for prompts and resources on to the server that has them."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import anyio
from mcp.shared.exceptions import MCPError
from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS
from mcp.types.methods import validate_server_result
from mcp.types.version import LATEST_HANDSHAKE_VERSION

from tooltrust.core.types import Json
from tooltrust.servers.client.paging import MAX_PAGES
from tooltrust.servers.proxy.config import Config
from tooltrust.servers.proxy.downstream import Caller
from tooltrust.servers.proxy.history.records import Key
from tooltrust.servers.proxy.names import Names
from tooltrust.servers.proxy.unanswered import Unanswered
from tooltrust.servers.proxy.upstream import Upstream

_log = logging.getLogger(__name__)
PROMPTS, RESOURCES, TEMPLATES = "prompts/list", "resources/list", "resources/templates/list"
# The field that holds each list, and the one that tells its items apart.
LISTS = {
    PROMPTS: ("prompts", "name"),
    RESOURCES: ("resources", "uri"),
    TEMPLATES: ("resourceTemplates", "uriTemplate"),
}
_LINKS = 10_000


class Library:
    """The prompts and resources of all servers.

    URIs are never rewritten, since results quote them. Of two equal ones, the first wins.
    """

    def __init__(self, upstreams: Sequence[Upstream], config: Config) -> None:
        self._upstreams, self._config = upstreams, config
        self._items: dict[tuple[str, Upstream], list[Json]] = {}
        self._owners: dict[str, dict[str, tuple[Upstream, str]]] = {m: {} for m in LISTS}
        self._links: dict[str, Upstream] = {}
        self._names = Names()
        self._hidden: set[Upstream] = set()

    async def listing(self, method: str) -> Json:
        """A merged list, fetched afresh. A server that fails keeps its last list."""
        field, identity = LISTS[method]
        offering = self._offering(method.partition("/")[0])
        async with anyio.create_task_group() as tasks:
            for upstream in offering:
                tasks.start_soon(self._fetch, method, upstream)
        listed = [(u, item) for u in offering for item in self._items.get((method, u), ())]
        names = [item[identity] for _, item in listed]
        if method == PROMPTS:
            names = self._names.of([Key(upstream.name, item["name"]) for upstream, item in listed])
        owners: dict[str, tuple[Upstream, str]] = {}
        items = []
        for name, (upstream, item) in zip(names, listed, strict=True):
            if name not in owners:
                owners[name] = upstream, item[identity]
                items.append({**item, identity: name})
            elif (first := owners[name][0]) is not upstream and upstream not in self._hidden:
                self._hidden.add(upstream)
                _log.warning(
                    "%a hides resources of %a with the same URIs.", first.name, upstream.name
                )
        self._owners[method] = owners
        return {field: items}

    async def forward(self, method: str, params: Json, caller: Caller) -> Json:
        """Get a prompt, read a resource, or complete an argument of either."""
        target = dict(params["ref"] if method == "completion/complete" else params)
        if method == "prompts/get" or target.get("type") == "ref/prompt":
            upstream, target["name"] = await self._prompt(target["name"])
        else:
            upstream = await self.owner(target["uri"])
        if not upstream.catalogue.admitted:
            raise MCPError(INVALID_PARAMS, f"The server {upstream.name} is not approved.")
        if method == "completion/complete":
            if not upstream.offers("completions"):
                return {"completion": {"values": []}}
            target = {**params, "ref": target}
        await upstream.ready()
        try:
            return await upstream.request(method, target, caller)
        except Unanswered as error:
            raise MCPError(INTERNAL_ERROR, str(error)) from None

    async def owner(self, uri: str) -> Upstream:
        """The server of a resource. They are not asked in turn, since a URI can be private."""
        if len(offering := self._offering("resources")) == 1:
            return offering[0]
        if uri not in self._owners[RESOURCES] and not self._templated(uri):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self.listing, RESOURCES)
                tasks.start_soon(self.listing, TEMPLATES)
        if uri in self._owners[RESOURCES]:
            return self._owners[RESOURCES][uri][0]
        if server := self._templated(uri) or self._links.get(uri):
            return server
        scheme = uri.partition(":")[0] + ":"
        known = (self._owners[RESOURCES] | self._owners[TEMPLATES]).values()
        if len(users := {upstream for upstream, other in known if other.startswith(scheme)}) == 1:
            return users.pop()
        raise MCPError(INVALID_PARAMS, "No server offers this resource.", {"uri": uri})

    def note_links(self, upstream: Upstream, result: Json) -> None:
        """Remember the resources that a tool's result links to, which its server may not list."""
        if not isinstance(content := result.get("content"), list):
            return
        for block in content:
            match block:
                case {"type": "resource_link", "uri": str(uri)} | {"resource": {"uri": str(uri)}}:
                    self._links[uri] = upstream
                    if len(self._links) > _LINKS:
                        del self._links[next(iter(self._links))]

    def _offering(self, kind: str) -> list[Upstream]:
        return [upstream for upstream in self._upstreams if upstream.offers(kind)]

    def _templated(self, uri: str) -> Upstream | None:
        """Where several servers' templates fit, the one that linked to the URI, else the first."""
        fitting = [
            upstream
            for upstream in self._upstreams
            for item in self._items.get((TEMPLATES, upstream), ())
            if (text := item["uriTemplate"]) == uri
            or ((template := _template(text)) and template.match(uri) is not None)
        ]
        linker = self._links.get(uri)
        return linker if linker in fitting else next(iter(fitting), None)

    async def _prompt(self, name: str) -> tuple[Upstream, str]:
        if name not in self._owners[PROMPTS]:
            await self.listing(PROMPTS)
        if name not in self._owners[PROMPTS]:
            raise MCPError(INVALID_PARAMS, f"Unknown prompt: {name}")
        return self._owners[PROMPTS][name]

    async def _fetch(self, method: str, upstream: Upstream) -> None:
        field = LISTS[method][0]
        items: list[Json] = []
        cursors: set[str] = set()
        params: Json = {}
        with anyio.move_on_after(self._config.wait), suppress(MCPError, Unanswered):
            while len(cursors) < MAX_PAGES:
                page = await upstream.request(method, params)
                entries = page[field] if isinstance(page.get(field), list) else []
                items += [entry for entry in entries if _is_valid(method, entry)]
                cursor = page.get("nextCursor")
                if not isinstance(cursor, str) or cursor in cursors:
                    break
                cursors.add(cursor)
                params = {"cursor": cursor}
            self._items[method, upstream] = items


def _is_valid(method: str, entry: Any) -> bool:
    """One odd entry would make a client refuse every server's."""
    try:
        validate_server_result(method, LATEST_HANDSHAKE_VERSION, {LISTS[method][0]: [entry]})
    except ValueError:
        return False
    return True


@lru_cache(maxsize=1024)
def _template(text: str) -> UriTemplate | None:
    try:
        return UriTemplate.parse(text)
    except InvalidUriTemplate:
        return None
