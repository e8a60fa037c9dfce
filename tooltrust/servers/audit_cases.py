"""Make an audit's cases from the tools of a server or a file, with given or drafted queries."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tooltrust.audit.options import AuditOptions
from tooltrust.bfcl_data.cases import CaseSet, case_set
from tooltrust.core.errors import InputError, QuotaError
from tooltrust.core.files.ownership import refuse_links
from tooltrust.core.model import Model
from tooltrust.core.options import path_of
from tooltrust.core.types import Failure, Request, digest
from tooltrust.runner import Budget
from tooltrust.runner.execution import Execution
from tooltrust.runner.folder import default_folder
from tooltrust.runner.job import INTERRUPTED, FolderClaim, Job, Turn
from tooltrust.runner.opening import open_models
from tooltrust.runner.progress import ProgressBar
from tooltrust.runner.renewal import check_with_functions
from tooltrust.runner.store import FILE_NAME as STORE
from tooltrust.runner.store import Store, open_store
from tooltrust.selection.catalog import Member
from tooltrust.selection.drafter import DRAFTS, Drafter
from tooltrust.selection.names import ToolNames
from tooltrust.selection.reader import read_own_queries
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.measured.queries import read_drafts, undrafted
from tooltrust.servers.check.measured.variants import subjects_of

log = logging.getLogger(__name__)


class _AnyModel:
    """The claim on a folder of drafts, which any model may add to."""

    def folder_name(self) -> str:
        return "queries"

    def check_fits(self, store: Store) -> None: ...

    def save(self, store: Store) -> None: ...


@dataclass
class _Drafting(Job):
    """The drafting of an audit's queries.

    It has a folder of its own, because an audit's folder is named after its cases, and because
    audits of other models must get the same queries.
    """

    NEEDS_CALLS = False

    models: Sequence[Model]
    members: Sequence[Member]
    failures: dict[str, Failure] = field(default_factory=dict)

    def manifest(self) -> FolderClaim:
        return _AnyModel()

    def play(self, turn: Turn) -> None:
        self.failures = Drafter().draft(self.members, turn.source, turn.store.folder)


def server_cases(
    servers: Sequence[Server], options: AuditOptions, budget: Budget
) -> tuple[CaseSet, list[Request]]:
    """The cases, and in a dry run the requests with which the first model would draft them."""
    for server in servers:
        if server.error:
            raise InputError(f"{server.name} was not read. {server.error}")
    subjects, unsent = subjects_of(servers), []
    if not (valid := [subject for subject in subjects if subject.is_valid]):
        raise InputError("--cases names no tool with a valid definition. See `tooltrust check`.")
    log.info(
        "An audit offers only %s copies of one tool at a time, never the rest of the catalogue. To"
        " see what one tool can take from another, run `tooltrust rivals` on the same target.",
        "two" if options.copies == 2 else options.copies,
    )
    source = ", ".join(server.name for server in servers)
    if path := path_of(options.queries):
        queries, notes = read_own_queries(path, ToolNames(subjects))
        source += f", with the queries of {path.name}"
    else:
        tools = digest([[subject.server, subject.raw] for subject in valid])[:6]
        folder = _drafts_folder(path_of(options.out), f"queries-{tools}")
        refuse_links(folder, folder / DRAFTS)
        members = undrafted(valid, read_drafts(folder, valid))
        if members and not options.dry_run:
            _draft(members, folder, options, budget)
        queries = read_drafts(folder, valid)
        if options.dry_run:
            unsent = Drafter().requests(members)
            queries |= {member.key: Drafter().placeholders(member) for member in members}
        source += ", with model-written queries"
        notes = [
            f"The queries are model-written. Read and edit them in {folder.name}/{DRAFTS},"
            " which is in the run's folder or beside it."
        ]
    cases = [
        replace(
            case,
            id=f"{subject.key if len(servers) > 1 else subject.name}-{number}",
            right=(subject.name,),
            rules="schema",
            tools=(subject.written,),
        )
        for subject in valid
        for number, case in enumerate(queries.get(subject.key, ()), 1)
    ]
    if not cases:
        raise InputError("No valid tool has a query. Give some with --queries.")
    if left := len(subjects) - sum(subject.key in queries for subject in valid):
        notes.append(f"Left out, as invalid or for want of queries: {left:,} of the tools.")
    notes.append("There is no answer key, so any call that fits the tool's schema counts as right.")
    return case_set(cases, source, notes), unsent


def _drafts_folder(out: Path | None, name: str) -> Path:
    """Where the drafts are. A run that began with no --out keeps them beside its folder."""
    if out is None:
        return default_folder(Path("runs", name))
    began_beside = (out / STORE).is_file() and (out.parent / name).is_dir()
    return out.parent / name if began_beside and not (out / name).is_dir() else out / name


def _draft(members: Sequence[Member], folder: Path, options: AuditOptions, budget: Budget) -> None:
    job = _Drafting(open_models(options, options.rewriter)[0][:1], members)
    with open_store(folder) as store:
        execution = Execution(job, store, budget, options.concurrency, ProgressBar)
        check_with_functions(execution)
        execution.run()
    reasons = [failure.message for failure in job.failures.values() if failure.transient]
    for stop in execution.stops.values():
        if stop == INTERRUPTED:
            raise KeyboardInterrupt
        if stop.error:
            raise stop.error
        reasons = [stop.reason]
    if reasons:
        raise QuotaError(
            f"The queries are not all written: {reasons[0]}. The same command goes on."
        )
