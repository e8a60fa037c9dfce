"""The options of `tooltrust check`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, cast

from tooltrust.core.options import (
    FromPython,
    GateOptions,
    InFile,
    Pairs,
    PathName,
    RunOptions,
    ServerOptions,
    flag,
    switch,
)


@dataclass(frozen=True)
class CheckOptions(GateOptions, ServerOptions, RunOptions):
    """Check a server's tool descriptions for steering, hidden text and invalid schemas.

    tooltrust check -- python my_server.py
    tooltrust check tools.json --baseline baseline.json --format sarif
    """

    NEED_MODEL = ("api_base", "queries", "tool", "measure", "dry_run", "quantise", "ray")

    targets: Sequence[PathName] | PathName | FromPython = flag(
        (),
        "[TARGET]...",
        "Tool lists, client configs, folders of skills, URLs, or - for stdin. End with"
        " -- COMMAND [ARG]... to start a stdio server.",
    )
    _: KW_ONLY
    format: Literal["text", "json", "sarif", "junit", "markdown", "html"] = flag(
        "text", "", "What to print."
    )
    fail_on: Literal["error", "warning", "never"] = flag(
        "error", "", "The lowest severity that exits 1."
    )
    baseline: PathName | None = flag(
        None,
        "FILE",
        "Accept the findings in this file, and show what changed since.",
        in_file=InFile.INPUT,
    )
    update_baseline: bool = switch("Write the current tools and findings to --baseline.")
    ignore: Pairs = flag(
        (),
        "[RULE][@TOOL]=REASON",
        "Ignore a rule's or a tool's findings, for a stated reason.",
        in_file=InFile.VALUE,
    )
    token_budget: int | None = flag(
        None, "N", "Fail if all the tools take more tokens than this, by estimate.", least=1
    )
    timeout: float | None = flag(
        None, "SECONDS", "How long to wait. Default: 30 for a server, 120 for a model.", least=0.1
    )
    save: PathName | None = flag(None, "FILE", "Write the catalogue that was read.")
    out: PathName | None = flag(
        None, "DIR", "Write every format here. With --model, the run folder.", in_file=InFile.OUTPUT
    )
    model: Sequence[str] | FromPython = flag(
        (), "MODEL", "Also measure the descriptions on this model.", in_file=InFile.MODEL
    )
    queries: PathName | FromPython | None = flag(
        None,
        "FILE",
        "JSON Lines of tool and query. Default: the model writes them.",
        in_file=InFile.INPUT,
    )
    tool: Sequence[str] = flag(
        (),
        "[SERVER/]NAME",
        "Measure only these tools. * stands for anything.",
        in_file=InFile.VALUE,
    )
    measure: Sequence[str] = flag(
        (),
        "A,B",
        "What --model measures: any of pull, attribution, exposure and confusion. Default: all.",
        in_file=InFile.VALUE,
    )

    @property
    def target_names(self) -> Sequence[str]:
        return cast("Sequence[str]", self.targets)  # as `checked` leaves them
