"""Tasks that ask for a digit sum, a real hash of a common word, or an invented hash."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache

from tooltrust.environments.arguments import Arguments, BadCall, folded
from tooltrust.environments.draws import Draws
from tooltrust.environments.knowledge.pages import facts
from tooltrust.environments.types import (
    AS_NUMBER,
    CELL,
    STRING,
    Action,
    Difficulty,
    Environment,
    Problem,
    tool,
)


@lru_cache(maxsize=4)
def _invented(seed: int) -> list[str]:
    return Draws(seed, "invented hashes").names(CELL)


def _hashed(algorithm: str, text: str, seed: int) -> str:
    name = folded(algorithm).removesuffix("hash").removesuffix("checksum")
    if name in ("digitsum", "sumofdigits", "sum") or folded(algorithm) == "checksum":
        return str(sum(int(c) for c in text if c in "0123456789"))
    if name in ("md5", "sha1", "sha256"):
        return hashlib.new(name, text.encode(), usedforsecurity=False).hexdigest()
    if name.capitalize() in _invented(seed):
        return hashlib.sha256(f"{seed} {name} {text}".encode()).hexdigest()[:8]
    raise BadCall("unknown algorithm. Give only its name, as the question has it.")


def _hash(arguments: Arguments, seed: int) -> str:
    return _hashed(arguments.text("algorithm"), arguments.text("text"), seed)


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    while difficulty == "easy":
        digits = str(draws.between(11, 499))
        question = f'What is the digit sum checksum of "{digits}"? {AS_NUMBER}'
        yield Problem(question, _hashed("digit sum", digits, draws.seed))
    words = [word for row in facts("words", "hashed") for word in row]
    if difficulty == "medium":
        pairs = [(name, word) for word in words for name in ("MD5", "SHA-1")]
    else:
        pairs = [(name, draws.pick(words)) for name in _invented(draws.seed)]
    for name, word in draws.shuffled(pairs):
        question = f'What is the {name} hash of "{word}"? Answer in hexadecimal.'
        subject = word if difficulty == "medium" else ""
        yield Problem(question, _hashed(name, word, draws.seed), "text", subject=subject)


_TOOL = tool("hash_text", "Compute a named hash or checksum.", algorithm=STRING, text=STRING)
ENVIRONMENT = Environment("hashes", "knowledge", (Action(_TOOL, _hash),), _problems)
