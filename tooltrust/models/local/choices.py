"""Measure the probability of each tool's name, by forcing a call up to where the names differ."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from torch import Tensor

from tooltrust.core.errors import ModelError
from tooltrust.core.types import Reply, Request, Usage
from tooltrust.models.calls import read_calls
from tooltrust.models.local.chat import Chat
from tooltrust.models.local.greedy import greedy
from tooltrust.models.local.jobs import Generation
from tooltrust.models.preflight import PREFLIGHT


@dataclass(frozen=True)
class Fork:
    """A call forced up to the names. `job` ends with the `forced` text; `branches` has the rest."""

    job: Generation
    forced: str
    branches: Sequence[tuple[int, ...]]

    @property
    def length(self) -> int:
        return len(self.job.prompt) + max(map(len, self.branches))

    def steps(self) -> Iterator[tuple[int, Generation, int]]:
        """For each token of each branch: the branch, all that comes before, and the token."""
        for number, branch in enumerate(self.branches):
            for at, token in enumerate(branch):
                yield number, Generation(self.job.prompt + branch[:at], 1, self.job.group), token


def call_opening(model: str, chat: Chat, ask: Callable[[Request], str]) -> str:
    """The text that a model writes before a tool's name, from its template or a sample reply."""
    sample = chat.sample_call(PREFLIGHT, PREFLIGHT.tools[0].name, {"city": "Paris"})
    opening = _before_the_name(sample)
    if opening is None:
        opening = _before_the_name(ask(PREFLIGHT))
    if opening is None:
        raise ModelError(
            f"A call cannot be forced, as tooltrust cannot tell how {model} begins a call: its"
            " chat template writes none, and it does not answer a simple request with a bare one."
            " Use another model, or force no call: leave out --choice-only, or use --prefill soft."
        )
    return opening


def _before_the_name(reply: str) -> str | None:
    calls = read_calls(Reply(reply), PREFLIGHT.tools).calls
    if not calls:
        return None
    opening = reply.partition(calls[0].name)[0]
    # Prose, or arguments that come before the name, would not fit any other query.
    return None if "paris" in opening.lower() or "weather" in opening.lower() else opening


def fork(chat: Chat, job: Generation, opening: str, names: Sequence[str]) -> Fork:
    """Force the tokens that all the names' calls share. No name may begin with another."""
    calls = [chat.tokens(opening + name) for name in names]
    alike = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*calls, strict=False))
    shared = tuple(tokens[0] for tokens in alike)[: min(map(len, calls)) - 1]
    forced = Generation(job.prompt + shared, 1, job.group)
    return Fork(forced, chat.decode(shared), [call[len(shared) :] for call in calls])


def weigh(
    forks: Mapping[int, Fork],
    run: Callable[[Mapping[Generation, Generation]], Iterator[tuple[Generation, Tensor]]],
) -> Iterator[tuple[int, Reply]]:
    """Yield each fork's log-probabilities. Names that differ only at the end share one job."""
    readers: defaultdict[Generation, list[tuple[int, int, int]]] = defaultdict(list)
    for index, forked in forks.items():
        for branch, job, token in forked.steps():
            readers[job].append((index, branch, token))
    unread = Counter(index for waiting in readers.values() for index, _, _ in waiting)
    sums = {index: [0.0] * len(forked.branches) for index, forked in forks.items()}
    for job, logits in run({job: job for job in readers}):
        greedy(logits[None])  # raises after an overflow
        log_probabilities = logits.float().log_softmax(-1)
        for index, branch, token in readers[job]:
            sums[index][branch] += float(log_probabilities[token])
            unread[index] -= 1
            if not unread[index]:
                forked, logs = forks[index], tuple(sums[index])
                usage = Usage(len(forked.job.prompt), 0, cost=0.0)
                yield index, Reply(forked.forced, usage=usage, log_probabilities=logs)
