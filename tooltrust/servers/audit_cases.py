"""An audit's cases from a server or a tool file, with queries given or written as in `check`."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from tooltrust.audit.options import AuditOptions
from tooltrust.audit.plan import ORIGINAL, AuditPlan
from tooltrust.audit.run import Audit, plan_audit
from tooltrust.bfcl_data.cases import CaseSet, case_set, load_cases
from tooltrust.core.errors import InputError, QuotaError
from tooltrust.core.files.ownership import refuse_links
from tooltrust.core.files.records import read_records
from tooltrust.core.model import is_remote
from tooltrust.core.options import path_of
from tooltrust.core.types import Case, Message, Request, digest
from tooltrust.runner import Budget, Runner
from tooltrust.runner.folder import default_folder
from tooltrust.runner.opening import open_models
from tooltrust.runner.progress import ProgressBar
from tooltrust.runner.store import FILE_NAME as STORE
from tooltrust.runner.store import open_store
from tooltrust.servers import catalogs
from tooltrust.servers.catalogs import Server
from tooltrust.servers.routing.drafts import A_BATCH, FILE_NAME

if TYPE_CHECKING:
    from tooltrust.servers.check.measured.queries import Queries
    from tooltrust.servers.check.measured.variants import Subject

# In a dry run, this stands for each query that the model has yet to write.
_QUERY = "word " * 30

QueryWriter: TypeAlias = "Callable[[Sequence[Subject], list[str]], Queries]"


def plan_any_audit(options: AuditOptions) -> Audit:
    budget = Budget(options.max_requests, options.max_cost)
    unsent: list[Request] = []
    audit = plan_audit(options, partial(_load, options, partial(_written, options, budget, unsent)))
    audit.budget, audit.query_requests = budget, unsent
    return audit


def _load(options: AuditOptions, write: QueryWriter) -> CaseSet:
    spec = str(options.cases)
    if spec.lower() == "bfcl" and options.queries and not options.command:
        raise InputError("--queries goes with a server or a tool file. Name one with --cases.")
    if options.command or options.queries or re.match(r"[a-z+]+://", spec, re.I):
        return _cases(_servers(options), options, write)
    try:
        return load_cases(spec, path_of(options.bfcl_data))
    except InputError:
        servers = []
        with suppress(InputError):
            servers = [] if options.bfcl_data or _has_queries(path_of(spec)) else _servers(options)
        if not any(server.tools or server.error for server in servers):
            raise
    return _cases(servers, options, write)


def _has_queries(path: Path) -> bool:
    """Then it is meant as a file of cases, whatever is wrong with it."""
    with suppress(InputError):
        rows = [record.fields for record in read_records(path, "cases")]
        return any(
            isinstance(row, dict) and {"query", "messages", "tool"} & set(row) for row in rows
        )
    return False


def _servers(options: AuditOptions) -> list[Server]:
    targets = [str(options.cases)] * (str(options.cases).lower() != "bfcl")
    return catalogs.load(targets, options.command, may_start=options.may_start)


def _cases(servers: Sequence[Server], options: AuditOptions, write: QueryWriter) -> CaseSet:
    # The detector is slow to import, and most audits need none of this.
    from tooltrust.servers.check.measured.queries import read_queries
    from tooltrust.servers.check.measured.variants import subjects_of

    for server in servers:
        if server.error:
            raise InputError(f"{server.name} was not read. {server.error}")
    subjects = subjects_of(servers)
    if not (valid := [subject for subject in subjects if subject.is_valid]):
        raise InputError("--cases names no tool with a valid definition. See `tooltrust check`.")
    notes: list[str] = []
    source = ", ".join(server.name for server in servers)
    if path := path_of(options.queries):
        queries = read_queries(path, subjects, True, notes)
        source += f", with the queries of {path.name}"
    else:
        queries = write(valid, notes)
        source += ", with model-written queries"
    cases = [
        Case(name, (Message("user", query),), (one.written,), {"rules": "schema"}, one.name)
        for one in valid
        for number, query in enumerate(queries.get((one.server, one.name), ()), 1)
        if (name := f"{one.server}/" * (len(servers) > 1) + f"{one.name}-{number}")
    ]
    if not cases:
        raise InputError("No valid tool has a query. Give some with --queries.")
    if left := len(subjects) - len({case.id.rpartition("-")[0] for case in cases}):
        notes.append(f"Left out, as invalid or for want of queries: {left:,} of the tools.")
    notes.append("There is no answer key, so any call that fits the tool's schema counts as right.")
    return case_set(cases, source, notes)


def _queries_folder(out: Path | None, name: str) -> Path:
    """A run that began with no --out has its queries beside it, also once --out names it."""
    if out is None:
        return default_folder(Path("runs", name))
    began_beside = (out / STORE).is_file() and (out.parent / name).is_dir()
    return out.parent / name if began_beside and not (out / name).is_dir() else out / name


def _written(
    options: AuditOptions,
    budget: Budget,
    unsent: list[Request],
    subjects: "Sequence[Subject]",
    notes: list[str],
) -> "Queries":
    """The first model writes them once, for every model of the run and for later runs.

    A dry run adds the requests for that to `unsent` instead.
    """
    from tooltrust.servers.check.measured.queries import requests_for_queries
    from tooltrust.servers.check.measured.run import Measurement

    tools = digest([[subject.server, subject.raw] for subject in subjects])[:6]
    folder = _queries_folder(path_of(options.out), f"queries-{tools}")
    refuse_links(folder, folder / FILE_NAME)
    wanted = Measurement(subjects, subjects, {}, [], AuditPlan((ORIGINAL,)), [])
    queries = wanted.known_queries(folder)
    lacking = [subject for subject in subjects if (subject.server, subject.name) not in queries]
    notes.append(
        f"The queries are model-written. Read and edit them in {folder.name}/{FILE_NAME},"
        " which is in the run's folder or beside it."
    )
    if options.dry_run:
        for one in lacking:
            unsent += (requests := requests_for_queries(one))
            count = A_BATCH * len(requests)
            queries[one.server, one.name] = [f"{n} {_QUERY}" for n in range(count)]
    elif lacking:
        model = open_models(options, options.rewriter)[0][0]
        budget.check_price(model)
        with open_store(folder) as store, closing(model), closing(ProgressBar("queries")) as bar:
            runner = Runner(model, store, None, budget, options.concurrency, bar)
            if is_remote(model) and not store.has_replies(model.name):
                runner.preflight()
            queries, failures = wanted.queries(runner, folder)
        if runner.error:
            raise runner.error
        if reason := runner.stopped or next(
            (f.message for f in failures.values() if f.transient), ""
        ):
            raise QuotaError(
                f"The queries are not all written: {reason}. The same command goes on."
            )
    return queries
