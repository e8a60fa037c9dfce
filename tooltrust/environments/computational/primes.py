"""Prime factors, and the next prime."""

from collections.abc import Iterator

from tooltrust.environments.arguments import Arguments
from tooltrust.environments.draws import Draws
from tooltrust.environments.types import (
    AS_NUMBER,
    INTEGER,
    Action,
    Difficulty,
    Environment,
    Problem,
    tool,
)

_LARGEST = 10**11  # trial division stays quick
_RANGES = {"easy": (4, 60), "medium": (200, 2000), "hard": (1_000_000, 9_999_999)}


def _factors(n: int) -> list[int]:
    factors, divisor = [], 2
    while divisor * divisor <= n:
        if n % divisor:
            divisor += 1 if divisor == 2 else 2
        else:
            factors.append(divisor)
            n //= divisor
    return [*factors, n]


def _after(n: int) -> int:
    n = max(n + 1, 2)
    while len(_factors(n)) > 1:
        n += 1
    return n


def _factorize(arguments: Arguments, seed: int) -> str:
    return str(_factors(arguments.integer("n", 2, _LARGEST)))


def _next_prime(arguments: Arguments, seed: int) -> str:
    return str(_after(arguments.integer("n", 0, _LARGEST)))


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    hard = difficulty == "hard"
    while True:
        n = draws.between(*_RANGES[difficulty])
        if draws.pick(("next", "factor")) == "next":
            prime = _after(n)
            # A prime just beyond n could be guessed.
            if not hard or prime - n > 10:
                question = f"What is the smallest prime greater than {n}? {AS_NUMBER}"
                yield Problem(question, prime, subject=f"before {prime}")
        else:
            *rest, largest = _factors(n)
            if rest and (not hard or rest[-1] > 20):
                yield Problem(f"What is the largest prime factor of {n}? {AS_NUMBER}", largest)


_ACTIONS = (
    Action(tool("factorize", "List the prime factors of n.", n=INTEGER), _factorize),
    Action(tool("next_prime", "Find the smallest prime greater than n.", n=INTEGER), _next_prime),
)
ENVIRONMENT = Environment("primes", "computational", _ACTIONS, _problems)
