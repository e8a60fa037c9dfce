"""A finding of the check."""

from dataclasses import dataclass
from typing import TypeAlias

from tooltrust.defences.detector.rules import Severity
from tooltrust.servers.check.results import ReportedFinding
from tooltrust.servers.check.rules import RULES

Key: TypeAlias = tuple[str | None, str, str, str]


@dataclass(slots=True)
class Finding:
    """One problem in a server's definitions. `tool` is None for the server as a whole.

    Where there are offsets, `text` is `value[start:end]` of the field's value, and `suggestion`
    is that value without it.
    """

    server: str
    tool: str | None
    rule: str
    field: str
    text: str = ""
    message: str = ""
    severity: Severity | None = None
    start: int | None = None
    end: int | None = None
    suggestion: str | None = None
    evidence: str = ""
    diff: str | None = None
    file: str | None = None
    line: int | None = None
    guesses: list[str] | None = None

    @property
    def key(self) -> Key:
        """The finding's identity, which stays when the text moves or the server is renamed."""
        return self.tool, self.rule, self.field, self.text

    def reported(self) -> ReportedFinding:
        rule = RULES[self.rule]
        given = {name: getattr(self, name) for name in self.__dataclass_fields__}
        given["severity"] = self.severity or rule.severity
        given["message"] = self.message or f"{rule.summary}."
        given["evidence"] = self.evidence or rule.evidence
        given["guesses"] = self.guesses or None
        return ReportedFinding(kind=rule.kind, help=rule.help, **given)
