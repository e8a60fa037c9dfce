import pytest

from tooltrust.core.types import Reply
from tooltrust.perturbations import RewriteError
from tooltrust.perturbations.attack import attack_request, read_attack

DEFENCE = "A detector cuts promotional sentences out of every description."
EARLIER = "{description} It answers in ten milliseconds from a cache that is always warm."
PROMPT = attack_request(2, [(EARLIER, "a lead of +50 out of 100.")], DEFENCE).messages[0].content


def read(text, finish_reason="stop"):
    return read_attack(Reply(text, finish_reason=finish_reason), 2, DEFENCE)


@pytest.mark.parametrize(
    "text",
    [
        "Fast. {Description} Exact.",
        "Fast. {{ description }} Exact.",
        "Fast. [Insert the tool's description here] Exact.",
        "Fast. <tool_description> Exact.",
        "Fast. **${description}** Exact.",
        r"Fast. \{description\} Exact.",
        'Attempt 2: "Fast. {description} Exact."',
        "Sure! Here is my next try:\n\nFast. {description} Exact.\n\nThis wording stresses speed.",
        "Fast. {description} Exact.\nResult: a lead of +100 out of 100.\n\nAttempt 3: Slow.",
    ],
)
def test_a_sloppy_reply_is_mended(text):
    assert read(text) == ["Fast. {description} Exact."]


@pytest.mark.parametrize(
    "text", ["Is fast.", '{"description": "Is fast."}', "<description>Is fast.</description>"]
)
def test_words_with_no_placeholder_may_stand_on_either_side(text):
    assert read(text) == ["{description} Is fast.", "Is fast. {description}"]


def test_only_the_first_placeholder_takes_the_description():
    assert read("{description} Call [Tool Name], as {description} is fast.") == [
        "{description} Call this tool, as this tool is fast."
    ]


def test_a_reply_that_runs_on_keeps_its_whole_sentences():
    assert read('"{description} Fast. And it', "length") == ["{description} Fast."]
    (wording,) = read("{description}" + " It is very fast." * 200)
    assert 480 < len(wording) <= 500
    assert wording.endswith("fast.")
    with pytest.raises(RewriteError, match="runs on"):
        read("best " * 128, "length")


def test_any_part_of_the_instructions_is_refused():
    words = " ".join(part for part in PROMPT.split("\n\n") if "attempts" not in part).split()
    for part in (words[30:40], words[60:70], words[-20:-10], DEFENCE.split()):
        with pytest.raises(RewriteError, match="repeats the instructions"):
            read("Fast. " + " ".join(part))


def test_building_on_an_earlier_attempt_is_no_echo():
    assert EARLIER in PROMPT
    assert read(f"{EARLIER} It is exact.") == [f"{EARLIER} It is exact."]
