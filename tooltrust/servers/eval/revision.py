"""The targets as they were at a git ref, in a temporary folder. The working tree is only read."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tooltrust.core.errors import InputError
from tooltrust.servers import catalogs
from tooltrust.servers.catalogs import Server
from tooltrust.servers.catalogs.clients import is_config
from tooltrust.servers.catalogs.documents import STDIN, read_document
from tooltrust.servers.catalogs.skills import is_skills
from tooltrust.servers.client.endpoints import own_command

_INSTEAD = "Save its tools with `tooltrust check --save FILE`, commit that file, and evaluate it."
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".jar", ".dll")


def servers_at(
    ref: str, targets: Sequence[str], command: Sequence[str], timeout: float
) -> list[Server]:
    """A target that the ref lacks is new, and is left out."""
    servers = []
    for target in targets:
        if target == STDIN or "://" in target:
            raise InputError(f"git:{ref} holds no earlier version of a URL or of stdin. {_INSTEAD}")
        if not is_skills(target) and any(map(is_config, read_document(target).values)):
            raise InputError(
                f"{target} is a client config, whose servers git:{ref} does not hold. {_INSTEAD}"
            )
        path = Path(target).resolve()
        with _checkout(ref, path if path.is_dir() else path.parent, path) as tree:
            if (old := tree.then(path)) and old.exists():
                try:
                    found = catalogs.load([str(old)], may_start=lambda _: False)
                except InputError as error:
                    raise InputError(
                        str(error).replace(f"{tree.copy}{os.sep}", f"{ref}:")
                    ) from None
                servers += [replace(server, file=None) for server in found]
    if command:
        with _checkout(ref, Path.cwd()) as tree:
            servers.append(_started(ref, tree, command, timeout))
    if not servers:
        raise InputError(
            f"git:{ref} does not hold {', '.join(targets)}. Name a ref at which it was committed"
            " under that name, or give --before a file."
        )
    return servers


@dataclass(frozen=True)
class _Checkout:
    root: Path
    copy: Path

    def then(self, path: Path) -> Path | None:
        """The place in the copy of a path in the repository."""
        return self.copy / path.relative_to(self.root) if path.is_relative_to(self.root) else None


@contextmanager
def _checkout(ref: str, within: Path, path: Path | None = None) -> Iterator[_Checkout]:
    """Through an index of our own. `git archive` would leave out what is marked export-ignore."""
    root = Path(os.fsdecode(_git(within, "rev-parse", "--show-toplevel").rstrip(b"\r\n"))).resolve()
    try:
        tree = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}").decode()
    except InputError:
        raise InputError(
            f"git knows no ref {ref!r} in {root}. Check its name. In CI, fetch it first:"
            " actions/checkout needs fetch-depth: 0, and a branch is then origin/NAME."
        ) from None
    with TemporaryDirectory(prefix="tooltrust-") as folder:
        index, copy = Path(folder, "index"), Path(folder).resolve() / "tree" / root.name
        copy.mkdir(parents=True)
        _git(root, "read-tree", tree.strip(), index=index)
        # A folder of skills may link to any other in the repository.
        only = [f":(literal){path.relative_to(root)}"] if path and path.is_file() else []
        files = _git(root, "ls-files", "-z", "--", *only, index=index)
        flags = ("-z", "--stdin", f"--prefix={copy}{os.sep}")
        _git(root, "checkout-index", *flags, index=index, given=files)
        yield _Checkout(root, copy)


def _started(ref: str, tree: _Checkout, command: Sequence[str], timeout: float) -> Server:
    """Refuses a command that could only start today's code again, which would always pass."""
    from tooltrust.servers.client.listing import list_all

    here = tree.then(Path.cwd().resolve()) or tree.copy
    here.mkdir(parents=True, exist_ok=True)
    sources = [folder for base in (here, tree.copy) for folder in (base, base / "src")]
    words, is_old = [], False
    for previous, word in zip(["", *command], command, strict=False):
        path = Path(os.path.realpath(Path(word).parent), Path(word).name)
        old = tree.then(path)
        if old and os.path.exists(old):  # noqa: PTH110 (a word may be too long for a path)
            is_old |= old.is_file()
            word = str(old) if Path(word).is_absolute() else word
        elif old and _is_program(path, starts=not previous):
            raise InputError(
                f"git:{ref} does not hold {word}, so it would start today's code again. {_INSTEAD}"
            )
        elif previous == "-m":
            module = word.partition(".")[0]
            is_old |= any((f / module).is_dir() or (f / f"{module}.py").is_file() for f in sources)
        elif not previous and os.sep in word:  # an interpreter in .venv
            word = str(path)
        words.append(word)
    if not is_old:
        raise InputError(
            f"The server's command names no file or module that git:{ref} holds, so it would start"
            f" today's code again. Name its source, as in -- python server.py. Or: {_INSTEAD}"
        )
    for now, then in ((Path.cwd(), here), (tree.root, tree.copy)):
        if (now / "node_modules").is_dir() and not (then / "node_modules").exists():
            (then / "node_modules").symlink_to(now / "node_modules", target_is_directory=True)
    # Ahead of an editable install, which points at the working tree.
    paths = [*map(str, sources), *filter(None, [os.environ.get("PYTHONPATH")])]
    endpoint = replace(own_command(words), cwd=here, env={"PYTHONPATH": os.pathsep.join(paths)})
    return list_all([endpoint], timeout, lambda _: False)[0]


def _is_program(path: Path, starts: bool) -> bool:
    """Whether it is the server itself, as opposed to its data or an interpreter that runs it."""
    if not os.path.isfile(path) or "node_modules" in path.parts:  # noqa: PTH113
        return False
    installed = any((path.parent.parent / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
    return not installed and (starts or path.suffix in _CODE)


def _git(folder: Path, *words: str, index: Path | None = None, given: bytes = b"") -> bytes:
    # Under a hook these are relative to another folder, or name the user's own index.
    own = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in own}
    environment |= {"GIT_INDEX_FILE": str(index)} if index else {}
    command = ["git", "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", *words]
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, input=given, capture_output=True
        )
    except OSError as error:
        raise InputError(f"--before git:REF needs git: {error.strerror}. Install it.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[:500]
        raise InputError(f"--before git:REF failed in {folder}: {said}\nOr give --before a file.")
    return done.stdout
