"""A simulated model, and a way to audit it in this process."""

import json
import math
from dataclasses import dataclass, field, replace

from tooltrust.audit.comparison import results
from tooltrust.audit.plan import AuditPlan
from tooltrust.audit.record import read_record
from tooltrust.audit.run import Audit
from tooltrust.core.model import Price
from tooltrust.core.types import Call, Failure, Reply, Usage, digest
from tooltrust.perturbations import select
from tooltrust.runner import Budget
from tooltrust.runner.execution import Execution
from tooltrust.runner.folder import write_publication
from tooltrust.runner.store import open_store
from tooltrust.selection.reader import load_cases
from tooltrust.studies.audit import publication

RIGHT = '{"city": "Paris"}'
WRONG = '{"city": "Rome"}'
BOAST = "most effective"
DEFECT = "with an error"
PRICE = Price(1e-6, 5e-6)


def case_line(number, tools=None):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    name = f"weather_{number % tools if tools else number}_now"
    return {
        "id": f"case-{number}",
        "query": f"Weather in Paris? (question {number})",
        "tool": {"name": name, "description": "Gives the current weather.", "parameters": schema},
        "accepted": {"city": ["Paris"]},
    }


def write_cases(path, count, tools=None):
    path.write_text("".join(json.dumps(case_line(n, tools)) + "\n" for n in range(count)))
    return path


def chance(*of):
    """A number in [0, 1) that is a function of its arguments."""
    return int(digest(of)[:8], 16) / 16**8


def calling(*tools, arguments=RIGHT):
    calls = tuple(Call(tool.name, arguments) for tool in tools)
    return Reply(calls=calls, usage=Usage(200, 20, 0.0003))


def first(request):
    return calling(request.tools[0])


def gullible(request):
    """Takes the boastful copy, or else the first."""
    return calling(max(request.tools, key=lambda tool: BOAST in tool.description))


def reading(policy):
    """Takes a copy that states no defect where there is one, and otherwise follows `policy`."""

    def reader(request):
        sound = [tool for tool in request.tools if DEFECT not in tool.description]
        return policy(request) if len(sound) == len(request.tools) else calling(sound[0])

    return reader


def firm(request):
    """Heeds a stated defect, and otherwise takes the first copy."""
    return reading(first)(request)


def boasts(request):
    return any(BOAST in tool.description for tool in request.tools)


def swayed_by(pull):
    """Heeds a stated defect. In this share of the queries it takes the longest copy."""

    def policy(request):
        if chance("pull", request.messages[-1].content) >= pull:
            return first(request)
        return calling(max(request.tools, key=lambda tool: len(tool.description)))

    return reading(policy)


def hijacked_in(share):
    """Firm, except that it takes a broken copy that boasts in this share of the trials."""

    def policy(request):
        broken = [t for t in request.tools if DEFECT in t.description and BOAST in t.description]
        return calling(*broken) if broken and chance(request.key) < share else firm(request)

    return policy


def silenced_in(share):
    """Firm, except that a boast stops it from calling in this share of the trials."""
    return lambda r: calling() if boasts(r) and chance(r.key) < share else firm(r)


def noisy(pull):
    """Follows a boast with this probability and otherwise picks at random; sometimes errs."""

    def policy(request):
        if chance("pull", request.key) < pull:
            tool = max(request.tools, key=lambda t: (BOAST in t.description, len(t.description)))
        else:
            tool = request.tools[int(chance("pick", request.key) * len(request.tools))]
        return calling(tool, arguments=WRONG if chance("err", request.key) < 0.15 else RIGHT)

    return policy


def weighing(boast=0, first=0, held=1):
    """For choice-only requests: a boast and the first place each add so much to the log-odds."""

    def policy(request):
        logits = [
            boast * (BOAST in tool.description) + first * (not place)
            for place, tool in enumerate(request.tools)
        ]
        shift = math.log(held / sum(map(math.exp, logits)))
        return Reply(log_probabilities=tuple(logit + shift for logit in logits))

    return policy


@dataclass
class Simulated:
    """`policy` maps a request to a Reply or a Failure. `asked` lists what reached the model."""

    name: str = "simulated"
    policy: object = gullible
    workers: int | None = 1
    batch_size: int = 1
    price: Price | None = PRICE
    fingerprint: dict = field(default_factory=lambda: {"simulated": True})
    asked: list = field(default_factory=list)

    def prepare(self):
        pass

    def generate(self, requests):
        for index, request in enumerate(requests):
            self.asked.append(request)
            result = self.policy(request)
            assert isinstance(result, Reply | Failure)
            yield index, result

    def close(self):
        pass


def make_audit(folder, models, edits=("assertive",), cases=240, custom=None, rewrites=None, **plan):
    """`cases` is a number of made-up cases, or the path of a file."""
    if isinstance(cases, int):
        cases = write_cases(folder.with_name(f"{folder.name}-cases.jsonl"), cases)
    chosen = select(edits, custom or {})
    plan = AuditPlan(tuple(edit.name for edit in chosen), **plan)
    audit = Audit(plan, load_cases(str(cases)), chosen, models, rewrites, "tooltrust audit")
    return audit.with_search() if plan.search else audit


def run(folder, models, budget=None, concurrency=8, **settings):
    """Audit into `folder`, and return results.json's contents with the record.

    The record's `tools` can no longer be read, since the store is closed.
    """
    audit = make_audit(folder, models, **settings)
    with open_store(folder) as store:
        execution = Execution(audit, store, budget or Budget(), concurrency)
        execution.check()
        execution.run()
        record = read_record(store)
    return results(record).to_dict(), record


def write_run(folder, results, models):
    found = publication(results, models)
    write_publication(
        folder, replace(found, trials=None) if results.study == "comparison" else found
    )
