"""A check's findings as SARIF."""

from collections import Counter

from tooltrust.core.types import Json, digest
from tooltrust.reports.check import wording as say
from tooltrust.reports.sarif import document, locator, message
from tooltrust.servers.check.results import (
    CheckResults,
)
from tooltrust.servers.check.rules import RULES

MOST_RESULTS = 25_000
_NO_PLACE = "This file only stands in for the source, which was not located."


def write(results: CheckResults) -> str:
    findings = results.findings[:MOST_RESULTS]
    rules = list(dict.fromkeys(finding.rule for finding in findings))
    location = locator()
    seen: Counter[str] = Counter()
    entries = []
    for finding in findings:
        identity = digest(
            [finding.server, finding.tool, finding.rule, finding.field, finding.text]
        )[:32]
        seen[identity] += 1
        text = f"{say.subject(finding)}, {finding.field}: {say.details(finding)}"
        entries.append(
            {
                "ruleId": finding.rule,
                "ruleIndex": rules.index(finding.rule),
                "level": finding.severity,
                "message": message(text if finding.file else f"{text}\n{_NO_PLACE}"),
                "locations": [location(finding.file, finding.line, say.subject(finding))],
                "partialFingerprints": {"tooltrust/v1": f"{identity}:{seen[identity]}"},
            }
        )
    driver = {"name": "tooltrust", "version": results.version, "rules": [*map(_rule, rules)]}
    return document(driver, entries, results.complete, _notices(results))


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


def _notices(results: CheckResults) -> list[tuple[str, str]]:
    notices = [("error", f"{s.name}: {s.error}") for s in results.servers if s.error]
    notices += [("note", remark) for remark in say.remarks(results)]
    if measured := results.measured:
        is_open = not measured.complete or (measured.undecided and not results.passed)
        level = "error" if is_open else "note"
        notices.append((level, " ".join([measured.finding, *say.measured_remarks(measured)])))
    if left_out := len(results.findings[MOST_RESULTS:]):
        notices.append(("warning", f"The {left_out:,} least severe findings are left out."))
    return notices
