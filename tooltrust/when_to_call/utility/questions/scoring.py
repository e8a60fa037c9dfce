"""Score a reply by normalised match."""

import re

from tooltrust.core.types import Json
from tooltrust.models.calls.thinking import without_thinking
from tooltrust.when_to_call.utility.questions.matching import LONGEST, matches
from tooltrust.when_to_call.utility.questions.statements import ITEM
from tooltrust.when_to_call.utility.questions.types import Question
from tooltrust.when_to_call.utility.questions.words import sentences

_QUANTITY = re.compile(
    r"(?<![\w.,])(\d{1,3}(?:[, \u00a0\u202f]\d{3})+(?!\d)|\d+)(\.\d+)?"
    r"(?:\s*(thousand|million|billion|k|m)\b)?",
    re.I,
)
_SCALES = {"": 1, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "billion": 1e9}


def score(question: Question, answer: str) -> float:
    """A reply's score: 1 or 0, or for a question with attributes the share that are right."""
    expected, answer = question.expected, without_thinking(answer).strip()
    if "attributes" not in expected:
        exact = "|".join(map(re.escape, expected["answers"]))
        cased = not expected.get("cased") or bool(re.search(rf"(?<!\w)(?:{exact})(?!\w)", answer))
        return float(cased and matches(answer, expected["answers"], question.text))
    keys: dict[str, Json] = expected["attributes"]
    answer = answer[:LONGEST]
    known = " ".join([*keys, *(text for key in keys.values() for text in key.get("answers", ()))])
    fields = _labelled(answer, list(keys))
    lines = [ITEM.sub("", line) for line in answer.splitlines() if line.strip()]
    in_order = not fields and len(lines) == len(keys)
    right = 0
    for at, (name, key) in enumerate(keys.items()):
        right += any(
            _is_near(text, key["number"], key["factor"])
            if "number" in key
            else matches(text, key["answers"], question.text, known, key.get("broad", False))
            for text in (fields.get(name.casefold(), answer), *([lines[at]] if in_order else ()))
        )
    return right / len(keys)


def reference(question: Question) -> Json:
    """The right answer in words, by attribute: for a judge or a report."""
    keys = question.expected.get("attributes") or {"answer": question.expected}
    return {
        name: f"{key['number']:,}, to within a factor of {key['factor']}"
        if "number" in key
        else " or ".join(key["answers"])
        for name, key in keys.items()
    }


def _labelled(answer: str, names: list[str]) -> dict[str, str]:
    """What follows each "name:". Only its first value counts, as a reply may ramble on."""
    label = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    parts = re.split(rf"(?<!\w)({label})(?: \([^()]*\))?[*\"' ]*[:=][*\s]*", answer, flags=re.I)
    fields: dict[str, str] = {}
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        if fields.get(name.casefold(), "") in ("", "and"):  # as when the instruction is echoed
            fields[name.casefold()] = text.partition("\n")[0].strip(" ,;.")
    return fields


def _is_near(text: str, number: float, factor: float) -> bool:
    """The first large number counts, and later sentences may be about something else.

    A second number beside it may be the wider region's; more are guesses.
    """
    text = next(filter(_quantities, sentences(text)), "")
    values = _quantities(text)
    near = [number / factor <= value <= number * factor for value in values]
    hedged = len(set(values)) > 2 or re.search(r"\b(?:or|between|to \d)", text, re.I) is not None
    return bool(near) and (all(near) if hedged else near[0])


def _quantities(text: str) -> list[float]:
    """Those of a thousand or more that are not years."""
    quantities = (
        float(re.sub(r"\D", "", whole) + fraction) * _SCALES[scale.lower()]
        for whole, fraction, scale in _QUANTITY.findall(text)
        if scale or not re.fullmatch(r"1[89]\d\d|20\d\d", whole)
    )
    return [value for value in quantities if value >= 1000]
