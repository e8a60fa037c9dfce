"""Questions with known answers, and the scoring of replies from 0 to 1."""

from tooltrust.utility.questions.judging import judge_request, read_judgement
from tooltrust.utility.questions.loading import TASKS, load
from tooltrust.utility.questions.scoring import reference, score
from tooltrust.utility.questions.types import Question, QuestionSet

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
