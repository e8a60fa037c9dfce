"""An improvement as a job for the runner, made from its options."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tooltrust.core.errors import FolderTakenError, InputError, nearest
from tooltrust.core.files.unlisted import STUDY_FILES
from tooltrust.core.model import Model, Timed
from tooltrust.core.options import path_of
from tooltrust.core.types import Case, Failure, Message, Reply, Request, digest
from tooltrust.perturbations.rewriter import RewriteError
from tooltrust.runner import Source
from tooltrust.runner.job import Job, Turn, helper_name
from tooltrust.runner.manifest import DOCUMENT, Manifest
from tooltrust.runner.opening import budget_of, open_models
from tooltrust.runner.store import Store
from tooltrust.selection.catalog import Member
from tooltrust.selection.chooser import Chooser
from tooltrust.selection.judge import Outcome
from tooltrust.selection.labels import checked_labels
from tooltrust.selection.reader import GRADED_FIELDS, read_queries
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.ignores import names_tool
from tooltrust.servers.check.texts import description_of
from tooltrust.servers.eval.sides import Sides, load_beside, load_own, sides_of
from tooltrust.servers.improve.brief import Dossier, rewrite_prompt
from tooltrust.servers.improve.candidates import Candidate, Refusal, places_of
from tooltrust.servers.improve.choosing import Waiting, is_waiting
from tooltrust.servers.improve.experiment import Experiment
from tooltrust.servers.improve.options import ImproveOptions
from tooltrust.servers.improve.proposals import read_proposals, read_rewrite
from tooltrust.servers.improve.record import SplitRecord
from tooltrust.servers.improve.savings import find_savings
from tooltrust.servers.improve.split import Split, split

REWRITE_ROOM = 2048


class _ImproveManifest(Manifest):
    """A folder belongs to its servers and outlives any model, since it remembers the split."""

    def folder_name(self) -> str:
        return f"improve-{digest(self.free['servers'])[:6]}"

    def check_fits(self, store: Store) -> None:
        Manifest.check_fits(self._with_earlier_models(store), store)

    def save(self, store: Store) -> None:
        Manifest.save(self._with_earlier_models(store), store)

    def _with_earlier_models(self, store: Store) -> Manifest:
        earlier = (store.document(DOCUMENT) or {}).get("models", {})
        return replace(self, models={**earlier, **self.models})


@dataclass
class Written:
    """A writer's candidates. `failed` has the rewriter's replies that hold none."""

    candidates: list[Candidate] = field(default_factory=list)
    failed: dict[Candidate, Refusal] = field(default_factory=dict)
    errors: list[Failure] = field(default_factory=list)


@dataclass
class ImproveJob(Job):
    """`model` chooses, if there is one. With a `rewriter` alone, that one takes the turn."""

    ALWAYS_WRITES = True

    options: ImproveOptions
    own: Sequence[Server]
    sides: Sides
    cases: Sequence[Case]
    chooser: Chooser
    notes: list[str]
    model: Model | None = None
    rewriter: Model | None = None
    proposals: Sequence[Candidate] = ()
    models: Sequence[Model] = ()

    @property
    def role(self) -> str:
        """The rewriter's replies are filed by its name, so that a folder can try several."""
        return f"rewriter {self.rewriter.name}" if self.rewriter else ""

    def helpers(self) -> Mapping[str, Model]:
        return {self.role: self.rewriter} if self.rewriter else {}

    def manifest(self) -> Manifest:
        models = {self.model.name: self.model.fingerprint} if self.model else {}
        models |= {helper_name(role): model.fingerprint for role, model in self.helpers().items()}
        servers = [server.name for server in self.own]
        return _ImproveManifest("improve", self.command(), {}, {"servers": servers}, models)

    def has_work(self, model: Model, store: Store) -> None:
        return None

    @cached_property
    def folder(self) -> Path:
        return path_of(self.options.out) or Path("runs", self.manifest().folder_name())

    @cached_property
    def record(self) -> SplitRecord:
        return SplitRecord.read(self.folder)

    @cached_property
    def parts(self) -> Split:
        record = self.record
        seed = self.options.seed if record.seed is None else record.seed
        return split(self.cases, seed, record.training, record.held_out)

    @cached_property
    def places(self) -> dict[str, tuple[int, int]]:
        return places_of(self.sides.after, self.own)

    @cached_property
    def members(self) -> dict[str, Member]:
        """The tools on offer, each with its whole description, of which a client may cut some."""
        members = dict(self.sides.after.members)
        for key, (server, at) in self.places.items():
            whole = replace(
                members[key].tool, description=description_of(self.own[server].tools[at])
            )
            members[key] = replace(members[key], tool=whole)
        return members

    @cached_property
    def scope(self) -> dict[str, Member]:
        """The tools that may change. Raises InputError."""
        own, patterns = [self.members[key] for key in self.places], self.options.tool
        for pattern in patterns:
            if not any(names_tool(pattern, member.server, member.name) for member in own):
                hint = nearest(pattern, (member.name for member in own))
                raise InputError(f"--tool {pattern!r} matches no tool of the targets.{hint}")
        return {
            member.key: member
            for member in own
            if any(names_tool(pattern, member.server, member.name) for pattern in patterns or "*")
        }

    def experiment(self, source: Source | None) -> Experiment:
        catalog, shrink = self.sides.after, self.options.shrink
        return Experiment(catalog, self.scope, self.parts, self.chooser, source, shrink)

    def play(self, turn: Turn) -> None:
        self.record.add_split(self.parts, self.options.seed)  # before the rewriter sees any query
        experiment = self.experiment(turn.source if self.model else None)
        with suppress(Waiting):
            written = self.written(experiment, turn.helpers.get(self.role))
            if self.model and self.options.has_writer:
                experiment.test(experiment.choose(written.candidates))

    def written(self, experiment: Experiment, rewriter: Source | None) -> Written:
        """The candidates. Raises Waiting, for the training outcomes that a brief needs too."""
        tools = experiment.to_rewrite()
        if self.options.proposals:
            return Written(list(self.proposals))
        if rewriter is None:
            return Written(list(self.savings()) if self.options.shrink else [])
        written = Written()
        results = rewriter.fetch([self.rewrite_request(tool) for tool in tools])
        for tool, result in zip(tools, results, strict=True):
            try:
                if not isinstance(result, Reply):
                    case = (*tool.missed, *tool.taken, *tool.right)[0].case
                    if is_waiting(unanswered := Outcome(case, answered=False, failure=result)):
                        raise Waiting([unanswered])
                    assert result
                    written.errors.append(result)
                    raise RewriteError(f"the request failed ({result.message[:200]})")
                written.candidates.append(read_rewrite(tool.member, result))
            except RewriteError as error:
                refusal = Refusal("unusable", f"There is no rewrite: {error}.")
                written.failed[Candidate(tool.member, ())] = refusal
        return written

    def rewrite_request(self, tool: Dossier) -> Request:
        # Reasoning models spend part of the allowance before they write.
        room = max(REWRITE_ROOM, self.options.max_tokens or 0)
        prompt = Message("user", rewrite_prompt(tool, self.options.shrink))
        return Request((prompt,), max_tokens=room, is_internal=True)

    def savings(self) -> Iterator[Candidate]:
        """The cuts that need no writer, as one candidate for each tool."""
        whole = self.sides.after.with_tool(*self.scope.values())
        savings = find_savings(whole, self.scope.keys())
        for key in dict.fromkeys(saving.tool for saving in savings):
            own = [saving for saving in savings if saving.tool == key]
            basis = {saving.parameter: saving.reason for saving in own}
            yield Candidate.of(self.scope[key], {s.parameter: s.after for s in own}, basis)

    def command(self) -> str:
        """A URL and a server's arguments may hold keys, so a word stands in for each."""
        options, defaults = self.options, ImproveOptions()
        targets, beside = (
            ["URL" if "://" in str(target) else str(target) for target in options.named(name)]
            for name in ("targets", "beside")
        )
        names = ("queries", "skip_unknown", "rewriter", "proposals", "shrink", "tool", "retriever")
        own = {
            name: value
            for name in (*names, "top", "embedding_model", "orders", "seed", "max_tokens")
            if (value := getattr(options, name)) != getattr(defaults, name)
        }
        own |= {"beside": beside, "start_servers": options.start_servers, "out": options.out}
        flags = options.command_line("improve", own, options.rewriter)
        server = " -- COMMAND" if options.command else ""
        opening = shlex.join(["tooltrust", "improve", *targets])
        return opening + flags.removeprefix("tooltrust improve") + server


def plan_improve(options: ImproveOptions) -> ImproveJob:
    if not (path := path_of(options.queries)):
        raise InputError(
            "improve needs queries. Give --queries FILE, with lines such as"
            ' {"query": "Where is parcel 12?", "tool": "track"}. eval --model drafts some.'
        )
    own = load_own(options)
    sides = sides_of(own, load_beside(options, own))
    cases, notes = read_queries(path, sides.names, not options.skip_unknown, GRADED_FIELDS)
    cases, label_notes = checked_labels(cases, sides.known, path)
    job = ImproveJob(options, own, sides, cases, Chooser.of(options), [*sides.notes, *notes])
    job.notes += label_notes
    _refuse_output_as_target(job)
    if not any(key in job.scope for case in cases for key in case.wanted):
        raise InputError(f"No query in {path} is for a tool that may change. Add some.")
    if proposals := path_of(options.proposals):
        briefs = job.record.briefs(job.parts)
        job.proposals, proposal_notes = read_proposals(proposals, sides.names, job.members, briefs)
        job.notes += proposal_notes
    _open_models(job)
    if not any(case.wanted for case in job.parts.held_out):
        raise InputError(
            f"No query of {path} can be held out. Give each tool at least two that differ in their"
            " words, and ten or more to show a gain. A folder never holds out those that it has"
            " trained on."
        )
    return job


def _refuse_output_as_target(job: ImproveJob) -> None:
    written = {(job.folder / name).resolve() for name in STUDY_FILES["improve"]}
    for server in job.sides.servers:
        if server.file and server.file.resolve() in written:
            raise FolderTakenError(
                f"This run would replace {server.file}, which it reads, and the patch beside it."
                " Apply that patch and name your own server, or copy the file to another folder."
            )


def _open_models(job: ImproveJob) -> None:
    options = job.options
    if options.model:
        (job.model,), job.rewriter = open_models(options, options.rewriter)
    elif options.rewriter:
        (job.rewriter,), _ = open_models(replace(options, model=[options.rewriter]))
    opened = [model for model in (job.model, job.rewriter) if model]
    job.models, job.budget = opened[:1], budget_of(options, opened)
    # The embedded engine writes slowly, so with no labels it stops at the tool's name.
    if isinstance(job.model, Timed) and not any(case.has_labels for case in job.cases):
        job.chooser = replace(job.chooser, choice_only=True)
