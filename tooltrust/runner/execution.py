"""Let a study ask its models, one after another, whatever its store still lacks."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from tooltrust.core.errors import ModelError
from tooltrust.core.model import Model, is_remote
from tooltrust.core.types import Json, Request
from tooltrust.runner import Budget, Progress, Replay, Result, Runner, Source
from tooltrust.runner.manifest import Manifest
from tooltrust.runner.store import Store
from tooltrust.runner.turns import Stop, take_turns


@dataclass(frozen=True)
class Turn:
    """One model's turn. `source` answers from the store, and then from the model.

    `helpers` has a source for each of the job's helpers, by role. A source never raises for a
    spent budget or a refused key: it gives None for whatever it could not ask.
    """

    model: Model
    source: Source
    helpers: Mapping[str, Source]
    store: Store


@dataclass(frozen=True)
class Job:
    """What one command wants done. `command`, `fixed` and `free` are as in `Manifest`.

    `play` asks all that the study needs of one model. It must be safe to call again, and its
    return value is ignored: results are read from the store, with `Replay(name, store)`.
    `helpers` maps a role, such as "judge", to a model that is not under study. Its identity
    becomes a fixed setting, and its replies are filed under `helper_name(role)`.
    """

    study: str
    command: str
    fixed: Json
    free: Json
    models: Sequence[Model]
    play: Callable[[Turn], object]
    helpers: Mapping[str, Model] = field(default_factory=dict)

    def manifest(self) -> Manifest:
        helpers = {
            role: {"model": model.name, "fingerprint": model.fingerprint}
            for role, model in self.helpers.items()
        }
        models = {model.name: model.fingerprint for model in self.models}
        return Manifest(self.study, self.command, self.fixed | helpers, self.free, models)


def helper_name(role: str) -> str:
    return f"({role})"


@dataclass
class Execution:
    """One command's work on a run folder. `stops` is filled as it goes, by model name."""

    job: Job
    store: Store
    budget: Budget = field(default_factory=Budget)
    concurrency: int = 8
    progress: Callable[[str], Progress] = Progress
    stops: dict[str, Stop] = field(default_factory=dict)
    _tried: set[str] = field(default_factory=set, init=False)

    def check(self) -> None:
        """Claim the folder, or raise before any work if it or a new model will not do."""
        job, manifest = self.job, self.job.manifest()
        manifest.check_fits(self.store)
        for model in (*job.models, *job.helpers.values()):
            self.budget.check_price(model)
        new = [model for model in job.models if not self.store.has_replies(model.name)]
        for model in (*new, *job.helpers.values()) if new else ():
            if is_remote(model):
                model.prepare()
        for model in new:
            self._preflight(model, self.budget)
        manifest.save(self.store)

    def run(self) -> None:
        def play(model: Model, budget: Budget) -> None:
            with closing(self.progress(model.name)) as progress:
                self._play(model, budget, progress)

        with ExitStack() as stack:
            for helper in self.job.helpers.values():
                stack.callback(helper.close)
            take_turns(self.job.models, self.budget, play, self.stops)

    def _play(self, model: Model, budget: Budget, progress: Progress) -> None:
        def runner(one: Model, name: str) -> Runner:
            return Runner(one, self.store, name, budget, self.concurrency, progress)

        self.stops.pop(model.name, None)
        own = runner(model, model.name)
        source = _Guarded(model.name, self.store, own, lambda: self._preflight(model, budget))
        helpers = {role: runner(one, helper_name(role)) for role, one in self.job.helpers.items()}
        self.job.play(Turn(model, source, helpers, self.store))

        error = source.refusal or own.error
        if error and not self.store.has_replies():
            raise error
        stops = [Stop(reason, error)] if (reason := str(error or own.stopped or "")) else []
        for role, one in helpers.items():
            if one.stopped:
                whose = "" if one.stopped == Budget.SPENT else f"the {role}: "
                stops.append(Stop(whose + one.stopped, one.error))
        if stops:
            self.stops[model.name] = max(stops, key=lambda stop: stop.error is not None)

    def _preflight(self, model: Model, budget: Budget) -> None:
        if is_remote(model) and model.name not in self._tried:
            self._tried.add(model.name)
            Runner(model, self.store, budget=budget).preflight()


@dataclass
class _Guarded:
    """Tries a server before its first request, so that a finished run needs no server."""

    name: str
    store: Store
    runner: Runner
    preflight: Callable[[], None] | None
    refusal: ModelError | None = None

    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        if self.preflight and not all(self.store.get(self.name, one.key) for one in requests):
            try:
                self.preflight()
            except ModelError as error:
                self.refusal = error
            self.preflight = None
        source = Replay(self.name, self.store) if self.refusal else self.runner
        return source.fetch(requests)
