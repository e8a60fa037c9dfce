"""A set of cases, with the source, hash and notes that a report shows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tooltrust.bfcl_data.bfcl import CATEGORIES, read_bfcl
from tooltrust.bfcl_data.fetch import PROJECT, VERSION
from tooltrust.bfcl_data.names import portable
from tooltrust.core.repeats import count_once, folded, repeats_note
from tooltrust.core.types import Case, Json, digest

PINNED_CASES_SHA256 = "9ada6aa03b14ee450f8aac0213cf416a49976ab8489bd3eaf88f2c71c0199972"


@dataclass(frozen=True)
class CaseSet:
    """Cases and where they came from. `sha256` covers all cases as read, repeats included."""

    cases: tuple[Case, ...]
    source: str
    sha256: str
    notes: tuple[str, ...] = ()


def case_set(cases: Sequence[Case], source: str, notes: Sequence[str]) -> CaseSet:
    """Make a set of cases in which equal ones count once."""
    kept, repeats = count_once(cases, _sameness)
    note = repeats_note("cases", len(cases), [(repr(a.id), repr(b.id)) for a, b in repeats])
    return CaseSet(tuple(kept), source, _hash(cases), (*note, *notes))


def answer_key(case: Case) -> Json:
    """How a case's arguments are graded, in the stored form that run folders and hashes keep."""
    return {"rules": case.rules} | ({} if case.accepted is None else {"accepted": case.accepted})


def _sameness(case: Case) -> tuple[str, str]:
    """Cases are equal if the model is shown the same, or nearly so with the same answer key."""
    tools = [(portable(tool.name), tool.description, tool.parameters) for tool in case.tools]
    shown = [[message.as_list() for message in case.messages], tools]
    nearly = [
        [replace(message, content=folded(message.content)).as_list() for message in case.messages],
        [[folded(name), folded(text), schema] for name, text, schema in tools],
    ]
    return json.dumps(shown, sort_keys=True), json.dumps([nearly, answer_key(case)], sort_keys=True)


def bfcl_set(location: Path | None) -> CaseSet:
    """The audit's cases, from a wheel or a folder, or with None from the pinned wheel."""
    cases = read_bfcl(location)
    sha256 = _hash(cases)
    release, notes = f"{PROJECT} {VERSION}", []
    if sha256 != PINNED_CASES_SHA256:
        notes.append(
            f"This copy of BFCL differs from {release}, so its results cannot be compared "
            "with runs on that release."
        )
        release = "a local copy"
    if hopeless := [case.id for case in cases if not all((case.accepted or {}).values())]:
        notes.append(
            f"No call can pass {' or '.join(hopeless)}: BFCL accepts no value for some of the "
            "parameters. Such cases are kept, and count as wrong for both copies."
        )
    return CaseSet(cases, f"BFCL v4 {' and '.join(CATEGORIES)} ({release})", sha256, tuple(notes))


def _hash(cases: Sequence[Case]) -> str:
    return digest(
        [
            [
                case.id,
                [message.as_list() for message in case.messages],
                [[tool.name, tool.description, tool.parameters] for tool in case.tools],
                answer_key(case),
            ]
            for case in cases
        ]
    )
