"""SARIF 2.1.0, within what GitHub's code scanning accepts."""

import json
import os
from collections import Counter
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

from tooltrust.core.types import Json, digest
from tooltrust.reports.check import wording as say
from tooltrust.reports.plain import visible
from tooltrust.servers.check.results import (
    CheckResults,
    ReportedFinding,
)
from tooltrust.servers.check.rules import RULES

MOST_RESULTS = 25_000
# GitHub needs a file of the repository for every result, even one of a live server.
_STAND_INS = ("tooltrust.toml", "pyproject.toml", "package.json", "README.md")


def write(results: CheckResults) -> str:
    findings = results.findings[:MOST_RESULTS]
    rules = list(dict.fromkeys(found.rule for found in findings))
    uri = cache(partial(_uri, _root()))
    seen: Counter[str] = Counter()
    entries = []
    for found in findings:
        identity = digest([found.server, found.tool, found.rule, found.field, found.text])[:32]
        seen[identity] += 1
        entries.append(
            {
                "ruleId": found.rule,
                "ruleIndex": rules.index(found.rule),
                "level": found.severity,
                "message": _message(f"{say.subject(found)}, {found.field}: {say.details(found)}"),
                "locations": [_location(found, *uri(found.file))],
                # GitHub reads only its own key, and would otherwise fill it from the line's text,
                # which many findings share.
                "partialFingerprints": dict.fromkeys(
                    ("tooltrust/v1", "primaryLocationLineHash"), f"{identity}:{seen[identity]}"
                ),
            }
        )
    driver = {"name": "tooltrust", "version": results.version, "rules": [*map(_rule, rules)]}
    run = {"tool": {"driver": driver}, "invocations": [_invocation(results)], "results": entries}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(name: str) -> Json:
    rule = RULES[name]
    return {
        "id": rule.id,
        "name": rule.id.title().replace("-", ""),
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": f"{rule.summary}. {rule.evidence}"},
        "help": {"text": f"{rule.help} {rule.evidence}"},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": [rule.kind]},
    }


def _invocation(results: CheckResults) -> Json:
    notices = [("error", f"{s.name}: {s.error}") for s in results.servers if s.error]
    notices += [("note", remark) for remark in say.remarks(results)]
    if measured := results.measured:
        level = "note" if measured.complete else "error"
        notices.append((level, " ".join([measured.finding, *say.measured_remarks(measured)])))
    if left_out := len(results.findings[MOST_RESULTS:]):
        notices.append(("warning", f"The {left_out:,} least severe findings are left out."))
    return {
        "executionSuccessful": results.complete,
        "toolExecutionNotifications": [{"level": n, "message": _message(t)} for n, t in notices],
    }


def _message(text: str) -> Json:
    """In a message, square brackets make a link and braces a placeholder."""
    marks = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": visible(text).translate(str.maketrans(marks))}


def _location(found: ReportedFinding, uri: str, is_own: bool) -> Json:
    line = found.line if is_own and found.line else 1
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}},
        "logicalLocations": [{"fullyQualifiedName": visible(say.subject(found))}],
    }


def _root() -> Path:
    here = Path.cwd().resolve()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _uri(root: Path, file: str | None) -> tuple[str, bool]:
    """A path from the repository's root, and whether it is the finding's own file."""
    own = [Path(file).resolve()] if file else []
    others = [folder / name for folder in (Path.cwd().resolve(), root) for name in _STAND_INS]
    for path in (*own, *others, *sorted(root.glob("*"))):
        if path.is_relative_to(root) and path.is_file():
            return quote(os.fsencode(path.relative_to(root).as_posix())), path in own
    return (quote(os.fsencode(own[0].name)), True) if own else (_STAND_INS[0], False)
