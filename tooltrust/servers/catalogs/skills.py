"""Skills and sub-agents. A model chooses them as it does tools: by name and description.

A sub-agent is a `*.agent.md`, a Markdown or TOML file with a name or a description in a folder of
agents, or other Markdown outside a skill that has both. Links are followed.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.files.formats import front_matter, read_object
from tooltrust.core.files.text import line_at, read_text
from tooltrust.core.types import Json
from tooltrust.servers.client.limits import MAX_BYTES
from tooltrust.servers.client.server import Server, Skill, as_text

LONGEST_ENTRY = 1536  # where Claude Code cuts a skill's description and when_to_use together
MOST_ENTRIES = 200_000
NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_AGENT_FOLDERS = {"agents", "agent", "subagents"}
_PASSED_OVER = {".git", ".venv", "venv", "node_modules", "site-packages", "__pycache__"}
# Their Markdown has a name and a description too.
_OTHER_FOLDERS = {"commands", "prompts", "rules", "output-styles", "memory", "ISSUE_TEMPLATE"}
_CHECKED = ("name", "description", "compatibility")
_KEY = re.compile(rf"^[\"']?({'|'.join(_CHECKED)})[\"']?[ \t]*[:=]", re.M)
_PLAIN_VALUE = re.compile(r"^([\w-]+:)[ \t]+(?![\"'|>]|(?:true|false)[ \t]*$)(?=\S)", re.M)


def is_skills(target: str) -> bool:
    return os.path.isdir(target) or target.lower().endswith(".md")  # noqa: PTH112


def read_skills(target: Path) -> Server:
    """A folder, or one file, as a server with a tool for each skill and sub-agent."""
    if target.is_dir():
        found = [one for path, sure in _candidates(target) if (one := _read(path, sure))]
    else:
        read_text(target, "skill", MAX_BYTES)  # a file that the user names must open
        found = [one] if (one := _read(target, sure=True)) else []
    if not found:
        raise InputError(
            f"{target} holds no SKILL.md and no sub-agent file. Name a folder of skills, a file "
            "of tools or a client config; a server's command goes after --."
        )
    tools, skills = zip(*found, strict=True)
    folder = Path(os.path.abspath(target))  # noqa: PTH100 - a link keeps its own name
    name = folder.name if target.is_dir() else tools[0]["name"]
    return Server(name or "skills", tools, file=target, skills=skills)


def listed_description(tool: Json, skill: Skill) -> str | None:
    """What a client tells a model about it, or None if the model is not offered it."""
    if not skill.offered:
        return None
    return str(tool["description"][: LONGEST_ENTRY if skill.kind == "skill" else None])


def _candidates(root: Path) -> Iterator[tuple[Path, bool]]:
    """The files that may be one, and whether a file's name alone says so."""
    seen: set[str] = set()
    inside_skills: set[Path] = set()
    entries = 0
    # Installers link one skill into each client's folder.
    for place, folders, names in os.walk(root, followlinks=True, onerror=_refuse):
        folder = Path(place)
        if (entries := entries + 1 + len(names)) > MOST_ENTRIES:
            raise InputError(f"{root} holds over {MOST_ENTRIES:,} files. Name a smaller folder.")
        if not _is_new(folder, seen):
            folders.clear()
            continue
        folders[:] = sorted(set(folders) - _PASSED_OVER)
        if folder.parent in inside_skills or any(map(_is_skill, names)):
            inside_skills.add(folder)
        parts = {root.absolute().name, *folder.relative_to(root).parts}
        among_agents = bool(parts & _AGENT_FOLDERS)
        may_be_agents = among_agents or not (folder in inside_skills or parts & _OTHER_FOLDERS)
        for name in sorted(names):
            sure = _is_skill(name) or name.endswith(".agent.md")
            suffixes = (".md", ".toml") if folder.name in _AGENT_FOLDERS else ".md"
            wanted = sure or (may_be_agents and name.endswith(suffixes))
            if wanted and (path := folder / name).is_file() and _is_new(path, seen):
                yield path, sure


def _refuse(error: OSError) -> None:
    raise InputError(f"Cannot read the folder {error.filename}: {error.strerror}.")


def _is_new(path: Path, seen: set[str]) -> bool:
    new = (real := os.path.realpath(path)) not in seen
    seen.add(real)
    return new


def _is_skill(name: str) -> bool:
    return name.lower() == "skill.md"


def _read(path: Path, sure: bool) -> tuple[Json, Skill] | None:
    """A file that cannot be read is listed all the same, with its `error`."""
    is_skill, among_agents = _is_skill(path.name), path.absolute().parent.name in _AGENT_FOLDERS
    fields: Json = {}
    text, error, warning = "", None, None
    try:
        text = read_text(path, "skill", MAX_BYTES)
        fields, warning = _fields(path, text)
    except InputError as refusal:
        error = str(refusal)
    name, description = (as_text(fields.get(key)) or "" for key in ("name", "description"))
    looks_like_one = description and name.islower() and NAME.fullmatch(name)
    if not (sure or looks_like_one or (among_agents and (name or description or error))):
        return None
    if not (fields or error):
        error = "The file must begin with its name and description, between two lines of ---."
    folder = Path(os.path.abspath(path)).parent.name  # noqa: PTH100
    stand_in = folder if is_skill else path.stem.removesuffix(".agent")
    parts = (description.strip(), (as_text(fields.get("when_to_use")) or "").strip())
    tool = {
        "name": name or stand_in,
        "description": " - ".join(filter(None, parts)),
        "inputSchema": {"type": "object"},
    }
    keys = {m[1]: m.start() for m in reversed(list(_KEY.finditer(text)))}
    skill = Skill(
        kind="skill" if is_skill else "agent",
        file=path.as_posix(),
        folder=folder,
        fields={key: fields[key] for key in _CHECKED if fields.get(key) is not None},
        lines={key: line_at(text, at) for key, at in keys.items() if key in fields},
        offered=bool(parts[0]) and fields.get("disable-model-invocation") is not True,
        error=error,
        warning=warning,
    )
    return tool, skill


def _fields(path: Path, text: str) -> tuple[Json, str | None]:
    """The front matter, and why a strict client would refuse it."""
    if path.suffix == ".toml":  # Codex
        return read_object(path, "sub-agent", "toml"), None
    try:
        fields = front_matter(path, text)[0]
    except InputError as refusal:
        # Claude Code reads, and itself writes, unquoted values that hold a colon.
        try:
            fields = front_matter(path, _PLAIN_VALUE.sub(r"\1 >-\n ", text))[0]
        except InputError:
            raise refusal from None
        return fields, f"{refusal} Only lenient clients read it: put the value in quotes."
    late = fields and not text.startswith("---")
    return fields, "Clients look for the opening --- on the first line." if late else None
