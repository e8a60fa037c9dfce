"""The command line: options, wiring, printing and exit codes.

Commands import the rest of the package when they run, which keeps `--help` quick.
"""

import atexit
import gc
import sys
from typing import TYPE_CHECKING

from tooltrust.cli.console import show_notices, tell
from tooltrust.core.errors import Exit, QuotaError, StoreError, TooltrustError

if TYPE_CHECKING:
    import typer


def _app_for(arguments: list[str]) -> "typer.Typer":
    """The check runs in pre-commit, so it does not wait for the other commands to be built."""
    if arguments[:1] != ["check"]:
        from tooltrust.cli.commands import app as whole

        return whole
    from tooltrust.cli.root import new_app
    from tooltrust.cli.studies import add_study
    from tooltrust.studies import options_of

    app = new_app()
    add_study(app, "check", options_of("check"))
    return app


def _missing_package(error: Exception) -> str | None:
    missing = (
        cause for cause in (error, error.__cause__) if isinstance(cause, ModuleNotFoundError)
    )
    name = next((cause.name for cause in missing), None)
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
        _app_for(sys.argv[1:] if arguments is None else arguments)(arguments, prog_name="tooltrust")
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
