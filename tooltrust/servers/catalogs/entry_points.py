"""The files that a server's command names, where a search for its source begins."""

import os
from pathlib import Path

from tooltrust.servers.client.endpoints import Command, Endpoint


def entry_points_of(endpoint: Endpoint | None) -> tuple[Path, ...]:
    """The script, `-m` module and other files among a command's words."""
    if not isinstance(endpoint, Command):
        return ()
    names = [word.rpartition("=")[2] for word in endpoint.argv]
    names += [name.rpartition(":")[0] for name in names]  # as in `fastmcp run server.py:mcp`
    for flag, module in zip(endpoint.argv, endpoint.argv[1:], strict=False):
        if flag == "-m":
            path = module.replace(".", "/")
            names += [
                f"{top}{path}{end}" for top in ("", "src/") for end in (".py", "/__main__.py")
            ]
    paths = (Path(endpoint.cwd or "", name) for name in names)
    return tuple(path.resolve() for path in paths if os.path.isfile(path))  # noqa: PTH113
