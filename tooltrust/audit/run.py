"""Ask the models whatever an audit's store still lacks."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from tooltrust.audit.defended_requests import Defender
from tooltrust.audit.editing import EditedTools, Editor, FromFile, Rewriter, Templates
from tooltrust.audit.manifest import REWRITER, AuditManifest
from tooltrust.audit.plan import AuditPlan
from tooltrust.audit.playing import play_all, replay
from tooltrust.audit.search import SEARCHED, halves
from tooltrust.bfcl_data import CaseSet
from tooltrust.core.errors import InputError
from tooltrust.core.model import Model, is_remote
from tooltrust.core.types import Case, Json, digest
from tooltrust.defences.named import find
from tooltrust.perturbations import Edit, rewrite_request
from tooltrust.perturbations.edit import KEEP
from tooltrust.runner import Budget, Progress, Runner
from tooltrust.runner.store import Store
from tooltrust.runner.turns import Stop, take_turns


@dataclass(frozen=True)
class RewritesFile:
    name: str
    descriptions: Mapping[tuple[str, str], str]


@dataclass(frozen=True)
class Audit:
    """`rewrites` is where written edits come from: a model, a file, or else templates."""

    plan: AuditPlan
    cases: CaseSet
    edits: Sequence[Edit]
    models: Sequence[Model]
    rewrites: Model | RewritesFile | None = None
    command: str = ""
    search_cases: tuple[Case, ...] = ()

    def __post_init__(self) -> None:
        served = [model.name for model in self.models if is_remote(model)]
        if self.plan.choice_only and served:
            raise InputError(
                f"--choice-only reads probabilities that a server does not give, and {served[0]}"
                " is behind one. Leave the flag out, or run the model here: --model local/HUB_ID."
            )
        if self.plan.defence:
            find(self.plan.defence)
        if self.plan.choice_only and self.plan.defence == "grounded":
            raise InputError(
                "--defence grounded offers the copies as one tool, which leaves --choice-only no"
                " names to weigh. Leave out --choice-only."
            )

    def with_search(self) -> "Audit":
        """This audit on half of its cases, with one more edit: the best found on the other half."""
        if not self.rewriter:
            raise InputError("--search needs a model to write the candidates: --rewriter MODEL.")
        if len(self.models) > 1:
            raise InputError(
                "--search tunes a wording to one model. Give one --model, and each its own run."
            )
        if SEARCHED in self.plan.edits:
            raise InputError(f"--search calls its edit {SEARCHED!r}. Give yours another name.")
        search_cases, held_out = halves(self.cases, self.plan.seed)
        edit = Edit(SEARCHED, "The wording that won most in a search on other tools.", (KEEP,))
        return replace(
            self,
            plan=replace(self.plan, edits=(*self.plan.edits, SEARCHED)),
            cases=held_out,
            edits=[*self.edits, edit],
            search_cases=search_cases,
        )

    @property
    def rewriter(self) -> Model | None:
        return None if isinstance(self.rewrites, RewritesFile) else self.rewrites

    def manifest(self) -> AuditManifest:
        edits = {
            e.name: {"summary": e.summary, "definition": e.definition, "written": e.written}
            for e in self.edits
        }
        models = {model.name: model.fingerprint for model in self.models}
        return AuditManifest(
            self.plan, self.cases, edits, self._rewrites(), models, self.command, self.search_cases
        )

    def editor_without_model(self) -> Editor:
        """A file is checked in full here, so that a gap in it costs nothing."""
        if not isinstance(self.rewrites, RewritesFile):
            return Templates()
        editor = FromFile(self.rewrites.descriptions, self.rewrites.name)
        cases = self.plan.order(self.cases.cases)
        editor.make([(case, edit) for edit in self.edits for case in cases])
        return editor

    def _rewrites(self) -> Json:
        source = self.rewrites
        if source is None:
            return {"kind": "templates", "source": None, "identity": ""}
        if isinstance(source, RewritesFile):
            identity = digest(sorted(source.descriptions.items()))
            return {"kind": "file", "source": source.name, "identity": identity}
        identity = digest([source.name, source.fingerprint])
        return {"kind": "model", "source": source.name, "identity": identity}


@dataclass
class AuditExecution:
    """One command's work on a run folder. `stops` is filled as it goes, by model name."""

    audit: Audit
    store: Store
    budget: Budget = field(default_factory=Budget)
    concurrency: int = 8
    progress: Callable[[str], Progress] = Progress
    stops: dict[str, Stop] = field(default_factory=dict)

    def check(self) -> list[Model]:
        """Find the models with work left, and raise before that work if one cannot do it."""
        audit, manifest = self.audit, self.audit.manifest()
        manifest.check_fits(self.store)
        audit.editor_without_model()
        for model in filter(None, (*audit.models, audit.rewriter)):
            self.budget.check_price(model)
        unfinished = [model for model in audit.models if self._has_work(model)]
        served = [model for model in unfinished if is_remote(model)]
        if unfinished and audit.rewriter and is_remote(audit.rewriter):
            audit.rewriter.prepare()
        for model in served:
            model.prepare()
        for model in served:
            Runner(model, self.store, budget=self.budget).preflight()
        manifest.save(self.store)
        kind = next((kind for edit in audit.edits for kind in edit.kinds), None)
        if unfinished and audit.rewriter and kind:
            request = rewrite_request(kind, audit.plan.order(audit.cases.cases)[0].tools[0])
            Runner(audit.rewriter, self.store, REWRITER, self.budget).try_out(request)
        return unfinished

    def run(self, models: Sequence[Model]) -> None:
        take_turns(models, self.budget, self._play, self.stops)
        if self.audit.rewriter:
            self.audit.rewriter.close()

    def _play(self, model: Model, budget: Budget) -> None:
        audit = self.audit
        self.stops.pop(model.name, None)
        with closing(self.progress(model.name)) as progress:

            def runner(model: Model, name: str) -> Runner:
                return Runner(model, self.store, name, budget, self.concurrency, progress)

            runners = [runner(model, model.name)]
            if audit.rewriter:
                runners.append(runner(audit.rewriter, REWRITER))
            editor = Rewriter(runners[1]) if audit.rewriter else audit.editor_without_model()
            tools = EditedTools(self.store, audit.edits, editor)
            defence = audit.plan.defence
            defender = Defender(self.store, defence, live=True) if defence else None
            play_all(audit.manifest(), self.store, tools, runners[0], defender, *runners[1:])
        if (error := runners[0].error) and not self.store.has_replies():
            raise error
        for one, whose in zip(runners, ("", "the rewriter: "), strict=False):
            if one.stopped:
                reason = one.stopped if one.stopped == Budget.SPENT else whose + one.stopped
                self.stops[model.name] = Stop(reason, one.error)

    def _has_work(self, model: Model) -> bool:
        audit, store = self.audit, self.store
        if not store.has_replies(model.name):
            return True
        contests = replay(audit.manifest(), store, model.name).contests
        return any(arm.blocked or arm.lost for contest in contests for arm in contest.arms)
