"""`${VAR}` and its relatives, as MCP clients expand them."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from tooltrust.core.errors import InputError
from tooltrust.servers.client.secrets import Secrets

_VARIABLE = re.compile(r"\$\{(?:(env|input):(?!-))?([\w./-]+?)(?::-([^{}]*))?\}")


@dataclass(frozen=True)
class Variables:
    """`known` holds the client's own variables. What the environment gives joins `secrets`."""

    secrets: Secrets
    known: Mapping[str, str] = field(default_factory=dict)

    def expand(self, text: str) -> str:
        return _VARIABLE.sub(self._value, text)

    def _value(self, found: re.Match[str]) -> str:
        kind, name, default = found.groups()
        if kind is None and name in self.known:
            return self.known[name]
        if kind == "input":
            default = self.known.get(f"input:{name}", default)
            name = "TOOLTRUST_INPUT_" + re.sub(r"\W", "_", name).upper()
        if value := os.environ.get(name):
            self.secrets.add(name, value)
            return value
        if default is None and value is None:
            raise InputError(f"The environment variable {name} is not set. Set it and run again.")
        return default or ""
