"""`tooltrust necessity`: the options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tooltrust.cli import flags


def necessity(
    model: flags.ModelFlag = None,
    api_base: flags.ApiBaseFlag = None,
    limit: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Use N test tasks, spread over environments and difficulties. Default: all 2,700.",
        ),
    ] = None,
    train_limit: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="For a local model: fit the probe on N tasks. Default: 2 for every 5 test tasks.",
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="S", help="Decides the tasks.")] = 0,
    environments: Annotated[
        list[str] | None, Option(metavar="A,B", help="Such as calculator,dates. Default: all 18.")
    ] = None,
    baselines: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="Of force, default, necessary, sparingly and no-tool, each also as reason-MODE."
            " default and no-tool always take part. Default: all ten.",
        ),
    ] = None,
    prefill: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="For a local model: soft, hard or none. Default: soft,hard."),
    ] = None,
    edits: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Count the unnecessary calls that these edits cause."),
    ] = None,
    edit: flags.EditFlag = None,
    irrelevance: Annotated[
        int,
        Option(min=0, metavar="N", help="Add N of BFCL's 240 cases in which no call is right."),
    ] = 0,
    bfcl_data: Annotated[
        Path | None,
        Option(metavar="PATH", help="A bfcl-eval wheel or folder, to skip the download."),
    ] = None,
    max_tokens: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="The longest reply, reasoning included. Default: 192 if every model is local,"
            " else 1024.",
        ),
    ] = None,
    no_reminder: Annotated[
        bool, Option("--no-reminder", help="Do not ask once more for an answer that has no box.")
    ] = False,
    least_class: Annotated[
        int, Option(min=2, metavar="N", help="Fit no probe on fewer training tasks of a label.")
    ] = 20,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Give requests, tokens, dollars and time, and ask no model.")
    ] = False,
    max_requests: flags.MaxRequestsFlag = None,
    max_cost: flags.MaxCostFlag = None,
    price: flags.PriceFlag = None,
    concurrency: flags.ConcurrencyFlag = 8,
    timeout: flags.TimeoutFlag = 120,
    dtype: flags.DtypeFlag = "auto",
    device: flags.DeviceFlag = "auto",
    quantise: flags.QuantiseFlag = None,
    ray: flags.RayFlag = None,
    trust_remote_code: flags.TrustFlag = False,
    out: flags.OutFlag = None,
    json: flags.JsonFlag = False,
) -> None:
    """Measure whether a model calls a tool only when it needs one."""
    given = dict(locals())
    from tooltrust.cli.necessity_flags import NecessityFlags
    from tooltrust.cli.necessity_run import run

    raise typer.Exit(run(NecessityFlags(**given)))
