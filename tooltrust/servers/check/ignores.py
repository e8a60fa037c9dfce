"""The `--ignore` rules, each with its reason."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from tooltrust.core.errors import InputError, nearest
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.rules import REPLACED, RULES, UNREAD


def names_tool(pattern: str, server: str, tool: str) -> bool:
    """Whether a pattern matches a tool.

    Only a pattern with a slash is matched against SERVER/TOOL, or "git*" would take all of
    "github".
    """
    names = (tool, f"{server}/{tool}") if "/" in pattern else (tool,)
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


@dataclass(frozen=True)
class Ignore:
    """One ignore. `tool` is a pattern for TOOL or SERVER/TOOL. "*" stands for any rule or tool."""

    rule: str
    tool: str
    reason: str

    @classmethod
    def parse(cls, text: str) -> "Ignore":
        what, _, reason = text.partition("=")
        rule, at, tool = (part.strip() for part in what.partition("@"))
        if not reason.strip() or not (tool if at else rule):
            raise InputError(
                "An ignore is RULE=REASON, RULE@TOOL=REASON or @TOOL=REASON, and the reason is"
                f" required. Got {text!r}."
            )
        if rule == UNREAD:
            raise InputError(f"{UNREAD} cannot be ignored. Leave that server out of the check.")
        if rule not in (*RULES, *REPLACED, "*", ""):
            hint = nearest(rule, RULES) or f" To ignore a tool, write @{rule}=REASON."
            raise InputError(f"There is no rule {rule!r} to ignore.{hint}")
        return cls(rule or "*", tool or "*", reason.strip())

    def covers(self, finding: Finding) -> bool:
        has_rule = REPLACED.get(self.rule, self.rule) in ("*", finding.rule)
        return has_rule and names_tool(self.tool, finding.server, finding.tool or "")

    def __str__(self) -> str:
        return self.rule if self.tool == "*" else f"{self.rule}@{self.tool}"
