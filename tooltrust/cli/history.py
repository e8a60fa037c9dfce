"""The `tooltrust history` commands, which show, export and merge the proxy's records."""

import json
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from tooltrust.cli.console import show, tell
from tooltrust.cli.help import HelpCommand, HelpGroup
from tooltrust.core.errors import InputError

HistoryFlag = Annotated[
    Path | None,
    typer.Option(
        "--history",
        metavar="FILE",
        help="The usage history. Default: $TOOLTRUST_HISTORY, or one in ~/.local/share/tooltrust.",
    ),
]
_JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, with every listed tool.")]
_COUNTS = {
    "calls": "calls",
    "errors": "tool_error",
    "timeouts": "timeout",
    "invalid": "bad_output",
    "crashes": "crash",
}

app = typer.Typer(cls=HelpGroup, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def history(context: typer.Context, file: HistoryFlag = None, as_json: _JsonFlag = False) -> None:
    """Show, export and merge the proxy's usage records.

    tooltrust history show
    """
    context.obj = file
    if context.invoked_subcommand is None:
        show_records(context, file, as_json)


@app.command("show", cls=HelpCommand)
def show_records(
    context: typer.Context, file: HistoryFlag = None, as_json: _JsonFlag = False
) -> None:
    """Show how each tool's calls have gone. This is the default.

    tooltrust history show --json
    """
    from tooltrust.servers.proxy.history.database import open_history
    from tooltrust.servers.proxy.history.summary import summarise

    path, tools = _path(context, file), []
    if path.exists() or file or context.obj:
        with open_history(_existing(path)) as opened:
            tools = summarise(opened, time.time())
    if as_json or (context.parent and context.parent.params.get("as_json")):
        show(json.dumps({"format": 1, "tools": tools}, indent=2))
    elif known := [tool for tool in tools if tool["weight"] or tool["calls"] or tool["changed"]]:
        show(_table(known))
    else:
        show(f"No calls are recorded in {path}. `tooltrust proxy CONFIG` records them.")


@app.command(cls=HelpCommand)
def export(
    context: typer.Context,
    out: Annotated[
        Path | None, typer.Argument(metavar="[OUT]", help="A file. Default: stdout.")
    ] = None,
    file: HistoryFlag = None,
) -> None:
    """Write the records, merged ones included, as JSON for others to merge.

    tooltrust history export mine.json
    """
    from tooltrust.servers.proxy.history import exchange
    from tooltrust.servers.proxy.history.database import open_history

    path = _existing(_path(context, file))
    with open_history(path) as opened:
        rows = opened.rows()
    if out is None or str(out) == "-":
        show(exchange.export(rows))
        return
    exchange.write_export(out, rows)
    tell(f"Wrote {out}.")


@app.command(cls=HelpCommand)
def merge(
    context: typer.Context,
    exports: Annotated[list[Path], typer.Argument(metavar="EXPORT...", help="Exported records.")],
    file: HistoryFlag = None,
) -> None:
    """Import records that others exported. Merging twice changes nothing.

    tooltrust history merge theirs.json
    """
    from tooltrust.servers.proxy.history import exchange
    from tooltrust.servers.proxy.history.database import open_history

    rows = [row for path in exports for row in exchange.read_export(path)]
    with open_history(_path(context, file)) as opened:
        taken = opened.merge(rows)
    show(f"Records merged: {taken:,}. Already in this history: {len(rows) - taken:,}.")


def _path(context: typer.Context, file: Path | None) -> Path:
    from tooltrust.servers.proxy.history.database import default_path

    return (file or context.obj or default_path()).expanduser()


def _existing(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"There is no history at {path}. Name the proxy's file with --history.")
    return path


def _table(tools: list[dict[str, Any]]) -> str:
    from tooltrust.reports.plain import table

    rows = [["tool", *_COUNTS, "recent", "ms", "others", "changed"]]
    for tool in tools:
        rate, latency = tool["recent_success"], tool["latency_ms"]
        rows.append(
            [
                f"{tool['server']}/{tool['tool']}",
                *(f"{tool[field]:,}" for field in _COUNTS.values()),
                "-" if rate is None else f"{rate:.0%}",
                "-" if latency is None else f"{latency:,.0f}",
                str(tool["other_sources"]),
                (tool["changed"] or "")[:10],
            ]
        )
    note = "recent: the success rate, in which old calls and others' records count for less."
    return "\n".join([*table(rows, "<" + ">" * 8 + "<"), "", note])
