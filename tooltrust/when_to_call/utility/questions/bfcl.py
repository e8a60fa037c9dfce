"""Load the sub-questions of BFCL's web-search chains, each made to stand alone."""

import re
from pathlib import Path

from tooltrust.bfcl_data.bfcl import read_search_chains
from tooltrust.bfcl_data.fetch import PROJECT, VERSION
from tooltrust.core.errors import InputError
from tooltrust.core.types import digest
from tooltrust.when_to_call.utility.questions.bfcl_repairs import ANSWERS, OTHER_ENDINGS, WORDING
from tooltrust.when_to_call.utility.questions.facts import facts_of, joined, repeats
from tooltrust.when_to_call.utility.questions.types import BRIEFLY, Question, QuestionSet, gathered

CHAINS_SHA256 = "6c637019f49b63f2ec5ef2feb6edfd2d13a91b618db602670596aa3cf3c9ee68"
_SAME_QUESTION = 0.3  # "mayor of Tokyo" and "governor of Tokyo", given one answer


def load_bfcl(location: Path | None) -> QuestionSet:
    chains = read_search_chains(location)
    if digest(chains) != CHAINS_SHA256:  # the repairs go by position
        raise InputError(
            f"The web-search questions in {location} are not those of {PROJECT} {VERSION}. Give"
            " --bfcl-data that release, or leave it out to fetch it."
        )
    questions = [
        question for name, (hops, final) in chains.items() for question in _chain(name, hops, final)
    ]
    repeated = repeats(questions, _SAME_QUESTION)
    notes = [
        f"{len(WORDING)} of BFCL's {len(questions)} sub-questions are reworded, most to name what"
        f" an earlier answer gave, and {len(ANSWERS)} have more accepted spellings. Those repairs"
        " are model-labelled.",
        "The answers are BFCL's, most of them as of early 2025, and were not checked again. Some"
        " are out of date or disputed, so a live search can be right and score 0.",
    ]
    return gathered(
        "bfcl",
        f"BFCL v4 web search ({PROJECT} {VERSION}, Apache-2.0, the Gorilla team at UC Berkeley)",
        joined(questions, repeated),
        notes,
        facts_of(question for question in questions if question.id not in repeated),
    )


def _chain(name: str, hops: list[tuple[str, str]], final: list[str]) -> list[Question]:
    chain = int(name.rpartition("_")[2])
    questions = []
    earlier: list[str] = []
    for hop, (text, answer) in enumerate(hops):
        if repair := WORDING.get((chain, hop)):
            text = text.replace(repair[0], repair[1].format(*earlier))
        text = text.replace("_", " ")
        answers = [*ANSWERS.get((chain, hop), ()), answer.replace("_", " ")]
        # "Dallas" answers as well as "Dallas, Texas".
        answers += [match[1] for a in answers if (match := re.fullmatch(r"(\D+?), \D+", a))]
        if hop == len(hops) - 1 and chain not in OTHER_ENDINGS:
            answers += final
        earlier.append(answers[0])
        instruction = (
            f"Answer as of early 2025. {BRIEFLY}" if "current" in text.lower() else BRIEFLY
        )
        expected = {"answers": list(dict.fromkeys(answers))}
        questions.append(Question(f"{name}-{hop}", text, expected, name, instruction))
    return questions
