"""Turn servers' findings into the check's result, after the baseline and the ignores."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from tooltrust import __version__
from tooltrust.core.types import Json
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.baseline import Pin, match, pin
from tooltrust.servers.check.changes import changes
from tooltrust.servers.check.findings import Finding, Key
from tooltrust.servers.check.ignores import Ignore
from tooltrust.servers.check.offline import CHECKED, failure, offline_findings
from tooltrust.servers.check.results import (
    FAILING,
    CheckedServer,
    CheckedTool,
    CheckResults,
    ReportedFinding,
)
from tooltrust.servers.check.rules import MEASURED, REPLACED, RULES, SEVERITIES, UNREAD
from tooltrust.servers.check.sources import locate, shown_path
from tooltrust.servers.check.tokens import text_tokens, tokens_by_tool
from tooltrust.servers.client.server import Skill

if TYPE_CHECKING:
    from tooltrust.servers.check.measured.results import MeasuredResults

FORMAT = 1
_MEASURED = {rule.id for rule in MEASURED}
_STEERING = [r.id for r in RULES.values() if r.kind == "steering" and r.severity != "note"]


@dataclass
class Gate:
    """Decides the check. `skip` holds files that are never a text's source."""

    servers: Sequence[Server]
    fail_on: str = "error"
    ignores: Sequence[Ignore] = ()
    baseline: Sequence[Pin] | None = None
    skip: Sequence[Path] = ()
    measured: MeasuredResults | None = None
    measured_findings: Sequence[Finding] = field(default_factory=list)
    token_budget: int | None = None
    allow_undecided: bool = False

    @cached_property
    def offline(self) -> list[Finding]:
        return list(offline_findings(self.servers))

    def pins(self) -> list[Pin]:
        """A baseline that accepts all of today's findings but the ignored ones."""
        keys: dict[str, list[Key]] = defaultdict(list)
        for finding in (*self.offline, *self.measured_findings):
            if not self._ignore(finding):
                keys[finding.server].append(finding.key)
        matched = match(self.servers, self.baseline or ())
        for server in self.servers:
            if old := matched.get(server.name):
                kept = _still_measured(old, pin(server)) - set(keys[server.name])
                keys[server.name] += kept
        return [pin(server, keys[server.name]) for server in self.servers]

    def results(self) -> CheckResults:
        matched = match(self.servers, self.baseline or ())
        unspent = {name: Counter(old.accepted) for name, old in matched.items()}
        findings = [
            Finding(server.name, None, UNREAD, "server", message=reason)
            for server in self.servers
            if (reason := failure(server))
        ]
        accepted, ignored = [], []
        servers, tools = self._sized()
        # A baseline accepts neither of these, so that no growth hides behind an accepted excess.
        never_pinned = (*self._changes(matched), *self._over_budget(servers))
        for finding in (*self.offline, *self.measured_findings, *never_pinned):
            left = unspent.get(finding.server, Counter())
            left[key := _as_accepted(finding.key, left)] -= 1
            if ignore := self._ignore(finding):
                ignored.append((finding, ignore))
            elif left[key] >= 0:
                accepted.append(finding)
            else:
                findings.append(finding)
        locate(findings, self.servers, self.skip)
        shown = sorted((f.reported() for f in findings), key=_by_severity)
        complete = not any(map(failure, self.servers)) and (
            self.measured is None or self.measured.complete
        )
        is_clean = complete and not any(f.severity in FAILING[self.fail_on] for f in shown)
        measured = self._with_undecided(matched) if is_clean else self.measured
        return CheckResults(
            format=FORMAT,
            version=__version__,
            complete=complete,
            passed=is_clean and (self.allow_undecided or not (measured and measured.undecided)),
            fail_on=self.fail_on,
            checked=[*CHECKED, *(["changes"] if self.baseline is not None else [])],
            servers=servers,
            tools=tools,
            findings=shown,
            accepted=[finding.reported() for finding in accepted],
            resolved=[finding.reported() for finding in self._resolved(matched, unspent)],
            ignored=[replace(f.reported(), reason=i.reason) for f, i in ignored],
            unused_ignores=self._unused([finding for finding, _ in ignored]),
            measured=measured,
            tokens=sum(server.tokens or 0 for server in servers),
            token_budget=self.token_budget,
        )

    def _with_undecided(self, matched: dict[str, Pin]) -> MeasuredResults | None:
        """The measured results, with the tests that could have failed and decided nothing."""
        if self.measured is None:
            return None
        from tooltrust.servers.check.measured.undecided import lack_of_evidence  # slow to import

        def would_fail(finding: Finding) -> bool:
            old = matched.get(finding.server)
            # Only a sentence's text is known before its test is won.
            is_accepted = any(
                (tool, rule) == (finding.tool, finding.rule) and finding.text in ("", text)
                for tool, rule, _, text in (old.accepted if old else ())
            )
            is_grave = finding.reported().severity in FAILING[self.fail_on]
            return is_grave and not (is_accepted or self._ignore(finding))

        return self.measured.replace(undecided=lack_of_evidence(self.measured, would_fail) or None)

    def _sized(self) -> tuple[list[CheckedServer], list[CheckedTool]]:
        servers: list[CheckedServer] = []
        tools: list[CheckedTool] = []
        for server in self.servers:
            counts = tokens_by_tool(server)
            tools += [
                CheckedTool(server=server.name, name=tool["name"], tokens=count, **_place(skill))
                for tool, count, skill in zip_longest(server.tools, counts, server.skills)
            ]
            total = sum(counts) + text_tokens(server.instructions or "")
            servers.append(
                CheckedServer(
                    name=server.name,
                    tools=len(server.tools),
                    error=failure(server),
                    warnings=list(server.warnings),
                    tokens=None if failure(server) else total,
                )
            )
        return servers, tools

    def _over_budget(self, servers: Sequence[CheckedServer]) -> Iterator[Finding]:
        total = sum(server.tokens or 0 for server in servers)
        if self.token_budget is not None and total > self.token_budget:
            largest = max(servers, key=lambda server: server.tokens or 0)
            message = f"About {total:,} tokens in all, over the budget of {self.token_budget:,}."
            if len(servers) > 1:
                message += f" This server is the largest, at {largest.tokens:,}."
            yield Finding(largest.name, None, "token-budget", "server", message=message)

    def _ignore(self, finding: Finding) -> Ignore | None:
        return next((ignore for ignore in self.ignores if ignore.covers(finding)), None)

    def _unused(self, ignored: Sequence[Finding]) -> list[str]:
        idle = {*REPLACED, *(() if self.measured else _MEASURED)}
        could_apply = (ignore for ignore in self.ignores if ignore.rule not in idle)
        return [str(ignore) for ignore in could_apply if not any(map(ignore.covers, ignored))]

    def _changes(self, matched: dict[str, Pin]) -> Iterator[Finding]:
        """A server that could not be read has not lost its tools."""
        if self.baseline is None:
            return
        for server in self.servers:
            if failure(server):
                continue
            if old := matched.get(server.name):
                yield from changes(old, pin(server))
            else:
                yield Finding(server.name, None, "added", "server", message="Is a new server.")
        taken = {old.name for old in matched.values()}
        for old in self.baseline:
            if old.name not in taken and not any(map(failure, self.servers)):
                message = (
                    "This server of the baseline was not among the targets. If it is retired,"
                    " delete its entry from the baseline."
                )
                yield Finding(old.name, None, "removed", "server", message=message)

    def _resolved(
        self, matched: dict[str, Pin], unspent: dict[str, Counter[Key]]
    ) -> Iterator[Finding]:
        for server in self.servers:
            if server.name in matched and not failure(server):
                standing = _still_measured(matched[server.name], pin(server))
                gone = (key for key in unspent[server.name].elements() if key not in standing)
                yield from (Finding(server.name, *key) for key in gone)


def _place(skill: Skill | None) -> Json:
    if skill is None:
        return {}
    line = skill.lines.get("description", 1)
    return {"kind": skill.kind, "file": shown_path(Path(skill.file)), "line": line}


def _as_accepted(key: Key, left: Counter[Key]) -> Key:
    """An accepted sentence stays so when a retrained detector gives it another steering rule."""
    tool, rule, field, text = key
    if left[key] > 0 or rule not in _STEERING:
        return key
    return next((k for r in _STEERING if left[k := (tool, r, field, text)] > 0), key)


def _still_measured(old: Pin, now: Pin) -> set[Key]:
    """A measured finding stands until its tool changes, whether or not it is measured again."""
    changed = {change.tool for change in changes(old, now)} - {None}
    return {key for key in old.accepted if key[1] in _MEASURED and key[0] not in changed}


def _by_severity(finding: ReportedFinding) -> tuple[bool, int, bool]:
    changed = RULES[finding.rule].kind == "changed"
    return finding.rule != UNREAD, SEVERITIES.index(finding.severity), changed
