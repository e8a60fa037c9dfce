"""Start a server's command again in a checkout, and make sure that it ran the ref's own code.

Paths in its arguments and variables are pointed at the copy. The scripts in `watch/` run inside
each Python and Node process, and log what it reads. The listing is refused if anything came from
the working tree, or if nothing came from the copy.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tooltrust.servers.catalogs import Server
from tooltrust.servers.client.endpoints import own_command
from tooltrust.servers.client.listing import list_all
from tooltrust.servers.eval.git import packages
from tooltrust.servers.eval.git.checkout import (
    Checkout,
    checkout,
    is_source,
    real_path,
    repository_of,
    snapshot,
)

_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".jar", ".dll")
_WATCHED = re.compile(r"python[\d.]*|node|npx|npm|uvx?")
# These cannot be watched, but they find a project's code from the path that they are given.
_FROM_SOURCE = {"bun", "bundle", "cargo", "deno", "dotnet", "go", "java", "perl", "php", "ruby"}
_CONTAINERS = {"docker", "podman", "docker-compose", "kubectl"}
_MANIFESTS = {"package.json", "pyproject.toml"}
_PATH_END = r"""[^\s:;,="']*"""


class _Start(NamedTuple):
    """What a server listed, and the log of its processes: a kind of event, and its value."""

    server: Server
    events: list[tuple[str, Any]]


def server_at(ref: str, command: Sequence[str], today: Server, timeout: float) -> Server:
    """What the command lists at a ref. Raises InputError unless that is surely the ref's own."""
    with checkout(ref, repository_of(Path.cwd())) as tree:
        tree.require(tree.copy)
        sources = list(_named_sources(tree, command))
        server, events = _start(tree, command, timeout)
        if leak := next(_leaks(tree, command, events), None):
            raise tree.refusal(f"At git:{ref}, {leak}, so it may run today's code again.")
        if server.error:
            raise tree.refusal(
                f"{server.name} could not be read at git:{ref}, whose checkout has no built or"
                f" ignored files. {server.error}"
            )
        read = (real_path(path) for kind, path in events if kind == "read")
        is_trusted = sources and _program(command[0]) in _FROM_SOURCE
        if not (is_trusted or any(_is_evidence(tree, path) for path in read)):
            raise tree.refusal(
                f"No Python or Node process of the server read a file of git:{ref}, so it may run"
                " today's code again. Name its source, as in -- python server.py."
            )
        if _wording(server) != _wording(today):
            _refuse_ignored_files(tree, command, today, timeout)
    return server


def _named_sources(tree: Checkout, command: Sequence[str]) -> Iterator[Path]:
    """The ref's files and folders that the command names. Refuses one that the ref cannot give."""
    for at, word in enumerate(command):
        name = word.rpartition("=")[2]
        if not (name and os.path.exists(name) and (old := tree.then(name))):  # noqa: PTH110
            continue
        if old.exists():
            if _is_script_for_working_tree(tree, old):
                reason = f"At git:{tree.ref}, {name} holds the working tree's absolute path"
                raise tree.refusal(f"{reason}, so it may run today's code again.")
            yield old
        elif tree.is_own(name) and Path(name).is_file() and "node_modules" not in old.parts:
            may_have_moved = any(path.suffix == old.suffix for path in tree.deleted)
            if at == 0 or old.suffix in _CODE or (may_have_moved and not tree.is_ignored(name)):
                reason = f"git:{tree.ref} does not hold {name}, so it could only start today's code"
                raise tree.refusal(f"{reason} again. Name a file that is committed at both.")


def _is_script_for_working_tree(tree: Checkout, path: Path) -> bool:
    """Whether a script that cannot be watched, such as a shell's, names the working tree."""
    if not path.is_file() or path.suffix in (*_CODE, ".json", ".yaml", ".yml", ".md"):
        return False
    with path.open("rb") as file:
        text = file.read(2**16).decode(errors="replace")
    return "\0" not in text and _redirected(tree, text) != text


def _start(tree: Checkout, command: Sequence[str], timeout: float) -> _Start:
    here = tree.then(Path.cwd()) or tree.copy
    here.mkdir(parents=True, exist_ok=True)
    packages.link_node_modules(tree, here, packages.node_packages(tree))
    for folder in {here, tree.copy}:
        for settings in filter(_is_dotenv, tree.now(folder).glob(".env*")):
            with suppress(FileExistsError):
                (folder / settings.name).symlink_to(settings)
    watch = tree.copy.parent.with_name("watch")
    shutil.copytree(Path(__file__).with_name("watch"), watch)
    projects = packages.python_projects(tree)
    places = {"root": str(tree.root), "copy": str(tree.copy), "projects": projects}
    (watch / "places.json").write_text(json.dumps(places))
    (log := watch / "log").touch()
    endpoint = own_command(_arguments(tree, command))
    endpoint = replace(endpoint, cwd=here, env=_variables(tree, watch, command))
    server = list_all([endpoint], timeout, lambda _: False)[0]
    # A script may name .venv by a relative path. It is linked only now, since a command that can
    # make its own, such as `uv run`, would install the copy in the user's.
    if server.error and packages.link_environments(tree, here):
        endpoint = replace(endpoint, env={**endpoint.env, "UV_NO_SYNC": "1"})
        server = list_all([endpoint], timeout, lambda _: False)[0]
    # A line with no end is that of a process which was killed while it wrote.
    events = [tuple(json.loads(line)) for line in log.read_bytes().split(b"\n")[:-1]]
    return _Start(_as_in_working_tree(tree, server), events)


def _arguments(tree: Checkout, command: Sequence[str]) -> list[str]:
    return [_argument(tree, word, is_program=not at) for at, word in enumerate(command)]


def _argument(tree: Checkout, word: str, is_program: bool) -> str:
    if is_program and os.sep not in word:  # such as a link that `npm link` made
        if (found := shutil.which(word)) and tree.is_own(found):
            return str(tree.then(real_path(found)))
        return word
    flag, equals, name = word.rpartition("=")
    if os.sep in name and os.path.exists(name) and not tree.then(name):  # noqa: PTH110
        return flag + equals + os.path.abspath(name)  # noqa: PTH100 - in a venv, or outside
    return _redirected(tree, word)


def _variables(tree: Checkout, watch: Path, command: Sequence[str]) -> Mapping[str, str]:
    variables = {name: _redirected(tree, value) for name, value in os.environ.items()}
    paths = filter(None, [str(watch), variables.get("PYTHONPATH")])
    variables["PYTHONPATH"] = os.pathsep.join(paths)
    preload = json.dumps(str(watch / "watch.cjs"), ensure_ascii=False)
    variables["NODE_OPTIONS"] = f"--require {preload} {variables.get('NODE_OPTIONS', '')}".strip()
    if "--no-sync" in command or "UV_NO_SYNC" in variables:  # it needs what is installed today
        environments = filter(Path.is_dir, (Path.cwd() / ".venv", tree.root / ".venv"))
        for environment in environments:
            variables.setdefault("UV_PROJECT_ENVIRONMENT", str(environment))
    if "--active" in command or "UV_PROJECT_ENVIRONMENT" in variables:
        variables["UV_NO_SYNC"] = "1"  # or uv would install the copy in the user's environment
    return variables


def _redirected(tree: Checkout, text: str) -> str:
    """A text in which each absolute path into the working tree leads to the copy."""

    def redirect(match: re.Match[str]) -> str:
        if not (old := tree.then(match[0])):
            return match[0]
        return str(old) + os.sep if match[0].endswith(os.sep) else str(old)

    # The root may hold a space, and may be reached through a link, as $PWD may be.
    starts = [str(tree.root), *filter(os.path.isabs, [os.environ.get("PWD", "")])]
    start = "|".join([*map(re.escape, starts), "/(?!/)"])
    return re.sub(rf"(?<![\w.~])(?:{start}){_PATH_END}", redirect, text)


def _as_in_working_tree(tree: Checkout, server: Server) -> Server:
    """The listing with the root's path for the copy's, which would count as an edit."""
    copy, root = (json.dumps(str(path))[1:-1] for path in (tree.copy, tree.root))
    said = json.dumps([server.tools, server.instructions]).replace(copy, root)
    tools, instructions = json.loads(said)
    return replace(server, tools=tuple(tools), instructions=instructions)


def _leaks(tree: Checkout, command: Sequence[str], events: list[tuple[str, Any]]) -> Iterator[str]:
    """Each way in which today's code or files may have reached the server."""
    copies = [f"/node_modules/{name}/" for name in packages.node_packages(tree)]
    in_working_tree = re.compile(re.escape(str(tree.root)) + _PATH_END)
    own_start: tuple[str, Any] = "start", {"argv": _arguments(tree, command), "watched": True}
    for kind, value in [own_start, *events]:
        if kind == "start":
            program, words = _program(value["argv"][0]), value["argv"][1:]
            is_isolated = not value["watched"] or {"-I", "-E"} & set(words[:2])
            if program in _CONTAINERS and {"run", "exec", "up"} & set(words):
                yield f"the server runs in a container of {program}"
            elif _WATCHED.fullmatch(program) and is_isolated:
                yield f"the server starts {program} where its imports cannot be checked"
            elif any(map(tree.is_own, in_working_tree.findall(" ".join(value["argv"])))):
                yield f"the server gives {program} a path in the working tree"
        elif not (path := real_path(value)).is_relative_to(tree.copy):
            if tree.is_own(path) and path.exists() and not _is_dotenv(path):
                yield f"the server reads {path.relative_to(tree.root)} from the working tree"
            elif kind == "own" or any(copy in path.as_posix() for copy in copies):
                yield f"the server needs {path}, which was installed from this project"
    # Scripts and plugins are found through the installed metadata, which is today's.
    programs = set(map(_program, command))
    has_plugins = any(kind == "read" and path.endswith("entry_points.txt") for kind, path in events)
    for table, name in packages.changed_entry_points(tree):
        if name in programs if table == "scripts" else has_plugins:
            yield f"the entry point {name} was not what is installed now"


def _is_evidence(tree: Checkout, path: Path) -> bool:
    """Whether reading a path shows that the server ran from the copy. Any launcher reads these."""
    is_settings = path.name in _MANIFESTS or path.name.startswith(".") or path.suffix == ".lock"
    return is_source(tree.copy, path) and path.is_file() and not is_settings


def _refuse_ignored_files(
    tree: Checkout, command: Sequence[str], today: Server, timeout: float
) -> None:
    """Refuse if today's code needs ignored files for its tools, since the ref's lacked them too."""
    own = (path for path in tree.ignored if tree.is_own(path) and not _is_dotenv(path))
    if ignored := sorted(path for path in own if path.name != "__pycache__"):
        with snapshot(tree.ref, tree.root) as copy:
            server = _start(copy, command, timeout).server
        if _wording(server) != _wording(today):
            names = ", ".join(path.relative_to(tree.root).as_posix() for path in ignored[:10])
            raise tree.refusal(
                f"The server lists other tools without the files that git ignores ({names}), and"
                f" git:{tree.ref} holds none of those. Have the command build them."
            )


def _wording(server: Server) -> list[str]:
    """A listing's words, without their order or numbers, which can differ between two starts."""
    said = json.dumps([server.tools, server.instructions], ensure_ascii=False)
    return sorted(re.findall(r"[^\W\d]+", said))


def _is_dotenv(path: Path) -> bool:
    """Whether it holds the user's variables, which are the same for both sides."""
    return path.name.split(".")[:2] == ["", "env"] and path.is_file()


def _program(word: str) -> str:
    return Path(word).name.removesuffix(".exe").removesuffix(".cmd")
