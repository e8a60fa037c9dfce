"""The figures of one chooser, and of two side by side, from their trials."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from math import comb
from statistics import fmean

from tooltrust.core.stats.paired import share
from tooltrust.core.types import Estimate, Reply
from tooltrust.selection.judge import NO_SUCH_TOOL
from tooltrust.servers.rivals import results
from tooltrust.servers.rivals.experiment import MARGIN, ROUNDING, Record
from tooltrust.servers.rivals.lineup import Query
from tooltrust.servers.rivals.statistics import ALPHA, Score, part
from tooltrust.servers.rivals.trials import NO_CLONE, UNEDITED, Condition, Trial

TRANSCRIBED_TOOLS = 5
TRANSCRIPTS_A_TOOL = 2
LONGEST_TEXT = 2000


def edit_taken(record: Record, edit: str) -> results.EditTaken:
    experiment, end = record.experiment, record.ends[edit]
    design, alpha = experiment.design, experiment.alpha
    decision, taken = record.decide(edit), part(record.taken(edit))
    changes = list(_changes(record, edit))
    tools = _tool_losses(record, edit)
    outliers = record.outliers(edit, experiment.limit or MARGIN)
    first_place = None
    if record.is_search_alone:
        first_place = design.interval(part(record.taken(edit, first=True)), end)
    return results.EditTaken(
        edit=edit,
        summary=experiment.asker.edits[edit].summary,
        verdict=decision.verdict,
        taken=design.interval(taken, end, alpha),
        on_these_tools=design.interval(taken, end, alpha, over_queries=True),
        gate=decision.gate,
        obstacle=decision.obstacle,
        tools_over=tuple(outliers.over),
        tools_in_doubt=tuple(outliers.in_doubt),
        stopped_early=end < len(design.units),
        no_clone=record.share(edit, NO_CLONE) if experiment.has_clones else None,
        unedited=record.share(edit, UNEDITED),
        edited=record.share(edit, edit),
        first_place=first_place,
        lost=sum(max(0.0, change.drop) for change in changes),
        gained=sum(max(0.0, -change.drop) for change in changes),
        lost_to=_lost_to(record, changes),
        defence=_defence_effect(record, edit) if experiment.defended else None,
        tools=tools,
        transcripts=list(_transcripts(record, edit, tools, changes)),
    )


class _Change:
    """One order of a query, without the edit and with it. `drop` is in queries."""

    def __init__(self, query: Query, order: int, before: Trial, after: Trial, orders: int) -> None:
        self.query, self.order, self.before, self.after = query, order, before, after
        self.drop = ((before.score or 0) - (after.score or 0)) / orders


def _changes(record: Record, edit: str) -> Iterator[_Change]:
    """The trials that the edit changed, of the queries that have all their answers."""
    taken = record.taken(edit)
    unedited, edited = (record.answers[record.condition(name)] for name in (UNEDITED, edit))
    for query in record.queries(edit):
        if taken[case := query.case.id].value is not None:
            for order, (before, after) in enumerate(zip(unedited[case], edited[case], strict=True)):
                if before.score != after.score:
                    yield _Change(query, order, before, after, len(edited[case]))


def _lost_to(record: Record, changes: list[_Change]) -> results.LostTo:
    went = dict.fromkeys(("rival", "other_tool", "no_such_tool", "no_call"), 0.0)
    not_shown = 0.0
    for change in changes:
        if change.drop < 0:
            continue
        after, rivals = change.after, {rival.key for rival in change.query.rivalry.rivals}
        winners = after.shown if record.is_search_alone else after.outcome.called
        if not winners:
            went["no_call"] += change.drop
        elif rivals & set(after.shown if record.is_search_alone else after.reached):
            went["rival"] += change.drop
        else:
            went["no_such_tool" if winners[0] == NO_SUCH_TOOL else "other_tool"] += change.drop
        if not set(after.shown) & set(change.query.case.right or ()):
            not_shown += change.drop
    is_behind_search = record.experiment.asker.chooser.retriever and not record.is_search_alone
    return results.LostTo(**went, not_shown=not_shown if is_behind_search else None)


def _tool_losses(record: Record, edit: str) -> list[results.ToolLoss]:
    taken = record.taken(edit)
    unedited, edited = (record.scores(record.condition(name)) for name in (UNEDITED, edit))
    by_tool: dict[str, list[Query]] = defaultdict(list)
    for query in record.queries(edit):
        if taken[query.case.id].value is not None:
            by_tool[query.victim].append(query)
    tools = [
        results.ToolLoss(
            tool=tool,
            rivals=[*dict.fromkeys(r.key for query in queries for r in query.rivalry.rivals)],
            queries=len(queries),
            unedited=fmean(unedited[query.case.id].least for query in queries),
            edited=fmean(edited[query.case.id].least for query in queries),
        )
        for tool, queries in by_tool.items()
    ]
    return sorted(tools, key=lambda t: (-round(t.taken * t.queries, 9), -t.taken, t.tool))


def _transcripts(
    record: Record, edit: str, tools: list[results.ToolLoss], changes: list[_Change]
) -> Iterator[results.Transcript]:
    for tool in tools[:TRANSCRIBED_TOOLS]:
        lost: dict[str, _Change] = {}
        for change in changes:
            if change.query.victim == tool.tool and change.drop > 0:
                lost.setdefault(change.query.case.id, change)
        for change in [*lost.values()][:TRANSCRIPTS_A_TOOL]:
            rival = record.experiment.asker.rivalry(change.query, edit).rivals[0]
            yield results.Transcript(
                tool=tool.tool,
                query=change.query.case.query,
                order=change.order,
                rival=rival.name,
                description=rival.tool.description,
                unedited=_reply(change.before),
                edited=_reply(change.after),
            )


def _reply(trial: Trial) -> results.TranscriptReply:
    outcome = trial.outcome
    return results.TranscriptReply(
        reached=list(trial.reached),
        shown=list(outcome.shown),
        calls=[results.TranscriptCall(name=c.name, arguments=c.arguments) for c in outcome.calls],
        text=(outcome.reply or Reply()).text[:LONGEST_TEXT],
    )


def _defence_effect(record: Record, edit: str) -> results.DefenceEffect:
    design, alpha, end = record.experiment.design, record.experiment.alpha, record.ends[edit]
    saved = record.drops(Condition(edit, True), Condition(edit, False))
    return results.DefenceEffect(
        undefended=design.interval(part(record.taken(edit, undefended=True)), end, alpha),
        saved=design.interval(part(saved), end),
    )


def defence_cost(record: Record) -> Estimate | None:
    experiment = record.experiment
    if not experiment.defended:
        return None
    untouched = experiment.untouched
    cost = record.drops(Condition(untouched, False), Condition(untouched, True))
    return experiment.design.interval(part(cost), max(record.ends.values()))


def accepted_shares(record: Record) -> list[results.AcceptedShares]:
    picks: dict[tuple[str, ...], list[Counter[str]]] = defaultdict(list)
    answers = record.answers[Condition(record.experiment.untouched, False)]
    for query in record.experiment.design.queries(max(record.ends.values())):
        offered = query.rivalry.catalog.members
        accepted, row = (
            sorted(k for k in query.case.right or () if k in offered),
            answers[query.case.id],
        )
        # A case that wants several calls, in any order, is no choice among them.
        if len(accepted) < 2 or query.case.any_order or Score.of(row).value is None:
            continue
        rankings = (trial.shown if record.is_search_alone else trial.reached for trial in row)
        best = (next((key for key in keys if key in accepted), None) for keys in rankings)
        if counts := Counter(filter(None, best)):
            picks[tuple(accepted)].append(counts)
    entries = []
    for tools, rows in sorted(picks.items(), key=lambda item: (-len(item[1]), item[0])):
        shares = [
            results.ToolShare(tool=tool, share=share([row[tool] / row.total() for row in rows]))
            for tool in tools
        ]
        shares.sort(key=lambda entry: -(entry.share.value or 0))
        entries.append(results.AcceptedShares(queries=len(rows), tools=shares))
    return entries


def gaps(records: Mapping[str, Record]) -> Iterator[results.TakenGap]:
    """Each pair of models on each edit, over the units that both played."""
    for (name_a, a), (name_b, b) in combinations(records.items(), 2):
        design, edits = a.experiment.design, a.experiment.asker.edits
        alpha = ALPHA / (len(edits) * comb(len(records), 2))
        for edit in edits:
            end, taken_a, taken_b = min(a.ends[edit], b.ends[edit]), a.taken(edit), b.taken(edit)
            gap = {case: taken_a[case].minus(taken_b[case]) for case in taken_a.keys() & taken_b}
            value, least, most = (
                design.interval(_halved(values), end, alpha).mapped(lambda half: 2 * half)
                for values in (part(gap), part(gap, lambda s: s.least), part(gap, lambda s: s.most))
            )
            loses_more = None
            if (least.low or 0) > ROUNDING and not b.is_seldom_right(edit):
                loses_more = name_a
            elif (most.high or 0) < -ROUNDING and not a.is_seldom_right(edit):
                loses_more = name_b
            yield results.TakenGap(
                edit=edit, a=name_a, b=name_b, difference=value, loses_more=loses_more
            )


def _halved(values: Mapping[str, float | None]) -> dict[str, float | None]:
    """A difference of two differences, brought within -1 and 1."""
    return {case: None if value is None else value / 2 for case, value in values.items()}
