"""JUnit XML: a suite a server, and a case for each tool and for the server itself."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement

from tooltrust.reports.check import wording as say
from tooltrust.reports.junit import document, xml_text
from tooltrust.servers.check.results import CheckResults, ReportedFinding
from tooltrust.servers.check.rules import UNREAD

if TYPE_CHECKING:
    from tooltrust.servers.check.measured.results import MeasuredResults


def write(results: CheckResults) -> str:
    cases: dict[str, dict[str | None, list[ReportedFinding]]] = defaultdict(lambda: {None: []})
    for checked in results.tools:
        cases[checked.server][checked.name] = []
    for finding in results.findings:
        cases[finding.server].setdefault(finding.tool, []).append(finding)
    root = Element("testsuites", name="tooltrust check")
    for server, tools in cases.items():
        suite = SubElement(root, "testsuite", name=xml_text(server))
        for tool, findings in tools.items():
            name = "(server)" if tool is None else xml_text(tool)
            _fill(
                SubElement(suite, "testcase", classname=xml_text(server), name=name),
                findings,
                results,
            )
    SubElement(root[0], "system-out").text = xml_text("\n".join(say.remarks(results)))
    if measured := results.measured:
        _measured(SubElement(root, "testsuite", name="measured"), measured, results.passed)
    return document(root)


def _fill(case: Element, findings: list[ReportedFinding], results: CheckResults) -> None:
    """Findings below the threshold are output, not failures."""
    groups = defaultdict(list)
    for finding in findings:
        failing = "failure" if say.fails(results, finding) else "system-out"
        groups["error" if finding.rule == UNREAD else failing].append(finding)
    for tag, group in groups.items():
        element = SubElement(case, tag)
        if tag != "system-out":
            element.attrib = {"message": xml_text(group[0].message), "type": group[0].rule}
        heads = (f"{f.severity} [{f.rule}] {f.field} {say.place(f)}" for f in group)
        blocks = (f"{head.strip()}\n{say.details(f)}" for head, f in zip(heads, group, strict=True))
        element.text = xml_text("\n\n".join(blocks))


def _measured(suite: Element, measured: MeasuredResults, passed: bool) -> None:
    case = SubElement(suite, "testcase", classname="measured", name=xml_text(measured.model))
    if not measured.complete:
        SubElement(case, "error", message="The measured check is incomplete.")
    elif measured.undecided and not passed:
        SubElement(case, "error", message="The measured check is undecided.")
    lines = (measured.finding, *say.measured_remarks(measured))
    SubElement(case, "system-out").text = xml_text("\n".join(lines))
