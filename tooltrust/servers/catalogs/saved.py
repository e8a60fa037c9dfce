"""The file that `--save` writes. One server's is also a plain tools/list result.

`tooltrust_catalog` holds the format: 2. Format 1 had no `prompts`, `resources` or `skills`.
Several servers stand in a `servers` array. Each keeps its `warnings`, `error`, `disabled` and
`variant`, and never its command, URL, variables or headers.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.files.ownership import check_named, write_named
from tooltrust.core.tool_formats import named
from tooltrust.core.types import Json
from tooltrust.servers.catalogs.documents import Document
from tooltrust.servers.catalogs.listings import EMPTY, check_limits
from tooltrust.servers.client.limits import MAX_BYTES, MAX_TOOLS, TOO_LARGE, TOO_MANY
from tooltrust.servers.client.server import Flaw, Server, Skill, as_text, objects

FORMAT = 2
_SINCE_2 = ("prompts", "resources", "skills")
_MARK = "tooltrust_catalog"
_KIND = "a saved catalogue"


def save(servers: Sequence[Server], path: Path | str) -> None:
    """Write the servers, failed ones too, so that the file never looks cleaner than they were."""
    path, data = Path(path), _encoded(servers, indent=2)
    if len(data) > MAX_BYTES:
        data = _encoded(servers, indent=None)
    if len(data) > MAX_BYTES:
        raise InputError(f"Cannot save {path}: {TOO_LARGE}")
    if sum(len(server.tools) for server in servers) > MAX_TOOLS:
        raise InputError(f"Cannot save {path}: {TOO_MANY}")
    write_named(path, data.decode(), _KIND, is_saved)


def saved_text(servers: Sequence[Server]) -> str:
    """What `save` writes, for a file in a run folder."""
    return _encoded(servers, indent=2).decode()


def check_save(path: Path) -> None:
    """Raise InputError if `save` would refuse the file that is there."""
    check_named(path, _KIND, is_saved)


def is_saved(value: object) -> bool:
    return isinstance(value, dict) and _MARK in value


def read_saved(document: Document, saved: Json) -> list[Server]:
    if saved[_MARK] not in range(1, FORMAT + 1):
        raise InputError(
            f"{document.label} has catalogue format {ascii(saved[_MARK])[:20]}, and this version "
            f"reads up to {FORMAT}. Upgrade tooltrust, or save the catalogue again."
        )
    entries = saved.get("servers", [saved])
    if not (isinstance(entries, list) and entries and all(map(_is_whole, entries))):
        raise InputError(
            f"{document.label}: each saved server needs a name and a list of tools. "
            "Save the catalogue again."
        )
    for part in (entries, [entry["variant"] for entry in entries if "variant" in entry]):
        check_limits(document, [tool for entry in part for tool in entry["tools"]])
        others = (objects(entry.get(key)) for entry in part for key in _SINCE_2)
        check_limits(document, [item for items in others for item in items])
    try:
        return [_server(entry, document.file) for entry in entries]
    except ValueError:
        raise InputError(f"{document.label}: its skills are damaged. Save them again.") from None


def _encoded(servers: Sequence[Server], indent: int | None) -> bytes:
    entries = [_entry(server) for server in servers]
    body = {_MARK: FORMAT, **(entries[0] if len(entries) == 1 else {"servers": entries})}
    separators = (",", ": " if indent else ":")
    text = json.dumps(body, ensure_ascii=False, indent=indent, separators=separators)
    # Only a lone surrogate cannot be encoded, and Python's escape for one is JSON's too.
    return f"{text}\n".encode(errors="backslashreplace")


def _entry(server: Server) -> Json:
    entry = {
        "name": server.name,
        "instructions": server.instructions,
        "warnings": server.warnings or None,
        "error": server.error,
        "tools": server.tools,
        "prompts": server.prompts or None,
        "resources": server.resources or None,
        "skills": list(map(asdict, server.skills)) or None,
        "disabled": server.disabled or None,
        "variant": server.variant and _entry(server.variant),
    }
    return {key: value for key, value in entry.items() if value is not None}


def _is_whole(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("name"), str)
        and isinstance(entry.get("tools"), list)
        and isinstance(entry.get("warnings") or [], list)
        and isinstance(entry.get("disabled", {}), dict)
        and ("variant" not in entry or _is_whole(entry["variant"]))
    )


def _server(entry: Json, file: Path | None) -> Server:
    tools, odd = named(entry["tools"])
    error = as_text(entry.get("error")) or (None if tools else EMPTY)
    warnings = (*map(str, entry.get("warnings") or ()), *odd)
    instructions = as_text(entry.get("instructions"))
    prompts, resources = objects(entry.get("prompts")), objects(entry.get("resources"))
    tools = () if error else tools
    server = Server(entry["name"], tools, instructions, file, warnings, error, prompts, resources)
    if "skills" in entry:
        return replace(server, skills=_skills(entry["skills"], tools))
    disabled = {name: str(key) for name, key in entry.get("disabled", {}).items()}
    variant = _server(entry["variant"], file) if "variant" in entry else None
    return replace(server, disabled=disabled, variant=variant)


def _skills(saved: Any, tools: Sequence[Json]) -> tuple[Skill, ...]:
    from pydantic import TypeAdapter

    skills = TypeAdapter(tuple[Skill, ...]).validate_python(saved)
    if len(skills) != len(tools) or not all(isinstance(t.get("description"), str) for t in tools):
        raise ValueError
    return tuple(map(_with_flaw, skills, (entry.get("warning") for entry in saved)))


def _with_flaw(skill: Skill, warning: object) -> Skill:
    """Version 0.1.0 saved one `warning` in place of `flaws`."""
    if not warning:
        return skill
    flaw = Flaw("front matter", str(warning), "warning" if skill.kind == "skill" else "note")
    return replace(skill, flaws=(flaw,))
