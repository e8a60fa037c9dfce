"""What a measured check would cost, without asking the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from tooltrust.audit.contests import Contest
from tooltrust.audit.forecast import CALL_TOKENS
from tooltrust.core.model import Model
from tooltrust.core.types import Case
from tooltrust.runner.forecast import Misses, ModelForecast, at_most, forecast_of, preflight_of
from tooltrust.runner.store import Store
from tooltrust.selection.drafter import Drafter
from tooltrust.servers.check.measured.contests import Ask, Contests
from tooltrust.servers.check.measured.measures import carry_out
from tooltrust.servers.check.measured.queries import undrafted
from tooltrust.servers.check.measured.run import Measurement

ASSUMPTIONS = (
    '"Expected" is for tests that use all their queries, and a model that does not reason.',
    '"At most" adds the tests against filler, and replies that use all of --max-tokens.',
)


@dataclass(frozen=True)
class _ToTheEnd(Contests):
    """A contest that the stored replies do not decide goes on to ask every query."""

    def run(self, cases: Sequence[Case], ask: Ask) -> Contest:
        contest = super().run(cases, ask)
        if contest.blocked:
            ask(cases, contest)
        return contest


def forecast(measurement: Measurement, model: Model, store: Store) -> ModelForecast:
    misses, queries = Misses(model.name, store), measurement.known_queries(store.folder)
    drafter, members = Drafter(), undrafted(measurement.valid, queries)
    misses.fetch(drafter.requests(members))
    queries |= {member.key: drafter.placeholders(member) for member in members}
    tests, player = measurement.tests(queries, misses)
    player = _ToTheEnd(misses, player.max_tokens, player.alpha)
    undecided = [test for test in tests if carry_out(test, player)[1][0].blocked]
    expected = [*misses.requests.values()]
    for test in undecided:
        if test.sentence and not test.sentence.flagged:
            player.play(test.cases, test.sentence.present, test.subject.filled(test.sentence))
    first = preflight_of(model, expected)
    most = at_most(model, [*first, *misses.requests.values()])
    return forecast_of(model, first + expected, CALL_TOKENS, most)
