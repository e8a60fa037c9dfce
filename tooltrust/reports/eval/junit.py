"""JUnit XML: a suite for each model, with a case for the whole catalogue, and for each tool."""

from xml.etree.ElementTree import Element, SubElement

from tooltrust.reports.eval import wording as say
from tooltrust.reports.eval.verdict import limit, required
from tooltrust.reports.junit import document, xml_text
from tooltrust.servers.eval.results import EvalResults
from tooltrust.servers.eval.several import each_model


def write(results: EvalResults) -> str:
    root = Element("testsuites", name="tooltrust eval")
    parts = each_model(results)
    for part in parts:
        whose = f" ({part.models[0].title})" if len(parts) > 1 else ""
        _fill(SubElement(root, "testsuite", name=xml_text(", ".join(part.servers) + whose)), part)
    return document(root)


def _fill(suite: Element, results: EvalResults) -> None:
    cases: dict[str | None, Element] = {}

    def case(tool: str | None) -> Element:
        if tool not in cases:
            name = "(overall)" if tool is None else xml_text(tool)
            cases[tool] = SubElement(suite, "testcase", classname="eval", name=name)
        return cases[tool]

    def add(tool: str | None, tag: str, text: str) -> None:
        """A case has one element of each kind."""
        if (element := case(tool).find(tag)) is None:
            about = {} if tag == "system-out" else {"message": xml_text(text.partition("\n")[0])}
            element = SubElement(case(tool), tag, about)
        element.text = "\n\n".join(filter(None, [element.text, xml_text(text)]))

    for reason in results.unfinished:
        add(None, "error", reason)
    if results.undecided and not results.passed:
        add(None, "error", results.undecided)
    for query in say.wrong_required(results):
        add(None, "failure", required(query))
    if "fail_under" in (results.failures or ()):
        add(None, "failure", limit(results))
    if change := results.change:
        add(
            None,
            "failure" if change.overall == "worse" else "system-out",
            say.evidence(change, None),
        )
        for one in change.regressions:
            add(one.tool, "failure", say.evidence(change, one))
    figures = (f"{label}: {say.within(one)}" for label, one in say.figures(results))
    lines = (say.scope(results), *figures, *say.warnings(results), *say.remarks(results))
    add(None, "system-out", "\n".join(lines))
    for tool in results.tools:
        if tool.recall.n:
            add(tool.name, "system-out", f"Recall: {say.within(tool.recall)}")
        elif tool.name not in cases:
            add(tool.name, "skipped", "No query was answered for it.")
