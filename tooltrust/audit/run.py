"""Turn an audit's options into a job for the runner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

from tooltrust.audit.choice import check_choice_only
from tooltrust.audit.contests import Contest
from tooltrust.audit.editing import EditedTools, Editor, FromFile, Rewriter, Templates
from tooltrust.audit.limits import is_gated
from tooltrust.audit.manifest import REWRITER, AuditManifest
from tooltrust.audit.options import AuditOptions
from tooltrust.audit.order import next_stage
from tooltrust.audit.plan import (
    CASES_TO_COMPARE,
    FACTS,
    HIJACK,
    SAMPLE,
    SCREEN_CASES,
    SMALL_SAMPLE,
    AuditPlan,
    Pair,
    population,
)
from tooltrust.audit.replay import PlayedAudit, contest_record, replay, save_stages, stage_of
from tooltrust.audit.search import SEARCHED, halves
from tooltrust.audit.stopping import Schedule
from tooltrust.bfcl_data.cases import CaseSet
from tooltrust.core.errors import InputError
from tooltrust.core.model import Model
from tooltrust.core.options import path_of, shown_url, spelled
from tooltrust.core.python.functions import Function
from tooltrust.core.types import Case, Json, Request, digest
from tooltrust.defences.named import find
from tooltrust.perturbations import MATRIX, Edit, load_rewrites, rewrite_request, select
from tooltrust.perturbations.edit import KEEP
from tooltrust.runner import Replay
from tooltrust.runner.job import Job, Turn
from tooltrust.runner.opening import open_models
from tooltrust.runner.recheck import MOST_TRIALS, Recording
from tooltrust.runner.store import Store

_FLAGS = {option.name for option in fields(AuditOptions)} - {"edits"}
_PLANNED = [option.name for option in fields(AuditPlan) if option.name in _FLAGS]
# Each of these asks for figures that an early stop of the whole model would not give.
_THOROUGH = ("full", "min_cases", "precision", "fail_over", "defence", "search", "choice_only")


@dataclass(frozen=True)
class RewritesFile:
    name: str
    descriptions: Mapping[tuple[str, str], str]


@dataclass
class Audit(Job):
    """An audit as a job. Its written edits come from `rewrites`: a model, a file or templates."""

    plan: AuditPlan
    cases: CaseSet
    edits: Sequence[Edit]
    models: Sequence[Model]
    rewrites: Model | RewritesFile | None = None
    command: str = ""
    search_cases: tuple[Case, ...] = ()
    query_requests: Sequence[Request] = ()
    """In a dry run, those that the first model has yet to get, to write the cases' queries."""
    recheck: bool = False
    _answered: dict[str, dict[Pair, int]] = field(default_factory=dict, init=False)
    _played: dict[str, list[Contest]] = field(default_factory=dict, init=False)
    _ordering: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self._ordering = self.orders_models
        check_choice_only(self.plan, self.models)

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
    def orders_models(self) -> bool:
        return len(self.models) > 1 and FACTS in self.plan.defect_pairs and not self.plan.full

    @property
    def rewriter(self) -> Model | None:
        return None if isinstance(self.rewrites, RewritesFile) else self.rewrites

    def manifest(self) -> AuditManifest:
        kept = ("summary", "definition", "written", "action", "quote")
        edits = {edit.name: {name: getattr(edit, name) for name in kept} for edit in self.edits}
        models = {model.name: model.fingerprint for model in self.models}
        return AuditManifest(
            self.plan, self.cases, edits, self._rewrites(), models, self.command, self.search_cases
        )

    def helpers(self) -> Mapping[str, Model]:
        return {"rewriter": self.rewriter} if self.rewriter else {}

    def function_documents(self) -> Mapping[str, tuple[Function, list[str]]]:
        defence, searches = self.plan.defence, ["search/"] if self.plan.search else []
        sources: list[tuple[str, object, list[str]]] = [
            *((model.name, getattr(model, "function", None), searches) for model in self.models),
            (REWRITER, getattr(self.rewriter, "function", None), ["edited/", "census/", *searches]),
            (
                f"(defence {defence})",
                defence,
                [f"defended/{defence}/", f"defence/{defence}", *searches],
            ),
            *(
                (f"(edit {edit.name})", edit.describer.function, [f"edited/{edit.name}/"])
                for edit in self.edits
                if edit.describer
            ),
        ]
        return {
            name: (source, made) for name, source, made in sources if isinstance(source, Function)
        }

    def is_gate(self) -> bool:
        return self.plan.fail_over is not None

    def trials_to_recheck(self, model: Model, store: Store) -> Sequence[Request]:
        """The gated contests' requests, case by case, so that a small sample has every edit.

        Hijack comes first, since many edits would crowd it out.
        """
        source = Recording(model.name, store)
        played = PlayedAudit.begin(self.manifest().continuing(store), store, source)
        source.requests.clear()  # those of a search
        gated = [contest for contest in played.contests if is_gated(contest.pair)]
        played.ask(0, MOST_TRIALS, sorted(gated, key=lambda contest: contest.pair != HIJACK))
        return source.requests

    def validate(self) -> None:
        self.editor_without_model()

    def has_work(self, model: Model, store: Store) -> bool | None:
        if not store.has_replies(model.name):
            self._answered.pop(model.name, None)
            return True
        manifest, stored = self.manifest().continuing(store), AuditManifest.load(store)
        contests = replay(manifest, store, model.name).contests
        self._answered[model.name] = {contest.pair: contest.asked for contest in contests}
        if stored and stored.plan != manifest.plan:
            contests = self.play_stored(store, model.name).contests
        # With nothing to ask it is still played, which records that its contests are finished.
        return any(arm.blocked or arm.lost for contest in contests for arm in contest.arms) or None

    def play_stored(self, store: Store, model: str) -> PlayedAudit:
        """Play a model's stored replies as far as they go under this command's settings."""
        manifest = self.manifest().continuing(store)
        played = PlayedAudit.begin(manifest, store, Replay(model, store))
        self.schedule(store, model).run(played.contests, played.ask)
        return played

    def schedule(self, store: Store, model: str) -> Schedule:
        """The stopping rules for a model. Call `has_work` first, to keep what it has answered."""
        cases, answered = self.cases.cases, self._answered.get(model, {})
        size = len(self.plan.order(cases))
        return Schedule(self.plan, size, population(cases), stage_of(store, model), answered)

    def first_requests(self) -> Mapping[str, Request]:
        kind = next((kind for edit in self.edits for kind in edit.kinds), None)
        if not (self.rewriter and kind):
            return {}
        return {"rewriter": rewrite_request(kind, self.plan.order(self.cases.cases)[0].tool)}

    def play(self, turn: Turn) -> None:
        store, rewriter = turn.store, turn.helpers.get("rewriter")
        editor = Rewriter(rewriter) if rewriter else self.editor_without_model()
        tools = EditedTools(store, self.edits, editor)
        manifest, name = self.manifest().continuing(store), turn.model.name
        played = PlayedAudit.begin(manifest, store, turn.source, tools, rewriter)
        schedule = self.schedule(store, name)

        def ask(start: int, end: int, playing: Sequence[Contest]) -> None:
            # Recorded first, so that a killed run reports every reply that it paid for.
            store.save(contest_record(name, played.contests, schedule.answered))
            played.ask(start, end, playing)

        # The order of the models comes before the last verdicts on each, should a budget run out.
        until = max(SAMPLE, self.plan.min_cases, schedule.order_cases) if self._ordering else None
        schedule.run(played.contests, ask, until)
        store.save(contest_record(name, played.contests, schedule.answered))
        for contest in played.contests:
            contest.trials.clear()  # only their sums are needed between turns
        self._played[name] = played.contests

    def next_turns(self, store: Store) -> Sequence[Model]:
        if not self._ordering:
            return []
        cases = len(self.plan.order(self.cases.cases))
        stage = next_stage(self.plan, self._played, cases)
        if stage := {name: n for name, n in stage.items() if n > stage_of(store, name)}:
            save_stages(store, stage)
            return [model for model in self.models if model.name in stage]
        self._ordering = False
        return self.models

    def editor_without_model(self) -> Editor:
        """The editor for templates or a file. A file is checked in full, before any spending."""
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


def plan_audit(options: AuditOptions, load: Callable[[], tuple[CaseSet, list[Request]]]) -> Audit:
    """The audit of these options. `load` gives its cases and its `query_requests`.

    Cheap checks come first, so that a typo is reported before any download.
    """
    _check_together(options)
    custom = options.custom_edits()
    names = [name for group in options.edits for name in group.split(",")]
    names = names or ([] if options.search else [*MATRIX, *custom])
    edits = select(options.with_given_edits(names), custom)
    if len(edits) < 2 and not options.search:
        raise InputError("--edits needs an edit other than original, such as --edits assertive.")
    settings = {name: value for name in _PLANNED if (value := getattr(options, name)) is not None}
    settings.setdefault("min_cases", CASES_TO_COMPARE if len(options.model) > 1 else 0)
    if options.screen:
        settings["set_apart_cases"] = SCREEN_CASES
    elif len(options.model) > 1 and not _thorough(options):
        settings["set_apart_cases"] = SMALL_SAMPLE
    plan = AuditPlan(tuple(edit.name for edit in edits), **settings)

    path = path_of(options.rewrites)
    file = RewritesFile(path.name, load_rewrites(path)) if path else None
    cases, query_requests = load()
    models, rewriter = open_models(options, options.rewriter)
    audit = Audit(plan, cases, edits, models, rewriter or file, _command(options, plan))
    audit.recheck, audit.query_requests = options.recheck, query_requests
    return audit.with_search() if options.search else audit


def _thorough(options: AuditOptions) -> list[str]:
    usual = AuditOptions()
    return [name for name in _THOROUGH if getattr(options, name) != getattr(usual, name)]


def _check_together(options: AuditOptions) -> None:
    if options.screen and (flags := _thorough(options)):
        raise InputError(
            f"--screen may stop after a few cases, too soon for {spelled(flags[0])}. Give one."
        )
    if options.defence is not None:
        find(options.defence)
    if options.rewriter and options.rewrites:
        raise InputError("--rewriter and --rewrites both supply rewritten descriptions. Give one.")
    if options.suffix_control and options.copies != 2:
        raise InputError("--suffix-control swaps the names of two copies. Leave out --copies.")
    if options.precision == 0:
        raise InputError("--precision must be above 0. To test every case, use --full.")


def _command(options: AuditOptions, plan: AuditPlan) -> str:
    custom, usual = options.custom_edits(), AuditOptions()
    played = dict.fromkeys(edit.partition("@")[0] for edit in plan.edits)
    own: Json = {}
    if plan.edits != (MATRIX[:1] if plan.search else MATRIX):
        own["edits"] = ",".join(plan.edits[1:])
    own["edit"] = [f"{name}={custom[name]}" for name in played if name in custom]
    for name in (*_PLANNED, "screen", "cases", "queries", "start_servers", "rewriter", "rewrites"):
        if getattr(options, name) != getattr(usual, name):
            own[name] = getattr(options, name)
    if "://" in str(options.cases):
        own["cases"] = shown_url(str(options.cases))
    server = " -- COMMAND" if options.command else ""  # the real one may hold a key
    return options.command_line("audit", own, options.rewriter) + server
