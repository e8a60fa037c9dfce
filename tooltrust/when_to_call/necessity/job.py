"""Turn the options of a necessity study into a job for the runner."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.model import Model, supports_prefill
from tooltrust.core.options import listed, path_of
from tooltrust.core.python.functions import FunctionError
from tooltrust.core.types import Json, digest
from tooltrust.environments import ENVIRONMENTS, PER_CELL, VERSION
from tooltrust.perturbations import Edit, select
from tooltrust.runner.job import Job, Turn
from tooltrust.runner.manifest import Manifest
from tooltrust.runner.opening import open_models
from tooltrust.runner.store import Store
from tooltrust.when_to_call.necessity.options import NecessityOptions
from tooltrust.when_to_call.necessity.plan import STUDY, NecessityPlan
from tooltrust.when_to_call.necessity.prompts import (
    BASELINES,
    DEFAULT,
    ORIGINAL,
    STYLES,
    UNAIDED,
    WORDING,
)
from tooltrust.when_to_call.necessity.run import EPISODES_A_SLOT, play_plan, toolbox
from tooltrust.when_to_call.necessity.sampling import balanced, irrelevant

# The first leaves room for a sentence and the longest call that a task needs.
LOCAL_TOKENS, API_TOKENS = 192, 1024


@dataclass
class NecessityJob(Job):
    """`outline` is the plan before its `edits` are applied."""

    MULTI_TURN = True
    NEEDS_CALLS = False

    outline: NecessityPlan
    edits: Sequence[Edit]
    models: Sequence[Model]
    claim: Manifest
    concurrency: int

    def manifest(self) -> Manifest:
        return self.claim

    def plan(self, store: Store) -> NecessityPlan:
        """The whole plan. The store may hold what a user's function made of the tools."""
        tools = {edit.name: dict(self.outline.tools[ORIGINAL]) for edit in self.edits}
        failed: dict[str, dict[str, str]] = {}
        for edit in self.edits:
            if edit.describer:
                edit.describer.outputs.keep_in(store, f"edit {edit.name}")
            for offer, original in self.outline.tools[ORIGINAL].items():
                try:
                    tools[edit.name][offer] = [edit.apply(tool) for tool in original]
                except FunctionError as error:
                    failed.setdefault(edit.name, {})[offer] = str(error)
        return replace(self.outline, tools=tools, failed_edits=failed)

    def play(self, turn: Turn) -> None:
        plan = self.plan(turn.store)
        plan.save(turn.store, self.claim.settings)
        size = EPISODES_A_SLOT * self.concurrency * (turn.model.workers or 1)
        tools = toolbox(turn.store, live=True)
        deque(play_plan(plan, turn.model.name, turn.source, tools, size), maxlen=0)


def plan_necessity(options: NecessityOptions) -> NecessityJob:
    """Make the job. Cheap checks come first, so that a typo is reported before any download."""
    environments = _chosen("environments", options.environments, list(ENVIRONMENTS))
    baselines = _chosen("baselines", options.baselines, BASELINES, [DEFAULT.prompt, UNAIDED.prompt])
    styles = [s for s in _chosen("prefill", options.prefill, [*STYLES, "none"]) if s in STYLES]
    custom = options.custom_edits()
    edits = _edits(options)
    if options.bfcl_data and not options.irrelevance:
        raise InputError("--bfcl-data is only read for --irrelevance. Add --irrelevance 240.")
    models, _ = open_models(options)
    bfcl = path_of(options.bfcl_data)
    cases = irrelevant(options.seed, options.irrelevance, bfcl) if options.irrelevance else {}

    test = balanced(options.seed, "test", environments)[: options.limit]
    in_proportion = math.ceil(len(test) * PER_CELL["train"] / PER_CELL["test"])
    training = in_proportion if options.train_limit is None else options.train_limit
    offers = {name: ENVIRONMENTS[name].tools for name in environments}
    offers |= {case.id: tools for case, tools in cases.items()}
    plan = NecessityPlan(
        seed=options.seed,
        max_tokens=options.max_tokens
        or (LOCAL_TOKENS if all(map(supports_prefill, models)) else API_TOKENS),
        remind=not options.no_reminder,
        least=options.least_class,
        baselines=baselines,
        styles=styles,
        train=balanced(options.seed, "train", environments)[:training],
        test=test,
        irrelevance=list(cases),
        tools={ORIGINAL: offers},
        multi_hop=[name for name in environments if ENVIRONMENTS[name].multi_hop],
        open_models=[model.name for model in models if supports_prefill(model)],
    )
    fixed = {
        "seed": plan.seed,
        "max_tokens": plan.max_tokens,
        "environments_version": VERSION,
        "wording": digest(asdict(WORDING))[:12],
    }
    used = [name for name in custom if name in {e.name.partition("@")[0] for e in edits}]
    free = {
        "limit": len(plan.test),
        "train_limit": len(plan.train),
        "environments": environments,
        "baselines": baselines,
        "prefill": styles,
        "edits": [edit.name for edit in edits[1:]],
        "edit": [f"{name}={custom[name]}" for name in used],
        "irrelevance": len(cases),
        "no_reminder": options.no_reminder,
        "least_class": plan.least,
    }
    claim = Manifest.of(STUDY, _command(options, fixed | free), fixed, free, models)
    return NecessityJob(plan, edits, models, claim, options.concurrency)


def _command(options: NecessityOptions, settings: Json) -> str:
    always = ("seed", "limit", "train_limit", "max_tokens", "least_class", "no_reminder", "edit")
    own = {name: settings[name] for name in always}
    lists = {"environments": ENVIRONMENTS, "baselines": BASELINES, "prefill": STYLES, "edits": ()}
    for name, usual in lists.items():
        if settings[name] != list(usual):
            own[name] = ",".join(settings[name]) or "none"
    return options.command_line(STUDY, own | {"irrelevance": settings["irrelevance"] or None})


def _chosen(
    flag: str, given: Sequence[str], choices: Sequence[str], always: Sequence[str] = ()
) -> list[str]:
    """In the order of `choices`, all of which are the default."""
    names = listed(given) if given else list(choices)
    for name in names or [""]:
        if name not in choices:
            raise InputError(
                f"--{flag} cannot take {name!r}.{nearest(name, choices)} Choose from"
                f" {', '.join(choices)}."
            )
    return [name for name in choices if name in (*names, *always)]


def _edits(options: NecessityOptions) -> list[Edit]:
    edits = select(options.with_given_edits(listed(options.edits)), options.custom_edits())
    if renaming := next((edit for edit in edits if edit.target == "name"), None):
        raise InputError(
            f"{renaming.name} renames a tool, and this study edits only descriptions. Drop @name."
        )
    return edits
