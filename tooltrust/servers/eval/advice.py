"""Why an evaluation could not decide, and what the user can do about that."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from tooltrust.core.errors import first_few
from tooltrust.core.results import Losses
from tooltrust.core.types import Case
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.options import TOP
from tooltrust.servers.eval.change import BeforeAndAfter
from tooltrust.servers.eval.options import EvalOptions
from tooltrust.servers.eval.renames import likely_renames
from tooltrust.servers.eval.results import EvalChange


def lack_of_evidence(
    both: BeforeAndAfter, change: EvalChange, options: EvalOptions, queries_file: Path
) -> str | None:
    """Why a change that did not fail cannot pass either, and what would decide."""
    if not change.queries:
        step = f"add queries for the earlier tools to {queries_file}"
        if any(edit.change == "removed" for edit in change.edits):
            step = "name the tools that were renamed with --renamed OLD=NEW"
        return (
            "No query is for a tool that --before has, so no regression could show. Check"
            f" --before, or {step}."
        )
    if both.reaches_no_tool():
        other = "another --model" if options.model else "--model, which reads for meaning"
        return (
            "No query that wants a tool was right, before or after, so no regression could show."
            f" Check the labels in {queries_file}, or try {other}."
        )
    if both.decision.outcome == "undecided":
        lost = (flip for flip in change.flipped if flip.difference < 0)
        tools = list(dict.fromkeys(key for flip in lost for key in flip.tool or flip.forbidden))
        return (
            "The loss is too large to pass, and the queries are too few to show that it is real."
            f" To decide, add about {both.decision.queries_needed:,} queries to {queries_file}"
            f"{f', above all for {first_few(tools)}' if tools else ''}, and run the same command."
        )
    if both.validity.outcome == "undecided":
        return (
            "Invalid calls rose too much to pass, and the queries are too few to show that it is"
            f" real. To decide, add about {both.validity.queries_needed:,} queries to"
            f" {queries_file}, and run the same command."
        )
    if dropped := both.dropped_parameters():
        return (
            f"The change removes {first_few(map(str, dropped))}, and no query says which arguments"
            f' a call needs. To decide, add "arguments" to the queries in {queries_file}, or'
            ' "arguments": {} where none is needed.'
        )
    return None


def untested_required(cases: Sequence[Case]) -> str:
    lines = first_few(case.line for case in cases)
    return f"A search cannot decline, so a required query is untested (line {lines}). Add --model."


def after_losses(losses: Losses, options: EvalOptions) -> str:
    """What would bring back the trials that errors took."""
    causes, steps = {count.cause for count in losses.causes}, []
    if causes & {"context", "truncated", "refused"}:
        top = options.top or (TOP if options.retriever else None)
        if top != 1:
            step = f"lower --top from {top}" if top else "add --top K"
            steps.append(f"If the tools are too many for the model, {step}.")
    if "out_of_tokens" in causes:
        steps.append("Raise --max-tokens, so that the model can finish its replies.")
    return " ".join([f"Errors took {losses.lost:,} trials, which could change the result.", *steps])


def missing_tools(
    cases: Sequence[Case], offered: Catalog, both: BeforeAndAfter | None
) -> Iterator[str]:
    """Notes on the queries whose tool is not offered, and on the tools that may be renamed."""
    keys = offered.members.keys()
    missing = (
        [
            key
            for step in case.expected
            if keys.isdisjoint(step.right or ())
            for key in step.right or ()
        ]
        for case in cases
    )
    if orphans := list(filter(None, missing)):
        names = list(dict.fromkeys(key for own in orphans for key in own))
        yield (
            f"Queries for a tool that is not offered count as wrong ({len(orphans):,}, for"
            f" {first_few(names)}). If it was meant to go, relabel or delete them."
        )
    for old, new in likely_renames(both) if both else ():
        yield f"Add --renamed {shlex.quote(f'{old}={new}')} if these two are one tool."


def same_file(options: EvalOptions) -> Iterator[str]:
    """A note for two equal sides, if the change may have updated the file of `--before` too."""
    for file in filter(os.path.isfile, options.named("before")):
        yield f"If this change also updated {file}, give --before git:REF:{file}."
