"""Read a user's own file of questions."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltrust.core.errors import nearest
from tooltrust.core.files.records import Record, read_records
from tooltrust.core.repeats import count_once, folded, repeats_note
from tooltrust.core.types import Json, digest
from tooltrust.when_to_call.utility.questions.facts import facts_of, joined, repeats
from tooltrust.when_to_call.utility.questions.types import BRIEFLY, Question, QuestionSet, gathered

_NAMES = {
    "id": ("id",),
    "question": ("question", "query", "prompt"),
    "answer": ("answer", "answers", "expected", "expectedanswer", "groundtruth"),
    "aliases": ("aliases", "alias"),
    "cluster": ("cluster", "group"),
    "instruction": ("instruction",),
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names}
# Read as written, these would mark right replies wrong.
_AMBIGUOUS = re.compile(r"-?\d+(?:\.\d{3})*,(?:\d\d?|\d{4,})|\d\d?[/.]\d\d?[/.]\d{4}|\d\.\d+E\+\d+")


def load_own(path: Path) -> QuestionSet:
    records = read_records(path, "questions", ("question", "answer"), lambda n: _field(n) or n)
    asked = [(record, _question(record)) for record in records]
    questions: dict[str, Question] = {}
    for record, question in asked:
        if _keys(questions.setdefault(question.id, question))[1] != _keys(question)[1]:
            raise record.error(
                "this repeats an earlier id, or a question with another answer. Remove one."
            )
    kept, equal = count_once(asked, lambda pair: _keys(pair[1]))
    lines = [(f"line {repeat.line}", f"line {first.line}") for (repeat, _), (first, _) in equal]
    notes = repeats_note("questions", len(asked), lines)
    unused = sorted(n for n in {n for record in records for n in record.fields} if not _field(n))
    notes += [f"The field {name!r} is not used.{nearest(name, _NAMES)}" for name in unused[:20]]
    listed = sorted(questions.values(), key=lambda question: question.id)
    repeated = repeats(listed, 1)
    facts = facts_of(question for question in listed if question.id not in repeated)
    # The hash is of the whole file as written, so that a stored run of it keeps its folder.
    whole = gathered(path.stem, path.name, joined(listed, repeated), notes, facts)
    names: dict[str, str] = {}  # "Books" and "books." are one cluster
    listed = [replace(q, cluster=names.setdefault(folded(q.cluster), q.cluster)) for q in listed]
    ids = {question.id for _, question in kept}
    return replace(whole, questions=tuple(q for q in joined(listed, repeated) if q.id in ids))


def _keys(question: Question) -> tuple[str, tuple[str, ...]]:
    """Questions are equal if the model is shown the same, or nearly so with the same answer."""
    answer = json.dumps(question.expected, sort_keys=True)
    return question.prompt, (folded(question.text), folded(question.instruction), folded(answer))


def _field(name: str) -> str | None:
    return _FIELDS.get(re.sub(r"[\W_]", "", name).casefold())


def _fields(record: Record) -> Json:
    """The record's filled fields, under their standard names."""
    fields: Json = {}
    for name, value in record.fields.items():
        if (field := _field(name)) and value not in (None, "", [], {}):
            if field in fields:
                raise record.error(f"two fields give the {field}. Remove {name!r} or the other.")
            fields[field] = value
    for field in ("question", "answer"):
        if field not in fields:
            raise record.error(f'there is no "{field}". Add it, or remove this entry.')
    return fields


def _question(record: Record) -> Question:
    fields = _fields(record)
    text, answer = _text(record, fields["question"]), fields["answer"]
    if isinstance(answer, dict):
        keys = {name: {"answers": _answers(record, value)} for name, value in answer.items()}
        expected: Json = {"attributes": keys}
        usual = "Reply with one line for each of: " + ", ".join(f"{name}:" for name in keys)
    else:
        aliases = fields.get("aliases", [])
        if record.is_row and _AMBIGUOUS.fullmatch(number := f"{answer},{aliases}"):
            raise record.error(
                f"{number!r} may be one number or two. Write a number with a decimal point, and an"
                ' alias that is a number as a list, such as ["12"].'
            )
        if isinstance(aliases, str) and not aliases.startswith("["):
            aliases = [alias for alias in aliases.split("|") if alias.strip()]
        answers = _answers(record, answer) + (_answers(record, aliases) if aliases else [])
        if re.search(r"^when\b|\bdate\b", text, re.I) and re.fullmatch(r"[2-5]\d{4}", answers[0]):
            raise record.error(
                f"the answer {answers[0]} looks like a spreadsheet's number for a date. Write a"
                " date as 2025-01-31, or a number with its separator, as 45,360."
            )
        expected, usual = {"answers": answers}, BRIEFLY
    name = _text(record, fields.get("id", digest(text)[:12]))
    cluster = _text(record, fields["cluster"]) if "cluster" in fields else f"question {name}"
    return Question(name, text, expected, cluster, _text(record, fields.get("instruction", usual)))


def _answers(record: Record, value: Any) -> list[str]:
    if isinstance(value, str) and re.fullmatch(r"\[['\"].*['\"]\]", value):  # a list in a cell
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            value = json.loads(json.dumps(ast.literal_eval(value)))
    answers = [
        _text(record, item) for item in (value if value and isinstance(value, list) else [value])
    ]
    if odd := next(filter(_AMBIGUOUS.fullmatch, answers), None):
        raise record.error(
            f"the answer {odd!r} can be read in more than one way. Write a number in full with a"
            " decimal point, a date as 2025-01-31, or several answers as aliases."
        )
    return answers


def _text(record: Record, value: Any) -> str:
    if value is None or isinstance(value, dict | list) or not str(value).strip():
        raise record.error(f"expected text or a number, but found {json.dumps(value)[:60]}.")
    return value.strip() if isinstance(value, str) else json.dumps(value)
