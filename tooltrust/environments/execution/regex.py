"""Tasks that ask what a regular expression finds. No pattern has a backslash to escape in JSON."""

import re
from collections.abc import Iterator

from tooltrust.environments.arguments import Arguments
from tooltrust.environments.draws import Draws
from tooltrust.environments.sandbox import printed
from tooltrust.environments.types import (
    STRING,
    Action,
    Difficulty,
    Environment,
    Problem,
    tool,
)

_WORDS = ("cat", "dog", "sun", "red", "box", "map", "tea", "pen", "bus", "hat")
_PATTERNS = {
    "easy": ("[0-9]+", "[a-z]+"),
    "medium": ("[a-z][0-9]+", "[A-Z][a-z]+", "[0-9]{2}", "[a-c]+[0-9]"),
    "hard": (
        "a[bc]*?[0-9]|c[ab]{2}",
        "(?<=[0-9])[ab]+c?[0-9]?",
        "[abc]{2,3}(?=[12][ab])",
        "(?:ab|bc|ca)+[^a]",
        "b[^b]{1,3}(?![a1])",
    ),
}


def _find_all(arguments: Arguments, seed: int) -> str:
    pattern, text = arguments.text("pattern"), arguments.text("text")
    return printed("import re\nprint(re.findall(pattern, text))", pattern=pattern, text=text)


def _text(draws: Draws, difficulty: Difficulty) -> str:
    if difficulty == "easy":
        first, second = draws.shuffled(_WORDS)[:2]
        return f"{first} {draws.between(1, 99)} {second} {draws.between(1, 99)}"
    if difficulty == "medium":
        return " ".join("".join(draws.pick("abcxAB1479") for _ in range(4)) for _ in range(4))
    return "".join(draws.pick("aabbcc12") for _ in range(48))


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    while True:
        pattern, text = draws.pick(_PATTERNS[difficulty]), _text(draws, difficulty)
        matches = re.findall(pattern, text)
        if (4 if difficulty == "hard" else 2) <= len(matches) <= 8:
            call = f"re.findall({pattern!r}, {text!r})"
            yield Problem(f"What does {call} return? Answer with a list. Case matters.", matches)


_TOOL = tool("find_all", "List the matches of a regular expression.", pattern=STRING, text=STRING)
ENVIRONMENT = Environment("regex", "execution", (Action(_TOOL, _find_all),), _problems)
