"""The command line's top level, before any command is added."""

from typing import Annotated, Any

import typer

from tooltrust import __version__
from tooltrust.cli.help import HelpGroup
from tooltrust.cli.values import spare_conversions


class _Root(HelpGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spare_conversions(self.get_params(ctx))
        return super().parse_args(ctx, args)


def new_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        cls=_Root,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # they print local variables, which can hold keys
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tooltrust {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure how tool descriptions sway a model, test a server's descriptions, and improve them.

    tooltrust audit --model smollm3-3b --edits assertive
    tooltrust check -- python my_server.py
    tooltrust eval tools.json --queries queries.jsonl --before git:origin/main
    tooltrust improve tools.json --queries queries.jsonl
    """
