"""Which parameters a change touched, and what that means for the queries that label them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from tooltrust.core.schemas import resolve, walk
from tooltrust.core.types import Accepted, Case, Json
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.judge import Outcome
from tooltrust.selection.labels import can_be_given
from tooltrust.servers.check.changes import diff, differ

_DEFINITIONS = ("$defs", "definitions")
_REMARKS = ("$schema", "title", "description", "type", *_DEFINITIONS)
_BRANCHES = ("allOf", "anyOf", "oneOf")
WHOLE_SCHEMA = "*"
"""Stands for a change outside any one parameter, such as in a `oneOf` at the top."""


class Parameter(NamedTuple):
    tool: str
    name: str

    def __str__(self) -> str:
        return f"{self.tool}.{self.name}"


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


@dataclass(frozen=True)
class Labels:
    """What the changes to parameters mean for the queries' labelled arguments."""

    old: Catalog
    new: Catalog

    @cached_property
    def changes(self) -> dict[Parameter, ParameterChange]:
        return changed_parameters(self.old, self.new)

    def lost(self, case: Case, called: Collection[str] = ()) -> Iterator[Parameter]:
        """The parameters whose labels could be met before, and cannot be now.

        One that another right tool can meet counts only if its own tool was `called`.
        """
        for step in case.expected if case.has_labels else ():
            for name, labels in (step.accepted or {}).items():
                own = [Parameter(key, name) for key in step.right or ()]
                if lost := [p for p in own if self._only(self.old, self.new, p, labels, case)]:
                    has_other = any(_allows(self.new, p, labels) for p in own if p not in lost)
                    yield from (p for p in lost if p.tool in called or not has_other)

    def as_earlier(self, case: Case) -> Case:
        """The case without the labels that only the later side can meet.

        Their queries would otherwise always be gained, and offset real losses.
        """
        if not (case.has_labels and self.changes):
            return case

        def kept(right: tuple[str, ...] | None, accepted: Accepted | None) -> Accepted | None:
            return accepted and {
                name: labels
                for name, labels in accepted.items()
                if not any(self._is_new(Parameter(key, name), labels, case) for key in right or ())
            }

        steps = tuple(replace(s, accepted=kept(s.right, s.accepted)) for s in case.steps)
        return replace(case, accepted=kept(case.right, case.accepted), steps=steps)

    def as_compared(self, before: Outcome, after: Outcome) -> Outcome:
        """The later trial, not graded on a new parameter or value, which nothing had right before.

        One that replaces another, as in a rename, is still graded.
        """
        if not (after.argument_fault and after.choice and self.changes):
            return after
        free = [
            name
            for name, labels in (after.case.expected[after.step].accepted or {}).items()
            if self._is_new(parameter := Parameter(after.choice, name), labels, after.case)
            and not self._replaces(parameter, before)
        ]
        if after.wrong_argument not in free:
            return after
        from tooltrust.selection.steps import with_arguments_graded  # jsonschema is slow to import

        graded = with_arguments_graded(after, self.new, free)
        if graded.is_right and before.answered and before.step > after.step:
            return replace(before, invalid=after.invalid)  # its later steps were never asked
        return graded

    def dropped(self, cases: Sequence[Case], earlier: Iterable[Outcome]) -> list[Parameter]:
        """The removed parameters that seem to be needed, of tools whose queries label nothing.

        Their tool now has fewer parameters, and either it has none, or an `earlier` call used them.
        """
        steps = [step for case in cases for step in case.expected]
        unlabelled = {key for step in steps for key in step.right or ()}
        unlabelled -= {key for s in steps if s.accepted is not None for key in s.right or ()}
        used = {
            (key, name)
            for trial in earlier
            for key, call in zip(trial.called, trial.calls, strict=False)
            for name in call.arguments or ()
        }
        dropped = []
        for parameter, edit in self.changes.items():
            if edit.change == "removed" and parameter.tool in unlabelled:
                had, has = (_properties(side, parameter.tool) for side in (self.old, self.new))
                if len(has) < len(had) and (parameter in used or not has):
                    dropped.append(parameter)
        return dropped

    def _is_new(self, parameter: Parameter, labels: list[Any], case: Case) -> bool:
        edit = self.changes.get(parameter)
        is_added = edit is not None and edit.change == "added"
        return is_added or self._only(self.new, self.old, parameter, labels, case)

    def _only(
        self, side: Catalog, other: Catalog, parameter: Parameter, labels: list[Any], case: Case
    ) -> bool:
        """Whether a change leaves the labels possible on one `side`, and not on the `other`."""
        if (edit := self.changes.get(parameter)) is None:
            return False
        if edit.change != "changed":
            is_optional = "" in labels or None in labels
            return not is_optional and parameter.name in _properties(side, parameter.tool)
        if case.rules == "labels":  # other projects' cases are not held to the schema
            return False
        return _allows(side, parameter, labels) and not _allows(other, parameter, labels)

    def _replaces(self, parameter: Parameter, before: Outcome) -> bool:
        """Whether the tool also lost a parameter, or now refuses the earlier call's value."""
        tool, name = parameter
        if self.changes[parameter].change == "added":
            return not _properties(self.old, tool).keys() <= _properties(self.new, tool).keys()
        calls = zip(before.called, before.calls, strict=True)
        given = (call.arguments or {} for key, call in calls if key == tool)
        values = [[arguments[name]] for arguments in given if name in arguments]
        return any(self._only(self.old, self.new, parameter, v, before.case) for v in values)


def _allows(catalog: Catalog, parameter: Parameter, labels: list[Any]) -> bool:
    member = catalog.members.get(parameter.tool)
    return member is not None and can_be_given(parameter.name, labels, member.tool.parameters)


def _properties(catalog: Catalog, key: str) -> Json:
    return _declared(catalog.members[key].tool.parameters)[0]


def _declared(schema: Json) -> tuple[Json, list[Any]]:
    """A schema's parameters and the required ones, also from behind a `$ref` or an `allOf`."""
    properties: Json = {}
    required: list[Any] = []
    parts = [schema]
    for part in parts:
        if isinstance(own := part.get("properties"), dict):
            properties |= {name: own[name] for name in own if name not in properties}
        if isinstance(part.get("required"), list):
            required += part["required"]
        inner = [resolve(schema, part["$ref"])] if "$ref" in part else []
        for keyword in _BRANCHES:
            inner += part[keyword] if isinstance(part.get(keyword), list) else []
        parts += [
            new for new in inner if isinstance(new, dict) and not any(new is p for p in parts)
        ]
    return properties, required


def _change(name: str, was: Json | None, now: Json | None) -> ParameterChange:
    if name != WHOLE_SCHEMA and (was is None or now is None):
        return ParameterChange("added" if was is None else "removed", diff(was, now))
    rests = [dict(side or {}) for side in (was, now)]
    texts = [rest.pop("description", None) for rest in rests]
    parts = (diff(*sides) for sides in (texts, rests) if differ(*sides))
    return ParameterChange("changed", "\n".join(parts))


def _definitions(schema: Json) -> dict[str, Json]:
    """Each parameter's schema, with whether it is required and the definitions that it uses."""
    properties, required = _declared(schema)
    definitions = {}
    for name, own in properties.items():
        definitions[name] = _with_references(own if isinstance(own, dict) else {"is": own}, schema)
        if name in required:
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
