"""The command line: options, wiring, printing and exit codes.

Commands import the rest of the package when they run, which keeps `--help` quick.
"""

import atexit
import gc
import sys
from typing import Annotated

import typer

from tooltrust import __version__
from tooltrust.api import STUDIES
from tooltrust.cli import edits, history, proxy, studies
from tooltrust.cli.config import ConfiguredCommand, configured
from tooltrust.cli.console import show_notices, tell
from tooltrust.cli.help import HelpCommand, HelpGroup
from tooltrust.core.errors import Exit, QuotaError, StoreError, TooltrustError
from tooltrust.core.options import InFile

app = typer.Typer(
    no_args_is_help=True,
    cls=HelpGroup,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they print local variables, which can hold keys
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _name, _options in STUDIES.items():
    studies.add_study(app, _name, _options)
_VALUE = InFile.VALUE
app.command(
    cls=configured(
        studies.WritingCommand,
        out=InFile.OUTPUT,
        fail_over=_VALUE,
        allow_undecided=_VALUE,
        json=_VALUE,
    )
)(studies.compare)
app.command(cls=configured(ConfiguredCommand, json=_VALUE))(studies.report)
app.command(cls=configured(ConfiguredCommand, description=_VALUE, edit=_VALUE))(edits.edits)
# These two read no settings file: a client starts the proxy in whatever folder it has open.
app.command(cls=HelpCommand)(proxy.proxy)
app.add_typer(history.app, name="history")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tooltrust {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure what sways a model's choice of tool, defend against it, and find needless calls.

    tooltrust audit --model smollm3-3b --edits assertive
    tooltrust check -- python my_server.py
    """


def _missing_package(error: Exception) -> str | None:
    missing = (one for one in (error, error.__cause__) if isinstance(one, ModuleNotFoundError))
    name = next((one.name for one in missing), None)
    package = (name or "").partition(".")[0]
    return None if package in ("", "tooltrust", *sys.stdlib_module_names) else package


def _install_in_hook(package: str, arguments: list[str] | None) -> None:
    from tooltrust.cli.hook import install_and_rerun

    install_and_rerun(package, sys.argv[1:] if arguments is None else arguments)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # the process is ours
        # A short command would spend a tenth of its time looking for garbage among its imports.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    show_notices()
    try:
        app(arguments, prog_name="tooltrust")
    except TooltrustError as error:
        if package := _missing_package(error):
            _install_in_hook(package, arguments)
        tell(f"Error: {error}")
        sys.exit(Exit.INCOMPLETE if isinstance(error, QuotaError | StoreError) else Exit.BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    except Exception as error:
        if package := _missing_package(error):
            _install_in_hook(package, arguments)
            tell(
                f"Error: this needs the package {package}, which is not installed. The GitHub"
                " action and the pre-commit hooks install only what the offline check needs. For"
                " the rest, run `pip install .` in tooltrust's folder, name --model in the action's"
                " args, or give the hook `additional_dependencies: []`."
            )
            sys.exit(Exit.BAD_INPUT)
        # Python would exit with 1, and a CI job would read the crash as a finding.
        sys.excepthook(*sys.exc_info())
        tell("Error: this is a bug in tooltrust. Stored replies are safe; please report it.")
        sys.exit(Exit.BAD_INPUT)
