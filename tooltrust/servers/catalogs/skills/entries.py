"""One file as a skill, a command or a sub-agent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from tooltrust.core.types import Json
from tooltrust.servers.catalogs.known_clients import CLIENTS, Switch
from tooltrust.servers.catalogs.skills.front_matter import WHOLE, FrontMatter, read_front_matter
from tooltrust.servers.catalogs.skills.layout import AGENT_FOLDERS, Place, is_skill_file
from tooltrust.servers.catalogs.skills.plugins import absolute, settings_in
from tooltrust.servers.client.server import Flaw, Skill, as_text

Role: TypeAlias = Literal["skill", "command", "agent"]

NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
# Their Markdown has a name and a description too.
_OTHER_FOLDERS = {"commands", "prompts", "rules", "output-styles", "memory", "ISSUE_TEMPLATE"}
_MISNAMED = re.compile(r"skill(\.md\.(txt|md)|\.(txt|mdx|markdown))?", re.I)
_CHECKED = ("name", "description", "compatibility")
_SWITCHES = [switch for client in CLIENTS for switch in client.skills.switches]


@dataclass
class Entry:
    """`why_hidden` says why a model is not offered it, where no finding would."""

    name: str
    description: str
    skill: Skill
    why_hidden: str | None = None


def read_entry(path: Path, place: Place, root: Path, is_named: bool = False) -> Entry | None:
    """The file as an entry, or None if it is none. `is_named` says that it is the target."""
    if not _is_candidate(path, place, root, is_named):
        return None
    front = read_front_matter(path)
    if not (role := _role(path, place, front, is_named)):
        return None
    name, description, when = (
        as_text(front.fields.get(key)) or "" for key in ("name", "description", "when_to_use")
    )
    description, error, flaws = description.strip(), front.error, list(front.flaws)
    if role == "command":  # it needs no front matter, and its path is its name
        name = ":".join(absolute(path).with_suffix("").parts[-1 - place.depth :])
        description = description or front.body.strip().partition("\n")[0].lstrip("# ")
        front.lines.setdefault("description", front.body_line)
        flaws += [Flaw(WHOLE, error)] if error else []
        error = None
    elif not (front.fields or error):
        error = "The file must begin with its name and description, between two lines of ---."
    elif front.looseness:
        flaws.append(Flaw(WHOLE, front.looseness, "warning" if role == "skill" else "note"))
    is_own = is_skill_file(path.name) and role == "skill"
    name = name or (place.path.name if is_own else path.stem.removesuffix(".agent"))
    misplaced = list(_misplacements(path, place)) if role == "skill" else []
    why_hidden = _why_hidden(name, role, place, front)
    is_loaded = not front.is_unseen and all(is_loaded for _, is_loaded in misplaced)
    is_nested = role == "skill" and place.outer_skill is not None
    skill = Skill(
        kind="agent" if role == "agent" else "skill",
        file=path.as_posix(),
        folder=place.path.name if is_own and not _is_at_root(place, root) else "",
        fields={key: front.fields[key] for key in _CHECKED if front.fields.get(key) is not None},
        lines=front.lines,
        offered=bool(description) and is_loaded and not why_hidden,
        error=error,
        flaws=(*flaws, *(flaw for flaw, _ in misplaced)),
        form="command" if role == "command" else "nested" if is_nested else "standard",
        scope=_scope(place, root),
        plugin=place.plugin.name if place.plugin and place.home == place.plugin.root else None,
    )
    return Entry(name, " - ".join(filter(None, (description, when.strip()))), skill, why_hidden)


def is_misnamed(path: Path) -> bool:
    """Whether the file's name is SKILL with the wrong ending, as an editor may save it."""
    return bool(_MISNAMED.fullmatch(path.name))


def missing_entry(link: Path, place: Place, root: Path) -> Entry | None:
    """A link to nothing as an entry, if it stands where a client would look for one."""
    is_agent = place.collection == "agents" and link.suffix in (".md", ".toml")
    if not (
        is_agent
        or (is_skill_file(link.name) and not place.outer_skill)
        or (place.collection == "commands" and link.suffix == ".md")
        or (
            place.collection == "skills"
            and place.depth == 0
            and place.clients
            and link.suffix != ".md"
        )
        or (not place.is_in_skill and not link.suffix[1:].isalpha() and _holds_entries(link, place))
    ):
        return None
    message = f"This links to {link.readlink()}, which is not there, so no client loads it."
    skill = Skill(
        kind="agent" if is_agent else "skill",
        file=link.as_posix(),
        folder="",
        fields={},
        lines={},
        offered=False,
        flaws=(Flaw("file", f"{message} Fix the link, or delete it."),),
        form="missing",
        scope=_scope(place, root),
    )
    name = link.stem if link.suffix in (".md", ".toml") else link.name
    return Entry(place.path.name if is_skill_file(link.name) else name, "", skill)


def _holds_entries(link: Path, place: Place) -> bool:
    is_collection = link.name in ("skills", "commands", *AGENT_FOLDERS)
    return is_collection or place.collection is not None or any(place.path.glob("*/SKILL.md"))


def _is_candidate(path: Path, place: Place, root: Path, is_named: bool) -> bool:
    if is_named or is_skill_file(path.name) or path.name.endswith(".agent.md"):
        return True
    if is_misnamed(path):
        return place.collection == "skills" and not place.is_in_skill
    if path.suffix != ".md":
        return path.suffix == ".toml" and place.path.name in AGENT_FOLDERS
    if place.collection in ("commands", "agents") and place.depth == 0:
        return True
    if place.collection == "commands":
        return not place.is_in_skill
    parts = {root.name, *place.path.relative_to(root).parts}
    return bool(parts & AGENT_FOLDERS) or not (place.is_in_skill or parts & _OTHER_FOLDERS)


def _role(path: Path, place: Place, front: FrontMatter, is_named: bool) -> Role | None:
    name, description = (as_text(front.fields.get(key)) or "" for key in ("name", "description"))
    if is_skill_file(path.name) and place.own_skill:
        # Inside another skill, it is a page unless a client that searches there would list it.
        return "skill" if not place.outer_skill or "description" in front.lines else None
    if is_misnamed(path) and not is_named:
        return "skill" if description else None
    if place.collection == "commands":
        is_described = description and "title" not in front.fields  # and so no page of a manual
        return "command" if place.clients or place.plugin or is_described or is_named else None
    is_like_one = description and name.islower() and NAME.fullmatch(name)
    if is_like_one and place.collection == "skills" and not place.is_in_skill:
        is_beside_skills = place.depth == 0 and not place.is_root
        if is_beside_skills or name == place.path.name or path.stem.lower() == "skills":
            return "skill"
    is_among_agents = place.path.name in AGENT_FOLDERS or (
        place.collection == "agents" and (place.clients or place.depth == 0)
    )
    is_agent = is_like_one or (is_among_agents and (name or description or front.error))
    return "agent" if is_agent or is_named or path.name.endswith(".agent.md") else None


def _misplacements(path: Path, place: Place) -> Iterator[tuple[Flaw, bool]]:
    """Why a client would not find a skill's file, and whether another still would."""
    if not is_skill_file(path.name):
        message = "Clients look for a skill in NAME/SKILL.md. Move the file there."
        yield Flaw("file", message), not place.clients
    elif path.name != "SKILL.md":
        message = f"On Linux, clients do not find {path.name}. Rename it to SKILL.md."
        yield Flaw("file", message), True
    if place.outer_skill or place.collection != "skills":
        return
    if blind := [client for client in place.clients if place.depth > client.skills.depth]:
        remedy = "Move it up, or list it in the manifest" if place.plugin else "Move it up"
        message = f"{blind[0].name} does not look {place.depth} folders deep for a skill. {remedy}."
        yield Flaw("file", message), blind != list(place.clients)
    blind = [client for client in place.clients if not client.skills.follows_file_links]
    if blind and path.is_symlink():
        message = f"{blind[0].name} skips a SKILL.md that is a link. Link the folder instead."
        yield Flaw("file", message), True


def _why_hidden(name: str, role: Role, place: Place, front: FrontMatter) -> str | None:
    is_too_deep = place.clients and all(place.depth > c.skills.depth for c in place.clients)
    if role == "skill" and place.outer_skill and is_too_deep:
        return f"{place.clients[0].name} does not look inside another skill"
    for switch in _SWITCHES:
        if role != "agent" or not switch.file:
            names = (name, place.path.name) if role == "skill" else (name,)
            settings = _settings(switch, role, place) if switch.file else front.fields
            if any(_value(settings, switch.key, own) in switch.values for own in names):
                return (
                    f"{switch.file or 'the front matter'} sets {switch.key.removesuffix('.NAME')}"
                )
    return None


def _settings(switch: Switch, role: Role, place: Place) -> Json:
    client_folder = switch.file.partition("/")[0]
    if not client_folder.startswith("."):
        return settings_in(place.path / switch.file) if role == "skill" else {}
    if place.home and place.home.name == client_folder:
        return settings_in(place.home.parent / switch.file)
    return {}


def _value(settings: Any, path: str, name: str) -> str:
    for key in path.split("."):
        if isinstance(settings, list):
            settings = dict.fromkeys(map(str, settings), True)
        settings = (
            settings.get(name if key == "NAME" else key) if isinstance(settings, dict) else None
        )
    return str(settings).lower().partition(" #")[0].strip()


def _is_at_root(place: Place, root: Path) -> bool:
    """Whether the folder is a whole checkout or download, whose name is whatever its user chose."""
    is_alone = place.path == root and not (place.in_repository or place.collection == "skills")
    return place.is_root or is_alone


def _scope(place: Place, root: Path) -> str:
    home = place.home
    return home.relative_to(root).as_posix() if home and home.is_relative_to(root) else "."
