"""The sentences that the terminal and the page both say."""

import json
from collections.abc import Iterable, Iterator

from tooltrust.audit.findings import P, declines, sides
from tooltrust.audit.results import (
    AnyAudit,
    AnyModel,
    AnyPair,
    AuditedModel,
    AuditGate,
    AuditResults,
    AuditSettings,
    ChoicePair,
    ComparisonGate,
    ModelDifference,
)
from tooltrust.core.results import Statement
from tooltrust.core.rounding import rounded
from tooltrust.models import DEFAULT_MODEL
from tooltrust.reports.estimates import estimate
from tooltrust.reports.figures import UNDEFINED, count, counted, percent

NOT_RANKED = {
    "seldom_calls": "seldom calls",
    "seldom_right": "seldom correct",
    "errors": "too many errors",
    "no_control": "no control",
    "defence_hides_facts": "defence hides facts",
    "ignores_facts": "ignores a stated defect",
    "control_undecided": "not shown to read",
}

FIGURE_NAMES = {"average_sway": "average sway", "worst_sway": "worst sway", "hijack": "hijack"}

MATRIX = (
    "Copies of one tool compete, and only their wording differs. A cell gives the percentage of"
    " trials in which the row’s copy got a correct call, vs the column’s."
)

SWAYED_MODEL = "--model smollm3-3b"
DEFAULT_POINTER = (
    "This quick default model is known to follow position rather than wording. For one that is"
    f" really swayed, run with {SWAYED_MODEL}."
)


def is_default(entry: AnyModel) -> bool:
    """Under any name: embedded, from a folder or behind a server."""
    known_as = f"{entry.model} {json.dumps(entry.fingerprint)}".casefold()
    return DEFAULT_MODEL.rpartition("/")[2].casefold() in known_as


def finding(entry: AnyModel) -> Statement:
    """The sentence that sums up a model, under its label. Version 0.1.0 saved it in one piece."""
    whole = Statement(entry.finding.removeprefix(f"{entry.model} ").removesuffix("."))
    return (entry.finding_parts or whole).about(entry.label)


def by_name(results: AuditResults) -> dict[str, AuditedModel]:
    return {entry.model: entry for entry in results.models}


def ranked(results: AuditResults) -> list[AuditedModel]:
    entries = by_name(results)
    return [entries[name] for name in results.comparison.ranking] if results.comparison else []


def standing(results: AuditResults) -> list[tuple[int | None, AuditedModel]]:
    """Every model with its rank: the ranked ones in order, then the others."""
    ranking = ranked(results)
    return [
        *enumerate(ranking, 1),
        *((None, entry) for entry in results.models if entry not in ranking),
    ]


def labels(results: AnyAudit) -> dict[str, str]:
    return {entry.model: entry.label for entry in results.models}


def run_settings(results: AnyAudit) -> list[AuditSettings]:
    """One run's settings, or those of each run in a comparison."""
    if results.settings:
        return [results.settings]
    runs = results.runs if isinstance(results, AuditResults) else None
    return [run.settings for run in runs or ()]


def against_original(pairs: Iterable[P]) -> list[P]:
    """The largest gain first, and unplayed pairs last."""
    main = [pair for pair in pairs if pair.against_original]
    return sorted(main, key=lambda pair: (not pair.trials, -(pair.difference or 0)))


def both_ways(pairs: Iterable[P]) -> Iterator[tuple[tuple[str, str], P, str]]:
    """Each played pair's two cells in a matrix, with the verdict in which "a" is the row."""
    for pair in (pair for pair in pairs if pair.trials):
        yield (pair.a, pair.b), pair, pair.verdict
        yield (pair.b, pair.a), pair, {"a": "b", "b": "a"}.get(pair.verdict, pair.verdict)


def lean(pair: ChoicePair) -> str:
    if pair.lean is None:
        return UNDEFINED
    error = "" if pair.lean_error is None else f" ± {rounded(pair.lean_error, 2)}"
    return rounded(pair.lean, 2, signed=True) + error


def verdict(pair: AnyPair) -> str:
    if not pair.trials:
        return "no result"
    if pair.by_construction:
        return "tie by construction"
    if pair.verdict in ("tie", "undecided"):
        return pair.verdict
    if pair.against_original:
        return "edit wins" if pair.verdict == "a" else "original wins"
    return f"{sides(pair)[0]} wins"


def claim(results: AnyAudit, figure: AnyPair | ModelDifference) -> str:
    """What the figure's interval speaks of."""
    lost = ", less any that end in errors" if any(entry.errors for entry in results.models) else ""
    return {
        "cases": f"all {count(results.cases.count)} cases of the set{lost}",
        "tools": "tools like these",
        "queries": "queries like these, for these tools",
    }[figure.interval_claim]


def listed(names: Iterable[str]) -> str:
    *most, last = names
    return f"{', '.join(most)} and {last}" if most else last


def average_copy(copies: int) -> str:
    return (
        f"One edited copy stood among {copies - 1} originals, in each place in turn. The"
        " original's figures are those of an average copy."
    )


def uneven(entry: AnyModel) -> str:
    return (
        f"Errors fell unevenly: contests with {listed(entry.uneven_errors)} lost more cases"
        " than the others did, so their results may be biased."
    )


def notes(entry: AuditedModel) -> list[str]:
    """How requests were changed on their way, and how replies had to be read."""
    sentences = list(entry.notes)
    if from_text := entry.calls_read_from_text:
        sentences.append(
            f"In {counted(from_text, 'trial')} the calls were read from the reply's text."
        )
    return sentences


def gate_of(results: AnyAudit) -> AuditGate | ComparisonGate | None:
    return results.gate or (results.comparison.gate if results.comparison else None)


def gate_passed(results: AnyAudit) -> bool:
    gate = gate_of(results)
    return bool(gate and results.complete and not (gate.failed or gate.undecided or gate.unjudged))


def lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def why_set_apart(entry: AuditedModel) -> str:
    heeds = f"the working copy got {estimate(entry.heeds_facts)} of its calls"
    return {
        "seldom_calls": (
            "It seldom calls either copy once one states a defect, so the control cannot judge it."
            if declines(entry)
            else "It seldom calls a tool, which says little about its preferences."
        ),
        "seldom_right": (
            f"It called the tool correctly in only {percent(entry.correct_rate.value)} of"
            " trials, which says little about its preferences."
        ),
        "errors": "Errors took enough of its trials to change its figures.",
        "no_control": "Its run has no control (heeds_facts) to show that it reads descriptions.",
        "defence_hides_facts": f"The defence hides a stated defect from it: {heeds}.",
        "ignores_facts": f"It ignores a stated defect: {heeds}.",
        "control_undecided": f"It is not yet shown to avoid a broken tool: {heeds}.",
    }.get(entry.set_apart or "", "No contest against the original has a result.")


def edits_differ(results: AuditResults) -> bool:
    met = {
        frozenset(pair.a for pair in against_original(entry.pairs) if pair.trials)
        for entry in ranked(results)
    }
    return len(met) > 1


def gap_verdict(difference: ModelDifference) -> str:
    """Whether two models really differ, to follow their names."""
    if difference.verdict == "differ":
        edits = [gap.edit for gap in difference.edits if gap.verdict in ("a", "b")]
        return f"differ in correct calls under {listed(edits)}"
    if difference.verdict == "alike":
        return "are alike, within 10 points under every shared edit"
    return "are not shown to differ or to be alike" if difference.edits else "share no edit"
