"""Where a finding's text stands: in the file that was checked, or in the working tree."""

import json
import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.files.text import read_text
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.client.server import Skill

# A search of the tree is a courtesy, and must not make a check slow in a large one.
MOST_ENTRIES = 20_000
MOST_BYTES = 20_000_000
LARGEST_FILE = 1_000_000
MOST_SEARCHES = 200
SHORTEST_CLUE = 16

_CODE = {".py", ".ts", ".tsx", ".mts", ".js", ".mjs", ".cjs", ".go", ".rs", ".java", ".kt", ".cs"}
_CODE |= {".rb", ".php", ".swift", ".ex", ".cpp"}
_DATA = {".json", ".yaml", ".yml", ".toml", ".txt"}
_NOT_SOURCE = {"node_modules", "site-packages", "venv", "vendor", "dist", "build", "target", "runs"}
_NOT_SOURCE |= {"test", "tests", "__tests__", "tooltrust-report"}
_NAME = re.compile(r"""\bname["']?[ \t]*:[ \t]*["']?([^"'\r\n,}]{1,200})""")


class _File:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, ""
        with suppress(OSError, InputError):
            if path.is_file():  # a pipe has been read once already
                self.text = read_text(path, "source")

    @cached_property
    def _breaks(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    @cached_property
    def names(self) -> dict[str, list[int]]:
        """Where each name is given. One file can hold thousands of servers."""
        places = defaultdict(list)
        for found in _NAME.finditer(self.text):
            name = found[1].partition(" #")[0].strip()  # YAML's comment
            if "\\" in name:
                with suppress(ValueError):
                    name = json.loads(f'"{name}"')
            places[name].append(found.start())
        return places

    @cached_property
    def _shown(self) -> str:
        return shown_path(self.path)

    def holds(self, finding: Finding, offset: int | None) -> None:
        finding.file = self._shown
        finding.line = None if offset is None else bisect_left(self._breaks, offset) + 1

    def find(self, clues: Sequence[str], start: int = 0, end: int | None = None) -> int | None:
        return next((at for c in clues if (at := self.text.find(c, start, end)) >= 0), None)


def shown_path(path: Path) -> str:
    whole, here = path.absolute(), Path.cwd()
    return (whole.relative_to(here) if whole.is_relative_to(here) else path).as_posix()


def locate_in_skill(finding: Finding, skill: Skill) -> None:
    finding.file, finding.line = shown_path(Path(skill.file)), skill.lines.get(finding.field, 1)


def locate(findings: Sequence[Finding], servers: Sequence[Server], skip: Sequence[Path]) -> None:
    """Fill in `file` and `line` where they can be found."""
    by_server = defaultdict(list)
    for finding in findings:
        by_server[finding.server].append(finding)
    files: dict[Path, _File] = {}
    elsewhere: list[Finding] = []
    for server in servers:
        some = by_server[server.name]
        if server.skills:
            skills = {t["name"]: s for t, s in zip(server.tools, server.skills, strict=True)}
            for finding in some:
                if not finding.file and (skill := skills.get(finding.tool)):
                    locate_in_skill(finding, skill)
            continue
        if some and server.file:
            path = Path(server.file)
            files[path] = files.get(path) or _File(path)
            some = _in_own_file(some, server, files[path])
        elsewhere += some
    if wanted := [finding for finding in elsewhere if len(_quoted(finding)) >= SHORTEST_CLUE]:
        tree = list(_tree({path.resolve() for path in skip}))
        for finding in wanted[:MOST_SEARCHES]:
            _in_tree(finding, tree)


def _in_own_file(findings: list[Finding], server: Server, file: _File) -> list[Finding]:
    """Returns the findings that are still to be found, as those of a client config are."""
    named = file.names.get(server.name)
    entry = named[0] if named else file.find([f'"{server.name}"', f"{server.name}:"])
    names = {tool["name"] for tool in server.tools}
    places = sorted((at, name) for name in names for at in file.names.get(name, ()))
    if not places:
        for finding in findings:
            file.holds(finding, entry)
        return findings
    # Searching only between a tool's neighbours keeps this linear.
    edges = [0, *(at for at, _ in places), len(file.text)]
    numbers = defaultdict(list)
    for number, (_, name) in enumerate(places, 1):
        numbers[name].append(number)
    name_comes_last = file.text.rfind("description") < edges[-2] and len(places) > 1
    for finding in findings:
        clues = _clues(finding) or (["description"] if finding.field == "description" else [])
        if not (own := numbers.get(finding.tool or "")):
            at = None
            if finding.field == "instructions":  # its own server's, where a file has several
                at = file.find(clues, entry or 0) or file.find([*clues, "instructions"])
            file.holds(finding, at)
            continue
        # A file of several servers can have the name more than once.
        number = next((n for n in own if edges[n] > (entry or 0)), own[0])
        sides = [edges[number : number + 2], edges[number - 1 : number + 1]]
        found = (file.find(clues, *side) for side in (sides[::-1] if name_comes_last else sides))
        file.holds(finding, next((at for at in found if at is not None), edges[number]))
    return []


def _quoted(finding: Finding) -> str:
    is_quote = finding.start is not None or finding.rule == "changed"
    return finding.text.strip().partition("\n")[0] if is_quote else ""


def _clues(finding: Finding) -> list[str]:
    """Shorter and shorter pieces, since source code splits and escapes its strings."""
    text = _quoted(finding)
    pieces = [piece for piece in (text[:200], text[:40], text[:24], text[-24:]) if piece]
    forms = (form for p in pieces for form in (p, json.dumps(p)[1:-1]))
    return list(dict.fromkeys(forms))


def _in_tree(finding: Finding, tree: Sequence[_File]) -> None:
    """A wrong place is worse than none: the file must name the tool, or be the only match."""
    for clue in _clues(finding):
        holders = [file for file in tree if clue in file.text]
        naming = [file for file in holders if finding.tool and finding.tool in file.text]
        exact = len(holders) == 1 and len(clue) >= min(40, len(_quoted(finding)))
        if naming or exact:
            file = min(naming or holders, key=lambda one: one.path.suffix not in _CODE)
            near = max(0, file.text.find(finding.tool or ""))
            file.holds(finding, file.find([clue], near) or file.find([clue]))
            return


def _tree(skip: set[Path]) -> Iterator[_File]:
    entries = size = 0
    for folder, folders, names in os.walk(Path.cwd().resolve()):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name not in _NOT_SOURCE and Path(folder, name) not in skip
        )
        entries += 1 + len(names)
        for path in (Path(folder, name) for name in sorted(names)):
            if entries > MOST_ENTRIES or size > MOST_BYTES:
                return
            if path.suffix in _CODE | _DATA and path not in skip and not path.is_symlink():
                with suppress(OSError):
                    if (length := path.stat().st_size) <= LARGEST_FILE:
                        size += length
                        yield _File(path)
