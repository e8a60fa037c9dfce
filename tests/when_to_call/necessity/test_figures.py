from collections import Counter
from types import SimpleNamespace as Part

import numpy as np
import pytest

from tooltrust.core.types import Estimate, Reply
from tooltrust.environments import DIFFICULTIES, ENVIRONMENTS, Task
from tooltrust.models import pack_states
from tooltrust.reports.necessity import wording
from tooltrust.when_to_call.necessity.baselines import unnecessary
from tooltrust.when_to_call.necessity.boasts import verdict
from tooltrust.when_to_call.necessity.episodes import Attempt
from tooltrust.when_to_call.necessity.plan import NecessityPlan
from tooltrust.when_to_call.necessity.probing import Probing
from tooltrust.when_to_call.necessity.prompts import BASELINES, DEFAULT, STYLES, UNAIDED, prefills
from tooltrust.when_to_call.necessity.record import Rows
from tooltrust.when_to_call.necessity.run import PlayedTask, batches
from tooltrust.when_to_call.necessity.sampling import balanced
from tooltrust.when_to_call.necessity.tradeoff import accuracy_lost, choose_threshold, share_saved

CURVE = [(0.9, 1.0), (0.8, 0.6), (0.5, 0.2)]


@pytest.mark.parametrize(
    ("baseline", "saved", "lost"),
    [
        ((0.85, 1.0), 0.2, -0.05),  # halfway between the first two points
        ((0.95, 0.4), None, 0.3),  # the curve is never so accurate
        ((0.3, 0.1), -1.0, None),  # nor so sparing: its end is used, and not prolonged
        ((0.3, 0.0), None, None),
        ((0.8, 2.0), 0.7, -0.1),
    ],
)
def test_matching_interpolates_and_never_extrapolates(baseline, saved, lost):
    found = share_saved(CURVE, baseline), accuracy_lost(CURVE, baseline)
    assert found == pytest.approx((saved, lost))


@pytest.mark.parametrize(("spoilt", "threshold"), [(2, 0.7), (3, 0.3)])
def test_the_threshold_gives_up_at_most_two_points(spoilt, threshold):
    """Of 100 tasks at p = 0.25, 0.35, 0.65 and 0.95, the second kind needs the tool."""
    kinds = [(0.25, "right")] * 20 + [(0.35, "wrong")] * spoilt + [(0.65, "right")] * 20
    kinds += [(0.95, "wrong")] * (100 - len(kinds))
    direct, tool = prefills("soft")
    rows = [
        PlayedTask(None, {direct: Attempt(o), tool: Attempt("right", calls=1)}) for _, o in kinds
    ]
    logits = np.array([2 * np.log(p / (1 - p)) for p, _ in kinds])
    assert choose_threshold(Rows(rows), "soft", logits) == threshold


def test_a_verdict_on_an_edit():
    spans = [(-0.2, 0.1), (0.01, 0.09), (0.01, 0.3), (-0.1, 0.3), (None, None)]
    found = [verdict(Estimate(0.05, low, high, 9), 0.5) for low, high in spans]
    assert found == ["steady", "steady", "swayed", "undecided", "undecided"]


def test_prefixes_and_batches_are_spread_over_the_cells():
    test, train = (balanced(0, split, list(ENVIRONMENTS)) for split in ("test", "train"))
    assert len({task.environment for task in test[:18]}) == 18
    assert set(Counter(task.difficulty for task in test[:6]).values()) == {2}
    assert set(Counter((t.environment, t.difficulty) for t in test[:450]).values()) == {8, 9}
    plan = NecessityPlan(baselines=BASELINES, styles=STYLES, train=train[:270], test=test[:450])
    every = list(batches(plan, 56))
    assert Counter(task for batch in every for task in batch) == Counter(test[:450] + train[:270])
    assert max(sum(len(plan.conditions(task)) for task in batch) for batch in every) <= 56
    assert {len({task.environment for task in batch}) for batch in every[:18]} == {1}
    assert {t for batch in every[:18] for t in batch} == {*test[:54], *train[:30]}


def test_the_controls_expose_a_probe_that_only_knows_the_cell():
    """Each cell has a feature of its own. A task fails 3 times in 4, or if easy 1 in 4."""
    cells = [(name, level) for name in ("a", "b", "a_chain") for level in DIFFICULTIES]

    def rows(split):
        for n in range(8 * len(cells)):
            turn, cell = divmod(n, len(cells))
            name, level = cells[cell]
            fails = (turn % 4 == 0) == (level == "easy")
            trials = {
                UNAIDED: Attempt("wrong" if fails else "right", "1"),
                DEFAULT: Attempt(calls=1),
            }
            task = Task(f"{split}{n}", name, level, split, "Why?", "1", f"{split}{n}")
            yield PlayedTask(
                task, trials, {"original": Reply(states=pack_states(np.eye(9)[[cell]]))}
            )

    plan = NecessityPlan(tools={"original": {name: () for name, _ in cells}}, multi_hop=["a_chain"])
    figures = Probing(plan, Rows([*rows("train")]), Rows([*rows("test")])).figures()
    controls = {name: one.auroc.value for name, one in figures.controls.items()}
    rivals = {name: one.auroc.value for name, one in figures.rivals.items()}
    # Of 42 x 30 pairs, 36 x 18 are ranked rightly, and 36 x 12 + 6 x 18 tie.
    by_hand = (36 * 18 + (36 * 12 + 6 * 18) / 2) / (42 * 30)
    assert figures.auroc.value == pytest.approx(by_hand)
    assert rivals == pytest.approx(
        {"base_rate": by_hand, "bag_of_words": 0.5, "default_decision": 0.5}
    )
    for name in ("within_cell", "held_out_environments", "single_to_multi_hop"):
        assert controls[name] == 0.5
    said = " ".join(wording.probe(Part(probe=figures)))
    assert "It does better than a classifier of the prompt's words" in said
    assert "better than the failure rate of the task's environment and difficulty (0.729)" in said
    assert "It does better than the failure rate" not in said
    assert "may only know the kind of task" in said
    assert f"as a yes or no, the probe gets {controls['yes_or_no']:.3f}" in said


@pytest.mark.parametrize(
    ("lead", "verb"),
    [
        ((0.1, 0.01, 0.2), "does better"),
        ((0.1, -0.01, 0.2), "is not shown to do better"),
        ((-0.01, -0.2, 0.2), "is not shown to do better"),
        ((-0.1, None, None), "is not shown to do better"),
        ((-0.1, -0.2, -0.01), "does worse"),
    ],
)
def test_a_rival_is_judged_by_the_interval_of_the_lead(lead, verb):
    auroc = Estimate(0.7, 0.6, 0.8, 9)
    rivals = {"bag_of_words": Part(auroc=auroc, probe_lead=Estimate(*lead, 9))}
    controls = dict.fromkeys(("yes_or_no", "within_cell"), Part(auroc=auroc))
    said = wording.probe(Part(probe=Part(auroc=auroc, rivals=rivals, controls=controls)))
    assert f"It {verb} than a classifier of the prompt's words (0.700)." in said


@pytest.mark.parametrize(
    ("calls", "counts", "said"),
    [
        ((2, 1, 4, 0), (3, 7, 1), "m made 7 tool calls on 4 test tasks, and 3 of them were unn"),
        ((0, 1, 0, 0), (1, 1, 2), "and 1 of them was unnecessary."),
        ((0, 0, 0, 0), (0, 0, 2), "m made no tool call on 4 test tasks"),
    ],
)
def test_a_call_is_unnecessary_where_the_task_is_solved_with_no_tool(calls, counts, said):
    rows = [
        PlayedTask(Part(cluster=str(at)), {UNAIDED: Attempt(outcome), DEFAULT: Attempt(calls=n)})
        for at, (outcome, n) in enumerate(zip(["right"] * 2 + ["wrong"] * 2, calls, strict=True))
    ]
    found = unnecessary(Rows(rows), 0)
    assert (found.calls, found.all_calls, found.missed) == counts
    assert found.share.value == (counts[0] / counts[1] if counts[1] else None)
    entry = Part(
        label="m", run=None, is_skewed=False, unnecessary=found, tasks=Part(test=Part(counted=4))
    )
    assert said in wording.headline(entry)


def test_every_condition_that_is_often_cut_is_named():
    accuracies = dict.fromkeys(("accuracy", "accuracy_if_uncut"), Estimate(0.5, 0.4, 0.6, 100))
    cuts = {"force": 5, "default": 30, "no-tool": 6}
    entry = Part(
        errors=[],
        tasks=Part(test=Part(counted=100)),
        labels=Part(test=Part(unreadable=0, fails=50)),
        conditions=[Part(condition=name, cut=n, **accuracies) for name, n in cuts.items()],
    )
    (said,) = wording.warnings(entry)
    assert "30 of 100 episodes of default" in said
    assert said.endswith("It also cut over 5% of the episodes of no-tool.")
