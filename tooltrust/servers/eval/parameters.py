"""Which parameters a change touched, and what that means for the queries that label them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from tooltrust.core.schemas import walk
from tooltrust.core.types import Accepted, Case, Json
from tooltrust.selection.catalog import Catalog
from tooltrust.servers.check.changes import diff, differ

_DEFINITIONS = ("$defs", "definitions")
_REMARKS = ("$schema", "title", "description", "type", *_DEFINITIONS)
WHOLE_SCHEMA = "*"
"""Stands for a change outside any one parameter, such as in a `oneOf` at the top."""


class Parameter(NamedTuple):
    tool: str
    name: str


class ParameterChange(NamedTuple):
    change: Literal["added", "removed", "changed"]
    diff: str


def changed_parameters(old: Catalog, new: Catalog) -> dict[Parameter, ParameterChange]:
    """The top-level parameters that differ, of the tools that both catalogues have."""
    changes = {}
    for key, member in new.members.items():
        earlier = old.members.get(key)
        if earlier is None or earlier.tool.parameters == member.tool.parameters:
            continue
        before, after = _definitions(earlier.tool.parameters), _definitions(member.tool.parameters)
        for name in {**after, **before}:
            if differ(was := before.get(name), now := after.get(name)):
                changes[Parameter(key, name)] = _change(name, was, now)
    return changes


def labelled(case: Case) -> list[Parameter]:
    """The parameters that a case labels, in any step."""
    parameters = (
        Parameter(key, name)
        for step in (case.expected if case.has_labels else ())
        for key in step.right or ()
        for name in step.accepted or ()
    )
    return list(dict.fromkeys(parameters))


def unmeetable(case: Case, removed: set[Parameter]) -> Iterator[Parameter]:
    """The removed parameters that a case wants a value for, where no other right tool has them."""
    for step in case.expected if case.has_labels else ():
        for name, labels in (step.accepted or {}).items():
            parameters = [Parameter(key, name) for key in step.right or ()]
            if "" not in labels and removed.issuperset(parameters):
                yield from parameters


def as_earlier_labels(cases: Sequence[Case], old: Catalog, new: Catalog) -> Sequence[Case]:
    """The cases without their labels of added parameters, for the earlier side.

    It could not meet those labels, so their queries would always be gained, and offset real losses.
    """
    if not any(case.has_labels for case in cases):
        return cases
    added = {p for p, edit in changed_parameters(old, new).items() if edit.change == "added"}

    def kept(right: tuple[str, ...] | None, accepted: Accepted | None) -> Accepted | None:
        return accepted and {
            name: labels
            for name, labels in accepted.items()
            if added.isdisjoint(Parameter(key, name) for key in right or ())
        }

    return [
        replace(
            case,
            accepted=kept(case.right, case.accepted),
            steps=tuple(replace(s, accepted=kept(s.right, s.accepted)) for s in case.steps),
        )
        for case in cases
    ]


def _change(name: str, was: Json | None, now: Json | None) -> ParameterChange:
    if name != WHOLE_SCHEMA and (was is None or now is None):
        return ParameterChange("added" if was is None else "removed", diff(was, now))
    rests = [dict(side or {}) for side in (was, now)]
    texts = [rest.pop("description", None) for rest in rests]
    parts = (diff(*sides) for sides in (texts, rests) if differ(*sides))
    return ParameterChange("changed", "\n".join(parts))


def _definitions(schema: Json) -> dict[str, Json]:
    """Each parameter's schema, with whether it is required and the definitions that it uses."""
    properties, required = schema.get("properties"), schema.get("required")
    definitions = {}
    for name, own in properties.items() if isinstance(properties, dict) else ():
        definitions[name] = _with_references(own if isinstance(own, dict) else {"is": own}, schema)
        if isinstance(required, list) and name in required:
            definitions[name]["is required"] = True
    rest = {k: v for k, v in schema.items() if k not in ("properties", "required", *_REMARKS)}
    if rest:
        definitions[WHOLE_SCHEMA] = _with_references(rest, schema)
    return definitions


def _with_references(part: Json, schema: Json) -> Json:
    targets: dict[str, Any] = {}
    waiting = [part]
    while waiting:
        for node in walk(waiting.pop()):
            if node.key == "$ref" and isinstance(node.value, str) and node.value not in targets:
                section, _, name = node.value.removeprefix("#/").partition("/")
                named = schema.get(section) if section in _DEFINITIONS else None
                if isinstance(named, dict) and isinstance(target := named.get(name), dict):
                    targets[node.value] = target
                    waiting.append(target)
    return part | targets
