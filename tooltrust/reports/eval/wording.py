"""The sentences that every format of an evaluation shares."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tooltrust.core.errors import first_few
from tooltrust.core.types import Estimate
from tooltrust.reports.caveats import caveats, dates
from tooltrust.reports.figures import count, counted, percent, points, span
from tooltrust.servers.eval.decision import FEWEST_LOST
from tooltrust.servers.eval.results import (
    ArgumentMistake,
    CatalogEdit,
    ConfusionCell,
    EvalChange,
    EvalModel,
    EvalResults,
    EvalTool,
    Flip,
    ParameterEdit,
    QueryResult,
    Regression,
)
from tooltrust.servers.eval.several import each_model

NO_CALL = "(no call)"
_WIDEST_HEADING, _WIDEST_HEADER = 24, 64
_OVERALL = {
    "worse": "a significant regression",
    "better": "a significant gain",
    "same": "no change of over 10 points",
    "undecided": "not significant",
}


class Cause(NamedTuple):
    """An edit of a tool or a parameter, the `subject`, with the queries that it likely moved."""

    subject: str | None
    title: str
    diff: str
    flips: list[Flip]


def queries(number: float) -> str:
    return f"{count(number)} {'query' if number == 1 else 'queries'}"


def exact(share: float | None) -> str:
    """With a decimal, since a change of a point matters here."""
    return percent(share) if share is None or not 0.001 < share < 0.999 else f"{share:.1%}"


def within(one: Estimate) -> str:
    return f"{exact(one.value)} of {queries(one.n)} ({percent(one.low)} to {percent(one.high)})"


def name(tool: str | None) -> str:
    return NO_CALL if tool is None else tool


def subject(about: ArgumentMistake | ParameterEdit | Regression) -> str:
    """A tool's name, or TOOL.PARAMETER."""
    return f"{about.tool}.{about.parameter}" if about.parameter else name(about.tool)


def chooser(results: EvalResults) -> str:
    search = {
        "bm25": "a keyword search (BM25)",
        "hybrid": "a search by keywords (BM25) and by meaning (embeddings)",
    }.get(results.retriever or "", "a search by meaning (embeddings)")
    if not results.models:
        return search
    *others, last = (entry.title for entry in results.models)
    model = f"{', '.join(others)} and {last}" if others else last
    if results.runs:
        return model
    return f"{model} over the top {results.top} of {search}" if results.retriever else model


def scope(results: EvalResults) -> str:
    if results.runs:
        return f"Compared {counted(len(results.runs), 'run')}: {chooser(results)}."
    kinds = {tool.kind for tool in results.tools}
    tools = counted(len(results.tools), kinds.pop() if len(kinds) == 1 else "tool")
    written = {"user": "", "model": " (model-written)", "both": " (some model-written)"}
    return (
        f"Tested {chooser(results)} on {queries(len(results.queries))}{written[results.queries_by]}"
        f" and {tools}, in {counted(results.orders, 'order')}."
    )


def figures(results: EvalResults) -> Iterator[tuple[str, Estimate]]:
    """Those that rest on any query."""
    yield "Accuracy", results.accuracy
    others = {
        "Right tool": results.right_tool != results.accuracy and results.right_tool,
        "Right arguments": results.right_arguments,
        "Invalid calls": results.invalid_calls,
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


def main_regressions(change: EvalChange) -> list[Regression]:
    """Without a tool's own, where the regression of one of its parameters says the same."""
    explained = {(r.tool, r.queries, r.after) for r in change.regressions if r.asks == "argument"}
    return [
        r
        for r in change.regressions
        if r.asks != "wanted" or (r.tool, r.queries, r.after) not in explained
    ]


def regression(group: Regression) -> str:
    if group.reason == "removed":
        return f"{subject(group)} is gone, but it has {queries(group.queries)}."
    if group.reason == "narrowed":
        return f"The schema of {subject(group)} now refuses a value that a query needs."
    test = f" (p = {group.p_value:.1g})" if group.reason in ("significant", None) else ""
    sample = f"on {queries(group.queries)}{test}."
    if group.asks == "valid":
        return (
            f"Invalid calls{f' of {group.tool}' if group.tool else ''} rose from"
            f" {percent(1 - group.before)} to {percent(1 - group.after)} {sample}"
        )
    claim = {
        "wanted": f"{group.tool} loses its queries",
        "argument": f"{subject(group)} gets wrong values",
        "forbidden": f"{group.tool} takes queries that forbid it",
        "none": "Queries that want no tool get calls",
    }[group.asks]
    return f"{claim}: from {percent(group.before)} right to {percent(group.after)} {sample}"


def _is_about(query: Flip, group: Regression) -> bool:
    match group.asks:
        case "none":
            return query.tool == []
        case "forbidden":
            return group.tool in query.forbidden
        case "valid":
            return bool(query.fault) and group.tool in (None, query.after, *query.edited)
    return group.tool in (query.tool or ()) and group.parameter in (None, query.parameter)


def flip(query: Flip) -> str:
    what = "gained" if query.difference > 0 else "lost"
    if not query.difference:
        what = "now an invalid call" if query.fault else "now a forbidden call"
    elif abs(query.difference) < 1:
        what += " in some orders"
    if query.step:
        what += f" at step {query.step}"
    if query.fault:
        return f"{what}: {'before, ' if query.difference > 0 else ''}{query.fault}"
    return f"{what}: {name(query.before)} -> {name(query.after)}"


def went_wrong(query: QueryResult) -> str:
    step = f" at step {query.step}" if query.step else ""
    if query.fault:
        return f"has a wrong argument{step}: {query.fault}"
    return f"wants {wants(query)}, and got {_chosen(query)}{step}"


def query_result(query: QueryResult) -> str:
    marks: dict[float | None, str] = {None: "No result", 1: "✓ Right", 0: "✗ Wrong"}
    step = f" at step {query.step}" if query.step else ""
    fault = query.fault or query.invalid
    return (
        f"{marks.get(query.right, '✗ Wrong in some orders')}{step}. Wants {wants(query)}; chose"
        f" {_chosen(query)}{f'; {fault}' if fault else ''}. Line {query.line}"
        f"{', model-written' if query.by == 'model' else ''}."
    )


def _chosen(query: QueryResult) -> str:
    return ", ".join(map(name, dict.fromkeys(query.chosen))) or "nothing yet"


def wrong_required(results: EvalResults) -> list[QueryResult]:
    return [q for q in results.queries if q.required and q.right is not None and q.right < 1]


def wants(query: Flip | QueryResult) -> str:
    later = query.steps or [] if isinstance(query, QueryResult) else []
    steps = [] if query.tool is None else [query.tool, *later]
    right = " then ".join(" or ".join(step) or "no call" for step in steps)
    return ", ".join(filter(None, [right, *(f"not {tool}" for tool in query.forbidden)]))


def causes(change: EvalChange, flips: Sequence[Flip] | None = None) -> list[Cause]:
    """Each flip under the edit that most likely caused it. The costliest edits come first."""
    edits: dict[tuple[str | None, str | None], CatalogEdit | ParameterEdit]
    edits = {(edit.tool, None): edit for edit in change.edits}
    edits |= {(edit.tool, edit.parameter): edit for edit in change.parameters or ()}
    under = defaultdict(list)
    for query in change.flipped if flips is None else flips:
        tool = next(iter(query.edited), None)
        under[tool, query.parameter if (tool, query.parameter) in edits else None].append(query)
    failing = {group.tool for group in change.regressions}
    order = sorted(under, key=lambda k: (k[0] not in failing, sum(f.difference for f in under[k])))
    return [_cause(edits.get(key), under[key]) for key in order]


def _cause(edit: CatalogEdit | ParameterEdit | None, flips: list[Flip]) -> Cause:
    if edit is None:
        return Cause(None, "None of these queries' own tools was edited", "", flips)
    if isinstance(edit, ParameterEdit):
        edited = subject(edit)
    elif edit.was:
        return Cause(edit.tool, f"{edit.was} was renamed {edit.tool}", edit.diff, flips)
    elif edit.tool is None:
        return Cause("the instructions", "The instructions changed", edit.diff, flips)
    else:
        edited = edit.tool
    happened = "changed" if edit.change == "changed" else f"was {edit.change}"
    return Cause(edited, f"{edited} {happened}", edit.diff, flips)


def mistakes(results: EvalResults) -> list[ConfusionCell]:
    return [cell for cell in results.confusion if not cell.right]


def weakest_first(results: EvalResults) -> list[EvalTool]:
    return sorted(results.tools, key=lambda t: (not t.recall.n, t.recall.value or 0, -t.recall.n))


def recall_by_tool(parts: Sequence[EvalResults]) -> dict[str, list[Estimate | None]]:
    """Each model's recall for each tool that has queries, with the weakest tool first."""
    recalls = [{tool.name: tool.recall for tool in part.tools if tool.recall.n} for part in parts]
    rows = {tool: [own.get(tool) for own in recalls] for each in recalls for tool in each}
    return dict(sorted(rows.items(), key=lambda row: min(r.value or 0 for r in row[1] if r)))


def model_headings(parts: Sequence[EvalResults]) -> tuple[list[str], list[str]]:
    """A short heading for each model's column, and a legend if those had to be numbers."""
    titles = [part.models[0].title for part in parts]
    room = min(_WIDEST_HEADING, _WIDEST_HEADER // len(titles))
    for names in (titles, [title.rpartition("/")[2] for title in titles]):
        if len(set(names)) == len(names) and all(0 < len(name) <= room for name in names):
            return names, []
    numbers = [f"({number})" for number in range(1, len(titles) + 1)]
    return numbers, [f"{number} {title}" for number, title in zip(numbers, titles, strict=True)]


def evidence(change: EvalChange, group: Regression | None) -> str:
    """The lost queries of a regression, or of the whole, with the diffs of their tools."""
    flips = (query for query in change.flipped if query.difference <= 0)
    lost = [query for query in flips if not group or _is_about(query, group)][:20]
    lines = [regression(group) if group else movement(change)]
    lines += [f"{flip(query)}: {query.query[:200]}" for query in lost]
    lines += [f"{c.title}:\n{c.diff[:1000]}" for c in causes(change, lost) if c.subject][:5]
    return "\n".join(lines)


def warnings(results: EvalResults, losses: bool = True) -> Iterator[str]:
    yield from caveats(entry for entry in results.models if losses and _is_model(entry))
    yield from results.unfinished
    parts = each_model(results)
    yield from _by_model(parts, [list(_own_warnings(part)) for part in parts])


def _is_model(entry: EvalModel) -> bool:
    return not entry.fingerprint.get("search")


def _by_model(parts: Sequence[EvalResults], sentences: Sequence[list[str]]) -> Iterator[str]:
    """Each model's sentences under its name. One that holds for all stands once, unnamed."""
    shared = [text for text in sentences[0] if all(text in own for own in sentences)]
    yield from shared
    for part, own in zip(parts, sentences, strict=True):
        yield from (f"{part.models[0].title}: {text}" for text in own if text not in shared)


def uncovered(results: EvalResults) -> Iterator[str]:
    if (change := results.change) and change.uncovered:
        why = "" if change.valid_calls else " This run grades no arguments."
        yield f"No query covers these changed parameters: {first_few(change.uncovered, 10)}.{why}"


def _own_warnings(results: EvalResults) -> Iterator[str]:
    if results.undecided:
        yield results.undecided
    yield from uncovered(results)
    yield from results.warnings or ()
    accuracy, floor = results.accuracy.value, results.floor
    if accuracy is not None and floor and accuracy <= floor + 1e-9 and not results.failures:
        yield (
            f"A fixed answer (never a call, or always one tool) would score {exact(floor)} on these"
            " queries, so this accuracy does not show that the descriptions work."
        )


def remarks(results: EvalResults, brief: bool = False, dated: bool = True) -> Iterator[str]:
    """Notes beside the figures. `brief` keeps those on what was not tested, and on the inputs."""
    parts = each_model(results)
    yield from _by_model(parts, [list(_own_remarks(part, brief)) for part in parts])
    yield from dict.fromkeys(filter(None, map(dates, results.models if dated else ())))


def _own_remarks(results: EvalResults, brief: bool) -> Iterator[str]:
    if change := results.change:
        yield from () if brief and change.edits else _of_change(change)
        if change.edits and not (brief and results.failures):
            yield from _left_unguarded(results, change)
    if bare := [tool.name for tool in results.tools if not (tool.recall.n or tool.beside)]:
        yield f"No query tests {first_few(bare)}."
    for neighbour in results.beside:
        if not neighbour.loses.n:
            yield f"No query is for {neighbour.server}, so what you take from it is not known."
    if results.order_dependent and not brief:
        why = "the order of the tools" if results.models else "a tie, which counts as a guess"
        yield f"The choice for {queries(results.order_dependent)} depends on {why}."
    yield from results.notes


def _of_change(change: EvalChange) -> Iterator[str]:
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
    if change.detectable is not None:
        lost = queries(round(change.detectable * change.queries))
        yield (
            f"An overall loss of {points(change.detectable, False)} points ({lost}) or more would"
            " be significant."
        )
    elif change.queries:
        yield "No overall loss could have been significant in this run."


def _left_unguarded(results: EvalResults, change: EvalChange) -> Iterator[str]:
    if change.only_new:
        yield f"Left out of the comparison: {queries(change.only_new)} for added tools."
    exempt = {edit.tool for edit in change.edits if edit.change == "added"}
    exempt |= {tool.name for tool in results.tools if tool.beside}
    if unguarded := [name for name in change.unguarded if name not in exempt]:
        yield (
            f"{len(unguarded):,} of {counted(len(results.tools), 'tool')} had under {FEWEST_LOST}"
            f" right queries, too few to fail the gate alone: {first_few(unguarded)}."
        )
