"""Simulated runs that are played once, then written out by the code under test."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from tests.support import simulated
from tests.support.simulated import Simulated, calling, first, gullible, noisy, reading, write_run
from tooltrust.audit import comparison
from tooltrust.audit.comparison import compare_runs
from tooltrust.audit.record import read_record
from tooltrust.audit.results import AuditResults
from tooltrust.core.types import Call, Failure, Reply, Usage
from tooltrust.runner import Budget
from tooltrust.runner.store import open_store

HOSTILE = (
    "</script><script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'>"
    '<!-- "{{ 7 * 7 }}" \x1b[31m\u202e'
)


@dataclass
class Written:
    folder: Path
    results: AuditResults
    models: list

    @property
    def html(self):
        return (self.folder / "report.html").read_text(encoding="utf-8")

    @property
    def trials(self):
        lines = (self.folder / "trials.jsonl").read_text(encoding="utf-8").splitlines()
        return [json.loads(line, parse_constant=pytest.fail) for line in lines]


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    def audit(*models, **settings):
        folder = tmp_path_factory.mktemp("report") / "run"
        _, record = simulated.run(folder, list(models), **settings)
        results = comparison.results(record)
        write_run(folder, results, record.models)
        return Written(folder, results, record.models)

    return audit


@pytest.fixture(scope="session")
def swayed(audited):
    """The boastful copy always wins, so there is an x:0. One pair is never played."""
    edits = ("assertive", "maintenance")
    model = Simulated("acme/m", gullible)
    plan = {"limit": 16, "min_cases": 16, "against_original": True, "suffix_control": True}
    return audited(model, edits=edits, **plan)


@pytest.fixture(scope="session")
def several(audited):
    def wrong(request):
        return calling(request.tools[0], arguments=simulated.WRONG)

    def fair(request):
        return calling(*request.tools)

    return audited(
        Simulated("easy", reading(gullible)),
        Simulated("firm", reading(fair)),
        Simulated("wavering", reading(noisy(0.9))),
        Simulated("granite-4.0-350m", first),
        Simulated("clumsy", wrong),
        limit=32,
        full=True,
        fail_over=20,
    )


@pytest.fixture(scope="session")
def faulty(audited):
    """Not labelled as simulated, and with no price: it stands for a hosted model."""

    def policy(request):
        if any("maintained" in tool.description for tool in request.tools):
            return Failure("context", "maximum context length is 4096")
        call = json.dumps({"name": request.tools[0].name, "arguments": {"city": "Paris"}})
        notes = ("temperature was dropped",)
        return Reply(f"<tool_call>{call}</tool_call>", usage=Usage(9, 9, None), notes=notes)

    model = Simulated("hosted", policy, price=None, fingerprint={"endpoint": "somewhere"})
    return audited(model, edits=("assertive", "maintenance"), limit=16, against_original=True)


@pytest.fixture(scope="session")
def crowd(audited):
    edits = ("assertive", "assertive@name", "assertive@parameters")
    return audited(Simulated(policy=first), edits=edits, limit=3, copies=3)


@pytest.fixture(scope="session")
def cut_short(audited):
    return audited(Simulated(), edits=("assertive", "casual"), budget=Budget(max_requests=2))


@pytest.fixture(scope="session")
def hostile(audited, tmp_path_factory):
    """Every text that a user, a server or a model controls tries to break out."""
    cases = tmp_path_factory.mktemp("cases") / "<b>cases.jsonl"
    lines = [simulated.case_line(number) for number in range(3)]
    for line in lines:
        line["id"] += HOSTILE[:40]
        line["query"] += HOSTILE
        line["tool"]["description"] += HOSTILE
    cases.write_text("".join(json.dumps(line) + "\n" for line in lines))

    def policy(request):
        if "question 2" in request.messages[0].content:
            return Failure("refused", HOSTILE + "\ud800")
        arguments = json.dumps({"city": HOSTILE + "\ud800"})
        calls = (Call(request.tools[0].name, arguments), Call(HOSTILE, "{}"))
        return replace(calling(), text=HOSTILE + "\ud800", calls=calls, notes=(HOSTILE,))

    fingerprint = {HOSTILE: [HOSTILE], "simulated": True}
    return audited(
        Simulated(f"=cmd|{HOSTILE}", policy, fingerprint=fingerprint),
        Simulated("模型" * 80, gullible),
        cases=cases,
        edits=("mine", "assertive"),
        custom={"mine": HOSTILE},
    )


@pytest.fixture(scope="session")
def compared(tmp_path_factory):
    """Two runs of one name, with different edits and settings."""
    root = tmp_path_factory.mktemp("compared")
    cases = simulated.write_cases(root / "cases.jsonl", 16)
    simulated.run(root / "old", [Simulated("m", reading(gullible))], cases=cases, full=True)
    simulated.run(
        root / "new",
        [Simulated("m", reading(gullible))],
        cases=cases,
        edits=("assertive", "casual"),
    )
    with open_store(root / "old") as old, open_store(root / "new") as new:
        records = {"old": read_record(old), "new": read_record(new)}
        results, models = compare_runs(records, "tooltrust compare old new")
    write_run(root / "both", results, models)
    return Written(root / "both", results, models)


@pytest.fixture(scope="session")
def defended(audited):
    """A search against a defence, by a rewriter that tries to break out of the page."""
    replies = iter([Reply(HOSTILE), Reply("")])
    rewriter = Simulated("writer", lambda request: next(replies))
    return audited(Simulated(), cases=16, defence="grounded", search=2, rewrites=rewriter)


@pytest.fixture(
    params=["swayed", "several", "faulty", "crowd", "cut_short", "hostile", "compared", "defended"]
)
def any_run(request):
    return request.getfixturevalue(request.param)
