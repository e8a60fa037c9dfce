"""Resolve what a user names to one MCP server's search tool. Nothing is started here."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from urllib.parse import parse_qsl, urlsplit

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.types import Json, digest
from tooltrust.servers.catalogs import consent
from tooltrust.servers.catalogs.clients import is_config
from tooltrust.servers.catalogs.configs import Entry, read_config
from tooltrust.servers.catalogs.documents import read_document
from tooltrust.servers.catalogs.variables import Variables
from tooltrust.servers.client.endpoints import Command, Endpoint, address, own_command
from tooltrust.servers.client.secrets import MASK, Secrets, in_arguments, is_secret_name
from tooltrust.when_to_call.utility.search.protocol import Search


def mcp_search(
    target: str | Sequence[str],
    tool: str | None = None,
    *,
    server: str | None = None,
    arguments: Json | None = None,
    headers: Mapping[str, str] = {},
    timeout: float = 30,
    any_tool: bool = True,
    may_start: Callable[[Sequence[str]], bool],
) -> Search:
    """A search on `target`: a URL, a client config's path, or a command as a list of words.

    `tool`, and a config's `server`, may be left out where there is only one. `arguments` go with
    every query. `may_start` is asked about what a config would run or send, when it first would.
    Without `any_tool`, only a tool with "search" in its name is called.
    """
    entry = _entry(target, server, headers)
    name, endpoint = entry.name, entry.endpoint
    assert endpoint
    variables = Variables(endpoint.secrets)
    fixed = {
        key: variables.expand(value) if isinstance(value, str) else value
        for key, value in sorted((arguments or {}).items())
    }
    secret = {key: v for key, v in fixed.items() if is_secret_name(key) and isinstance(v, str)}
    endpoint.secrets.keys += secret.values()
    settings = endpoint.secrets.hide_keys(
        [_settings(endpoint), fixed | dict.fromkeys(secret, MASK)]
    )
    identity = {
        "kind": "mcp",
        "label": f"{tool} on {name}" if tool else name,
        "sha256": digest(json.loads(json.dumps(settings, sort_keys=True))),
    }

    def approve() -> None:
        if (action := consent.to_approve(entry)) and not may_start([action]):
            raise InputError(f"The search server was not started. {consent.refusal(entry, action)}")

    from tooltrust.when_to_call.utility.search.remote import McpSearch

    return McpSearch(
        endpoint, tool, fixed, identity, timeout, approve, entry.restrictions, any_tool
    )


def _entry(target: str | Sequence[str], server: str | None, headers: Mapping[str, str]) -> Entry:
    endpoint: Endpoint
    if not isinstance(target, str):
        endpoint = own_command(target)
    elif re.match(r"\s*[a-z][a-z+]+://", target, re.I):
        variables = Variables(Secrets())
        expanded = {name: variables.expand(value, bare=True) for name, value in headers.items()}
        endpoint = address(target, expanded, variables.secrets)
    else:
        return _configured(target, server)
    return Entry(endpoint.shown, None, endpoint)


def _configured(file: str, server: str | None) -> Entry:
    document = read_document(file)
    configs = filter(is_config, document.values)
    entries = {entry.name: entry for value in configs for entry in read_config(document, value)}
    if not entries:
        raise InputError(
            f'{file} is not a client config. Give a file with "mcpServers"; to search documents,'
            " give their folder."
        )
    if server is None and len(entries) == 1:
        (server,) = entries
    if server is None or server not in entries:
        raise InputError(
            f"Name a server of {file} with --search-server: {', '.join(map(ascii, entries))}."
            + nearest(server or "", entries)
        )
    entry = entries[server]
    if problem := entry.error or entry.restrictions.refusal:
        raise InputError(f"{file}, server {server!a}: {problem}")
    return entry


def _settings(endpoint: Endpoint) -> list[object]:
    """What may change the results. Keys are left out, so that a new one repeats no search."""
    if isinstance(endpoint, Command):
        words = list(map(Secrets(in_arguments(endpoint.argv)).hide, endpoint.argv))
        return [words, {n: v for n, v in endpoint.env.items() if not is_secret_name(n)}]
    url = urlsplit(endpoint.url)
    pairs = [*parse_qsl(url.query), *endpoint.headers.items()]
    return [endpoint.shown, url.path, {n: v for n, v in pairs if not is_secret_name(n)}]
