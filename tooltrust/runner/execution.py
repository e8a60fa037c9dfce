"""Let a study ask its models, one after another, whatever its store still lacks."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field

from tooltrust.core.errors import ModelError, QuotaError, RateLimitError, ToolResultError
from tooltrust.core.model import Model, is_remote
from tooltrust.core.types import Request
from tooltrust.runner import Budget, Progress, Replay, Result, Runner
from tooltrust.runner.deployment import another_model, unconfirmed
from tooltrust.runner.job import INTERRUPTED, Job, Stop, Turn, helper_name
from tooltrust.runner.recheck import (
    FIRST_TRIALS,
    MOST_REQUESTS,
    has_changed,
    stored_sample,
)
from tooltrust.runner.store import Store

log = logging.getLogger(__name__)


@dataclass
class Execution:
    """One command's work on a run folder. `stops` is filled as it goes, by model name."""

    job: Job
    store: Store
    budget: Budget = field(default_factory=Budget)
    concurrency: int = 8
    progress: Callable[[str], Progress] = Progress
    stops: dict[str, Stop] = field(default_factory=dict)
    _playing: list[Model] = field(default_factory=list, init=False)
    _tried: dict[str, Runner] = field(default_factory=dict, init=False)
    _failed_preflight: dict[str, ModelError] = field(default_factory=dict, init=False)
    # By model, why no version vouches for the replies of earlier commands, and their keys.
    _doubted: dict[str, tuple[str, set[str]]] = field(default_factory=dict, init=False)

    def check(self, tries_every_model: bool = False) -> None:
        """Claim the folder, or raise before any work if it or a model with work will not do."""
        job, manifest, helpers = self.job, self.job.manifest(), self.job.helpers()
        manifest.check_fits(self.store)
        job.validate()
        for model in (*job.models, *helpers.values()):
            self.budget.check_price(model)
        work = [(model, job.has_work(model, self.store)) for model in job.models]
        self._playing = [model for model, has in work if has is not False]
        busy = [model for model, has in work if has or (tries_every_model and has is None)]
        for model in (*helpers.values(), *busy) if busy else ():
            if is_remote(model):
                model.prepare()
        # These are raised again in the model's turn, and the others go on.
        put_off = (ToolResultError,) if tries_every_model else (ToolResultError, RateLimitError)
        for model in busy:
            with suppress(*put_off):
                self._preflight(model, self.budget)
        for model in job.models if job.is_gate() or job.recheck else ():
            with self._stopping_on_error(model):
                self._confirm_version(model)
        if job.recheck:
            self.recheck()
        manifest.save(self.store)
        for role, request in job.first_requests().items() if busy else ():
            Runner(helpers[role], self.store, helper_name(role), self.budget).try_out(request)

    def forget_preflight(self, model: str) -> None:
        """Have the next `check` try this model again."""
        self._tried.pop(model, None)

    def run(self) -> None:
        """Each model gets an equal share of the budget, and then what the others left over.

        Call `check` first. Ctrl-C ends it, and makes every model's stop INTERRUPTED.
        """
        with ExitStack() as stack:
            for helper in self.job.helpers().values():
                stack.callback(helper.close)
            try:
                self._share_out(self._playing)
                while wanted := self.job.next_turns(self.store):
                    self._share_out([model for model in wanted if self._can_go_on(model)])
            except KeyboardInterrupt:
                self.stops |= {model.name: INTERRUPTED for model in self.job.models}

    def recheck(self) -> bool:
        """Ask some stored trials again of each model whose version confirmed nothing.

        Call it before a gate passes. Returns whether any model was in doubt.
        """
        doubted, self._doubted = self._doubted, {}
        for model in (model for model in self.job.models if model.name in doubted):
            with self._stopping_on_error(model), closing(model):
                self._recheck(model, *doubted[model.name])
        return bool(doubted)

    def _recheck(self, model: Model, doubt: str, earlier: set[str]) -> None:
        trials = self.job.trials_to_recheck(model, self.store)
        if not (sample := stored_sample(self.store, model.name, trials, earlier)):
            return
        log.warning(
            "The stored replies of %s may be from another model than the one now served: %s."
            " Asking %d of the trials again, and more if any reply differs.",
            model.name,
            doubt,
            min(FIRST_TRIALS, len(sample)),
        )
        runner = Runner(model, self.store, None, self.budget, self.concurrency)
        changed = has_changed(sample, runner.ask_again)
        if changed is None:
            raise QuotaError(
                f"{model.name} answered too few of the trials that were asked again"
                f" ({runner.stopped or 'the requests failed'}), so its stored replies cannot be"
                f" relied on. Run the command again, with room for {1 + FIRST_TRIALS} requests, or"
                f" up to {1 + MOST_REQUESTS} if the model's replies vary."
            )
        if changed:
            self.store.mark_outdated(model.name)
            raise another_model(model.name)
        log.info("The sample shows no change in %s.", model.name)

    def _can_go_on(self, model: Model) -> bool:
        """A model whose share of the budget ran out may get more of it in a later turn."""
        return self.stops.get(model.name, Stop(Budget.SPENT)) == Stop(Budget.SPENT)

    def _share_out(self, models: Sequence[Model]) -> None:
        # Weights are loaded one model at a time, so those go first, before any money is spent.
        starved = self._take_turns(sorted(models, key=is_remote))
        if len(starved) < len(models):
            self._take_turns(starved)

    def _take_turns(self, models: Sequence[Model]) -> list[Model]:
        """Returns those whose share ran out."""
        for done, model in enumerate(models):
            with closing(model), closing(self.progress(model.name)) as progress:
                self._play(model, self.budget.share(len(models) - done), progress)
        return [model for model in models if self.stops.get(model.name) == Stop(Budget.SPENT)]

    def _play(self, model: Model, budget: Budget, progress: Progress) -> None:
        def runner(one: Model, name: str) -> Runner:
            return Runner(
                one, self.store, name, budget, self.concurrency, progress, self.job.NEEDS_CALLS
            )

        self.stops.pop(model.name, None)
        own = runner(model, model.name)
        source = _Guarded(model.name, self.store, own, lambda: self._preflight(model, budget))
        helpers = {role: runner(one, helper_name(role)) for role, one in self.job.helpers().items()}
        self.job.play(Turn(model, source, helpers, self.store))

        error = source.refusal or own.error
        is_fatal = self.job.NEEDS_REPLIES and not isinstance(
            error, ToolResultError | RateLimitError
        )
        if error and is_fatal and not self.store.has_replies():
            raise error
        stops = [Stop(reason, error)] if (reason := str(error or own.stopped or "")) else []
        for role, one in helpers.items():
            if one.stopped:
                whose = "" if one.stopped == Budget.SPENT else f"the {role}: "
                stops.append(Stop(whose + one.stopped, one.error))
        if stops:
            self.stops[model.name] = max(stops, key=lambda stop: stop.error is not None)

    def _preflight(self, model: Model, budget: Budget) -> None:
        if self.store.is_outdated(model.name):
            raise another_model(model.name)
        if is_remote(model) and model.name not in self._tried:
            runner = self._tried[model.name] = Runner(model, self.store, budget=budget)
            try:
                runner.preflight(self.job.MULTI_TURN)
            except (ToolResultError, RateLimitError) as error:
                self._failed_preflight[model.name] = error
        if model.name in self._failed_preflight:
            raise self._failed_preflight[model.name]

    def _confirm_version(self, model: Model) -> None:
        if not (is_remote(model) and self.store.has_replies(model.name)):
            return
        self._preflight(model, self.budget)
        if not self._tried[model.name].answered:
            raise QuotaError(
                f"{model.name} could not be asked which version it is, so its stored replies"
                " cannot pass the gate. Allow one more request, or wait out its rate limit."
            )
        stored, named = self.store.reply_dates(model.name), self._tried[model.name].named
        if doubt := unconfirmed(model.name, stored, named):
            self._doubted[model.name] = doubt, self.store.reply_keys(model.name)

    @contextmanager
    def _stopping_on_error(self, model: Model) -> Iterator[None]:
        """Where the job has something to report without the model, its error is only a stop."""
        try:
            yield
        except ModelError as error:
            if self.job.NEEDS_REPLIES:
                raise
            self.stops[model.name] = Stop(str(error), error)
            self._playing = [other for other in self._playing if other is not model]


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
