"""A repository as it was at a ref, in a temporary folder. The working tree is only read."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from tooltrust.core.errors import InputError

_SUBMODULE, _LINK = b"160000", b"120000"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_DEPENDENCIES = {"node_modules", "site-packages"}


@dataclass
class Checkout:
    """A `copy` of the repository at `root`. `files` and the keys of `missing` are paths in it.

    `missing` says, of each thing that the ref holds and the copy lacks, how to get it.
    """

    ref: str
    root: Path
    copy: Path
    files: list[Path] = field(default_factory=list)
    missing: dict[Path, str] = field(default_factory=dict)

    def refusal(self, reason: str) -> InputError:
        return refusal(self.ref, reason)

    def relative(self, path: Path | str) -> Path | None:
        """A path from the root. Links into the repository are followed, and those in it are not."""
        absolute = Path(os.path.abspath(path))  # noqa: PTH100
        for parent in (*reversed(absolute.parents), absolute):
            if (real := real_path(parent)).is_relative_to(self.root):
                return real.relative_to(self.root) / absolute.relative_to(parent)
        return None

    def then(self, path: Path | str) -> Path | None:
        """A path's place in the copy. One outside the repository, or in a venv, has none."""
        relative = self.relative(path)
        if relative is None or _in_environment(self.root, relative):
            return None
        return self.copy / relative

    def now(self, path: Path) -> Path:
        """The place in the working tree of a path in the copy."""
        return self.root / path.relative_to(self.copy)

    def is_own(self, path: Path | str) -> bool:
        """Whether a path leads to the working tree, and not to a dependency that is kept there."""
        real = real_path(path)
        return is_source(self.root, real) and not real.is_relative_to(self.copy.parent)

    def require(self, path: Path) -> None:
        """Refuse if something that the ref holds at, above or below a path is not in the copy."""
        real = real_path(path)
        for gap, remedy in self.missing.items():
            if real.is_relative_to(gap) or gap.is_relative_to(real):
                name = gap.relative_to(self.copy).as_posix()
                raise self.refusal(f"The checkout of git:{self.ref} lacks {name}. {remedy}")

    @cached_property
    def deleted(self) -> list[Path]:
        """The files of the copy that the working tree no longer has."""
        return [path for path in self.files if not os.path.lexists(self.now(path))]

    @cached_property
    def ignored(self) -> set[Path]:
        """What the working tree holds and git cannot: ignored paths, and other clones."""
        paths = set[Path]()
        for folder in _repositories(self.root):
            others = ("--others", "--exclude-standard")
            names = _listed(folder, *others, "--ignored", "--directory")
            names += [name for name in _listed(folder, *others) if name.endswith("/")]
            paths.update(folder / name for name in names)
        return paths

    def is_ignored(self, path: Path | str) -> bool:
        places = filter(None, map(self.relative, (path, real_path(path))))
        return any(
            self.root / p in self.ignored for place in places for p in (place, *place.parents)
        )


def refusal(ref: str, reason: str) -> InputError:
    """An error that also names the route which always works."""
    return InputError(
        f"{reason}\nOr compare with a baseline: write it with `tooltrust check --baseline FILE"
        f" --update-baseline`, commit it, and give --before git:{ref}:FILE."
    )


def real_path(path: Path | str) -> Path:
    """Like `Path.resolve`, which raises on a loop of links."""
    return Path(os.path.realpath(path))


def is_source(root: Path, path: Path) -> bool:
    """Whether a path is under `root`, and not among the dependencies there."""
    if not path.is_relative_to(root):
        return False
    relative = path.relative_to(root)
    return _DEPENDENCIES.isdisjoint(relative.parts) and not _in_environment(root, relative)


def repository_of(path: Path) -> Path:
    """The root whose refs apply to a path. Seen from outside a submodule, that is its parent's."""
    real = real_path(path)
    root = _path_from_git(real if real.is_dir() else real.parent, "--show-toplevel")
    assert root
    # A checkout can hold a bare repository as plain files, and its config can name commands.
    if not os.path.lexists(root / ".git"):
        raise InputError(f"{root} has no .git, so git:REF is not read there. Give --before a file.")
    while not real_path(Path.cwd()).is_relative_to(root):
        if not (parent := _path_from_git(root, "--show-superproject-working-tree")):
            break
        root = parent
    return root


@contextmanager
def checkout(ref: str, root: Path, only: Collection[Path | str] = ()) -> Iterator[Checkout]:
    """Check a ref out, with its submodules. An error's paths in the copy are shown as REF:PATH.

    If `only` names plain files of the ref, the copy has just those and the deleted files.
    """
    try:
        tree = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}").decode()
    except InputError:
        raise InputError(
            f"git knows no ref {ref!r} in {root}. Check its name. In CI, fetch it first:"
            " actions/checkout needs fetch-depth: 0, and a branch is then origin/NAME."
        ) from None
    with _empty(ref, root) as old:
        git_dir = _path_from_git(root, "--absolute-git-dir")
        assert git_dir
        _write(old, git_dir, tree.strip(), old.copy, {old.then(path) for path in only})
        _redirect_links(old)
        yield old


@contextmanager
def snapshot(ref: str, root: Path) -> Iterator[Checkout]:
    """A copy of the working tree as a checkout would have it: without what git ignores."""
    with _empty(ref, root) as today:
        for folder in _repositories(root):
            for name in _listed(folder, "--cached", "--others", "--exclude-standard"):
                path = folder / name
                if (path.is_symlink() or path.is_file()) and today.is_own(path.parent):
                    copy = today.copy / path.relative_to(root)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    today.files.append(Path(shutil.copy2(path, copy, follow_symlinks=False)))
        _redirect_links(today)
        yield today


@contextmanager
def _empty(ref: str, root: Path) -> Iterator[Checkout]:
    with TemporaryDirectory(prefix="tooltrust-", ignore_cleanup_errors=True) as folder:
        tree = Checkout(ref, root, real_path(folder) / "tree" / (root.name or "root"))
        try:
            tree.copy.mkdir(parents=True)
            yield tree
        except InputError as error:
            raise InputError(str(error).replace(f"{tree.copy}{os.sep}", f"{ref}:")) from None
        except OSError as error:
            raise tree.refusal(f"Cannot make a copy of git:{ref}: {error}.") from None


def _write(
    old: Checkout, git_dir: Path, tree: str, folder: Path, only: Collection[Path | None] = ()
) -> None:
    """Write a tree through an index of our own. `git archive` would drop what is export-ignore."""
    index = old.copy.parent.with_name("index")
    index.unlink(missing_ok=True)
    place = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(index)}
    folder.mkdir(parents=True, exist_ok=True)
    _git(folder, "read-tree", tree, variables=place)
    entries = _entries(folder, place)
    if only and all(
        path in entries and entries[path][0] not in (_LINK, _SUBMODULE) for path in only
    ):
        gone = (path for path in entries if not os.path.lexists(old.now(path)))
        entries = {path: entries[path] for path in (*filter(None, only), *gone)}
    files = [path for path, (mode, _) in entries.items() if mode != _SUBMODULE]
    names = b"".join(os.fsencode(path.relative_to(folder).as_posix()) + b"\0" for path in files)
    _git(folder, "checkout-index", "-z", "--stdin", variables=place, given=names)
    old.files += files
    for path in files:
        if _is_lfs_pointer(path) and not _is_lfs_pointer(old.now(path)):
            old.missing[path] = "It is in Git LFS: run `git lfs install`, so that git fetches it."
    for path, (mode, commit) in entries.items():
        if mode == _SUBMODULE:
            _write_submodule(old, git_dir, folder, path, commit)


def _write_submodule(old: Checkout, git_dir: Path, parent: Path, path: Path, commit: str) -> None:
    """Its commit may be in its folder of today or, if it was moved or removed, in git's own."""
    today, sources = old.now(path), []
    if is_cloned := (today / ".git").exists():
        sources.append(_path_from_git(today, "--absolute-git-dir"))
    with suppress(InputError):
        listed = _git(parent, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$")
        for key, _, value in (entry.partition("\n") for entry in os.fsdecode(listed).split("\0")):
            if parent / value == path:
                sources.append(git_dir / "modules" / key[len("submodule.") : -len(".path")])
    path.mkdir(parents=True, exist_ok=True)
    # One that is neither cloned nor changed is as empty on today's side.
    if not is_cloned and today.is_dir() and _entries(today.parent).get(today, (0, 0))[1] == commit:
        return
    for source in filter(None, sources):
        with suppress(InputError):
            return _write(old, source, commit, path)
    old.missing[path] = (
        f"It is a submodule, whose commit {commit[:12]} is not on this machine. Fetch it: in CI,"
        " actions/checkout needs submodules: recursive and fetch-depth: 0."
    )


def _redirect_links(tree: Checkout) -> None:
    """Point each link that leads into the working tree at the copy, and the rest where they led."""
    for link in filter(Path.is_symlink, tree.files):
        goal = Path(os.path.normpath(tree.now(link).parent / link.readlink()))
        if not _DEPENDENCIES.isdisjoint(goal.parts):  # a dependency, or a workspace's link
            goal = real_path(goal)
            goal = (tree.is_own(goal) and tree.then(goal)) or goal
        else:
            goal = tree.then(goal) or goal
        link.unlink()
        link.symlink_to(goal)


def _is_lfs_pointer(path: Path) -> bool:
    is_small = not path.is_symlink() and path.is_file() and 100 < path.stat().st_size < 200
    return is_small and path.read_bytes().startswith(_LFS_POINTER)


def _in_environment(root: Path, relative: Path) -> bool:
    """Whether a path lies in a Python environment below `root`."""
    folders = (relative, *relative.parents)[:-1]
    marks = (root / folder / mark for folder in folders for mark in ("pyvenv.cfg", "conda-meta"))
    return any(map(os.path.exists, marks))


def _repositories(root: Path) -> Iterator[Path]:
    """The working tree's repository, and its cloned submodules."""
    yield root
    for path, (mode, _) in _entries(root).items():
        if mode == _SUBMODULE and (path / ".git").exists():
            yield from _repositories(path)


def _entries(
    folder: Path, variables: dict[str, str] | None = None
) -> dict[Path, tuple[bytes, str]]:
    """The mode and the object of each path that the index has under a folder."""
    entries = {}
    for entry in _git(folder, "ls-files", "-z", "--stage", variables=variables).split(b"\0")[:-1]:
        about, _, name = entry.partition(b"\t")
        mode, blob, _ = about.split()
        entries[folder / os.fsdecode(name)] = mode, blob.decode()
    return entries


def _listed(folder: Path, *flags: str) -> list[str]:
    return os.fsdecode(_git(folder, "ls-files", "-z", *flags)).split("\0")[:-1]


def _path_from_git(folder: Path, flag: str) -> Path | None:
    printed = _git(folder, "rev-parse", flag).rstrip(b"\r\n")
    return real_path(os.fsdecode(printed)) if printed else None


def _git(
    folder: Path, *words: str, variables: dict[str, str] | None = None, given: bytes = b""
) -> bytes:
    # Under a hook the first three are relative to another folder, or name the user's own index.
    unset = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_LFS_SKIP_SMUDGE")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    settings = ("core.sparseCheckout", "index.sparse", "core.splitIndex", "core.fsmonitor")
    flags = [word for name in settings if variables for word in ("-c", f"{name}=false")]
    try:
        done = subprocess.run(
            ["git", *flags, *words],
            cwd=folder,
            env=environment | (variables or {}),
            input=given,
            capture_output=True,
        )
    except OSError as error:
        raise InputError(f"--before git:REF needs git: {error.strerror}. Install it.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[:500]
        raise InputError(f"--before git:REF failed in {folder}: {said}\nOr give --before a file.")
    return done.stdout
