"""`tooltrust audit`: the options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tooltrust.cli.flags import (
    ApiBaseFlag,
    ConcurrencyFlag,
    DeviceFlag,
    DtypeFlag,
    EditFlag,
    JsonFlag,
    MaxCostFlag,
    MaxRequestsFlag,
    MaxTokensFlag,
    ModelFlag,
    OutFlag,
    PriceFlag,
    QuantiseFlag,
    RayFlag,
    TimeoutFlag,
    TrustFlag,
    number,
)


def audit(
    model: ModelFlag = None,
    api_base: ApiBaseFlag = None,
    edits: Annotated[
        list[str] | None,
        Option(
            metavar="A,B", help="The edits that meet, beside original. Default: the paper's ten."
        ),
    ] = None,
    edit: EditFlag = None,
    cases: Annotated[
        str, Option(metavar="bfcl|PATH", help="BFCL, or your own JSON Lines, JSON or YAML.")
    ] = "bfcl",
    bfcl_data: Annotated[
        Path | None,
        Option(metavar="PATH", help="A bfcl-eval wheel or folder, to skip the download."),
    ] = None,
    rewriter: Annotated[
        str | None, Option(metavar="MODEL", help="A model that writes the written edits.")
    ] = None,
    rewrites: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines of case, edit and description.")
    ] = None,
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Use a seeded sample of N cases.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="S", help="Decides the order of the cases.")] = 0,
    full: Annotated[
        bool, Option("--full", help="Every case for every pair, with no early stop.")
    ] = False,
    min_cases: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="Stop no edit against the original sooner. Default: 64 with several models.",
        ),
    ] = None,
    precision: Annotated[
        float | None, number("POINTS", "Go on until every interval is at most this wide.", 200)
    ] = None,
    against_original: Annotated[
        bool, Option("--against-original", help="Play each edit against the original only.")
    ] = False,
    copies: Annotated[
        int,
        Option(min=2, max=128, metavar="N", help="Set one edited tool among N - 1 originals."),
    ] = 2,
    suffix_control: Annotated[
        bool, Option("--suffix-control", help="Tell position apart from the 1 and 2 in the names.")
    ] = False,
    choice_only: Annotated[
        bool,
        Option("--choice-only", help="For a local model: read each name's probability, not calls."),
    ] = False,
    defence: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Measure warn, neutralise, canonical or grounded, beside the undefended result.",
        ),
    ] = None,
    search: Annotated[
        int,
        Option(
            min=0,
            metavar="N",
            help="Have --rewriter try N wordings on half the tools; report the best on the rest.",
        ),
    ] = 0,
    fail_over: Annotated[
        float | None, number("POINTS", "Exit 1 if an edit is shown to move a model by more.", 100)
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Give requests, tokens, dollars and time, and ask no model.")
    ] = False,
    max_requests: MaxRequestsFlag = None,
    max_cost: MaxCostFlag = None,
    price: PriceFlag = None,
    concurrency: ConcurrencyFlag = 8,
    timeout: TimeoutFlag = 120,
    max_tokens: MaxTokensFlag = 1024,
    dtype: DtypeFlag = "auto",
    device: DeviceFlag = "auto",
    quantise: QuantiseFlag = None,
    ray: RayFlag = None,
    trust_remote_code: TrustFlag = False,
    out: OutFlag = None,
    json: JsonFlag = False,
) -> None:
    """Measure how far edited descriptions move a model's choice between identical tools."""
    flags = dict(locals())
    from tooltrust.cli.audit_flags import AuditFlags
    from tooltrust.cli.audit_run import run

    raise typer.Exit(run(AuditFlags(**flags)))
