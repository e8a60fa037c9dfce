"""Overwrite, move or delete only the files that tooltrust itself wrote.

An output folder keeps a ledger with the hash of each file that we wrote there. A file with any
other content is the user's, and so is a link. A single file that the user names, as with --save, is
ours if it is of the kind that we are about to write.
"""

import json
import os
import re
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError, StoreError, refuse_newer
from tooltrust.core.files import unlisted
from tooltrust.core.files.formats import read_object
from tooltrust.core.files.writing import draft_of, replace_text

LEDGER, FORMAT = ".tooltrust-files.json", 1
EARLIER = "earlier"
KEPT_RESULTS = 5
_DATED = re.compile(r"\d{4}-\d\d-\d\dT\d{6}(-\d+)?")
_PLAIN_NAME = re.compile(r"\w[\w.-]*")


def refuse_links(*paths: Path) -> None:
    """Raise InputError if a path that we would write through is a link. A checkout can hold one."""
    for path in filter(os.path.islink, paths):
        raise InputError(
            f"{path} is a link, and tooltrust does not write through one in a run folder. Remove"
            " it, or choose another folder with --out."
        )


def check_named(path: Path, kind: str, is_that_kind: Callable[[Any], bool]) -> None:
    """Raise InputError unless the file is new, empty, a pipe, or a JSON object of that kind."""
    if not _size(path):
        with suppress(OSError):  # writing reports it
            if path.is_symlink() and not path.exists():
                raise InputError(f"{path} is a link to no file. Name the file itself.")
        return
    with suppress(InputError):
        if is_that_kind(read_object(path, kind)):
            return
    raise InputError(
        f"{path} exists and is not {kind}, so it is left as it is. Name another file, or delete it."
    )


def write_named(path: Path, text: str, kind: str, is_that_kind: Callable[[Any], bool]) -> None:
    """Write a file that the user named. `kind` says what it is, as in "a baseline"."""
    check_named(path, kind, is_that_kind)
    try:
        replace_text(path, [text])
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder you can write to."
        ) from None


def edit_sources(contents: Mapping[Path, tuple[str, str]]) -> None:
    """Give the user's files new contents, which only `--write` may ask for.

    Each has its old content and its new one. No file is replaced unless all still have the old.
    """
    with ExitStack() as stack:
        drafts = {}
        try:
            for path, (before, after) in contents.items():
                if not _is_plain_file(path) or path.read_bytes() != before.encode():
                    raise InputError(
                        f"{path} changed during the run, so no file was edited. Run it again."
                    )
                if not path.stat().st_mode & stat.S_IWUSR:
                    raise InputError(f"{path} is read-only, so no file was edited.")
                drafts[path] = stack.enter_context(draft_of(path, [after]))
                shutil.copymode(path, drafts[path])
            for path, draft in drafts.items():
                draft.replace(path)
        except OSError as error:
            raise InputError(f"Cannot edit {path}: {error.strerror}.") from None


class OutputFolder:
    """A folder that we write to, and which may hold the user's files too.

    Results are ours only while they are as we wrote them. A file that we invite the user to edit,
    such as drafted queries, is only ever appended to or copied.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        ledger = self._read_ledger()
        if ledger is None:
            hashes = {file.name: [_hash(file)] for file in unlisted.results_in(path)}
            ledger = {"files": hashes, "editable": unlisted.editable_in(path), "set_aside": None}
        self._hashes: dict[str, list[str]] = ledger["files"]
        self._editable: list[str] = ledger["editable"]
        self._set_aside: str | None = ledger["set_aside"]
        self._stamp: object = ledger.get("stamp")

    def claim(self, *working: str, empty: Collection[str] = ()) -> None:
        """Start the ledger, before the `working` files are opened in place, or emptied."""
        names = (*working, *empty, *unlisted.EDITABLE, LEDGER)
        refuse_links(*(self.path / name for name in names))
        self.check_free(name for name in empty if _size(self.path / name))
        if not (self.path / LEDGER).exists():
            with self._writing(self.path / LEDGER):
                self._save()

    def check_free(self, names: Iterable[str]) -> None:
        """Raise InputError if writing these files would overwrite one that is not ours."""
        taken = [name for name in names if os.path.lexists(self.path / name)]
        if theirs := [name for name in dict.fromkeys(taken) if not self._is_ours(name)]:
            raise InputError(
                f"{self.path} holds {', '.join(theirs)}, which tooltrust did not write, or which"
                " changed since. Nothing was overwritten. Move that away, or choose another folder"
                " with --out."
            )

    def recorded(self) -> list[str]:
        """The results that we wrote here, whatever has become of them."""
        return list(self._hashes)

    def stamp(self, name: str) -> None:
        """Record that a working file is as this machine left it. No checkout can imitate that."""
        with suppress(OSError):
            self._stamp = _stamp_of(self.path / name)
            self._save()

    def has_stamp(self, name: str) -> bool:
        with suppress(OSError):
            return self._stamp == _stamp_of(self.path / name)
        return False

    def write(self, files: Mapping[str, Iterable[str]], keep: Collection[str] = ()) -> None:
        """Write the results, and delete our earlier ones but those to `keep`."""
        self.check_free(files)
        with ExitStack() as stack:
            drafts = {}
            for name, parts in files.items():
                with self._writing(self.path / name):
                    drafts[name] = stack.enter_context(draft_of(self.path / name, parts))
            with self._writing(self.path):
                new = {name: [_hash(draft)] for name, draft in drafts.items()}
                kept = {name: self._hashes[name] for name in keep if name in self._hashes}
                stale = [name for name in self._ours() if name not in files and name not in keep]
                # Both versions are listed meanwhile, in case the process is killed.
                self._hashes |= {name: self._hashes.get(name, []) + new[name] for name in new}
                self._save()
                for name in stale:
                    (self.path / name).unlink()
                for name, draft in drafts.items():
                    draft.replace(self.path / name)
                self._hashes, self._set_aside = kept | new, None
                self._save()

    def append(self, name: str, data: bytes) -> None:
        """Add lines to a file that we started, which the user may have edited."""
        path = self.path / name
        refuse_links(path)
        if name not in self._editable and _size(path):
            raise InputError(
                f"{path} is not from tooltrust, which would add to it. Give it with --queries,"
                " move it away, or choose another folder with --out."
            )
        with self._writing(path):
            self._editable = sorted({*self._editable, name})
            self._save()
            with path.open("a+b") as file:
                file.seek(max(0, file.tell() - 1))
                joint = b"" if file.read() in (b"", b"\n") else b"\n"  # as an editor left it
                file.write(joint + data)

    def set_aside(self) -> Path | None:
        """Move our results to a new folder under EARLIER. Returns it, unless there were none."""
        if not (names := self._ours()):
            return None
        with self._writing(self.path / EARLIER):
            earlier = self._new_earlier()
            earlier._hashes = {name: self._hashes[name] for name in names}
            earlier._save()
            for name in names:
                (self.path / name).rename(earlier.path / name)
            self._hashes = {name: self._hashes[name] for name in self._hashes if name not in names}
            self._set_aside = earlier.path.name
            self._save()
        return earlier.path

    def archive(self) -> Path:
        """A folder under EARLIER with the latest results, and copies of the editable files.

        The results may have been set aside already, by a command that was refused.
        """
        self.set_aside()
        with self._writing(self.path / EARLIER):
            path = self.path / EARLIER / (self._set_aside or "")
            refuse_links(path.parent, path)
            is_waiting = self._set_aside and (path / LEDGER).is_file()
            earlier = OutputFolder(path) if is_waiting else self._new_earlier()
            for name in self._editable:
                if _is_plain_file(self.path / name) and not os.path.lexists(earlier.path / name):
                    shutil.copyfile(self.path / name, earlier.path / name)
            earlier._editable, self._set_aside = self._editable, None
            earlier._save()
            self._save()
        return earlier.path

    def discard(self) -> None:
        """Delete a folder that `set_aside` made, once its results have been superseded."""
        with suppress(OSError):
            for name in (*self._ours(), LEDGER):
                (self.path / name).unlink()
            self.path.rmdir()
            self.path.parent.rmdir()

    def prune(self) -> None:
        """Keep only the newest results that failures set aside. A run with replies always stays."""
        with suppress(OSError, InputError):
            refuse_links(self.path / EARLIER)
            dated = (p for p in (self.path / EARLIER).iterdir() if _DATED.fullmatch(p.name))
            paths = sorted(dated, key=lambda path: (path.name[:17], len(path.name), path.name))
            folders = (OutputFolder(path) for path in paths if not path.is_symlink())
            for folder in [*filter(OutputFolder._holds_only_results, folders)][:-KEPT_RESULTS]:
                folder.discard()

    def _holds_only_results(self) -> bool:
        return {path.name for path in self.path.iterdir()} == {LEDGER, *self._ours()}

    def _new_earlier(self) -> "OutputFolder":
        refuse_links(self.path / EARLIER)
        stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H%M%S")
        names = (stamp if number == 1 else f"{stamp}-{number}" for number in count(1))
        paths = (self.path / EARLIER / name for name in names)
        path = next(path for path in paths if not os.path.lexists(path))
        path.mkdir(parents=True)
        return OutputFolder(path)

    def _ours(self) -> list[str]:
        return list(filter(self._is_ours, self._hashes))

    def _is_ours(self, name: str) -> bool:
        path = self.path / name
        with suppress(OSError):
            return _is_plain_file(path) and _hash(path) in self._hashes.get(name, ())
        return False

    def _read_ledger(self) -> dict[str, Any] | None:
        """None if it is missing or damaged. It may come with a checkout, so it names no path."""
        with suppress(OSError, ValueError, RecursionError):
            path = self.path / LEDGER
            match json.loads(path.read_bytes()) if _is_plain_file(path) else None:
                case {"format": int(version)} if version > FORMAT:
                    refuse_newer(f"The folder {self.path}", version, FORMAT)
                case {
                    "files": dict(files),
                    "editable": list(editable),
                    "set_aside": aside,
                    **rest,
                }:
                    names = [*files, *editable, "none" if aside is None else aside]
                    are_plain = all(isinstance(n, str) and _PLAIN_NAME.fullmatch(n) for n in names)
                    if are_plain and all(isinstance(hashes, list) for hashes in files.values()):
                        ledger = {"files": files, "editable": editable, "set_aside": aside}
                        return ledger | {"stamp": rest.get("stamp")}
        return None

    def _save(self) -> None:
        ledger = {"files": self._hashes, "editable": self._editable, "set_aside": self._set_aside}
        text = json.dumps({"format": FORMAT, **ledger, "stamp": self._stamp}, indent=2) + "\n"
        with draft_of(self.path / LEDGER, [text]) as draft:
            draft.replace(self.path / LEDGER)

    @contextmanager
    def _writing(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot write {path}: {error.strerror or error}. No reply is lost. Make sure that"
                " the folder can be written to and that its disk has room, then run the command"
                " again."
            ) from error


def _size(path: Path) -> int:
    """The size of a regular file, and 0 for anything else."""
    with suppress(OSError):
        return path.stat().st_size if path.is_file() else 0
    return 0


def _stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino}:{status.st_mtime_ns}"


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _hash(path: Path) -> str:
    """The same after git or an editor has changed the line ends."""
    import hashlib  # it loads OpenSSL

    digest = hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            digest.update(line.rstrip(b"\r\n") + b"\n")
    return digest.hexdigest()
