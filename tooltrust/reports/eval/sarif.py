"""SARIF 2.1.0: a result for each regression, at the tool's description."""

from tooltrust.core.types import Json, digest
from tooltrust.reports import sarif
from tooltrust.reports.eval import wording as say
from tooltrust.servers.eval.results import EvalResults, Regression

RULE = {
    "id": "routing-regression",
    "name": "RoutingRegression",
    "shortDescription": {"text": "Queries reach the right tool less often than before"},
    "fullDescription": {
        "text": "On the same queries and orders, more were lost than chance would explain, a tool"
        " lost all of its queries, or a forbidden tool is now called."
    },
    "help": {"text": "Restore what the diff took away, or relabel the queries if that was meant."},
    "defaultConfiguration": {"level": "error"},
}


def write(results: EvalResults) -> str:
    change, entries = results.change, []
    if change:
        whole: list[Regression | None] = [None] if change.overall == "worse" else []
        entries = [_entry(results, one) for one in (*whole, *change.regressions)]
    notices = [("error", reason) for reason in results.unfinished]
    if results.undecided:
        notices.append(("warning" if results.passed else "error", results.undecided))
    notices += [("warning", warning) for warning in results.warnings or ()]
    notices += [("note", f"Accuracy: {say.within(results.accuracy)}. {say.scope(results)}")]
    notices += [("note", remark) for remark in say.remarks(results)]
    # A driver of its own, or an upload would close the alerts of the check.
    driver = {"name": "tooltrust eval", "version": results.tooltrust, "rules": [RULE]}
    return sarif.document(driver, entries, results.complete, notices)


def _entry(results: EvalResults, one: Regression | None) -> Json:
    assert results.change
    edited = (tool for flip in results.change.flipped for tool in flip.edited)
    name = one.tool if one and one.tool is not None else next(edited, None)
    tool = next((tool for tool in results.tools if tool.name == name), None)
    file, line = (tool.file, tool.line) if tool else (results.tools[0].file, None)
    identity = digest([results.servers, one and [one.tool, one.asks]])[:32]
    return {
        "ruleId": RULE["id"],
        "ruleIndex": 0,
        "level": "error",
        "message": sarif.message(say.evidence(results.change, one)),
        "locations": [sarif.locator()(file, line, name or results.servers[0])],
        "partialFingerprints": {"tooltrust/v1": identity},
    }
