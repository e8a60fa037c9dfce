"""The sentences that the terminal and the page share. None holds a held-out query."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from tooltrust.core.errors import first_few
from tooltrust.reports.blocks import Verdict
from tooltrust.reports.figures import count, counted, percent, points, span
from tooltrust.reports.plain import Tone
from tooltrust.servers.eval.decision import SAME_WITHIN
from tooltrust.servers.eval.results import EvalChange, Regression
from tooltrust.servers.improve.results import Change, ImproveResults, RefusalKind

REFUSALS: Mapping[RefusalKind, str] = {
    "steers": "steers the model",
    "costs_another": "takes other queries",
    "loses_queries": "loses its own queries",
    "breaks_arguments": "breaks arguments",
    "harder_to_find": "harder to find by search",
    "quotes_held_out": "quotes held-out queries",
    "changes_facts": "changes a fact",
    "no_gain": "gains nothing",
    "no_saving": "saves nothing",
    "outdone": "another proposal won",
    "unchanged": "changes nothing",
    "unusable": "cannot be used",
    "out_of_scope": "not a tool to change",
    "untested": "untested saving",
    "failed_held_out": "withheld after the test",
    "unfinished": "not decided",
}


def queries(number: float) -> str:
    return f"{count(number)} {'query' if number == 1 else 'queries'}"


def accepted(results: ImproveResults) -> list[Change]:
    return [change for change in results.changes if change.accepted]


def untested(results: ImproveResults) -> list[Change]:
    changes = (change for change in results.changes if change.refusal == "untested")
    return sorted(changes, key=lambda change: -change.tokens_saved)


def refused(results: ImproveResults) -> list[Change]:
    return [change for change in results.changes if change.refusal not in (None, "untested")]


def refusal_counts(results: ImproveResults) -> str:
    """Such as "steers the model (2), gains nothing (1)"."""
    kinds = Counter(change.refusal for change in refused(results) if change.refusal)
    return ", ".join(f"{REFUSALS[kind]} ({number:,})" for kind, number in kinds.most_common())


def chooser(results: ImproveResults) -> str:
    return results.models[0].label if results.models else f"the {results.retriever} search"


def verdict(results: ImproveResults) -> Verdict:
    change, tokens = results.held_out, results.tokens
    changes = counted(len(accepted(results)), "change")
    if results.verdict == "unfinished":
        return Verdict("unsure", "Incomplete: nothing is accepted", " ".join(results.unfinished))
    if not change:
        split, accuracy = results.split, percent(results.training_before.value)
        detail = (
            f"With {chooser(results)}, {accuracy} of {split.training:,} training queries reach"
            f" the right tool. Another {split.held_out:,} are held out to test the proposals."
        )
        return Verdict("neutral", "The brief is ready to hand over", detail)
    moved = (
        f"With {chooser(results)}, accuracy on {change.queries:,} held-out queries goes from"
        f" {percent(change.before)} to {percent(change.after)} ({points(change.difference)} points,"
        f" 95% interval {span(change.interval)})."
    )
    match results.verdict:
        case "better":
            return Verdict("good", f"Better on held-out queries, with {changes}", moved)
        case "unproven":
            return Verdict("unsure", f"No gain shown on held-out queries, with {changes}", moved)
        case "shorter":
            saved = tokens.before - tokens.after
            headline = f"{counted(saved, 'token')} shorter ({percent(saved / tokens.before)})"
            tone, missed = _missable(results, change)
            loss = "no significant loss" if change.lost else "no loss shown"
            return Verdict(tone, f"{headline}, with {loss}", f"{moved} {missed}")
        case "worse":
            detail = " ".join([moved, *_regressions(results)])
            return Verdict("bad", "Worse on held-out queries: nothing is accepted", detail)
        case "withheld":
            why = next(c.reason for c in results.changes if c.refusal == "failed_held_out")
            detail = f"{moved} {_search_loss(results)}{why}"
            return Verdict("unsure", "The changes did not hold up: nothing is accepted", detail)
    return Verdict("neutral", "No change is accepted", _why_nothing(results))


def warnings(results: ImproveResults) -> Iterator[str]:
    """What changes the verdict's meaning."""
    split = results.split
    if split.uses > 1 and results.held_out:
        said = f"The held-out queries have now been used {split.uses:,} times in this folder"
        if split.sets_tested > 1:
            yield (
                f"{said}, on {split.sets_tested:,} different sets of changes. A gain must be"
                " clearer to count, and its size may be overstated. New queries start afresh."
            )
        else:
            yield f"{said}, with no other set of changes."
    for overlap in results.overlaps[:3]:
        first, second = overlap.tools
        yield (
            f"{first} and {second} overlap: {count(overlap.confused)} of their {overlap.queries:,}"
            " training queries reach the other, and the queries themselves are too alike for any"
            " wording to help. Merge the tools, split their work, or check the labels."
        )
    if more := results.overlaps[3:]:
        yield f"{counted(len(more), 'more pair')} of tools overlap. results.json lists them."
    yield from results.warnings
    yield from (f"Not confirmed after --write: {problem}" for problem in results.unconfirmed[:5])


def steps(results: ImproveResults) -> tuple[list[str], list[str]]:
    """What to do, and the commands for it."""
    folder = PurePath(results.folder)
    if results.verdict == "unfinished":
        return ["Fix any errors that are listed, and run the same command again."], []
    if results.verdict == "brief":
        handing = (
            f"Give {folder / 'brief.md'}, and no other file of this folder, to a person or a coding"
            " agent. Then test the proposals that come back, or add --rewriter MODEL instead."
        )
        command, dashes, server = results.command.partition(" -- ")
        return [handing], [f"{command} --proposals proposals.jsonl{dashes}{server}"]
    sentences, commands = [], []
    if checks := sum(len(change.to_check) for change in accepted(results)):
        sentences.append(
            f"The report lists {counted(checks, 'fact')} to check, which no query can test."
        )
    elif accepted(results):
        sentences.append("Read the new texts: no query can show that they are true.")
    if results.verdict == "unproven":
        sentences.append("The gain shows in training only. Add queries before you rely on it.")
    if results.tokens.untested:
        sentences.append(
            f"Another {counted(results.tokens.untested, 'token')} are untested savings. Testing"
            " them takes queries for each tool, and for parameters, --model and labelled arguments."
        )
    if unplaced := [entry.tool for entry in results.patch if not entry.file]:
        sentences.append(
            f"Edit {first_few(dict.fromkeys(unplaced), 3)} by hand, from improved.json: the patch"
            " leaves out texts that could not be located safely."
        )
    if results.written:
        confirmed = "" if results.unconfirmed else ", and the tools now list the new texts"
        sentences.append(f"The patch is applied{confirmed}. Review it, and commit.")
    elif any(entry.file for entry in results.patch):
        sentences.append("Review the patch and apply it, or run again with --write.")
        patch, root = str(folder / "changes.patch"), results.patch_root
        elsewhere = ["-C", root, "apply", os.path.relpath(patch, root)]
        commands.append(shlex.join(["git", *(["apply", patch] if root == "." else elsewhere)]))
    if not accepted(results):
        sentences.append(f"For other proposals, give {folder / 'brief.md'} to a writer.")
    return sentences, commands


def _missable(results: ImproveResults, change: EvalChange) -> tuple[Tone, str]:
    if change.detectable is None or not change.interval:
        return "unsure", "So few were right before that no loss could have been significant."
    most = points(max(0, -change.interval[0]), signed=False)
    said = f"A loss of up to {most} points could have been missed"
    if unguarded := [cut.tool for cut in accepted(results) if cut.tool in change.unguarded]:
        few = first_few(unguarded, 3)
        return "unsure", f"{said}, and a larger one for tools with few queries: {few}."
    return "good" if change.interval[0] >= -SAME_WITHIN else "unsure", f"{said}."


def _regressions(results: ImproveResults) -> Iterator[str]:
    assert results.held_out
    if regressions := results.held_out.regressions:
        yield f"There is a regression in {first_few(dict.fromkeys(map(_subject, regressions)))}."
    elif loss := _search_loss(results):
        yield loss.strip()


def _subject(regression: Regression) -> str:
    match regression.asks:
        case "argument":
            return f"the argument {regression.tool}.{regression.parameter}"
        case "valid":
            return f"the validity of calls to {regression.tool or 'the tools'}"
        case "forbidden":
            return f"the queries that forbid {regression.tool}"
    return f"the queries for {regression.tool or 'no tool'}"


def _search_loss(results: ImproveResults) -> str:
    search = results.held_out_search
    if not (search and search.lost) or search == results.held_out:
        return ""
    place = f"the top {search.top}" if search.top else "first place"
    names = [regression.tool for regression in search.regressions if regression.tool]
    whose = f", with a regression for {first_few(names)}" if names else ""
    return (
        f"In a search, {queries(search.lost)} lost {place} and {search.gained:,} gained it{whose}. "
    )


def _why_nothing(results: ImproveResults) -> str:
    said = []
    if counts := refusal_counts(results):
        said.append(f"Refused before the held-out test: {counts}.")
    if results.tokens.untested:
        said.append(
            f"The queries cannot test savings of {counted(results.tokens.untested, 'token')}."
        )
    if results.writer == "savings" and not said:
        said.append("No text repeats another tool, a name or a schema.")
    return " ".join(said) or "No tool makes a mistake in training, so none was rewritten."
