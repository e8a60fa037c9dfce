"""`${VAR}` and its relatives, as MCP clients expand them.

`${VAR}`, `${env:VAR}`, `{env:VAR}` and `${{ secrets.VAR }}` come from the environment, and
`${VAR:-default}` has a fallback. `${input:api-key}` and `${user_config.api-key}` come from
TOOLTRUST_INPUT_API_KEY, or else the input's default. `{file:PATH}` is that file's text.
"""

import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs.known_clients import UNKNOWN, Client
from tooltrust.servers.client.secrets import Secrets

_log = logging.getLogger(__name__)
_VARIABLE = re.compile(
    r"\$?\{file:(?P<file>[^{}]+)\}"
    r"|\$\{\{ *(?:secrets|inputs|env)\.(?P<continue>\w+) *\}\}"
    r"|\$\{(?:(?P<kind>env:|input:|user_config\.)(?!-))?(?P<name>[\w./-]+?)"
    r"(?::-(?P<default>[^{}]*))?\}"
    r"|\{env:(?P<opencode>\w+)\}"
    r"|(?<!\$)\$(?P<bare>[A-Za-z_][A-Za-z0-9_]*)"
)
_LONGEST_FILE = 2**16


@dataclass(frozen=True)
class Variables:
    """Expands the variables of one server's entry.

    Attributes:
        secrets: Gains the values that the environment and files give.
        known: The client's own variables.
        client: Decides which forms are variables.
        used: Gathers, by name, each value that came from this machine and not from the config.
            The user must agree before a config sends one anywhere.
    """

    secrets: Secrets
    known: Mapping[str, str] = field(default_factory=dict)
    client: Client = UNKNOWN
    used: dict[str, str] = field(default_factory=dict)

    def expand(self, text: str, bare: bool = False, own: Mapping[str, str] = {}) -> str:
        """`bare` also expands `$VAR`, which may be ordinary text, and so is kept if it is unset.

        `own` has the entry's own variables, for when the environment lacks them. One whose text
        is empty is kept as written, for the server to expand.
        """
        return _VARIABLE.sub(lambda match: self._value(match, bare, own), text)

    def lookup(self, name: str) -> str | None:
        """A variable of the user's environment."""
        if value := os.environ.get(name):
            self.secrets.add(name, value)
            self.used[f"${name}"] = value
        return value

    def _value(self, match: re.Match[str], bare: bool, own: Mapping[str, str]) -> str:
        name = match["bare"] or match["name"] or match["continue"] or match["opencode"]
        if match["bare"] and not bare:
            return match[0]
        syntax = self.client.syntax
        is_own = name in own and (match["bare"] or match[0] == f"${{{name}}}")
        if syntax == "none" or (match["bare"] and syntax != "all"):
            if name and name in os.environ and name not in own:
                _kept(match, f"is not expanded by {self.client.name}")
            return match[0]
        if match["file"]:
            return self._file(match["file"])
        kind, default = match["kind"], match["default"]
        if kind is None and name in self.known and not match["bare"]:
            if self.known[name] != os.sep:
                self.used[f"${{{name}}}"] = self.known[name]
            return self.known[name]
        if kind in ("input:", "user_config."):
            default = self.known.get(f"input:{name}", default)
            name = "TOOLTRUST_INPUT_" + re.sub(r"\W", "_", name).upper()
        # CI gives a secret that it lacks as empty text.
        if is_own and (syntax == "prefixed" or not os.environ.get(name)):
            return own[name] or match[0]
        if (value := self.lookup(name)) is not None or default is not None:
            return value or default or ""
        if name.isdigit():  # an argument of a shell script
            return match[0]
        if match["bare"]:
            _kept(match, "is not a variable that is set")
            return match[0]
        raise unset(name)

    def _file(self, name: str) -> str:
        path = Path(self.known.get("configFolder", ""), os.path.expanduser(name))  # noqa: PTH111
        try:
            if not path.is_file() or path.stat().st_size > _LONGEST_FILE:
                raise OSError
            value = path.read_text(encoding="utf-8-sig").strip()
        except (OSError, ValueError):
            raise InputError(f"Cannot read {name!a} as a short text file. Create it.") from None
        self.secrets.keys.append(value)
        self.used[f"the text of {name!a}"] = value
        return value


def unset(name: str) -> InputError:
    return InputError(f"The environment variable {name} is not set. Set it and run again.")


def _kept(match: re.Match[str], reason: str) -> None:
    # A bare "name" may be the end of a password.
    name, before = match["bare"], match.string[: match.start()][-1:]
    is_variable = not name or (name.isupper() and not before.isalnum())
    shown = f"${name or match['name'] or match['continue'] or match['opencode']}"
    _log.warning(
        "%s %s, so it is kept as written.", shown if is_variable else "A word after $", reason
    )
