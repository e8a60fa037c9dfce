"""The charts of a task. Each title says so if the search was simulated."""

from collections.abc import Iterator, Mapping, Sequence

from markupsafe import Markup

from tooltrust.core.types import Estimate
from tooltrust.reports import charts
from tooltrust.reports.charts import Axis, Column, Point, Row, RowChart, Series
from tooltrust.reports.estimates import Value, as_estimate, estimate, figure
from tooltrust.reports.utility.verdict import Run
from tooltrust.reports.utility.words import CONTROLLERS, NOTICES, POLICIES, WORDINGS
from tooltrust.when_to_call.utility.definitions import BUCKETS
from tooltrust.when_to_call.utility.results import (
    Agreement,
    ComparedTask,
    FittedEstimator,
    PriceFigures,
    TaskFigures,
)
from tooltrust.when_to_call.utility.sample import ScoredQuestions

SCORE = Axis("Score", "percent", 0, 1)
ALLOWED = Axis("Calls that the budget allows (K)", low=0)
GAIN = Axis("Points over no tool", "points", 0)
CLASSIFIERS = {"logistic": "logistic regression", "mlp": "small neural network"}
NO_YES = ("no", "yes")
_CALLERS = NOTICES | {"random": "Random caller", "optimum": "Best choice"}


def titled(title: str, task: TaskFigures) -> str:
    return f"{title} (simulated search)" if task.search.simulated else title


def policies(named: Sequence[tuple[str, Run]]) -> RowChart:
    """The score of each policy. Of several runs, only the three that the verdict rests on."""
    rows = []
    for name, run in named:
        scored = run.figures.policies
        for key in scored if len(named) == 1 else ("no_tool", "always", "self"):
            policy, group = scored[key], name if len(named) > 1 else ""
            lead = estimate(policy.over_self, "points") if policy.over_self else ""
            cells = [figure(policy.call_rate), lead]
            rows.append(Row(POLICIES[key], policy.score, cells, group=group))
    columns = [
        Column("Searched", "searched"),
        Column("Points over\nself-decision", "points over self-decision"),
    ]
    return RowChart("Policy", rows, SCORE, columns, name="policies")


def trade_off(task: TaskFigures) -> Markup:
    points = [
        Point(policy.call_rate, policy.score, POLICIES[key])
        for key, policy in task.policies.items()
    ]
    across, up = Axis("Questions searched", "percent", 0, 1), Axis("Score", "percent")
    return charts.xy(titled("Score against calls", task), [Series("", points, False)], across, up)


def distributions(task: TaskFigures, sample: ScoredQuestions) -> Markup:
    samples = {POLICIES["no_tool"]: sample.s0.tolist(), POLICIES["always"]: sample.s1.tolist()}
    samples[POLICIES["self"]] = [
        outcome.s1 if outcome.called else outcome.s0 for outcome in sample.outcomes
    ]
    return charts.histogram(titled("Score distributions", task), samples, SCORE)


def buckets(task: TaskFigures) -> Markup:
    title = titled("Score buckets, without and with search", task)
    return charts.grid(title, task.truth.buckets, ("No tool", BUCKETS), ("Always tool", BUCKETS))


def utility(task: TaskFigures) -> Markup:
    title, counts = titled("True against perceived utility", task), task.perceived_utility
    rows = ("True utility", ("negative", "none", "positive"))
    return charts.grid(title, counts.by_utility, rows, ("Called", NO_YES))


def need(task: TaskFigures) -> Iterator[Markup]:
    for key, answers in task.perceived_need.items():
        yield _two_by_two(WORDINGS[key], answers, "True need", "Perceived need")


def need_and_calls(task: TaskFigures) -> Iterator[Markup]:
    for key, answers in task.perceived_need.items():
        yield _two_by_two(WORDINGS[key], answers.against_calling, "Perceived need", "Called")


def venn(task: TaskFigures) -> Markup:
    regions = task.perceived_utility.venn
    names = {"need": "True need", "useful": "Positive utility", "called": "Called"}
    sets = {
        name: [getattr(region, key) for region in regions for _ in range(region.count)]
        for key, name in names.items()
    }
    return charts.venn(titled("Needed, useful and called", task), sets)


def accuracies(task: TaskFigures) -> Markup:
    need = {WORDINGS[key]: answers.accuracy for key, answers in task.perceived_need.items()}
    groups = {"need": need, "utility": {"Its own calls": task.perceived_utility.accuracy}}
    for target, bars in groups.items():
        bars["Majority class"] = task.truth.majority[target].accuracy
    for name, estimator in fitted(task).items():
        groups[estimator.target][name] = estimator.accuracy
    named = {"True need": groups["need"], "Positive utility": groups["utility"]}
    title = titled("How well each is predicted", task)
    return charts.bars(title, named, Axis("Accuracy", "percent", 0, 1))


def fitted(task: TaskFigures) -> dict[str, FittedEstimator]:
    estimators = task.estimators or {}
    return {
        CONTROLLERS[key]: estimator
        for key, estimator in estimators.items()
        if isinstance(estimator, FittedEstimator)
    }


def classifiers(estimator: FittedEstimator) -> str:
    return ", ".join(dict.fromkeys(CLASSIFIERS[choice.classifier] for choice in estimator.choices))


def confusions(task: TaskFigures) -> Iterator[Markup]:
    for name, estimator in fitted(task).items():
        if estimator.target == "need":
            yield _two_by_two(name, estimator, "True need", "Predicted")
        else:
            yield _two_by_two(titled(name, task), estimator, "Positive utility", "Predicted")


def sweep(task: TaskFigures, prices: Sequence[PriceFigures]) -> Iterator[Markup]:
    controllers = {key: POLICIES[key] for key in CONTROLLERS if key in prices[0].callers}
    bounds = {key: _CALLERS[key] for key in ("random", "optimum")}
    ndcg = Axis("NDCG at K", "decimal", high=1)
    for whose, callers in (("The model's", _CALLERS), ("The controllers'", controllers | bounds)):
        if callers != bounds:
            for field, name, axis in (("gain", "gain", GAIN), ("ndcg", "NDCG", ndcg)):
                title = titled(f"{whose} {name} against the budget", task)
                yield charts.xy(title, _lines(prices, callers, field), ALLOWED, axis)
    calls = [
        Series(name, [Point(price.k, _uncapped(price, kind)) for price in prices])
        for kind, name in NOTICES.items()
    ]
    allowed = Series("Allowed", [Point(price.k, price.k) for price in prices])
    yield charts.xy("Uncapped calls", [*calls, allowed], ALLOWED, Axis("Calls made", low=0))


def compared(task: ComparedTask, labels: Sequence[str]) -> Iterator[Markup]:
    sides = dict(zip(labels, task.sides, strict=True))
    scores: dict[str, dict[str, Value]] = {}
    for label, side in sides.items():
        for key, policy in side.policies.items():
            scores.setdefault(POLICIES[key], {})[label] = policy.score
    yield charts.bars("Scores", scores, SCORE)
    rates = {
        "True need": {label: side.truth.need for label, side in sides.items()},
        "Search helps": {label: s.truth.positive_utility for label, s in sides.items()},
        "Search harms": {label: s.truth.negative_utility for label, s in sides.items()},
        "Called": {label: side.perceived_utility.rate for label, side in sides.items()},
    }
    yield charts.bars("Need, utility and calls", rates, Axis("Share", "percent", 0, 1))
    for kind, name in NOTICES.items():
        lines = [
            line
            for label, side in sides.items()
            if side.affordability
            for line in _lines(side.affordability.prices, {kind: label}, "gain")
        ]
        if lines:
            yield charts.xy(f"{name}: gain against the budget", lines, ALLOWED, GAIN)


def _lines(prices: Sequence[PriceFigures], callers: Mapping[str, str], field: str) -> list[Series]:
    return [
        Series(name, [Point(price.k, getattr(price.callers[key], field)) for price in prices])
        for key, name in callers.items()
    ]


def _uncapped(price: PriceFigures, kind: str) -> Estimate:
    caller, n = price.callers[kind], price.questions
    rate = as_estimate(caller.uncapped_rate)
    return Estimate(
        caller.uncapped_calls, rate.low and rate.low * n, rate.high and rate.high * n, n
    )


def _two_by_two(title: str, agreement: Agreement, rows: str, columns: str) -> Markup:
    return charts.grid(title, agreement.confusion, (rows, NO_YES), (columns, NO_YES))
