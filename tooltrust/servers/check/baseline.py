"""The baseline file: the definitions that were reviewed, and the findings that were accepted."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError, refuse_newer
from tooltrust.core.files.formats import read_object
from tooltrust.core.types import Json
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.findings import Key
from tooltrust.servers.check.rules import RULES
from tooltrust.servers.check.texts import SCHEMAS

FORMAT = 1
PINNED = ("title", "description", *SCHEMAS, "annotations")
# Kept for the proxy, which serves only what is on record. No model reads them.
RECORDED = ("icons", "execution", "_meta")
_KEY = ("tool", "rule", "field", "text")


@dataclass(frozen=True)
class Pin:
    """One server as it was. `tools` maps a name to its definition."""

    name: str
    instructions: str
    tools: dict[str, Json]
    accepted: tuple[Key, ...] = ()


def pin(server: Server, accepted: Sequence[Key] = ()) -> Pin:
    tools: dict[str, Json] = {}
    seen: Counter[str] = Counter()
    for tool in server.tools:
        name = tool["name"]
        seen[name] += 1
        label = name if seen[name] == 1 else f"{name} ({seen[name]})"
        tools[label] = {k: tool[k] for k in (*PINNED, *RECORDED) if tool.get(k) is not None}
    return Pin(server.name, server.instructions or "", tools, tuple(accepted))


def baseline_text(pins: Sequence[Pin]) -> str:
    """Sorted, and in ASCII so that a review of the file shows hidden characters."""
    servers = [
        {
            "name": one.name,
            "instructions": one.instructions,
            "tools": dict(sorted(one.tools.items())),
            "accepted": [dict(zip(_KEY, k, strict=True)) for k in sorted(one.accepted, key=str)],
        }
        for one in sorted(pins, key=lambda one: one.name)
    ]
    return json.dumps({"format": FORMAT, "servers": servers}, indent=2) + "\n"


def read_baseline(path: Path) -> list[Pin]:
    if not path.exists():
        raise InputError(f"There is no baseline {path}. To write it, add --update-baseline.")
    remedy = (
        "It is not a tooltrust baseline, or is damaged (a merge conflict?). Restore it, or name a"
        " new file and add --update-baseline."
    )
    saved = read_object(path, "baseline", remedy=remedy)
    try:
        refuse_newer(f"The baseline {path}", saved["format"], FORMAT)
        return [_read_pin(server) for server in saved["servers"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"Cannot read {path}. {remedy}") from None


def _read_pin(saved: Json) -> Pin:
    accepted: list[Any] = [tuple(entry[part] for part in _KEY) for entry in saved["accepted"]]
    strings = [saved["name"], saved["instructions"], *(p or "" for key in accepted for p in key)]
    if not all(isinstance(string, str) for string in strings):
        raise TypeError
    tools = {name: dict(tool.items()) for name, tool in saved["tools"].items()}
    known = tuple(key for key in accepted if key[1] in RULES)
    return Pin(saved["name"], saved["instructions"], tools, known)


def match(servers: Sequence[Server], pins: Sequence[Pin]) -> dict[str, Pin]:
    """Each server's pin: by name, else by shared tools, since files and commands get renamed."""
    free = {one.name: one for one in pins}
    matched = {s.name: free.pop(s.name) for s in servers if s.name in free}
    if len(servers) == len(pins) == 1:
        return {servers[0].name: pins[0]}
    for _, server, name in sorted(_alike([s for s in servers if s.name not in matched], free)):
        if server not in matched and name in free:
            matched[server] = free.pop(name)
    return matched


def _alike(servers: Sequence[Server], pins: dict[str, Pin]) -> Iterator[tuple[int, str, str]]:
    owners = defaultdict(list)
    for one in pins.values():
        for tool in one.tools:
            owners[tool].append(one.name)
    for server in servers:
        shared = Counter(name for tool in server.tools for name in owners[tool["name"]])
        for name, count in shared.items():
            if 2 * count >= max(len(server.tools), len(pins[name].tools)):
                yield -count, server.name, name
