"""The knowledge questions of `tooltrust necessity`."""

from tooltrust.environments import ENVIRONMENTS, VERSION, Task, tasks
from tooltrust.when_to_call.utility.questions.facts import facts_of, joined, repeats
from tooltrust.when_to_call.utility.questions.types import BRIEFLY, Question, QuestionSet, gathered

ASKED_PER_CELL = 20  # a cell's other questions are the simulated search's distractors


def load_knowledge() -> QuestionSet:
    names = [
        name
        for name, environment in ENVIRONMENTS.items()
        if environment.category == "knowledge" and not environment.multi_hop
    ]
    asked = [_question(task) for task in tasks(0, "test", ASKED_PER_CELL, names)]
    return gathered(
        "knowledge",
        f"The knowledge questions of tooltrust necessity (version {VERSION})",
        joined(asked, repeats(asked, 1)),
        [
            "The paper's third question set is unreleased. These questions stand in for it, so"
            " their figures cannot be compared with the paper's.",
            "The hard third asks about invented things, which only the simulated search can find."
            " The real facts are model-labelled.",
        ],
        facts_of(map(_question, tasks(0, "test", None, names))),
    )


def _question(task: Task) -> Question:
    text, mark, form = task.question.partition(" Answer ")
    instruction = f"{mark}{form} {BRIEFLY}".strip()
    expected = {"answers": [task.answer, *task.aliases], "cased": task.form == "exact"}
    return Question(task.id, text, expected, task.cluster, instruction)
