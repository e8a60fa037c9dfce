"""One thing that the gate has to say."""

from dataclasses import dataclass
from typing import TypeAlias

from tooltrust.defences.detector.rules import Severity
from tooltrust.servers.check.results import ReportedFinding
from tooltrust.servers.check.rules import RULES

Key: TypeAlias = tuple[str | None, str, str, str]


@dataclass(slots=True)
class Finding:
    """`tool` is None for the server as a whole.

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
        """What stays the same when the text moves, or the server gets another name."""
        return self.tool, self.rule, self.field, self.text

    def reported(self) -> ReportedFinding:
        rule = RULES[self.rule]
        return ReportedFinding(
            server=self.server,
            tool=self.tool,
            rule=self.rule,
            kind=rule.kind,
            severity=self.severity or rule.severity,
            field=self.field,
            text=self.text,
            start=self.start,
            end=self.end,
            suggestion=self.suggestion,
            message=self.message or f"{rule.summary}.",
            evidence=self.evidence or rule.evidence,
            help=rule.help,
            diff=self.diff,
            file=self.file,
            line=self.line,
            guesses=self.guesses or None,
        )
