"""Tool lists, baselines and folders of skills as a ref holds them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.servers import catalogs
from tooltrust.servers.catalogs import Server
from tooltrust.servers.catalogs.clients import is_config
from tooltrust.servers.catalogs.documents import STDIN, is_skills, read_document
from tooltrust.servers.catalogs.tool_files import join_tool_files
from tooltrust.servers.eval.git.checkout import (
    Checkout,
    checkout,
    real_path,
    refusal,
    repository_of,
)

_CATALOGUE_SUFFIXES = {".json", ".jsonl", ".yaml", ".yml", ".md", ".toml"}


@contextmanager
def path_at(ref: str, path: str) -> Iterator[Path]:
    """A temporary copy of REF:PATH. The path starts at the root, as in git, or else here."""
    root = repository_of(Path.cwd())
    is_from_here = Path(path).is_absolute() or path.replace("\\", "/").split("/")[0] in (".", "..")
    places = [Path(path)] if is_from_here else [root / path, Path(path)]
    with checkout(ref, root, only=_alone(places)) as tree:
        for old in filter(None, map(tree.then, places)):
            tree.require(old)
            if old.exists():
                yield _within(tree, old)
                return
        raise InputError(
            f"git:{ref} does not hold {path}. Name the path at which it was committed, or a ref"
            " that has it."
        )


def read_earlier(path: Path) -> list[Server]:
    """The tools in a file or folder of a checkout."""
    if _is_config(str(path)):
        raise InputError(
            f"{path} is a client config, whose servers git does not hold. Commit a baseline of"
            " them, written by `tooltrust check`, and give --before git:REF:BASELINE."
        )
    servers = catalogs.load([str(path)], may_start=lambda _: False)
    return [replace(server, file=None) for server in servers]


def targets_at(ref: str, targets: Sequence[str], today: Sequence[Server]) -> list[Server]:
    """The targets as they were, followed through moves. One that is really new is left out."""
    by_root = defaultdict(list)
    for target in dict.fromkeys(targets):
        if target == STDIN or "://" in target:
            reason = f"git:{ref} holds no earlier version of a URL or of stdin."
            raise refusal(ref, f"{reason} Give --before a saved list of its tools.")
        if _is_config(target):
            reason = f"{target} is a client config, whose servers git:{ref} does not hold."
            raise refusal(ref, f"{reason} Give --before a saved list of their tools.")
        by_root[repository_of(Path(target))].append(target)
    servers = []
    for root, named in by_root.items():
        with checkout(ref, root, only=_alone(named)) as tree:
            servers += _in_checkout(tree, named, today)
    return servers


def _alone(paths: Sequence[Path | str]) -> Sequence[Path | str]:
    """The paths, if they can be read alone. Files near a skill may hide it from the model."""
    return () if any(is_skills(str(path)) for path in paths) else paths


def _is_config(target: str) -> bool:
    return not is_skills(target) and any(map(is_config, read_document(target).values))


def _in_checkout(tree: Checkout, targets: Sequence[str], today: Sequence[Server]) -> list[Server]:
    servers, absent = [], []
    for target in targets:
        if old := _held(tree, target):
            tree.require(old)
            if not _is_empty_folder(old):
                servers += read_earlier(_within(tree, old))
        else:
            absent.append(target)
    for server in today:
        for skill in server.skills:
            _held(tree, skill.file)
    servers = join_tool_files(servers)
    had = {tool["name"] for server in servers for tool in server.tools}
    added = {t["name"]: s.name for s in today if s.file for t in s.tools if t["name"] not in had}
    return [*servers, *(_moved(tree, added, absent) if added else ())]


def _held(tree: Checkout, path: str) -> Path | None:
    """A path in the copy, or None if it is new. Refuses one of which git cannot say that."""
    for old in filter(None, (tree.then(path), tree.then(real_path(path)))):
        if old.exists() and real_path(old) not in tree.missing:
            return old
        tree.require(old)
    if tree.is_ignored(path):
        raise tree.refusal(
            f"git does not track {path}, so git:{tree.ref} cannot say what it was. Commit it, or"
            " leave it out of the targets."
        )
    return None


def _within(tree: Checkout, path: Path) -> Path:
    if not real_path(path).is_relative_to(tree.copy):
        raise tree.refusal(f"{path} is a link to a file that git does not hold. Commit that file.")
    return path


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _moved(tree: Checkout, added: dict[str, str], absent: Sequence[str]) -> list[Server]:
    """The deleted files that held `added` tools, each under the server that has those today."""
    suffixes = _CATALOGUE_SUFFIXES | {Path(target).suffix for target in absent}
    moved: dict[str, Server] = {}
    unclaimed = []
    for path in tree.deleted:
        if path.suffix in suffixes and not path.is_symlink():
            tree.require(path)
            for server in _catalogues_in(path):
                if name := next((added[t["name"]] for t in server.tools if t["name"] in added), ""):
                    known = moved.get(name, replace(server, name=name, tools=(), skills=()))
                    if bool(known.skills) == bool(server.skills) or not known.tools:
                        tools, skills = known.tools + server.tools, known.skills + server.skills
                        moved[name] = replace(known, tools=tools, skills=skills)
                else:
                    unclaimed.append(path)
    for gap in tree.missing if absent else ():
        if gap.is_dir() and not os.path.lexists(tree.now(gap)):  # a submodule that may have moved
            tree.require(gap)
    for target in absent:
        alike = [path for path in unclaimed if is_skills(str(path)) == is_skills(target)]
        if alike and not moved:
            earlier = alike[0].relative_to(tree.copy).as_posix()
            raise tree.refusal(
                f"git:{tree.ref} does not hold {target}, and {earlier} is gone, so it may have been"
                f" moved. Name each earlier file, as in --before git:{tree.ref}:{earlier}."
            )
    return list(moved.values())


def _catalogues_in(path: Path) -> list[Server]:
    with suppress(InputError):  # most deleted files are no tool lists
        servers = read_earlier(path)
        return [s for s in servers if any(tool.get("description") for tool in s.tools)]
    return []
