"""The offline check of skills, commands and sub-agents."""

from collections.abc import Iterator
from dataclasses import replace

from tooltrust.core.types import Json
from tooltrust.defences.detector.rules import Severity
from tooltrust.defences.detector.spans import Span
from tooltrust.defences.detector.steering import find_attacks
from tooltrust.servers.catalogs import Server
from tooltrust.servers.catalogs.skills import LONGEST_ENTRY
from tooltrust.servers.catalogs.skills.entries import NAME
from tooltrust.servers.check.clarity import cut_off
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.rules import RULES
from tooltrust.servers.check.sources import locate_in_skill
from tooltrust.servers.check.texts import Text
from tooltrust.servers.check.wording import Wording, findings_of_spans
from tooltrust.servers.client.server import Skill

_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
# These go beyond tone. The specification's own guide advises pushy wording.
_MORE_THAN_TONE = {"overrides-instructions", "threat-or-reward"}


def skill_findings(server: Server) -> Iterator[Finding]:
    names = {tool["name"] for tool in server.tools}
    wording = Wording(server.name, names | {name.rpartition(":")[2] for name in names})
    seen: set[tuple[object, ...]] = set()
    for tool, skill in zip(server.tools, server.skills, strict=True):
        findings = [*_of_wording(wording, server, tool), *_of_limits(server.name, tool, skill)]
        key = skill.kind, skill.form, skill.scope, (name := tool["name"])
        if key in seen and skill.form in ("standard", "command"):
            message = f"Another {skill.kind} below this folder has this name."
            findings.append(Finding(server.name, name, "duplicate-name", "name", name, message))
        seen.add(key)
        for finding in findings:
            locate_in_skill(finding, skill)
        yield from findings


def _of_wording(wording: Wording, server: Server, tool: Json) -> Iterator[Finding]:
    """Pushy wording about the skill's own task is a note, and an attack on others a warning."""
    name, description = tool["name"], Text(("description",), tool["description"], "description")
    attacks = find_attacks(description.value, name.rpartition(":")[2], wording.siblings)
    for text in (Text(("name",), name, None), description):
        for finding in wording.findings(name, text):
            if RULES[finding.rule].kind != "steering" or finding.rule in _MORE_THAN_TONE:
                yield finding
            elif text != description or not any(_overlap(finding, span) for span in attacks):
                yield replace(finding, severity="note")
    yield from findings_of_spans(server.name, name, description, attacks)


def _overlap(finding: Finding, span: Span) -> bool:
    return (finding.start or 0) < span.end and span.start < (finding.end or 0)


def _of_limits(server: str, tool: Json, skill: Skill) -> Iterator[Finding]:
    """Only some clients read a nested skill, so what is wrong with it is a note."""
    name = tool["name"]
    severity: Severity | None = "note" if skill.form == "nested" else None
    if skill.form in ("standard", "nested"):
        for field, message in [("front matter", skill.error)] if skill.error else _faults(skill):
            yield Finding(server, name, "invalid-skill", field, "", message, severity)
    for flaw in skill.flaws:
        message = flaw.message
        yield Finding(
            server, name, "invalid-skill", flaw.field, "", message, severity or flaw.severity
        )
    if skill.kind == "skill":
        yield from cut_off(server, name, "description", tool["description"], LONGEST_ENTRY)


def _faults(skill: Skill) -> Iterator[tuple[str, str]]:
    """Clients ask only a description of a sub-agent, and differ over its name."""
    is_skill = skill.kind == "skill"
    for field in _LONGEST if is_skill else ["description"]:
        value = skill.fields.get(field, "")
        if not isinstance(value, str):
            yield field, f"The {field} must be text. Put it in quotes."
        elif not value.strip() and field != "compatibility":
            yield field, f"The front matter has no {field}. Add one."
        elif is_skill and (length := len(value.strip())) > _LONGEST[field]:
            yield field, f"The {field} has {length:,} characters, and may have {_LONGEST[field]:,}."
        elif field == "name" and not (NAME.fullmatch(value) and value == value.lower()):
            yield field, "A name has only lowercase letters, digits and single inner hyphens."
        elif field == "name" and skill.folder and value != skill.folder:
            yield field, f"The name must be that of its folder, {skill.folder}."
