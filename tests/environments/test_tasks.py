import subprocess
import sys
from collections import Counter
from dataclasses import astuple
from importlib import resources

import pytest

from tooltrust.core.errors import InputError
from tooltrust.core.types import digest
from tooltrust.environments import ENVIRONMENTS, VERSION, is_right, tasks
from tooltrust.environments.knowledge.pages import facts


def both(seed, environments=None):
    return tasks(seed, "train", None, environments) + tasks(seed, "test", None, environments)


def test_sizes_are_those_of_the_paper():
    sizes = Counter((ENVIRONMENTS[task.environment].multi_hop, task.split) for task in both(0))
    assert sizes == {
        (False, "train"): 900,
        (False, "test"): 2250,
        (True, "train"): 180,
        (True, "test"): 450,
    }
    single = [one.category for one in ENVIRONMENTS.values() if not one.multi_hop]
    assert Counter(single) == {"computational": 5, "knowledge": 5, "execution": 5}


def test_tasks_tools_and_facts_are_those_that_stored_runs_saw():
    """A change here needs a new VERSION."""
    folder = resources.files("tooltrust.environments.knowledge") / "facts"
    pinned = [
        [astuple(task) for task in both(0)],
        [astuple(tool) for one in ENVIRONMENTS.values() for tool in one.tools],
        sorted(file.read_text(encoding="utf-8") for file in folder.iterdir()),
    ]
    assert (VERSION, digest(pinned)[:16]) == (1, "d100b6c13168801a")


def test_another_process_makes_the_same_tasks_and_starts_no_sandbox():
    code = (
        "import sys; from tooltrust.environments import tasks; "
        "print(ascii(tasks(0, 'test', 2))); assert 'pydantic_monty' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == ascii(tasks(0, "test", 2))


@pytest.mark.parametrize("seed", [0, 1])
def test_no_question_is_asked_twice(seed):
    everything = both(seed)
    assert len({task.question for task in everything}) == len(everything)
    assert len({task.id for task in everything}) == len(everything)


def test_seeds_differ():
    first, second = ({t.question for t in both(seed) if t.difficulty == "hard"} for seed in (0, 1))
    assert len(first & second) < len(first) / 10


@pytest.mark.parametrize("seed", [0, 1])
def test_no_step_of_a_chain_of_facts_is_in_both_splits(seed):
    train, test = (tasks(seed, split, None, ["retriever_chain"]) for split in ("train", "test"))
    assert not {task.cluster for task in train} & {task.cluster for task in test}
    capitals = {task.answer for task in train + test}
    assert not capitals & {task.answer for task in both(seed, ["retriever"])}


def test_a_city_is_in_one_country():
    places = {row[1:] for level in ("easy", "medium") for row in facts("landmarks", level)}
    assert len(dict(places)) == len(places)


def test_rules_of_one_game_share_a_cluster():
    chess = [task for task in both(0, ["games"]) if task.question.startswith("In chess,")]
    assert len(chess) > 1
    assert {task.cluster for task in chess} == {"games:chess"}


def test_fewer_tasks_are_a_prefix():
    assert tasks(0, "test", 7) == tasks(0, "test")[: 7 * 3 * len(ENVIRONMENTS)]
    assert tasks(0, "train", 30) == tasks(0, "train")


def test_a_choice_of_environments_changes_no_task():
    chosen = [task for task in tasks(0, "test", 3) if task.environment in ("dates", "primes")]
    assert tasks(0, "test", 3, ["dates", "primes", "dates"]) == chosen


def test_no_one_answer_passes_much_of_a_cell():
    answers = Counter((task.environment, task.difficulty, task.answer) for task in both(0))
    for (_, difficulty, _), count in answers.items():
        assert count <= (4 if difficulty == "hard" else 14)


def test_an_answer_passes_its_own_task_and_not_the_next():
    for name in ENVIRONMENTS:
        cell = both(0, [name])
        for task, other in zip(cell, cell[3:], strict=False):
            assert is_right(task, task.answer)
            assert is_right(task, other.answer) == (task.answer == other.answer)
            assert ("Case matters" in task.question) == (task.form == "exact" or name == "regex")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("dev",), "train or test"),
        (("test", 0), "1 or more"),
        (("test", None, ["prime"]), "Did you mean 'primes'"),
        (("test", None, ["?"]), "Choose from calculator"),
    ],
)
def test_bad_requests_say_what_to_do(arguments, message):
    with pytest.raises(InputError, match=message):
        tasks(0, *arguments)
