"""The command line's top level, before any command is added."""

from typing import Annotated

import typer

from tooltrust import __version__
from tooltrust.cli.help import HelpGroup


def new_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        cls=HelpGroup,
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
    """Measure what sways a model's choice of tool, defend against it, and find needless calls.

    tooltrust audit --model smollm3-3b --edits assertive
    tooltrust check -- python my_server.py
    """
