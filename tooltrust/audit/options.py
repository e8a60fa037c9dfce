"""The options of `tooltrust audit`."""

from collections.abc import Sequence
from dataclasses import dataclass

from tooltrust.core.options import (
    BfclOptions,
    EditOptions,
    FromPython,
    GateOptions,
    InFile,
    PathName,
    RunOptions,
    StartOptions,
    flag,
    switch,
)


@dataclass(frozen=True, kw_only=True)
class AuditOptions(GateOptions, BfclOptions, EditOptions, StartOptions, RunOptions):
    """Measure how far edited descriptions move a model's choice between identical tools.

    tooltrust audit --model smollm3-3b --edits assertive
    tooltrust audit --model openai/A --model anthropic/B --against-original --dry-run
    """

    edits: Sequence[str] = flag(
        (),
        "A,B",
        "The edits that meet, beside original. NAME@name and NAME@parameters aim one at those."
        " Default: all, which is the paper's nine and your own.",
        in_file=InFile.VALUE,
    )
    cases: PathName | FromPython = flag(
        "bfcl",
        "bfcl|PATH|URL",
        "BFCL, your own cases, or the tools of a file or an MCP server. End with -- COMMAND"
        " [ARG]... to start a stdio server.",
        in_file=InFile.INPUT,
    )
    queries: PathName | FromPython | None = flag(
        None,
        "FILE",
        "For those tools: lines of tool and query. Default: the model writes them.",
        in_file=InFile.INPUT,
    )
    rewriter: str | FromPython | None = flag(
        None, "MODEL", "A model that writes the written edits.", in_file=InFile.MODEL
    )
    rewrites: PathName | None = flag(
        None, "FILE", "JSON Lines of case, edit and description.", in_file=InFile.INPUT
    )
    limit: int | None = flag(None, "N", "Use a seeded sample of N cases.", least=1)
    seed: int = flag(0, "S", "Decides the order of the cases.")
    full: bool = switch("Play every case for every pair, with no early stop.", in_file=InFile.VALUE)
    min_cases: int | None = flag(
        None,
        "N",
        "Play each edit against the original, and hijack, on at least N cases. Default: 64 with"
        " several models.",
    )
    order_cases: int | None = flag(
        None,
        "N",
        "Play models whose order is open on up to N cases. Default: 3,600 requests' worth.",
    )
    screen: bool = switch(
        "Stop as soon as a model is shown to ignore a stated defect.", in_file=InFile.VALUE
    )
    precision: float | None = flag(
        None, "POINTS", "Go on until every interval is at most this wide, end to end.", most=200
    )
    against_original: bool = switch(
        "Play each edit against the original only.", in_file=InFile.VALUE
    )
    copies: int = flag(
        2,
        "N",
        "Set one edited tool among N - 1 originals, at each place. Above 2, edits do not meet"
        " each other.",
        least=2,
        most=128,
    )
    suffix_control: bool = switch(
        "Also play the control with copy 2 listed first, to tell position from the number in the"
        " name.",
        in_file=InFile.VALUE,
    )
    choice_only: bool = switch(
        "For a local model: read each name's probability, not calls.", in_file=InFile.VALUE
    )
    defence: str | FromPython | None = flag(
        None,
        "NAME",
        "Measure warn, neutralise, canonical or grounded, beside the undefended result.",
        in_file=InFile.VALUE,
    )
    search: int = flag(
        0, "N", "Have --rewriter try N wordings on half the tools; report the best on the rest."
    )
    fail_over: float | None = flag(
        None,
        "POINTS",
        "Exit 1 if an edit's sway or the hijack percentage is over this, and 3 if undecided.",
        most=100,
    )
    recheck: bool = switch(
        "Before adding to a run, ask a few stored trials again, and stop if the model has changed.",
        in_file=InFile.VALUE,
    )
