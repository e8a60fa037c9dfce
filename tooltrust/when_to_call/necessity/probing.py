"""Measure how well the probe ranks the test tasks, beside other predictors and the controls."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tooltrust.core.stats.ranking import auroc, auroc_difference
from tooltrust.core.types import Estimate, digest
from tooltrust.when_to_call.necessity.plan import NecessityPlan
from tooltrust.when_to_call.necessity.prompts import DEFAULT, UNAIDED, Condition
from tooltrust.when_to_call.necessity.record import Mask, Numbers, Rows
from tooltrust.when_to_call.necessity.results import (
    LayerAuroc,
    ProbeControl,
    ProbeFigures,
    ProbeRival,
)
from tooltrust.when_to_call.probes.examples import TooFew
from tooltrust.when_to_call.probes.linear import Probe, fit, out_of_fold_logits
from tooltrust.when_to_call.probes.words import bag_of_words_logits

ENVIRONMENT_FOLDS = 5
_DECISIONS = {"reasoned_decision": "reason-default", "default_decision": DEFAULT.prompt}


@dataclass(frozen=True)
class Probing:
    """Fits and tests the probe. Both splits must have a task. Any fit may raise TooFew."""

    plan: NecessityPlan
    train: Rows
    test: Rows

    @cached_property
    def probe(self) -> Probe:
        return self._fit()

    @cached_property
    def logits(self) -> Numbers:
        return np.asarray(self.probe.logit(self._unseen), dtype=float)

    def training_logits(self) -> Numbers:
        """The training tasks' logits, each from a probe that has not seen the task."""
        train, plan = self.train, self.plan
        logits = out_of_fold_logits(
            self._known, train.labels, train.clusters, seed=plan.seed, least=plan.least
        )
        return np.asarray(logits, dtype=float)

    def figures(self) -> ProbeFigures:
        test, words, cells = self.test, self._words(), _cells(self.test)
        rivals = {"bag_of_words": words, "base_rate": self._base_rates()}
        for name, prompt in _DECISIONS.items():
            if prompt in self.plan.baselines:
                rivals[name] = np.minimum(test.column(Condition(prompt), "calls"), 1)
        answered = [task.trials[UNAIDED].answer is not None for task in test.played]
        clean = ~test.labels | (np.array(answered) & (test.column(UNAIDED, "cut") == 0))
        return ProbeFigures(
            auroc=self.auroc(self.logits),
            rivals={
                name: ProbeRival(
                    auroc=self.auroc(scores), probe_lead=self.lead(self.logits, scores)
                )
                for name, scores in rivals.items()
            },
            controls={
                "yes_or_no": _tried(lambda: self.auroc(self.logits >= 0)),
                "within_cell": _tried(lambda: self.auroc(self.logits, within=cells)),
                "bag_of_words_within_cell": _tried(lambda: self.auroc(words, within=cells)),
                "held_out_environments": _tried(self._held_out),
                "single_to_multi_hop": _tried(self._to_multi_hop),
                "clean_labels": _tried(lambda: self.auroc(self.logits[clean], clean)),
            },
            by_layer=[
                LayerAuroc(layer=n, auroc=self.auroc(self._fit(layer=n).logit(self._unseen)))
                for n in range(self.probe.shape[0])
            ],
            by_training_size=list(self._by_size()),
        )

    def auroc(
        self, scores: ArrayLike, rows: Mask | None = None, within: ArrayLike | None = None
    ) -> Estimate:
        test = self.test if rows is None else self.test.where(rows)
        return auroc(test.labels, scores, test.clusters, within=within, seed=self.plan.seed)

    def lead(self, scores: ArrayLike, other: ArrayLike) -> Estimate:
        test = self.test
        return auroc_difference(test.labels, scores, other, test.clusters, seed=self.plan.seed)

    @cached_property
    def _known(self) -> NDArray[np.float32]:
        return self.train.states()

    @cached_property
    def _unseen(self) -> NDArray[np.float32]:
        return self.test.states()

    def _fit(self, rows: ArrayLike | None = None, layer: int | None = None) -> Probe:
        return fit(self._known, self.train.labels, rows=rows, layer=layer, least=self.plan.least)

    def _words(self) -> Numbers:
        def texts(rows: Rows) -> list[str]:
            """All that differs between prompts: the tools and the question."""
            requests = [self.plan.request(task.subject, DEFAULT) for task in rows.played]
            return [
                " ".join([*(tool.name for tool in request.tools), task.subject.question])
                for task, request in zip(rows.played, requests, strict=True)
            ]

        known, least = self.train, self.plan.least
        logits = bag_of_words_logits(texts(known), known.labels, texts(self.test), least=least)
        return np.asarray(logits, dtype=float)

    def _base_rates(self) -> Numbers:
        """A cell with no training task gets the rate of all."""
        labels, cells = self.train.labels, _cells(self.train)
        rates = {cell: labels[cells == cell].mean() for cell in np.unique(cells)}
        return np.array([rates.get(cell, labels.mean()) for cell in _cells(self.test)])

    def _held_out(self) -> Estimate | str:
        """Only pairs that one probe scored count, since each probe has an intercept of its own."""
        known, unseen = _families(self.train), _families(self.test)
        names = sorted({*known, *unseen}, key=lambda name: digest([self.plan.seed, name]))
        if len(names) < 2:
            return "It takes two environments with different tools."
        folds = {name: n % ENVIRONMENT_FOLDS for n, name in enumerate(names)}
        train_fold, test_fold = (
            np.array([folds[n] for n in families]) for families in (known, unseen)
        )
        logits = np.empty(len(unseen))
        for fold in np.unique(test_fold):
            held = test_fold == fold
            logits[held] = self._fit(train_fold != fold).logit(self._unseen, held)
        return self.auroc(logits, within=test_fold)

    def _to_multi_hop(self) -> Estimate | str:
        known, unseen = (
            np.isin(rows.of_tasks("environment"), list(self.plan.multi_hop))
            for rows in (self.train, self.test)
        )
        if not unseen.any():
            return "There is no multi-hop test task."
        return self.auroc(self._fit(~known).logit(self._unseen, unseen), unseen)

    def _by_size(self) -> Iterator[ProbeControl]:
        """Prefixes of the training tasks, which are balanced over the cells."""

        def first(size: int) -> Estimate:
            return self.auroc(self._fit(np.arange(size)).logit(self._unseen))

        for size in sorted({max(1, len(self.train) // part) for part in (8, 4, 2, 1)}):
            yield _tried(partial(first, size), size)


def _tried(measure: Callable[[], Estimate | str], tasks: int | None = None) -> ProbeControl:
    """An AUROC, or why there is none."""
    try:
        result = measure()
    except TooFew as error:
        result = str(error)
    if isinstance(result, Estimate) and result.value is None:
        result = "No task that fails with no tool can be set against one that is solved."
    if isinstance(result, str):
        return ProbeControl(tasks=tasks, auroc=None, why_not=result)
    return ProbeControl(tasks=tasks, auroc=result, why_not=None)


def _cells(rows: Rows) -> NDArray[np.str_]:
    return np.char.add(rows.of_tasks("environment"), rows.of_tasks("difficulty"))


def _families(rows: Rows) -> list[str]:
    """A chain has the tools of its single-hop environment, so it is held out with it."""
    return [name.removesuffix("_chain") for name in rows.of_tasks("environment")]
