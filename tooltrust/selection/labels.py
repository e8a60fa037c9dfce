"""Check queries' labelled arguments against the tools' schemas, before any request is sent."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltrust.bfcl_data.matchers import MATCHERS
from tooltrust.core.errors import InputError, UnfinishedError, first_few
from tooltrust.core.files.text import RecordError, error_at
from tooltrust.core.types import Accepted, Case, Json
from tooltrust.selection.catalog import Member
from tooltrust.selection.critics import UNGRADED

_MOST_SHOWN = 20
_LITERAL = re.compile(r"true|false|-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?")


def checked_labels(
    cases: Sequence[Case], known: Iterable[Member], path: Path
) -> tuple[list[Case], list[str]]:
    """The cases, ready to be graded, and notes. Raises InputError for labels that no call can meet.

    `known` has every version of each tool. A label need only fit one, so that a change which
    removes its parameter is scored as a loss.
    """
    if not any(case.has_labels for case in cases):
        return list(cases), []
    checker = _Checker(known)
    checked, errors = [], []
    for case in cases:
        try:
            checked.append(checker.checked(case))
        except RecordError as error:
            errors.append(str(error_at(path, case.line, error)))
    if errors:
        more = [f"And {len(errors) - _MOST_SHOWN:,} more."] if errors[_MOST_SHOWN:] else []
        raise InputError("\n".join([*errors[:_MOST_SHOWN], *more]))
    return checked, checker.notes()


class _Checker:
    def __init__(self, known: Iterable[Member]) -> None:
        self._versions: dict[str, list[Member]] = defaultdict(list)
        for member in known:
            self._versions[member.key].append(member)
        self._stale: dict[str, None] = {}
        self._bare: dict[str, None] = {}

    def checked(self, case: Case) -> Case:
        if not case.has_labels:
            return case
        first, *later = (
            None if step.accepted is None else self._labels(case, step.right, step.accepted)
            for step in case.expected
        )
        steps = (replace(s, accepted=labels) for s, labels in zip(case.steps, later, strict=True))
        return replace(case, accepted=first, steps=tuple(steps))

    def notes(self) -> list[str]:
        notes = []
        if self._stale:
            notes.append(
                "These labelled parameters are not in their tools' schemas, so a model may leave"
                f" them out: {first_few(self._stale, _MOST_SHOWN)}."
            )
        if self._bare:
            notes.append(
                "Queries label arguments of tools that have no parameters, and count as wrong:"
                f" {first_few(self._bare)}."
            )
        return notes

    def _labels(self, case: Case, right: tuple[str, ...] | None, accepted: Accepted) -> Accepted:
        from tooltrust.bfcl_data.schema_rules import declared_parameters  # jsonschema is slow

        members = [member for key in right or () for member in self._versions[key]]
        if not accepted:
            return accepted
        if not members:
            raise RecordError("arguments are labelled, but no tool is right. Name the tool.")
        if all(member.kind != "tool" for member in members):
            raise RecordError(f"{members[0].key} takes no arguments. Remove their labels.")
        # A null label is met by leaving the parameter out.
        accepted = {name: [*v, ""] if None in v else v for name, v in accepted.items()}
        schemas = [member.tool.parameters for member in members]
        declared = [declared_parameters(schema) for schema in schemas]
        if all(names == [] for names in declared):
            self._bare[members[0].key] = None
        elif case.rules == "labels":
            for name, labels in list(accepted.items()):
                accepted[name] = _in_either_type(labels)
                if all(names is not None and name not in names for names in declared):
                    accepted[name].append("")
                    self._stale[f"{members[0].key}.{name}"] = None
                elif labels == [*UNGRADED, ""]:
                    del accepted[name]
        else:
            for name, labels in accepted.items():
                _check_one_fits(name, [label for label in labels if label is not None], schemas)
        return accepted


def _in_either_type(labels: list[Any]) -> list[Any]:
    """Other graders cast a label to the argument's type, so their files mix numbers and text."""
    either = list(labels)
    for label in labels:
        if type(label) is int or (type(label) is float and label.is_integer()):
            either.append(str(int(label)))
        elif isinstance(label, str) and _LITERAL.fullmatch(label):
            either.append(json.loads(label))
    return either


def can_be_given(name: str, labels: list[Any], schema: Json) -> bool:
    """Whether a call that fits the schema can meet any of a parameter's labels."""
    return any(label in ("", None) or not _misfit(name, [label], schema) for label in labels)


def _check_one_fits(name: str, labels: list[Any], schemas: Sequence[Json]) -> None:
    for label_group in [[label] for label in labels if label != ""] or [labels]:
        errors = [error for schema in schemas if (error := _misfit(name, label_group, schema))]
        if len(errors) == len(schemas):
            raise _without_dollar(label_group[0] if label_group else None) or errors[0]


def _misfit(name: str, labels: list[Any], schema: Json) -> RecordError | None:
    from tooltrust.bfcl_data.schema_rules import BROKEN_SCHEMA
    from tooltrust.selection.definitions import check_accepted

    try:
        check_accepted({name: labels}, schema)
    except RecordError as error:
        return error
    except (UnfinishedError, *BROKEN_SCHEMA):
        pass  # the schema cannot say, so the label stands
    return None


def _without_dollar(label: Any) -> RecordError | None:
    """The error for a label that does not fit because it was meant as a matcher."""
    for key in label if isinstance(label, dict) else ():
        if matcher := MATCHERS.get(f"${key}"):
            return RecordError(f"a matcher's name starts with $, as in {matcher.example}.")
    return None
