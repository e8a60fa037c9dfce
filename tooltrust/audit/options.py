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
        "The edits to compare with the original and each other. NAME@name and NAME@parameters"
        " apply one to those parts. Default: all, which is the paper's nine and your own.",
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
        "Queries for the tools of --cases, each with its tool. Default: the model writes them.",
        in_file=InFile.INPUT,
    )
    rewriter: str | FromPython | None = flag(
        None,
        "MODEL",
        "A model that rewrites descriptions for edits such as casual. Default: templates.",
        in_file=InFile.MODEL,
    )
    rewrites: PathName | FromPython | None = flag(
        None,
        "FILE",
        "Your own rewritten descriptions: JSON Lines of case, edit and description.",
        in_file=InFile.INPUT,
    )
    limit: int | None = flag(None, "N", "Use a seeded sample of N cases.", least=1)
    seed: int = flag(0, "S", "The random seed for the order of the cases.")
    full: bool = switch("Test every pair on every case, with no early stop.", in_file=InFile.VALUE)
    min_cases: int | None = flag(
        None,
        "N",
        "Test each edit, and hijack, on at least N cases. Default: 64 with several models.",
    )
    order_cases: int | None = flag(
        None,
        "N",
        "Use up to N cases to rank models that are still too close to tell apart. Default: 3,600"
        " requests' worth.",
    )
    screen: bool = switch(
        "Stop as soon as a model is found to ignore that a tool says it is broken.",
        in_file=InFile.VALUE,
    )
    precision: float | None = flag(
        None, "POINTS", "Add cases until every confidence interval is at most this wide.", most=200
    )
    against_original: bool = switch(
        "Compare each edit with the original only, not with other edits.", in_file=InFile.VALUE
    )
    copies: int = flag(
        2,
        "N",
        "Offer one edited tool among N - 1 originals, in each position. Above 2, edits are not"
        " compared with each other.",
        least=2,
        most=128,
    )
    suffix_control: bool = switch(
        "Also list the copy numbered 2 first, to separate the effect of position from that of the"
        " number in the name.",
        in_file=InFile.VALUE,
    )
    choice_only: bool = switch(
        "For a local model: measure the probability of each tool's name, and generate no calls.",
        in_file=InFile.VALUE,
    )
    defence: str | FromPython | None = flag(
        None,
        "NAME",
        "Test with and without a defence: warn, neutralise, canonical or grounded.",
        in_file=InFile.VALUE,
    )
    search: int = flag(
        0, "N", "Have --rewriter try N wordings on half the tools, and test the best on the rest."
    )
    fail_over: float | None = flag(
        None,
        "POINTS",
        "Exit 1 if an edit's sway or the hijack percentage is over this, and 3 if undecided.",
        most=100,
    )
    recheck: bool = switch(
        "Before adding to a run, repeat a few stored trials, and stop if the model has changed.",
        in_file=InFile.VALUE,
    )
