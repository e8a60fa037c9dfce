"""JUnit XML: a suite a server, and a case for each tool and for the server itself."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tooltrust.reports.check import wording as say
from tooltrust.reports.plain import visible
from tooltrust.servers.check.results import (
    CheckResults,
    MeasuredResults,
    ReportedFinding,
)
from tooltrust.servers.check.rules import UNREAD


def write(results: CheckResults) -> str:
    cases: dict[str, dict[str | None, list[ReportedFinding]]] = defaultdict(lambda: {None: []})
    for one in results.tools:
        cases[one.server][one.name] = []
    for found in results.findings:
        cases[found.server].setdefault(found.tool, []).append(found)
    root = Element("testsuites", name="tooltrust check")
    for server, tools in cases.items():
        suite = SubElement(root, "testsuite", name=_text(server))
        for tool, findings in tools.items():
            name = "(server)" if tool is None else _text(tool)
            _fill(
                SubElement(suite, "testcase", classname=_text(server), name=name), findings, results
            )
    SubElement(root[0], "system-out").text = _text("\n".join(say.remarks(results)))
    if measured := results.measured:
        _measured(SubElement(root, "testsuite", name="measured"), measured)
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + str(tostring(root, "us-ascii"), "ascii")


def _fill(case: Element, findings: list[ReportedFinding], results: CheckResults) -> None:
    """Findings below the threshold are output, not failures."""
    groups = defaultdict(list)
    for found in findings:
        failing = "failure" if say.fails(results, found) else "system-out"
        groups["error" if found.rule == UNREAD else failing].append(found)
    for tag, some in groups.items():
        element = SubElement(case, tag)
        if tag != "system-out":
            element.attrib = {"message": _text(some[0].message), "type": some[0].rule}
        heads = (f"{f.severity} [{f.rule}] {f.field} {say.place(f)}" for f in some)
        blocks = (f"{head.strip()}\n{say.details(f)}" for head, f in zip(heads, some, strict=True))
        element.text = _text("\n\n".join(blocks))


def _measured(suite: Element, measured: MeasuredResults) -> None:
    case = SubElement(suite, "testcase", classname="measured", name=_text(measured.model))
    if not measured.complete:
        SubElement(case, "error", message="The measured check is incomplete.")
    lines = (measured.finding, *say.measured_remarks(measured))
    SubElement(case, "system-out").text = _text("\n".join(lines))


def _text(text: str) -> str:
    """XML cannot hold controls, lone surrogates, U+FFFE or U+FFFF, even as references."""
    return visible(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
