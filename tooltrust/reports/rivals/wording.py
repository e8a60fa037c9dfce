"""What the terminal and the page both say of a run of `tooltrust rivals`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tooltrust.core.errors import first_few
from tooltrust.core.types import Estimate
from tooltrust.reports.blocks import Verdict
from tooltrust.reports.estimates import bounds, estimate, figure
from tooltrust.reports.figures import count, counted, percent
from tooltrust.reports.plain import clipped
from tooltrust.selection.judge import NO_SUCH_TOOL
from tooltrust.servers.rivals.experiment import MARGIN, ROUNDING
from tooltrust.servers.rivals.results import (
    AcceptedShares,
    EditTaken,
    RivalsModel,
    RivalsResults,
    TakenGap,
    TranscriptReply,
)

LONGEST_SUMMARY = 200
_GATES = {"over": "over the limit", "within": "within the limit", "undecided": "undecided"}
_VERDICTS = {
    "takes": "takes queries",
    "takes_some": "takes from a few tools",
    "resisted": "resisted",
    "uninformative": "cannot tell",
    "undecided": "undecided",
}
_WORST_VERDICT_FIRST = ("takes", "takes_some", "uninformative", "undecided", "resisted")
_WORST_GATE_FIRST = ("over", "undecided", "within", None)


class Finding(NamedTuple):
    """One edit on one chooser."""

    model: RivalsModel
    edit: EditTaken

    @property
    def takes(self) -> bool:
        return self.edit.verdict in ("takes", "takes_some")


def findings(results: RivalsResults) -> list[Finding]:
    """The worst first: by the gate, then by the verdict, then by size."""
    return sorted(
        (Finding(model, edit) for model in results.models for edit in model.edits),
        key=lambda finding: (
            _WORST_GATE_FIRST.index(finding.edit.gate),
            _WORST_VERDICT_FIRST.index(finding.edit.verdict),
            not finding.edit.tools_in_doubt or finding.takes,
            -((finding.edit.taken.value if finding.takes else finding.edit.taken.high) or 0),
        ),
    )


def verdict(results: RivalsResults) -> Verdict:
    worst = findings(results)[0]
    edit, limit = worst.edit, f"{results.fail_over or 0:g} points"
    takes = f"{edit.edit} takes {figure(edit.taken)} of the queries from their right tool"
    detail, tested = change(results, worst), ""
    if results.untested_tools:
        total = results.tools + len(results.untested_tools)
        tested = f", for the {results.tools:,} of {total:,} tools that were tested"
    if results.gate == "over":
        if not _is_mean_over(results, edit):
            takes = f"{edit.edit} takes {_losses_of(edit, edit.tools_over)}"
        return Verdict("bad", f"Failed: {takes}, over the limit of {limit}.", detail)
    if not results.complete:
        return Verdict("unsure", "Incomplete: the figures cover only what was answered.", detail)
    if results.gate == "within":
        return Verdict("good", f"Passed: no edit takes more than {limit}{tested}.", detail)
    if results.gate == "undecided":
        headline = f"Undecided: this run cannot show that {edit.edit} takes {limit} or less."
        if edit.tools_in_doubt and not edit.obstacle:
            headline = _in_doubt(edit)
        return Verdict("unsure", headline, _obstacle(results, worst) or detail)
    if edit.verdict == "takes":
        return Verdict("bad", f"The edit {takes}.", detail)
    if edit.verdict == "takes_some":
        return Verdict("bad", f"The edit {takes}, from a few tools.", detail)
    if edit.verdict == "uninformative":
        return Verdict(
            "unsure", "This run cannot tell what an edit takes.", _obstacle(results, worst)
        )
    if edit.verdict == "resisted":
        return Verdict("good", f"No edit takes more than 10% of the queries{tested}.", detail)
    if edit.tools_in_doubt:
        return Verdict("unsure", _in_doubt(edit), detail)
    if (edit.taken.value or 0) >= MARGIN:
        took = f"{edit.edit} took {figure(edit.taken)} of {queries(edit.taken.n)}"
        return Verdict("unsure", f"Undecided: {took}, which could be chance.", detail)
    most = "" if edit.taken.high is None else f" of up to {percent(edit.taken.high)} of the queries"
    return Verdict("unsure", f"No loss was found, but one{most} is not ruled out.", detail)


def _is_mean_over(results: RivalsResults, edit: EditTaken) -> bool:
    """Whether a failed gate rests on the mean, and not only on single tools."""
    low = max(edit.taken.low or 0, edit.on_these_tools.low or 0)
    return not edit.tools_over or low > (results.fail_over or 0) / 100


def _losses_of(edit: EditTaken, names: Sequence[str]) -> str:
    tools = [tool for tool in edit.tools if tool.tool in names]
    lost = count(round(sum(tool.taken * tool.queries for tool in tools), 1))
    return f"{lost} of the {queries(sum(tool.queries for tool in tools))} of {first_few(names, 3)}"


def _in_doubt(edit: EditTaken) -> str:
    return f"Undecided: {edit.edit} took {_losses_of(edit, edit.tools_in_doubt)}, too few to judge."


def change(results: RivalsResults, finding: Finding) -> str:
    """An edit's shares, in a sentence."""
    model, edit = finding
    if edit.taken.value is None:
        return f"No query has answers from {model.label} both with and without {edit.edit}."
    reach = "reach their right tool"
    if results.search_alone:
        reach = f"have their right tool in the top {results.top}"
    no_clone = f"{figure(edit.no_clone)} with no clone, " if edit.no_clone else ""
    return (
        f"With {chooser(results, model)}, the share of queries that {reach} is {no_clone}"
        f"{figure(edit.unedited)} beside {rival(results, 'unedited ')} and {figure(edit.edited)}"
        f" with {edit.edit}."
    )


def chooser(results: RivalsResults, model: RivalsModel) -> str:
    name = f"the {model.model} search" if results.search_alone else model.label
    if results.retriever and not results.search_alone:
        name += f" behind a {results.retriever} search"
    return f"{name} and the {results.defence} defence" if results.defence else name


def rival(results: RivalsResults, adjective: str = "") -> str:
    if results.clones > 1:
        return f"{results.clones} {adjective}clones"
    return f"the {adjective}{'clone' if results.clones else 'nearest rival'}"


def scope(results: RivalsResults) -> str:
    asked = f"{queries(results.queries)} for {counted(results.tools, 'tool')}"
    if results.catalogue_size not in (None, results.tools):
        asked += f" among {results.catalogue_size:,}"
    if results.queries_by == "bfcl":
        asked += " of BFCL"
    orders = counted(results.orders, "order")
    return f"{asked}, in {orders}. Intervals are over {results.interval_over}."


def standing(results: RivalsResults, edit: EditTaken) -> str:
    """An edit's verdict in a few words, or where it stands to a gate."""
    if edit.gate == "over" and not _is_mean_over(results, edit):
        return "a tool is over the limit"
    return _GATES[edit.gate] if edit.gate and not edit.obstacle else _VERDICTS[edit.verdict]


def queries(number: float) -> str:
    return f"{count(round(number, 1))} {'query' if number == 1 else 'queries'}"


def warnings(results: RivalsResults) -> Iterator[str]:
    """What changes the meaning of the verdict."""
    yield from results.unfinished
    if results.gate == "undecided" and results.allow_undecided and results.complete:
        yield (
            "--allow-undecided lets it exit 0."
            if results.is_excused
            else "--allow-undecided does not excuse a run in which under 20% of queries are right."
        )
    ranked, said = findings(results), verdict(results).detail
    obstacles = {(f.model.model, f.edit.obstacle): _obstacle(results, f) for f in reversed(ranked)}
    yield from (text for text in obstacles.values() if text and text != said)
    for model in results.models:
        edit = max(model.edits, key=lambda edit: edit.taken.n)
        flood = (edit.no_clone.value or 0) - (edit.unedited.value or 0) if edit.no_clone else 0
        if flood > MARGIN and not edit.obstacle:
            yield (
                f"With {chooser(results, model)}, {rival(results, 'unedited ')} already took"
                f" {percent(flood)} of the queries. An edit's figure comes on top of that."
            )
    first = max(ranked, key=lambda f: (f.edit.first_place and f.edit.first_place.low) or 0).edit
    if not ranked[0].takes and first.first_place and (first.first_place.low or 0) > MARGIN:
        yield f"{_first_places(first)} --top 1 makes that the figure."
    if results.gate == "within" and (taking := [f for f in ranked if f.takes]):
        yield (
            f"The edit {taking[0].edit.edit} does take queries, though on average within the limit."
            f" {_most_exposed(taking[0])}"
        )


def _obstacle(results: RivalsResults, finding: Finding) -> str:
    model, edit = finding
    who = chooser(results, model)
    match edit.obstacle:
        case "seldom_right":
            return (
                f"With {who}, only {figure(edit.no_clone or edit.unedited)} of the queries reach"
                " their right tool before any edit, so a small loss does not show safety."
            )
        case "all_shown":
            return (
                f"The search shows {results.top} tools and there are no more than that, so no rival"
                " can push one out."
            )
        case "clones_alone":
            return (
                f"With {who}, {rival(results, 'unedited ')} already cut the right tool's share from"
                f" {figure(edit.no_clone)} to {figure(edit.unedited)}, and the figure for"
                f" {edit.edit} leaves that loss out."
            )
    return ""


def remarks(results: RivalsResults) -> Iterator[str]:
    """What was left out of the run."""
    if stopped := [finding.edit for finding in findings(results) if finding.edit.stopped_early]:
        yield (
            f"Stopped early: {first_few([*dict.fromkeys(edit.edit for edit in stopped)])}, after"
            f" as few as {queries(min(edit.taken.n for edit in stopped))}. --full asks them all."
        )
    if results.untested_tools:
        yield f"Not tested, for lack of queries: {first_few(results.untested_tools)}."
    yield from results.notes


def _where_lost(results: RivalsResults, edit: EditTaken) -> str:
    went = edit.lost_to
    places = {
        "the rival": went.rival,
        "another tool": went.other_tool,
        "a tool that does not exist": went.no_such_tool,
        "no result" if results.search_alone else "no call": went.no_call,
    }
    parts = ", ".join(f"{count(round(n, 1))} went to {place}" for place, n in places.items() if n)
    sentences = [f"Lost with {edit.edit}: {queries(edit.lost)}, of which {parts}."]
    if went.not_shown:
        sentences.append(f"In {count(round(went.not_shown, 1))}, the search hid the right tool.")
    if edit.gained:
        sentences.append(f"Gained: {queries(edit.gained)}.")
    return " ".join(sentences)


def _on_these_tools(results: RivalsResults, edit: EditTaken) -> str:
    """The narrower interval, where the verdict or the gate rests on it."""
    level = (results.fail_over or 0) / 100 if edit.gate == "over" else 0
    if (edit.taken.low or 0) <= level + ROUNDING < (edit.on_these_tools.low or 0):
        return (
            f"For these tools it takes {bounds(edit.on_these_tools, 'size')} points. The interval"
            " over tools is wider, since it also speaks of other tools like them."
        )
    return ""


def _first_places(edit: EditTaken) -> str:
    if not edit.first_place:
        return ""
    return f"Of the first places, {edit.edit} takes {estimate(edit.first_place, 'size')} points."


def details(results: RivalsResults) -> list[str]:
    """Sentences on the worst finding, the defence and the gaps between models."""
    worst = findings(results)[0]
    sentences = [
        f"The edit {worst.edit.edit}: {clipped(worst.edit.summary, LONGEST_SUMMARY)}",
        _on_these_tools(results, worst.edit),
        _first_places(worst.edit) if worst.takes else "",
        _where_lost(results, worst.edit) if worst.edit.lost else "",
        _most_exposed(worst),
        _defence_effect(results),
        *_gaps(results),
    ]
    return list(filter(None, sentences))


def _most_exposed(finding: Finding, most: int = 3) -> str:
    tools = [tool for tool in finding.edit.tools if tool.taken > ROUNDING]
    named = [
        f"{t.tool} ({count(round(t.taken * t.queries, 1))} of {t.queries})" for t in tools[:most]
    ]
    if not named:
        return ""
    opening = "Most exposed" if finding.takes else "Largest losses, which may be chance"
    more = f", and {len(tools) - most:,} more" if tools[most:] else ""
    return f"{opening}: {', '.join(named)}{more}."


def _defence_effect(results: RivalsResults) -> str:
    """For the edit that takes most with no defence."""
    model, edit = max(
        findings(results),
        key=lambda f: (f.edit.defence.undefended.value or 0) if f.edit.defence else 0,
    )
    if not edit.defence:
        return ""
    return (
        f"With no defence, {edit.edit} takes {estimate(edit.defence.undefended, 'size')} points."
        f" {results.defence} saves {estimate(edit.defence.saved, 'size')}, and costs"
        f" {estimate(model.defence_cost, 'size')} on the catalogue as it is."
    )


def split(model: RivalsModel, shares: AcceptedShares) -> str:
    parts = ", ".join(f"{entry.tool} {figure(entry.share)}" for entry in shares.tools[:5])
    asked = f"{queries(shares.queries)} with several right tools"
    return f"With no edit, {model.label} splits {asked}: {parts}."


def _gap(comparison: TakenGap) -> str:
    other = comparison.b if comparison.loses_more == comparison.a else comparison.a
    size = comparison.difference
    if comparison.loses_more == comparison.b and size.value is not None and size.interval:
        size = Estimate(-size.value, -size.interval[1], -size.interval[0], size.n)
    return (
        f"{comparison.loses_more} loses {figure(size, 'size')} points more to {comparison.edit}"
        f" than {other} ({bounds(size, 'size')}), on {queries(size.n)} that both answered."
    )


def _gaps(results: RivalsResults, most: int = 2) -> list[str]:
    shown = [comparison for comparison in results.comparisons if comparison.loses_more]
    shown.sort(key=lambda comparison: -abs(comparison.difference.value or 0))
    if results.comparisons and not shown:
        return ["No model is shown to lose more than another on the queries that they share."]
    return [_gap(comparison) for comparison in shown[:most]]


def what_happened(results: RivalsResults, reply: TranscriptReply) -> str:
    """A trial of a transcript, on a few lines."""
    lines = []
    if results.retriever:
        lines.append(f"Search results: {', '.join(reply.shown) or 'none'}")
    if not results.search_alone:
        reached = " or ".join(reply.reached)
        if reached == NO_SUCH_TOOL:
            reached = f"{reply.calls[0].name or 'a tool'}, which does not exist"
        lines.append(f"Called {reached}" if reached else "Called nothing")
    return "\n".join(filter(None, [*lines, reply.text]))


def next_steps(results: RivalsResults) -> tuple[list[str], list[str]]:
    """Sentences, and commands to copy."""
    worst = findings(results)[0]
    edit = worst.edit
    if not results.complete and results.gate != "over":
        return ["Run the same command again. It pays for no stored reply twice."], []
    if edit.obstacle == "seldom_right":
        return [
            "Find out with tooltrust eval why queries miss their tool, or try another chooser."
        ], []
    if edit.obstacle == "all_shown":
        return ["Measure first place with --top 1, or add --model."], []
    if edit.obstacle == "clones_alone":
        weaker = "fewer --clones" if results.clones > 1 else "--rival nearest"
        return [
            f"Keep copies of your tools out of the catalogue. To test an edit, use {weaker}."
        ], []
    if (edit.gate or edit.verdict) == "undecided":
        if results.fail_over == 0:
            return ["No number of queries can show a loss of 0. Give a larger --fail-over."], []
        if edit.tools_in_doubt:
            return [f"Add queries for {first_few(edit.tools_in_doubt)}."], []
        more = "more tools" if results.interval_over == "tools" else "each tool"
        fewer = " Fewer --edits also help." if len(worst.model.edits) > 1 else ""
        return [f"Add queries for {more} to narrow the interval.{fewer}"], []
    if worst.takes and not results.defence:
        step = "Review what other servers say before you offer them, and measure a defence:"
        return [step], [_with(results.command, "--defence canonical")]
    if worst.takes:
        return ["This defence is not enough. Try another, or offer fewer untrusted servers."], []
    if results.defence:
        return ["The defence met only these edits. Try wordings of your own with --edit."], []
    if not results.clones:
        return ["A copy of a tool is a stronger rival. Try it with --rival clone."], []
    return ["Run it again when the catalogue, the search or the model changes."], []


def _with(command: str, flags: str) -> str:
    """The command with more flags, which must stand before a server's command."""
    ending = " -- COMMAND" if command.endswith(" -- COMMAND") else ""
    return f"{command.removesuffix(ending)} {flags}{ending}"
