"""`tooltrust compare`."""

import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tooltrust.cli.flags import JsonFlag
from tooltrust.core.errors import InputError


def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the comparison.")] = Path(
        "runs/comparison"
    ),
    json: JsonFlag = False,
) -> None:
    """Set several runs of audit, of necessity or of utility side by side."""
    from tooltrust.audit.comparison import compare_runs
    from tooltrust.audit.record import read_record
    from tooltrust.cli.publishing import exit_code, print_results, publish_study, run_folder
    from tooltrust.cli.studies import module_of
    from tooltrust.reports.audit.folder import write_comparison
    from tooltrust.runner.manifest import study_of
    from tooltrust.runner.store import FILE_NAME, make_folder, snapshot

    folders = {run_folder(run).resolve(): run for run in runs}.values()
    if (out / FILE_NAME).exists():
        raise InputError(
            f"{out} is a run folder, and its report would be lost. Choose another --out."
        )
    command = shlex.join(["tooltrust", "compare", *map(str, folders)])
    with ExitStack() as stack:
        stores = {str(run): stack.enter_context(snapshot(run)) for run in folders}
        module, *_ = [module_of(store) for store in stores.values()]
        studies = {study_of(store): run for run, store in stores.items()}
        if len(studies) > 1:
            which = ", ".join(f"{run} is `tooltrust {study}`" for study, run in studies.items())
            raise InputError(f"These are runs of different studies: {which}. Give runs of one.")
        if module and not hasattr(module, "comparison"):
            raise InputError(
                f"Runs of `tooltrust {next(iter(studies))}` have no comparison. To see several"
                " models on one page, repeat --model in one run."
            )
        if module:
            publication = module.comparison(stores, command)
            # An audit's comparison may have been written here before.
            publication = replace(publication, files={"matrix.csv": None, **publication.files})
            make_folder(out)
            raise typer.Exit(exit_code(publish_study(publication, out, json)))
        records = {run: read_record(store) for run, store in stores.items()}
        results, models = compare_runs(records, command)
    if len(models) < 2:
        raise InputError("That is one model. Give two run folders, or one with several models.")
    make_folder(out)
    write_comparison(out, results, models)
    print_results(results, out, json)
    raise typer.Exit(exit_code(results.to_dict()))
