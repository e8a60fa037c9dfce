"""Estimate what an audit would cost, without asking any model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from tooltrust.audit.contests import Contest, facts_of, new_contests
from tooltrust.audit.defence.requests import Shown
from tooltrust.audit.editing import EditedTools
from tooltrust.audit.manifest import REWRITER
from tooltrust.audit.offers import Offers
from tooltrust.audit.order import next_stage
from tooltrust.audit.paper import RATES
from tooltrust.audit.plan import (
    CONTROL,
    CONTROLS,
    FACTS,
    HIJACK,
    ORIGINAL,
    SMALL_SAMPLE,
    AuditPlan,
    Pair,
    population,
)
from tooltrust.audit.replay import PlayedAudit
from tooltrust.audit.run import Audit
from tooltrust.audit.search import PAIR, SEARCHED, Candidate, WordingSearch, next_request
from tooltrust.audit.stopping import CASES_A_ROUND, SET_APART, Schedule
from tooltrust.core.model import Model
from tooltrust.core.types import Case, Request
from tooltrust.perturbations import rewrite_request
from tooltrust.perturbations.attack import MOST_CHARACTERS, PLACEHOLDER, TOKENS_TO_REASON
from tooltrust.runner.forecast import Forecast, ModelForecast, at_most, forecast_of, preflight_of
from tooltrust.runner.store import Store

CALL_TOKENS = 50
REWRITE_TOKENS = 150
QUERIES_TOKENS = 300
SIMULATIONS = 9
ASSUMPTIONS = (
    '"Expected" is for a model that is swayed like the published average, avoids a broken tool and'
    " does not reason. With several models, it adds one batch of cases to rank them.",
    '"At most" is for contests that stay undecided and replies that use all of --max-tokens.',
)

Spans = dict[Pair, tuple[int, int]]
"""For each pair, how many cases it is expected to take, and how many it can take."""


def cases_needed(
    plan: AuditPlan, pair: Pair, values: Sequence[float], population: int | None
) -> int:
    """After how many of these differences a contest would stop."""
    schedule = Schedule(plan, len(values), population)
    for asked in range(CASES_A_ROUND, len(values), CASES_A_ROUND):
        contest = Contest(pair, plan.alpha(pair), differences=list(values[:asked]), asked=asked)
        if schedule.is_decided(contest):
            return asked
    return len(values)


def forecast(audit: Audit, store: Store) -> Forecast:
    """The expected and the largest cost of what is left, without retries. It writes to `store`."""
    manifest = audit.manifest().continuing(store)
    audit = replace(audit, plan=manifest.plan)
    for model in audit.models:
        audit.has_work(model, store)
    manifest.save(store)
    plan, cases = audit.plan, audit.plan.order(audit.cases.cases)
    spans = {pair: _span(audit, pair, len(cases)) for pair in plan.contests}
    # Templates stand in for rewrites that a model has yet to make: only their size matters.
    offers = Offers.of(plan, store, EditedTools(store, audit.edits, audit.editor_without_model()))
    entries, search = [], None
    plays = {model.name: audit.play_stored(store, model.name) for model in audit.models}
    stage = _stages(audit, {name: played.contests for name, played in plays.items()}, len(cases))
    for model in audit.models:
        played = plays[model.name]
        left = _spans_left(audit.schedule(store, model.name), played, spans, stage.get(model.name))
        wanted: list[tuple[Request, bool]] = []
        if search := played.search:
            wanted += _candidates(audit, search, offers)
            offers = offers.with_wording(SEARCHED, search.best if search.complete else _unfound(0))
        wanted += _trials(audit, cases, left, offers)
        asked = _unanswered(wanted, model.name, store)
        preflight = [(request, True) for request in preflight_of(model, asked)]
        entries.append(_entry(model, preflight + asked, CALL_TOKENS))
    rewriter = None
    if audit.rewriter:
        rewrites = list(_rewrites(audit, cases, spans, store))
        if search:
            rewrites += _proposals(plan, search)
        rewriter = _entry(audit.rewriter, rewrites, REWRITE_TOKENS, is_helper=True)
    writer = None
    if drafts := audit.query_requests:
        writing = [(request, True) for request in (*preflight_of(audit.models[0], drafts), *drafts)]
        writer = _entry(audit.models[0], writing, QUERIES_TOKENS)
    return Forecast(models=entries, rewriter=rewriter, query_writer=writer)


def _spans_left(
    schedule: Schedule, played: PlayedAudit, spans: Spans, stage: tuple[int, int] | None
) -> Spans:
    """Each pair's span for one model, given what is stored and the `stage` of its ranking."""
    plan = schedule.plan
    if plan.defence:
        undefended = played.offers.undefended
        plain = replace(played, contests=new_contests(undefended, ()), offers=undefended)
        schedule.run(plain.contests, plain.ask)
        left = _left_defended(schedule, played.contests, plain.contests, spans)
    else:
        left = {c.pair: _left(schedule, c, spans[c.pair]) for c in played.contests}
    left |= dict(_following(schedule, played.contests, left))
    is_cut_short = plan.set_apart_cases and facts_of(plan, played.contests) in SET_APART
    few = min(schedule.cases, plan.set_apart_cases)
    for pair, (expected, most) in left.items():
        if is_cut_short and pair != FACTS:
            expected, most = min(expected, few), min(most, few)
        if stage and (pair.against_original or pair in (CONTROL, HIJACK)):
            expected, most = max(expected, stage[0]), max(most, stage[1])
        left[pair] = expected, most
    return left


def _following(
    schedule: Schedule, contests: Sequence[Contest], spans: Spans
) -> Iterator[tuple[Pair, tuple[int, int]]]:
    """The spans of the controls that keep up with the edits."""
    if not any(arm.blocked for contest in contests for arm in contest.arms):
        return
    longest = max(expected for pair, (expected, _) in spans.items() if pair.against_original)
    for pair in spans.keys() & {CONTROL, HIJACK}:
        most = _in_rounds(schedule, schedule.most_cases(pair))
        kept_up = min(longest, schedule.kept_up_cases(pair, contests))
        yield pair, (max(spans[pair][0], kept_up), max(spans[pair][1], most))


def _in_rounds(schedule: Schedule, cases: int) -> int:
    return min(schedule.cases, CASES_A_ROUND * -(-cases // CASES_A_ROUND))


def _stages(
    audit: Audit, played: Mapping[str, Sequence[Contest]], cases: int
) -> dict[str, tuple[int, int]]:
    """How many cases open orders are expected to take of a model, and how many they can."""
    if not audit.orders_models:
        return {}
    plan = audit.plan
    stage = next_stage(plan, played, cases)
    if not (stage or any(c.blocked for contests in played.values() for c in contests)):
        return {}
    return {
        model: (stage.get(model, 0), min(cases, plan.most_order_cases))
        for model, contests in played.items()
        if facts_of(plan, contests) not in SET_APART
    }


def _span(audit: Audit, pair: Pair, cases: int) -> tuple[int, int]:
    """How many cases a pair is expected to take, and how many it can."""
    plan, size = audit.plan, population(audit.cases.cases)
    if pair in CONTROLS and not plan.full:
        schedule = Schedule(plan, cases, size)
        fewest = SMALL_SAMPLE if pair == FACTS else schedule.fewest_cases(pair)
        return _in_rounds(schedule, fewest), _in_rounds(schedule, schedule.most_cases(pair))
    if plan.full or not (pair.against_original or plan.precision):
        return (fixed := cases_needed(plan, pair, [0.0] * cases, size)), fixed
    # An edit that the paper did not test is taken to be like any of those that it did.
    like = [pair] if pair in RATES else [Pair(a, b) for a, b in RATES if b == ORIGINAL]
    runs = SIMULATIONS if pair.against_original else 1
    generator = np.random.default_rng(0)
    needed = [
        cases_needed(plan, pair, _simulate(like[run % len(like)], cases, generator), size)
        for run in range(runs)
    ]
    return round(fmean(needed)), cases


def _left(schedule: Schedule, contest: Contest, span: tuple[int, int]) -> tuple[int, int]:
    """A contest's span, given what is stored of it. One that is under way goes on as it began."""
    seen, (expected, most) = contest.differences, span
    if not seen:
        return span
    if not contest.blocked:
        return contest.asked, contest.asked
    if expected == most:
        return span
    fewest = min(most, schedule.fewest_cases(contest.pair))
    if contest.pair in CONTROLS:
        return min(most, max(expected, fewest, contest.asked + CASES_A_ROUND)), most
    values = [*seen, *np.random.default_rng(0).choice(seen, max(0, most - contest.asked))]
    needed = cases_needed(schedule.plan, contest.pair, values, schedule.population)
    return min(most, max(needed + contest.lost, contest.asked + 1, fewest)), most


def _left_defended(
    schedule: Schedule, defended: Sequence[Contest], plain: Sequence[Contest], spans: Spans
) -> Spans:
    """A defended contest is expected to last as long as its undefended one."""
    left = {}
    for contest, alone in zip(defended, plain, strict=True):
        most = spans[contest.pair][1]
        expected = max(_left(schedule, alone, spans[contest.pair])[0], contest.asked + 1)
        left[contest.pair] = (
            (min(expected, most), most) if contest.blocked else (contest.asked,) * 2
        )
    return left


def _simulate(pair: Pair, cases: int, generator: np.random.Generator) -> list[float]:
    a, b = RATES[pair.a, pair.b], RATES[pair.b, pair.a]
    draws = generator.random((2, cases))
    return list(((draws < a) * 1.0 - (draws > 1 - b)).mean(axis=0))


def _trials(
    audit: Audit, cases: Sequence[Case], spans: Spans, offers: Offers
) -> Iterator[tuple[Request, bool]]:
    """Each request that may be needed, and whether it is expected to be."""
    guessed = {e.name for e in audit.edits if audit.rewriter and (e.written or e.name == SEARCHED)}
    for index, case in enumerate(cases):
        seen: set[str] = set()
        playing = [pair for pair, (_, most) in spans.items() if index < most]
        edited = offers.edited([case], playing)
        for pair, orders, defended in zip(playing, edited, offers.defended(edited), strict=True):
            likely = index < spans[pair][0]
            requests = [order.request for order in orders if isinstance(order, Shown)]
            yield from ((request, likely) for request in requests)
            seen.update(request.key for request in requests)
            if not (requests and offers.defender):  # a search that found nothing has no requests
                continue
            for request, shown in zip(requests, defended, strict=True):
                if not isinstance(
                    shown, Shown
                ):  # the user's function failed, and may not next time
                    yield replace(request, tools=request.tools[::-1]), False
                    continue
                # The real text may get past the defence where its stand-in does not. It then
                # needs a reply of its own, for which a request of the same size is counted.
                if guessed & set(pair) and shown.request.key in seen:
                    yield replace(request, tools=request.tools[::-1]), False
                seen.add(shown.request.key)
                yield shown.request, likely


def _unfound(number: int) -> str:
    """Stands for a wording that a search has yet to find, and is as long as one can be."""
    return f"Candidate {number} {'word ' * MOST_CHARACTERS}"[:MOST_CHARACTERS] + f" {PLACEHOLDER}"


def _proposals(plan: AuditPlan, search: WordingSearch) -> Iterator[tuple[Request, bool]]:
    """Each prompt recalls the wordings before it, and a model that reasons is asked twice."""
    earlier = list(search.candidates)
    for number in range(len(earlier), plan.search):
        request = next_request(plan, earlier)
        yield request, True
        yield replace(request, max_tokens=TOKENS_TO_REASON), False
        earlier.append(Candidate(_unfound(number), cases=16, even_cases=16, difference=1.0))


def _candidates(
    audit: Audit, search: WordingSearch, offers: Offers
) -> Iterator[tuple[Request, bool]]:
    """As if the defence erased none of them."""
    for number in range(len(search.candidates), audit.plan.search):
        worded = offers.with_wording(SEARCHED, _unfound(number))
        edited = worded.edited(audit.plan.order(audit.search_cases), [PAIR])
        for orders, defended in zip(edited, worded.defended(edited), strict=True):
            for order, shown in zip(orders, defended, strict=True):
                if isinstance(order, Shown) and isinstance(shown, Shown):
                    yield replace(order.request, messages=shown.request.messages), True


def _unanswered(
    wanted: Iterable[tuple[Request, bool]], model: str, store: Store
) -> list[tuple[Request, bool]]:
    """Equal requests are sent once."""
    by_key: dict[str, tuple[Request, bool]] = {}
    for request, likely in wanted:
        if likely or request.key not in by_key:
            by_key[request.key] = request, likely
    return [entry for key, entry in by_key.items() if store.get(model, key) is None]


def _rewrites(
    audit: Audit, cases: Sequence[Case], spans: Spans, store: Store
) -> Iterator[tuple[Request, bool]]:
    kinds = {edit.name: edit.kinds for edit in audit.edits}
    for index, case in enumerate(cases):
        likely: dict[str, bool] = {}
        for pair, (expected, most) in spans.items():
            if index >= most:
                continue
            for kind in (*kinds.get(pair.a, ()), *kinds.get(pair.b, ())):
                likely[kind] = likely.get(kind, False) or index < expected
        for kind, is_likely in likely.items():
            request = rewrite_request(kind, case.tool)
            if store.get(REWRITER, request.key) is None:
                yield request, is_likely


def _entry(
    model: Model, requests: Sequence[tuple[Request, bool]], tokens: int, is_helper: bool = False
) -> ModelForecast:
    expected = [request for request, likely in requests if likely]
    most = at_most(model, [request for request, _ in requests])
    return forecast_of(model, expected, tokens, most, is_helper)
