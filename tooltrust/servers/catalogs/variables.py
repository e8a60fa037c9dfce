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
from tooltrust.servers.client.secrets import Secrets

_log = logging.getLogger(__name__)
BARE = re.compile(r"(?<!\$)\$(?P<bare>[A-Za-z_]\w*)", re.A)
_VARIABLE = re.compile(
    r"\$?\{file:(?P<file>[^{}]+)\}"
    r"|\$\{\{ *(?:secrets|inputs|env)\.(?P<continue>\w+) *\}\}"
    r"|\$\{(?:(?P<kind>env:|input:|user_config\.)(?!-))?(?P<name>[\w./-]+?)"
    r"(?::-(?P<default>[^{}]*))?\}"
    r"|\{env:(?P<opencode>\w+)\}"
    rf"|{BARE.pattern}"
)
_LONGEST_FILE = 2**16


@dataclass(frozen=True)
class Variables:
    """`known` holds the client's own variables. What the environment gives joins `secrets`.

    `files` gathers the files that were read, which a user must agree to have sent anywhere.
    """

    secrets: Secrets
    known: Mapping[str, str] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)

    def expand(self, text: str, bare: bool = False) -> str:
        """`bare` also expands `$VAR`, which may be ordinary text, and so is kept if it is unset."""
        return _VARIABLE.sub(lambda found: self._value(found, bare), text)

    def _value(self, found: re.Match[str], bare: bool) -> str:
        if found["file"]:
            return self._file(found["file"])
        if found["bare"]:
            return self._bare(found) if bare else found[0]
        kind, default = found["kind"], found["default"]
        name = found["name"] or found["continue"] or found["opencode"]
        if kind is None and name in self.known:
            return self.known[name]
        if kind in ("input:", "user_config."):
            default = self.known.get(f"input:{name}", default)
            name = "TOOLTRUST_INPUT_" + re.sub(r"\W", "_", name).upper()
        if value := os.environ.get(name):
            self.secrets.add(name, value)
            return value
        if default is None and value is None:
            raise InputError(f"The environment variable {name} is not set. Set it and run again.")
        return default or ""

    def _bare(self, found: re.Match[str]) -> str:
        name = found["bare"]
        if (value := os.environ.get(name)) is not None:
            self.secrets.add(name, value)
            return value
        # The "name" may be the end of a password.
        alone = name.isupper() and not found.string[: found.start()][-1:].isalnum()
        shown = f"${name}" if alone else "A word after $"
        _log.warning("%s is not a variable that is set, so it is kept as written.", shown)
        return found[0]

    def _file(self, name: str) -> str:
        path = Path(self.known.get("configFolder", ""), os.path.expanduser(name))  # noqa: PTH111
        try:
            if not path.is_file() or path.stat().st_size > _LONGEST_FILE:
                raise OSError
            value = path.read_text(encoding="utf-8-sig").strip()
        except (OSError, ValueError):
            raise InputError(f"Cannot read {name!a} as a short text file. Create it.") from None
        self.secrets.keys.append(value)
        self.files.append(name)
        return value
