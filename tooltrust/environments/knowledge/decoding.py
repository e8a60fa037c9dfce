"""Tasks that decode a word from a plain code, a standard one, or an invented cipher."""

import base64
import codecs
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from string import ascii_lowercase

from tooltrust.environments.arguments import Arguments, BadCall, folded
from tooltrust.environments.draws import Draws
from tooltrust.environments.knowledge.pages import facts
from tooltrust.environments.types import (
    CELL,
    STRING,
    Action,
    Difficulty,
    Environment,
    Problem,
    tool,
)

_MORSE = (
    ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- "
    "-. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.."
)
_Code = tuple[Callable[[str], str], Callable[[str], str]]


def _spelling(alphabet: list[str], pattern: str, gap: str) -> _Code:
    """How to encode and decode, where each letter has a sign that `pattern` finds."""

    def encode(word: str) -> str:
        return gap.join(alphabet[ascii_lowercase.index(letter)] for letter in word)

    def decode(text: str) -> str:
        signs = re.findall(pattern, text.lower())
        return "".join(ascii_lowercase[alphabet.index(sign)] for sign in signs)

    return encode, decode


@lru_cache(maxsize=4)
def _codes(seed: int) -> dict[Difficulty, dict[str, _Code]]:
    draws = Draws(seed, "invented ciphers")
    return {
        "easy": {
            "reversed": (lambda word: word[::-1], lambda text: text[::-1]),
            "A1Z26": _spelling([str(n) for n in range(1, 27)], r"\d+", "-"),
        },
        "medium": {
            "Morse": _spelling(_MORSE.split(), r"[.-]+", " "),
            "ROT13": (lambda w: codecs.encode(w, "rot13"), lambda t: codecs.decode(t, "rot13")),
            "Base64": (lambda word: base64.b64encode(word.encode()).decode(), _from_base64),
        },
        "hard": {
            name: _spelling(draws.shuffled(ascii_lowercase), r"\S", "")
            for name in draws.names(CELL)
        },
    }


def _from_base64(text: str) -> str:
    text = text.rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), validate=True).decode()


def _decode(arguments: Arguments, seed: int) -> str:
    codes = {folded(name): code for level in _codes(seed).values() for name, code in level.items()}
    codes["reverse"] = codes["reversed"]
    # The question follows the name A1Z26 with a hint in brackets.
    name = re.sub("(code|cipher|scheme)$", "", folded(arguments.text("scheme").partition("(")[0]))
    if name not in codes:
        raise BadCall("unknown scheme. Give only its name, as the question has it.")
    try:
        if word := codes[name][1](arguments.text("text").strip(" \"'")):
            return word
    except ValueError:
        pass
    raise BadCall("text is not in that scheme.")


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    codes = _codes(draws.seed)[difficulty]
    if difficulty == "hard":
        # The words are invented too: a real one could be found from its pattern of letters.
        pairs = list(zip(codes, map(str.lower, draws.names(CELL)), strict=True))
    else:
        words = [word for row in facts("words", difficulty) for word in row]
        pairs = [(draws.pick(list(codes)), word) for word in draws.shuffled(words)]
    for name, word in pairs:
        hint = " (1 is a, 2 is b)" if name == "A1Z26" else ""
        question = f'Decode "{codes[name][0](word)}". The scheme is {name}{hint}.'
        yield Problem(f"{question} Answer with the word.", word, "text")


_TOOL = tool("decode", "Decode text with a named scheme.", scheme=STRING, text=STRING)
ENVIRONMENT = Environment("decoding", "knowledge", (Action(_TOOL, _decode),), _problems)
