"""What the commands that reach an MCP server ask of the user."""

import sys
from collections.abc import Sequence

from tooltrust.cli.console import tell
from tooltrust.core.errors import InputError
from tooltrust.reports.plain import one_line


def read_header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not (colon and name.strip()):  # it may be a bare token, so it is not shown
        raise InputError("--header takes NAME: VALUE, as in 'Authorization: Bearer ${TOKEN}'.")
    return name.strip(), value.strip()


def agrees_to_start(commands: Sequence[str]) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    listed = "".join(f"\n  {one_line(command)}" for command in commands)
    tell(f"The config has commands, which would run with your rights:{listed}\nStart them? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
