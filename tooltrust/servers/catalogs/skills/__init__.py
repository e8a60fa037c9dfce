"""Skills, commands and sub-agents. A model chooses them as it does tools: by name and description.

A sub-agent is a `*.agent.md`, a Markdown or TOML file with a name or a description in a folder of
agents, or other Markdown outside a skill that has both. Links are followed.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tooltrust.core.errors import InputError
from tooltrust.core.files.text import read_text
from tooltrust.core.types import AGENT_PREFIX, Json
from tooltrust.servers.catalogs.skills.entries import Entry, is_misnamed, missing_entry, read_entry
from tooltrust.servers.catalogs.skills.layout import Layout, is_skill_file
from tooltrust.servers.catalogs.walk import Tree, listed
from tooltrust.servers.client.limits import MAX_BYTES
from tooltrust.servers.client.server import Flaw, Server, Skill

LONGEST_ENTRY = 1536  # where Claude Code cuts a skill's description and when_to_use together
_MOST_FLAWS = 10


def read_skill_folder(tree: Tree) -> Server | None:
    """A server with a tool for each skill, command and sub-agent, or None if there is none."""
    layout, entries, seen = Layout(tree.root), [], set()
    for path in tree.files:
        entry = None
        if not os.path.exists(path):  # noqa: PTH110 - a loop of links is no error here
            entry = missing_entry(path, layout.of_file(path), layout.root)
        elif (path.suffix.lower() in (".md", ".toml") or is_misnamed(path)) and path.is_file():
            real = os.path.realpath(path)  # installers link one file into each client's folder
            if real not in seen and (entry := read_entry(path, layout.of_file(path), layout.root)):
                seen.add(real)
        entries += [entry] if entry else []
    return _server(layout.root.name or "skills", tree.root, entries) if entries else None


def read_skill_file(path: Path) -> Server:
    """One Markdown file as a server."""
    read_text(path, "skill", MAX_BYTES)  # a file that the user names must open
    layout = Layout(path)
    if not (entry := read_entry(path, layout.of_file(path), layout.root, is_named=True)):
        raise InputError(f"{path} is a page within a skill. Name that skill's SKILL.md.")
    return _server(entry.name, path, [entry])


def skill_of_page(target: str) -> str:
    """The target, or its skill if it is a mere page named SKILL.md, as pre-commit may pass."""
    while is_skill_file((path := Path(target)).name) and path.is_file():
        layout = Layout(path)
        place = layout.of_file(path)
        if not place.outer_skill or read_entry(path, place, layout.root):
            break
        target = str(
            place.outer_skill if path.is_absolute() else os.path.relpath(place.outer_skill)
        )
    return target


def for_routing(server: Server) -> Server:
    """The server with one name for each skill and sub-agent, and their flaws as warnings."""
    if not server.skills:
        return server
    pairs = list(zip(server.tools, server.skills, strict=True))
    skill_names = {tool["name"] for tool, skill in pairs if skill.kind == "skill"}
    best: dict[tuple[str, str], tuple[bool, bool]] = {}
    for tool, skill in pairs:
        key = skill.kind, tool["name"]
        best[key] = max(best.get(key, _rank(skill)), _rank(skill))
    tools, skills, flaws = [], [], []
    for tool, skill in pairs:
        name = tool["name"]
        if _rank(skill) == best[skill.kind, name]:
            is_namesake = skill.kind == "agent" and name in skill_names
            tools.append(tool | {"name": f"{AGENT_PREFIX}{name}"} if is_namesake else tool)
            skills.append(skill)
        state = "" if skill.offered else " is not offered"
        messages = (flaw.message for flaw in skill.flaws if flaw.severity != "note")
        flaws += [f"{skill.file}{state}: {skill.without_path(message)}" for message in messages]
    if flaws[_MOST_FLAWS:]:
        flaws[_MOST_FLAWS:] = ["Clients cut or skip more skills. `tooltrust check` lists them all."]
    warnings = (*server.warnings, *flaws)
    return replace(server, tools=tuple(tools), skills=tuple(skills), warnings=warnings)


def _rank(skill: Skill) -> tuple[bool, bool]:
    """Of several with one name, the one with the highest rank is the one that clients list."""
    return skill.offered, skill.form == "standard"


def listed_description(tool: Json, skill: Skill) -> str | None:
    """What a client tells a model about it, or None if the model is not offered it."""
    if not skill.offered:
        return None
    return str(tool["description"][: LONGEST_ENTRY if skill.kind == "skill" else None])


def _server(name: str, target: Path, entries: list[Entry]) -> Server:
    namesakes = defaultdict(list)
    for entry in entries:
        namesakes[entry.skill.kind, entry.name].append(entry)
    for group in namesakes.values():
        _shadow_commands(group)
        _qualify(group)
    tools = tuple(
        {"name": entry.name, "description": entry.description, "inputSchema": {"type": "object"}}
        for entry in entries
    )
    skills = tuple(entry.skill for entry in entries)
    return Server(name, tools, file=target, warnings=tuple(_hidden(entries)), skills=skills)


def _shadow_commands(namesakes: list[Entry]) -> None:
    """A skill takes the place of a command of its name."""
    scopes = {entry.skill.scope for entry in namesakes if entry.skill.form == "standard"}
    for entry in namesakes:
        if entry.skill.form == "command" and entry.skill.scope in scopes:
            flaw = Flaw(
                "file", "Clients list the skill of this name, and not this command.", "note"
            )
            entry.skill = replace(entry.skill, offered=False, flaws=(*entry.skill.flaws, flaw))


def _qualify(namesakes: list[Entry]) -> None:
    """Name the entries of different plugins PLUGIN:NAME, as clients do. Mere copies keep theirs."""
    prefixes = [_prefix(entry.skill) for entry in namesakes]
    are_copies = len({entry.description for entry in namesakes}) == 1
    are_plugins = all(entry.skill.plugin for entry in namesakes)
    if len(set(prefixes)) > 1 and (are_plugins or not are_copies):
        for entry, prefix in zip(namesakes, prefixes, strict=True):
            entry.name = f"{prefix}:{entry.name}" if prefix else entry.name


def _prefix(skill: Skill) -> str | None:
    folders = [name for name in PurePosixPath(skill.scope).parts if not name.startswith(".")]
    return skill.plugin or (folders[-1] if folders else None)


def _hidden(entries: list[Entry]) -> Iterator[str]:
    names = defaultdict(list)
    for entry in entries:
        if entry.why_hidden:
            names[entry.why_hidden].append(entry.name)
    for reason, hidden in names.items():
        yield f"Not offered to a model, because {reason}: {listed(list(dict.fromkeys(hidden)))}."
