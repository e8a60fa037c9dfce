"""Questions with known answers, and the scoring of replies from 0 to 1."""

from tooltrust.when_to_call.utility.questions.judging import judge_request, read_judgement
from tooltrust.when_to_call.utility.questions.loading import TASKS, load
from tooltrust.when_to_call.utility.questions.scoring import reference, score
from tooltrust.when_to_call.utility.questions.types import Question, QuestionSet

__all__ = [
    "TASKS",
    "Question",
    "QuestionSet",
    "judge_request",
    "load",
    "read_judgement",
    "reference",
    "score",
]
