"""From the flags of `tooltrust necessity` to a plan and a job."""

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from tooltrust.cli.config import custom_edits
from tooltrust.cli.study_flags import StudyFlags
from tooltrust.core.errors import InputError, nearest
from tooltrust.core.model import supports_prefill
from tooltrust.core.types import Json, digest
from tooltrust.perturbations import Edit, select
from tooltrust.runner.execution import Job, Turn
from tooltrust.when_to_call.environments import ENVIRONMENTS, PER_CELL, VERSION
from tooltrust.when_to_call.necessity.plan import STUDY, NecessityPlan
from tooltrust.when_to_call.necessity.prompts import BASELINES, DEFAULT, STYLES, UNAIDED, WORDING
from tooltrust.when_to_call.necessity.run import EPISODES_A_SLOT, play_plan, toolbox
from tooltrust.when_to_call.necessity.sampling import balanced, irrelevant

# The first leaves room for a sentence and the longest call that a task needs.
LOCAL_TOKENS, API_TOKENS = 192, 1024


@dataclass(frozen=True, kw_only=True)
class NecessityFlags(StudyFlags):
    limit: int | None
    train_limit: int | None
    seed: int
    environments: list[str] | None
    baselines: list[str] | None
    prefill: list[str] | None
    edits: list[str] | None
    edit: list[str] | None
    irrelevance: int
    bfcl_data: Path | None
    max_tokens: int | None
    no_reminder: bool
    least_class: int
    dry_run: bool


def build(flags: NecessityFlags) -> tuple[NecessityPlan, Job]:
    """Cheap checks come first, so that a typo is reported before any download."""
    environments = _chosen("environments", flags.environments, list(ENVIRONMENTS))
    baselines = _chosen("baselines", flags.baselines, BASELINES, [DEFAULT.prompt, UNAIDED.prompt])
    styles = [s for s in _chosen("prefill", flags.prefill, [*STYLES, "none"]) if s in STYLES]
    custom = custom_edits(flags.edit)
    edits = _edits(flags, custom)
    if flags.bfcl_data and not flags.irrelevance:
        raise InputError("--bfcl-data is only read for --irrelevance. Add --irrelevance 240.")
    models, _ = flags.open_models()
    bfcl = flags.bfcl_data and flags.bfcl_data.expanduser()
    cases = irrelevant(flags.seed, flags.irrelevance, bfcl) if flags.irrelevance else {}

    test = balanced(flags.seed, "test", environments)[: flags.limit]
    in_proportion = math.ceil(len(test) * PER_CELL["train"] / PER_CELL["test"])
    training = in_proportion if flags.train_limit is None else flags.train_limit
    offers = {name: ENVIRONMENTS[name].tools for name in environments}
    offers |= {case.id: tools for case, tools in cases.items()}
    plan = NecessityPlan(
        seed=flags.seed,
        max_tokens=flags.max_tokens
        or (LOCAL_TOKENS if all(map(supports_prefill, models)) else API_TOKENS),
        remind=not flags.no_reminder,
        least=flags.least_class,
        baselines=baselines,
        styles=styles,
        train=balanced(flags.seed, "train", environments)[:training],
        test=test,
        irrelevance=list(cases),
        tools={
            edit.name: {key: [edit.apply(tool) for tool in tools] for key, tools in offers.items()}
            for edit in edits
        },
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
        "edits": plan.edits[1:],
        "edit": [f"{name}={custom[name]}" for name in used],
        "irrelevance": len(cases),
        "no_reminder": flags.no_reminder,
        "least_class": plan.least,
    }

    def play(turn: Turn) -> None:
        plan.save(turn.store, job.manifest().settings)
        size = EPISODES_A_SLOT * flags.concurrency * (turn.model.workers or 1)
        tools = toolbox(turn.store, live=True)
        deque(play_plan(plan, turn.model.name, turn.source, tools, size), maxlen=0)

    job = Job(STUDY, _command(flags, fixed | free), fixed, free, models, play)
    return plan, job


def _command(flags: NecessityFlags, settings: Json) -> str:
    always = ("seed", "limit", "train_limit", "max_tokens", "least_class", "no_reminder", "edit")
    own = {name: settings[name] for name in always}
    lists = {"environments": ENVIRONMENTS, "baselines": BASELINES, "prefill": STYLES, "edits": ()}
    for name, usual in lists.items():
        if settings[name] != list(usual):
            own[name] = ",".join(settings[name]) or "none"
    return flags.command(STUDY, own | {"irrelevance": settings["irrelevance"] or None})


def _listed(given: Iterable[str] | None) -> list[str]:
    return [name.strip() for some in given or () for name in some.split(",") if name.strip()]


def _chosen(
    flag: str, given: list[str] | None, choices: Sequence[str], always: Sequence[str] = ()
) -> list[str]:
    """In the order of `choices`, all of which are the default."""
    names = list(choices) if given is None else _listed(given)
    for name in names or [""]:
        if name not in choices:
            raise InputError(
                f"--{flag} cannot take {name!r}.{nearest(name, choices)} Choose from"
                f" {', '.join(choices)}."
            )
    return [name for name in choices if name in (*names, *always)]


def _edits(flags: NecessityFlags, custom: Mapping[str, str]) -> list[Edit]:
    names = _listed(flags.edits)
    typed = (flag.partition("=")[0].strip() for flag in flags.edit or ())
    names += [name for name in typed if name not in {n.partition("@")[0] for n in names}]
    edits = select(names, custom)
    if renaming := next((edit for edit in edits if edit.target == "name"), None):
        raise InputError(
            f"{renaming.name} renames a tool, and this study edits only descriptions. Drop @name."
        )
    return edits
