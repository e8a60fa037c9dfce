"""Runs in each Python process of a server that is started in a checkout of a git ref.

It imports the project's own modules from the checkout, however they were installed, and logs what
the process reads and starts. It runs on the user's Python, from 3.8, with no other package.
"""

from __future__ import annotations

import csv
import json
import os
import sys
import threading
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

HERE = Path(__file__).parent
PLACES = json.loads((HERE / "places.json").read_bytes())
ROOT, COPY = Path(PLACES["root"]), Path(PLACES["copy"])
LOG = os.open(HERE / "log", os.O_WRONLY | os.O_APPEND)
SOURCE_FOLDERS = ("src", "", "lib", "python")
READS = ("open", "os.listdir", "os.scandir", "sqlite3.connect", "ctypes.dlopen")
STARTS = ("subprocess.Popen", "os.exec", "os.posix_spawn")


def log(kind: str, value: object) -> None:
    os.write(LOG, json.dumps([kind, value]).encode() + b"\n")


def real(path: Any) -> Path:
    return Path(os.path.realpath(os.fsdecode(path)))


def in_copy(path: Path) -> Path | None:
    """The checkout's version of a path, if that is the project's own in the working tree."""
    above = (path, *path.parents)
    environments = (prefix for prefix in PREFIXES if ROOT in prefix.parents)
    if ROOT not in above or COPY.parent in above or any(one in above for one in environments):
        return None
    relative = path.relative_to(ROOT)
    return None if "site-packages" in relative.parts else COPY / relative


def project_of(metadata: Path) -> Path | None:
    """The checkout's folder of an installed distribution, if that was built from this project."""
    origin = metadata / "direct_url.json"
    source = json.loads(origin.read_bytes()) if origin.is_file() else {}
    folder = real(unquote(urlsplit(source["url"]).path)) if "dir_info" in source else None
    if folder and COPY in (folder, *folder.parents):
        return None
    named = PLACES["projects"].get(metadata.name.partition("-")[0].replace(".", "_").lower())
    return Path(named) if named else folder and in_copy(folder)


def installed_files() -> dict[Path, list[Path]]:
    """The project's files that were copied into an environment, and where the checkout has them."""
    files = {}
    for site in filter(Path.is_dir, map(real, sys.path)):
        for record in site.glob("*.dist-info/RECORD"):
            project = project_of(record.parent)
            rows = csv.reader(record.read_text(encoding="utf-8").splitlines()) if project else ()
            for name, *_ in filter(None, rows):
                if project and not name.startswith(("..", record.parent.name)):
                    files[site / name] = [project / folder / name for folder in SOURCE_FOLDERS]
    return files


class OwnModules:
    """An import finder that swaps each of the project's modules for the checkout's."""

    def __init__(self) -> None:
        self._asking: set[tuple[int, str]] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        key = threading.get_ident(), name
        if key in self._asking:
            return None
        self._asking.add(key)
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)
        finally:
            self._asking.discard(key)
        if not (spec and spec.has_location):
            return spec
        origin = real(spec.origin)
        candidates = INSTALLED.get(origin) or list(filter(None, [in_copy(origin)]))
        for candidate in filter(Path.is_file, candidates):
            return spec_from_file_location(name, candidate)
        if candidates:
            log("own", str(origin))
        return spec


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in READS and isinstance(arguments[0], (str, bytes, os.PathLike)):
        if event == "open" and arguments[2] & os.O_WRONLY:
            return
        path = real(arguments[0])
        if path in INSTALLED:
            log("own", str(path))
        elif in_copy(path) or COPY in path.parents or path.name == "entry_points.txt":
            log("read", str(path))
    elif event in STARTS:
        words, variables = arguments[1], os.environ if arguments[-1] is None else arguments[-1]
        argv = words.split() if isinstance(words, (str, bytes)) else words
        is_watched = any(str(HERE) in os.fsdecode(value) for value in variables.values())
        log("start", {"argv": list(map(os.fsdecode, argv)), "watched": is_watched})


def run_shadowed_module() -> None:
    """Run the `sitecustomize` that this one hides, if the user's Python has one."""
    spec = PathFinder.find_spec("sitecustomize", [p for p in sys.path if real(p) != HERE])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


PREFIXES = [real(sys.prefix), real(sys.base_prefix)]
INSTALLED = installed_files()
sys.path[:] = [str(in_copy(real(entry)) or entry) for entry in sys.path]
sys.path += [str(COPY / "src"), str(COPY)]  # for a package that has moved since
sys.meta_path.insert(0, OwnModules())
sys.addaudithook(audit)
run_shadowed_module()
