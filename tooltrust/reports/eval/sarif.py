"""SARIF 2.1.0: a result for each regression and each broken limit, at the tool's description."""

from collections.abc import Iterator
from typing import NamedTuple

from tooltrust.core.types import Json, digest
from tooltrust.reports import sarif
from tooltrust.reports.eval import wording as say
from tooltrust.reports.eval.verdict import limit, required
from tooltrust.servers.eval.results import EvalResults
from tooltrust.servers.eval.several import each_model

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
LIMIT_RULE = {
    "id": "eval-limit",
    "name": "EvalLimit",
    "shortDescription": {"text": "A required query is wrong, or the accuracy is too low"},
    "fullDescription": {
        "text": "A query marked as required got a wrong call, or the accuracy is under"
        " --fail-under."
    },
    "help": {"text": "Improve the tool's description, or correct the query's label."},
    "defaultConfiguration": {"level": "error"},
}
RULES = [RULE, LIMIT_RULE]


class _Alert(NamedTuple):
    """`identity` stays the same from run to run. `tool` says where the alert is shown."""

    rule: int
    message: str
    tool: str | None
    identity: object


def write(results: EvalResults) -> str:
    parts, entries = each_model(results), []
    notices = [("error", reason) for reason in results.unfinished]
    for part in parts:
        model = part.models[0].title if len(parts) > 1 else None
        entries += [_entry(part, alert, model) for alert in _alerts(part)]
        notices += [(level, _of(model, text)) for level, text in _notices(part)]
    notices += [("note", remark) for remark in say.remarks(results)]
    rules = RULES[: 1 + max((entry["ruleIndex"] for entry in entries), default=0)]
    # A driver of its own, or an upload would close the alerts of the check.
    driver = {"name": "tooltrust eval", "version": results.tooltrust, "rules": rules}
    return sarif.document(driver, entries, results.complete, notices)


def _notices(results: EvalResults) -> Iterator[tuple[str, str]]:
    if results.undecided:
        yield "warning" if results.passed else "error", results.undecided
    yield from (
        ("warning", warning) for warning in (*say.uncovered(results), *(results.warnings or ()))
    )
    yield "note", f"Accuracy: {say.within(results.accuracy)}. {say.scope(results)}"


def _alerts(results: EvalResults) -> Iterator[_Alert]:
    if change := results.change:
        edited = next((tool for flip in change.flipped for tool in flip.edited), None)
        if change.overall == "worse":
            yield _Alert(0, say.evidence(change, None), edited, None)
        for group in change.regressions:
            identity = [group.tool, group.asks, *([group.parameter] if group.parameter else [])]
            yield _Alert(0, say.evidence(change, group), group.tool or edited, identity)
    for query in say.wrong_required(results):
        tool = next(iter(query.tool or query.chosen), None)
        yield _Alert(1, required(query), tool, ["required", query.query, query.digest])
    if "fail_under" in (results.failures or ()):
        yield _Alert(1, limit(results), say.weakest_first(results)[0].name, "fail_under")


def _entry(results: EvalResults, alert: _Alert, model: str | None) -> Json:
    tool = next((tool for tool in results.tools if tool.name == alert.tool), None)
    file, line = (tool.file, tool.line) if tool else (results.tools[0].file, None)
    identity = digest([results.servers, alert.identity, *([model] if model else [])])[:32]
    return {
        "ruleId": RULES[alert.rule]["id"],
        "ruleIndex": alert.rule,
        "level": "error",
        "message": sarif.message(_of(model, alert.message)),
        "locations": [sarif.locator()(file, line, alert.tool or results.servers[0])],
        "partialFingerprints": {"tooltrust/v1": identity},
    }


def _of(model: str | None, text: str) -> str:
    return f"{model}: {text}" if model else text
