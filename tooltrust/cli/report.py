"""`tooltrust report`."""

from pathlib import Path
from typing import Annotated

import typer

from tooltrust.cli.flags import JsonFlag


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    json: JsonFlag = False,
) -> None:
    """Write a run's results and report again from its store, with no model."""
    from tooltrust.cli.publishing import exit_code, publish, run_folder
    from tooltrust.runner.store import open_store

    with open_store(run_folder(run)) as store:
        raise typer.Exit(exit_code(publish(store, json)))
