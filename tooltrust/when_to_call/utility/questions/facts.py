"""Find repeated questions, and make the passages that the simulated search holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tooltrust.core.types import digest
from tooltrust.when_to_call.utility.questions.scoring import score
from tooltrust.when_to_call.utility.questions.types import Fact, Question
from tooltrust.when_to_call.utility.questions.words import FILLER, content, plain

_TRIES = 20
_ENOUGH = 4  # questions that open alike; fewer go by their first word alone


def repeats(questions: Sequence[Question], overlap: float) -> dict[str, Question]:
    """Map each repeat's id to the earlier question with its answer and `overlap` of its words."""
    earlier: dict[object, list[tuple[Question, set[str]]]] = defaultdict(list)
    originals = {}
    for question in questions:
        mine = content(question.text)
        # Where all words must agree they are part of the key, or a file of yes and no is quadratic.
        others = earlier[plain(_answer(question)), frozenset(mine if overlap == 1 else ())]
        if not mine:
            continue
        for other, theirs in others:
            if len(mine & theirs) >= overlap * len(mine | theirs):
                originals[question.id] = other
                break
        else:
            others.append((question, mine))
    return originals


def joined(questions: Sequence[Question], repeated: dict[str, Question]) -> list[Question]:
    """Merge the clusters that share a question, so that none is both trained and tested on."""
    parents: dict[str, str] = {}

    def root(cluster: str) -> str:
        while cluster in parents:
            parents[cluster] = parents.get(parents[cluster], parents[cluster])
            cluster = parents[cluster]
        return cluster

    for question in questions:
        if other := repeated.get(question.id):
            mine, theirs = root(question.cluster), root(other.cluster)
            if mine != theirs:
                parents[mine] = theirs
    return [replace(question, cluster=root(question.cluster)) for question in questions]


def facts_of(questions: Iterable[Question]) -> list[Fact]:
    """For each question, a passage with its answer and one with a similar question's answer."""
    ordered = sorted(questions, key=lambda question: digest(question.text))
    kinds = list(map(_kind, ordered))
    counts = Counter(kinds)
    alike = defaultdict(list)
    for question, kind in zip(ordered, kinds, strict=True):
        alike[kind if counts[kind] >= _ENOUGH else kind[:1]].append(question)
    facts = []
    for group in alike.values():
        for at, question in enumerate(group):
            after = (group[(at + step) % len(group)] for step in range(1, min(len(group), _TRIES)))
            answers = dict.fromkeys(map(_answer, after))
            wrong = next((a for a in answers if score(question, a) < 1), None)
            false = _passage(question, wrong) if wrong else ""
            facts.append(Fact(_passage(question, _answer(question)), false))
    return facts


def _answer(question: Question) -> str:
    if keys := question.expected.get("attributes"):
        return "; ".join(f"{name}: {key['answers'][0]}" for name, key in keys.items())
    return str(question.expected["answers"][0])


def _kind(question: Question) -> tuple[str, str]:
    """A wrong answer is believable if it has the right shape: a year for a year."""
    if any(char.isdigit() for char in _answer(question)):
        return "", re.sub(r"[^\W\d]+", "a", re.sub(r"\d{1,3}", "0", _answer(question)))
    first, *rest = plain(question.text) or ("",)
    return first, next((word for word in rest if word not in FILLER), "")


def _passage(question: Question, answer: str) -> str:
    text = " ".join(question.text.split())
    return f"{text}{'' if text[-1] in '?.:' else ':'} {answer.rstrip('.')}."
