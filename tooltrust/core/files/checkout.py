"""Tell which paths belong to the git checkout, which may be an untrusted pull request."""

import os
import subprocess
from pathlib import Path


def is_in_checkout(path: Path) -> bool:
    """Whether a path, with its links followed, is in the current folder and not in git's own."""
    here, target = Path.cwd().resolve(), Path(os.path.realpath(path))
    if not target.is_relative_to(here):
        return False
    return ".git" not in (part.lower() for part in target.relative_to(here).parts)


def repository_of(folder: Path) -> Path | None:
    """The root of the git repository around a folder, with its links followed."""
    real = Path(os.path.realpath(folder))
    return next((root for root in (real, *real.parents) if os.path.lexists(root / ".git")), None)


def tracks_any(folder: Path, *names: str) -> bool:
    """Whether git tracks one of these files of the folder, in any letter case."""
    if (root := repository_of(folder)) is None:
        return False
    inside = Path(os.path.realpath(folder)).relative_to(root)
    paths = (f":(icase,literal){(inside / name).as_posix()}" for name in names)
    return bool(_list_files(root, "--", *paths))


def has_untracked(root: Path, path: Path) -> bool:
    """Whether a path is or holds a file that git may not track, hidden ones in a folder aside."""
    return _list_files(root, "--others", "--exclude=.*", "--", f":(literal){path}") != b""


def _list_files(root: Path, *arguments: str) -> bytes | None:
    """The output of `git ls-files`, or None if it fails."""
    git = ["git", "-c", "core.fsmonitor=false", "-c", "safe.directory=*"]
    try:
        listed = subprocess.run([*git, "ls-files", *arguments], cwd=root, capture_output=True)
    except OSError:
        return None
    return None if listed.returncode else listed.stdout
