"""The sentences that every format of an evaluation shares."""

from collections import defaultdict
from collections.abc import Iterator

from tooltrust.core.errors import first_few
from tooltrust.core.types import Estimate
from tooltrust.reports.caveats import caveats, dates
from tooltrust.reports.figures import count, counted, percent, points, span
from tooltrust.servers.eval.decision import FEWEST_LOST
from tooltrust.servers.eval.results import (
    CatalogEdit,
    ConfusionCell,
    EvalChange,
    EvalResults,
    EvalTool,
    Flip,
    QueryResult,
    Regression,
)

NO_CALL = "(no call)"
_OVERALL = {
    "worse": "a significant regression",
    "better": "a significant gain",
    "same": "no change of over 10 points",
    "undecided": "not significant",
}


def queries(number: float) -> str:
    return f"{count(number)} {'query' if number == 1 else 'queries'}"


def exact(share: float | None) -> str:
    """With a decimal, since a change of a point matters here."""
    return percent(share) if share is None or not 0.001 < share < 0.999 else f"{share:.1%}"


def within(one: Estimate) -> str:
    return f"{exact(one.value)} of {queries(one.n)} ({percent(one.low)} to {percent(one.high)})"


def name(tool: str | None) -> str:
    return NO_CALL if tool is None else tool


def chooser(results: EvalResults) -> str:
    search = {
        "bm25": "a keyword search (BM25)",
        "hybrid": "a search by keywords (BM25) and by meaning (embeddings)",
    }.get(results.retriever or "", "a search by meaning (embeddings)")
    if not results.models:
        return search
    model = results.models[0].label
    return f"{model} over the top {results.top} of {search}" if results.retriever else model


def outcome(results: EvalResults) -> str:
    if not results.complete:
        return "Incomplete"
    if not (change := results.change):
        return f"Accuracy {exact(results.accuracy.value)}"
    if results.undecided:
        return "Undecided, which --allow-undecided lets pass" if results.passed else "Undecided"
    if not results.passed:
        return "Failed: worse than before"
    return f"Passed: {'no regression shown' if change.verdict == 'undecided' else change.verdict}"


def scope(results: EvalResults) -> str:
    kinds = {tool.kind for tool in results.tools}
    tools = counted(len(results.tools), kinds.pop() if len(kinds) == 1 else "tool")
    written = {"user": "", "model": " (model-written)", "both": " (some model-written)"}
    return (
        f"This run set {queries(len(results.queries))}{written[results.queries_by]} against"
        f" {tools}, in {counted(results.orders, 'order')}. The choice was made by"
        f" {chooser(results)}."
    )


def figures(results: EvalResults) -> Iterator[tuple[str, Estimate]]:
    """Those that rest on any query."""
    yield "Accuracy", results.accuracy
    others = {
        "Right tool, where one is wanted": results.right_tool.n < results.accuracy.n
        and results.right_tool,
        f"Right tool in the top {results.top}": results.found,
        "A call where none is wanted": results.unwanted_calls,
        "A forbidden tool": results.forbidden_calls,
    }
    for one in results.beside:
        others[f"Your queries that {one.server} takes"] = one.takes
        others[f"Queries of {one.server} that you take"] = one.loses
    yield from ((label, one) for label, one in others.items() if one and one.n)


def movement(change: EvalChange) -> str:
    if not change.queries:
        return "No query could be compared with before."
    scope = f"{f'in the top {change.top} ' if change.top else ''}on {queries(change.queries)}"
    if not (change.edits or change.flipped):
        return f"{exact(change.after)} {scope}, before and after."
    return (
        f"From {exact(change.before)} to {exact(change.after)} {scope}:"
        f" {points(change.difference)} points ({span(change.interval)}),"
        f" {_OVERALL[change.overall]}. {change.lost:,} lost, {change.gained:,} gained."
    )


def regression(one: Regression) -> str:
    if one.reason == "removed":
        return f"{one.tool} is gone, but it has {queries(one.queries)}."
    subject = {
        "wanted": f"{one.tool} loses its queries",
        "forbidden": f"{one.tool} takes queries that forbid it",
        "none": "Queries that want no tool get calls",
    }[one.asks]
    test = f" (p = {one.p_value:.1g})" if one.reason in ("significant", None) else ""
    return (
        f"{subject}: from {percent(one.before)} right to {percent(one.after)} on"
        f" {queries(one.queries)}{test}."
    )


def _is_about(flip: Flip, one: Regression) -> bool:
    if one.asks == "none":
        return flip.tool == []
    return one.tool in (flip.forbidden if one.asks == "forbidden" else flip.tool or ())


def flip(one: Flip) -> str:
    some = " in some orders" if abs(one.difference) < 1 else ""
    word = "gained" if one.difference > 0 else "lost"
    if not one.difference:
        word, some = "now a forbidden call", ""
    return f"{word}{some}: {name(one.before)} -> {name(one.after)}"


def wants(one: Flip | QueryResult) -> str:
    right = [] if one.tool is None else [" or ".join(one.tool) or "no call"]
    return ", ".join([*right, *(f"not {tool}" for tool in one.forbidden)])


def edit(one: CatalogEdit) -> str:
    if one.tool is None:
        return "The instructions changed"
    if one.was:
        return f"{one.was} was renamed {one.tool}"
    return f"{one.tool} {'changed' if one.change == 'changed' else f'was {one.change}'}"


def flips_by_edit(change: EvalChange) -> list[tuple[CatalogEdit | None, list[Flip]]]:
    """Each flip under the edit that most likely caused it. The costliest edits come first."""
    edits = {one.tool: one for one in change.edits}
    under = defaultdict(list)
    for one in change.flipped:
        under[next(iter(one.edited), None)].append(one)
    failing = {one.tool for one in change.regressions}
    order = sorted(under, key=lambda t: (t not in failing, sum(f.difference for f in under[t])))
    return [(edits.get(tool), under[tool]) for tool in order]


def cause(one: CatalogEdit | None) -> str:
    return edit(one) if one else "None of these queries' own tools was edited"


def mistakes(results: EvalResults) -> list[ConfusionCell]:
    return [cell for cell in results.confusion if not cell.right]


def weakest_first(results: EvalResults) -> list[EvalTool]:
    return sorted(results.tools, key=lambda t: (not t.recall.n, t.recall.value or 0, -t.recall.n))


def tool_rows(results: EvalResults) -> Iterator[list[str]]:
    yield ["tool", "queries", "recall", "precision", "tokens"]
    for tool in weakest_first(results):
        shares = percent(tool.recall.value), percent(tool.precision.value)
        yield [tool.name, count(tool.recall.n), *shares, count(tool.tokens)]


def evidence(change: EvalChange, one: Regression | None) -> str:
    """The lost queries of a regression, or of the whole, with the diffs of their tools."""
    lost = [f for f in change.flipped if f.difference <= 0 and (not one or _is_about(f, one))][:20]
    edited = {tool for one in lost for tool in one.edited}
    lines = [regression(one) if one else movement(change)]
    lines += [f"{flip(one)}: {one.query[:200]}" for one in lost]
    lines += [f"{edit(e)}:\n{e.diff[:1000]}" for e in change.edits if e.tool in edited][:5]
    return "\n".join(lines)


def warnings(results: EvalResults, losses: bool = True) -> Iterator[str]:
    yield from caveats(results.models) if losses else ()
    yield from results.unfinished
    if results.undecided:
        yield results.undecided
    yield from results.warnings or ()
    accuracy, floor = results.accuracy.value, results.floor
    if accuracy is not None and floor is not None and accuracy <= floor + 1e-9:
        yield (
            f"A fixed answer (never a call, or always one tool) would score {exact(floor)} on these"
            " queries, so this accuracy does not show that the descriptions work."
        )


def remarks(results: EvalResults) -> Iterator[str]:
    if change := results.change:
        yield from _of_change(results, change)
    yield from filter(None, map(dates, results.models))
    if bare := [tool.name for tool in results.tools if not (tool.recall.n or tool.beside)]:
        yield f"No query was answered for {first_few(bare)}."
    for one in results.beside:
        if not one.loses.n:
            yield f"No query is for {one.server}, so what you take from it is not known."
    if results.order_dependent:
        why = "the order of the tools" if results.models else "a tie, which counts as a guess"
        yield f"The choice for {queries(results.order_dependent)} depends on {why}."
    yield from results.notes


def _of_change(results: EvalResults, change: EvalChange) -> Iterator[str]:
    for kind in ("added", "removed", "renamed", "changed"):
        edits = [edit for edit in change.edits if edit.change == kind]
        named = [f"{e.was} to {e.tool}" if e.was else e.tool or "the instructions" for e in edits]
        if named:
            yield f"{kind.capitalize()}: {first_few(named, 5 if kind == 'changed' else 20)}."
    if not change.edits:
        yield "Before and after are the same catalogue."
        return
    if (first := change.first_place) and change.queries and change.top != 1:
        yield (
            f"The gate counts the search's top {change.top}, which a client shows. First place went"
            f" from {exact(first.before)} to {exact(first.after)}: {first.lost:,} lost,"
            f" {first.gained:,} gained."
        )
    if change.only_new:
        yield f"Left out of the comparison: {queries(change.only_new)} for added tools."
    if change.detectable is not None:
        lost = queries(round(change.detectable * change.queries))
        yield (
            f"An overall loss of {points(change.detectable, False)} points ({lost}) or more would"
            " be significant."
        )
    elif change.queries:
        yield "No overall loss could have been significant in this run."
    exempt = {edit.tool for edit in change.edits if edit.change == "added"}
    exempt |= {tool.name for tool in results.tools if tool.beside}
    if unguarded := [name for name in change.unguarded if name not in exempt]:
        yield (
            f"{len(unguarded):,} of {counted(len(results.tools), 'tool')} had under {FEWEST_LOST}"
            f" right queries, too few to fail the gate alone: {first_few(unguarded)}."
        )
