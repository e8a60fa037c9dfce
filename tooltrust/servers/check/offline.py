"""The check that needs no model, key or network."""

from collections.abc import Iterator, Sequence

from tooltrust.servers.catalogs import Server
from tooltrust.servers.check import clarity
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.overlap import duplicate_names, near_duplicates
from tooltrust.servers.check.schemas import schema_findings
from tooltrust.servers.check.texts import schema_nodes, server_texts, texts
from tooltrust.servers.check.wording import Wording

CHECKED = ("steering", "hidden text", "padding", "schemas", "overlap")


def offline_findings(servers: Sequence[Server]) -> Iterator[Finding]:
    offered = frozenset(clarity.squeezed(t["name"]) for s in servers for t in s.tools)
    for server in servers:
        if server.skills:
            from tooltrust.servers.check.skills import skill_findings

            yield from skill_findings(server)
            continue
        wording = Wording(server.name, frozenset(tool["name"] for tool in server.tools))
        findings = list(_in_definitions(server, server.name, wording))
        yield from findings
        if server.variant:
            known = {finding.key for finding in findings}
            others = _in_definitions(server.variant, server.name, wording)
            yield from (finding for finding in others if finding.key not in known)
        yield from clarity.clarity_findings(server, offered)
        yield from duplicate_names(server)
    yield from near_duplicates(servers)


def _in_definitions(server: Server, name: str, wording: Wording) -> Iterator[Finding]:
    for text in server_texts(server):
        yield from wording.findings(None, text)
    for tool in server.tools:
        nodes = schema_nodes(tool)
        for text in texts(tool, nodes):
            yield from wording.findings(tool["name"], text)
        yield from schema_findings(name, tool, nodes)


def failure(server: Server) -> str | None:
    """Why a server cannot pass, whatever its findings."""
    return server.error or (None if server.tools else "The catalogue has no tools.")
