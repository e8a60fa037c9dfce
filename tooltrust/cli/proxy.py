"""The `tooltrust proxy` command."""

from pathlib import Path
from typing import Annotated

import typer

from tooltrust.cli.console import show
from tooltrust.cli.history import HistoryFlag
from tooltrust.core.errors import Exit


def proxy(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A client's mcpServers file.")],
    history: HistoryFlag = None,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="[HOST:]PORT", help="Serve streamable HTTP, not stdio. HOST is 127.0.0.1."
        ),
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append a line of JSON for each call.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the servers' tools, for `check` to approve."),
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Start the servers, print tools, cuts and groups, and stop."
        ),
    ] = False,
) -> None:
    """Serve a config's MCP servers as one, with steering removed and calls routed by success.

    tooltrust proxy mcp.json --dry-run
    tooltrust proxy mcp.json --listen 8000 --log calls.jsonl
    """
    from tooltrust.servers.catalogs.saved import check_save
    from tooltrust.servers.proxy import running
    from tooltrust.servers.proxy.config import load_config
    from tooltrust.servers.proxy.history.database import default_path

    settings = load_config(config.expanduser())
    log, save = log and log.expanduser(), save and save.expanduser()
    history = (history or default_path()).expanduser()
    settings.check_outputs({"--history": history, "--log": log, "--save": save})
    if save:
        check_save(save)
    if dry_run:
        text, whole = running.preview(settings, save)
        show(text)
        raise typer.Exit(Exit.DONE if whole else Exit.BAD_INPUT)
    running.serve(settings, history, listen, log, save)
