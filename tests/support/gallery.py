"""A study's page with every chart and part, on made-up figures both plain and awkward."""

import math
from unittest.mock import patch

from jinja2 import ChoiceLoader, DictLoader

from tooltrust.core.results import StudyEntry, StudyResults
from tooltrust.core.types import Estimate
from tooltrust.reports import charts, rendering
from tooltrust.reports.charts import Axis, Point, Reference, Series
from tooltrust.reports.study import study_page

HOSTILE = '</svg><script>alert(1)</script><img src=x onerror="alert(1)">\u202e\x00\ud800'
LONG = "Wide" * 60
SHARE = Axis("Accuracy", "percent", 0, 1)
NOTHING = Estimate(None, None, None, 0)

GALLERY = """
{{ part.facts([("Accuracy", one, "percent"), (names[0], none, "decimal")]) }}
{{ part.notice(names[0], warning=true) }}{{ part.heading("Charts", "charts") }}
<div class="beside">{% for chart in drawn %}{{ chart }}{% endfor %}</div>
{{ part.table("Policy", [("Score", "percent"), (names[0], "points"), ("Note", none)], rows) }}
{{ part.transcripts(episodes) }}
"""


class QuizResults(StudyResults):
    study: str = "quiz"
    models: list[StudyEntry]


def page(content, **context):
    """A page whose template has this content."""
    source = (
        '{% extends "study/frame.html" %}{% import "study/parts.html" as part %}'
        f"{{% block content %}}{content}{{% endblock %}}"
    )
    models = [StudyEntry(model=HOSTILE, fingerprint={"simulated": True, LONG: [HOSTILE]})]
    results = QuizResults(complete=False, command=HOSTILE, models=models)
    environment = rendering._environment()
    loader = ChoiceLoader([DictLoader({"test.html": source}), environment.loader])
    with patch.object(environment, "loader", loader):
        return study_page("test.html", results, **context)


def about(value, half=0.04):
    return Estimate(value, value - half, value + half, 450)


def plain_charts():
    curve = [Point(n / 8, about(0.5 + 0.4 * math.sqrt(n / 9))) for n in range(1, 10)]
    modes = ["no tool", "sparingly", "only when necessary", "default", "force"]
    prompts = [Point(about(0.3 * n + 0.04), about(0.45 + n / 10), m) for n, m in enumerate(modes)]
    series = [Series("Soft", curve), Series("Prompt-only", prompts, line=False)]
    prices = [0, 10, 100, 1000, 10000]
    swept = [
        Series(f"Line {k}", [Point(p, about(0.3 - n * k / 50, 0.02)) for n, p in enumerate(prices)])
        for k in range(1, 7)
    ]
    gains = {"Easy": {"Self": about(-0.1), "Oracle": about(0.2)}, "Hard": {"Self": about(0.4)}}
    scores = {"No tool": [n % 11 / 10 for n in range(50)], "Always": [1] * 30 + [0.3, None]}
    levels = ["low", "mid", "high"]
    sets = {name: [n % k == 0 for n in range(300)] for name, k in (("A", 2), ("B", 3), ("C", 5))}
    return [
        charts.xy("Trade-off", series, Axis("Calls a task"), SHARE, [Reference("chance", y=0.25)]),
        charts.xy("Sweep", swept, Axis("Price", log=True), Axis("Gain", "points")),
        charts.bars("Gains", gains, Axis("Gain", "points")),
        charts.histogram("Scores", scores, Axis("Score", low=0, high=1)),
        charts.grid(
            "Buckets", [[40, 3, 90], [0, 9, 5], [7, 1, 60]], ("No", levels), ("Yes", levels)
        ),
        charts.venn("Sets", sets),
    ]


def awkward_charts():
    names = [HOSTILE, LONG, "日本語のラベル" * 9]
    axis = Axis(LONG + HOSTILE)
    same = [Point(1, about(0.5), name) for name in [*names, *(f"point {n}" for n in range(30))]]
    gaps = [
        Point(n, y) for n, y in enumerate([0.2, about(0.3), None, about(0.4), NOTHING, math.nan])
    ]
    values = dict(zip(names, [NOTHING, 0.5, about(0.9)], strict=True))
    return [
        charts.xy(HOSTILE, [Series(LONG, same, False)], axis, SHARE, [Reference(HOSTILE, x=1)]),
        charts.xy(LONG, [Series(HOSTILE, gaps), Series("empty", [])], axis, axis),
        charts.xy("One point", [Series("", [Point(0, 0, "only")])], Axis("x", log=True), axis),
        charts.xy("No point", [Series("a", [Point(None, 1)])], axis, axis),
        charts.bars(HOSTILE, {HOSTILE: values, "": {}}, Axis(LONG, "percent"), reference=0.5),
        charts.histogram(HOSTILE, {LONG: [3], HOSTILE: []}, axis),
        charts.grid(HOSTILE, [[0] * 3] * 3, (HOSTILE, names), (LONG, names)),
        charts.venn(HOSTILE, {name: [] for name in names}),
    ]


def gallery():
    return page(
        GALLERY,
        drawn=[*plain_charts(), *awkward_charts()],
        names=[HOSTILE],
        one=about(0.8),
        rows=[(LONG, [about(0.5), about(-0.1), HOSTILE]), ("none", [None, NOTHING, "too few"])],
        episodes=[(HOSTILE, [("user", HOSTILE), (LONG, LONG * 9), ("tool", "")])],
    )
