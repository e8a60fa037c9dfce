"""Enforce what a settings file may do with each flag, as its `InFile` declares.

The file comes with a checkout, which may be a stranger's pull request. It must not be able to send
a secret or a variable anywhere, run code, or write outside the checkout.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from tooltrust.core.errors import InputError
from tooltrust.core.files.checkout import has_untracked, is_in_checkout, repository_of
from tooltrust.core.options import InFile, path_of, public, spelled

# They hold secrets, and go to an MCP server that a setting may have named.
_FOR_SERVERS = ("header", "search_argument")
_GATES = ("fail_on", "fail_over", "fail_under", "before")
_INSTALLED = (".git", "node_modules")


@dataclass(frozen=True)
class Limits:
    """Checks one command's settings.

    `values` holds each flag's value by name, and `from_file` names those that `file` gave.
    """

    file: str
    rules: Mapping[str, InFile]
    values: Mapping[str, Any]
    from_file: Collection[str]

    def check(self) -> None:
        """Raise InputError for a setting that only the user may give."""
        is_gate = any(self.values.get(name) not in (None, (), []) for name in _GATES)
        if is_gate and "dry_run" in self.from_file and self.values["dry_run"]:
            self._refuse("dry_run", "true", "would pass the gate with nothing tested")
        for name, rule, value in self._texts():
            if name in self.from_file:
                self._check_setting(name, rule, value)
            elif self._names_an_address() and (path := _input_path(rule, value)):
                self._check_typed_path(name, path)

    def _check_setting(self, name: str, rule: InFile, value: str) -> None:
        if rule is InFile.OUTPUT and not is_in_checkout(path_of(value)):
            self._refuse(name, value, "is outside this folder, or in .git")
        if rule is InFile.CLUSTER and value != "local":
            self._refuse(name, public(value), "is a cluster, which can run code here")
        if rule is InFile.MODEL and value.startswith("python:"):
            self._refuse(name, value, "is Python code")
        if rule is InFile.MODEL and self.values.get("trust_remote_code"):
            self._refuse(name, value, "could run its own code under --trust-remote-code")
        if _is_server(rule, value):
            self._check_server(name, rule, value)
        if path := _input_path(rule, value):
            is_text = rule is InFile.PROMPT or (rule is InFile.SEARCH and path.is_dir())
            (self._check_text if is_text else self._check_input)(name, path)

    def _check_server(self, name: str, rule: InFile, value: str) -> None:
        from tooltrust.models.remote.endpoint import is_loopback, server_url

        for flag in _FOR_SERVERS:
            if "model_header" in self.values and self.values.get(flag):
                self._refuse(name, public(value), f"would be sent your {spelled(flag)}")
        agreed = self.values.get("sign_in") or self.values.get("start_servers")
        if "://" in value and not agreed and _has_sign_in(value):
            self._refuse(name, public(value), "would be sent your stored sign-in")
        if rule is InFile.SEARCH and "api_base" in self.from_file:
            addresses = (url.partition("://")[2] or url for url in self.values["api_base"])
            if not all(is_loopback(server_url(address)) for address in addresses):
                self._refuse(name, public(value), "would have its results sent to the api-base")

    def _check_input(self, name: str, path: Path) -> None:
        """A file of a known format may lie anywhere in the repository."""
        root = _repository() or Path.cwd().resolve()
        for target in _with_link_targets(path):
            parts = target.relative_to(root).parts if target.is_relative_to(root) else None
            if parts is None:
                self._refuse(name, path, "leads outside this project")
            if any(part.lower().split(".")[:2] in (["", "git"], ["", "env"]) for part in parts):
                self._refuse(name, path, "leads to .git or .env, which may hold secrets")

    def _check_text(self, name: str, path: Path) -> None:
        """Any file can be sent as text, so it must be one that came with the checkout."""
        here, root = Path.cwd().resolve(), _repository()
        for target in _with_link_targets(path):
            parts = target.relative_to(here).parts if target.is_relative_to(here) else None
            if parts is None or any(part.startswith(".") for part in parts):
                self._refuse(name, path, "is hidden or outside this folder, or links there")
            if self._names_an_address() and root and has_untracked(root, target):
                self._refuse(name, path, "is not all tracked by git, and would go to its server")

    def _check_typed_path(self, name: str, path: Path) -> None:
        """The user named a file of the checkout, but the checkout decides where its links lead."""
        here = Path.cwd().resolve()
        if not Path(os.path.normpath(here / path)).is_relative_to(here):
            return
        root = _repository() or here
        for target in _with_link_targets(path):
            is_link = target != Path(os.path.normpath(here / path))
            inside = target.is_relative_to(root)
            if is_link and (not inside or f"{os.sep}." in str(target).removeprefix(str(root))):
                raise InputError(
                    f"{spelled(name)} {path} links to {target}, which would be sent to a server"
                    f" that {self.file} names. If you mean that, name {target} itself."
                )

    def _names_an_address(self) -> bool:
        return any(
            name in self.from_file
            and (rule is InFile.ADDRESS or (rule is InFile.SEARCH and _is_server(rule, value)))
            for name, rule, value in self._texts()
        )

    def _texts(self) -> Iterator[tuple[str, InFile, str]]:
        for name, rule in self.rules.items():
            given = self.values.get(name)
            for value in given if isinstance(given, list | tuple) else [given]:
                if value is not None:
                    yield name, rule, str(value)

    def _refuse(self, name: str, value: object, reason: str) -> NoReturn:
        raise InputError(
            f"{self.file}: the setting {spelled(name)[2:]}, {str(value)!r}, {reason}. A settings"
            " file may come from someone else's checkout. If you mean it, give it on the command"
            f" line with {spelled(name)}."
        )


def _is_server(rule: InFile, value: str) -> bool:
    """Whether it names an MCP server that is sent the command's headers or arguments."""
    if rule is InFile.SEARCH:
        return not path_of(value).is_dir()
    return rule is InFile.INPUT and "://" in value


def _has_sign_in(url: str) -> bool:
    from tooltrust.servers.client import oauth
    from tooltrust.servers.client.endpoints import address
    from tooltrust.servers.client.secrets import Secrets

    try:
        return oauth.has_sign_in(address(url, {}, Secrets()))
    except InputError:  # the command reports a bad URL
        return False


def _input_path(rule: InFile, value: str) -> Path | None:
    if rule is InFile.PROMPT:
        return path_of(value[1:]) if value.startswith("@") else None
    if rule not in (InFile.INPUT, InFile.SEARCH):
        return None
    # A folder named "http:" makes a path of what looks like a URL.
    return None if "://" in value and not os.path.lexists(value) else path_of(value)


def _with_link_targets(path: Path) -> Iterator[Path]:
    """Where the path leads, and for a folder where each link in it does."""
    yield Path(os.path.realpath(path))
    for parent, folders, files in os.walk(path):
        links = (Path(parent, name) for name in (*folders, *files))
        yield from (Path(os.path.realpath(link)) for link in links if link.is_symlink())
        folders[:] = [
            name
            for name in folders
            if name not in _INSTALLED and not Path(parent, name, "pyvenv.cfg").exists()
        ]


def _repository() -> Path | None:
    """The root of the git repository around this folder, unless that holds the user's home."""
    root = repository_of(Path.cwd())
    return None if root is None or path_of("~").resolve().is_relative_to(root) else root
