import shlex
from pathlib import Path

import pytest

from tests.support.providers import KEY, Fault, serve
from tests.support.providers_wire import WIRES, Answer
from tests.support.simulated import write_cases
from tooltrust.core.types import Message, Request


class Vendor:
    """A loopback server whose models answer by `policies`, and a way to audit them."""

    def __init__(self, tooltrust):
        self.tooltrust, self.policies, self.server = tooltrust, {}, None

    def respond(self, seen):
        request = Request((Message("user", seen.query),), tuple(seen.tools))
        calls = self.policies[seen.body["model"]](request).calls
        answer = Answer(calls=[(call.name, {"city": "Paris"}) for call in calls])
        answer = answer if calls else Answer(text="No.")
        return Fault(200, WIRES["openai"].reply(seen.body, answer.counted(seen.body)))

    def audit(self, out, policy, *flags, cases=60, model="m"):
        self.policies[model] = policy
        path = write_cases(Path(f"cases-{cases}.jsonl"), cases)
        given = ["--model", f"openai/{model}", "--api-base", self.server.url, "--cases", path]
        return self.tooltrust("audit", *given, "--edits", "assertive", "--out", out, *flags)

    def follow(self, ran):
        """Run the commands that were printed, and return each one's result."""
        lines = [line for line in ran.out.splitlines() if line.startswith("  tooltrust ")]
        return [self.tooltrust(*shlex.split(line)[1:]) for line in lines]


@pytest.fixture
def vendor(tooltrust, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    vendor = Vendor(tooltrust)
    with serve("openai", fault=vendor.respond) as vendor.server:
        yield vendor
