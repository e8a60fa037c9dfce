"""The fast engine's jobs, running and waiting."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from tooltrust.models.local.drafts import Drafter, Followers, HitRates
from tooltrust.models.local.jobs import Generation
from tooltrust.models.local.prefixes import PrefixNode


@dataclass(eq=False)
class BatchRow:
    """A running job. All of `tokens` but the last are in `slots`, those of `path` first."""

    index: int
    job: Generation
    tokens: list[int]
    drafter: Drafter
    path: list[PrefixNode] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)
    first_leader: int | None = None

    @property
    def reply(self) -> list[int]:
        return self.tokens[len(self.job.prompt) :]

    @property
    def allowance(self) -> int:
        return len(self.job.prompt) + self.job.max_tokens - len(self.tokens)


class Queue:
    """Jobs not yet running, a group at a time and within it in the order of the trie."""

    def __init__(self, jobs: Sequence[Generation], rates: HitRates) -> None:
        rank = {group: n for n, group in enumerate(dict.fromkeys(job.group for job in jobs))}
        self._jobs = deque(sorted(enumerate(jobs), key=lambda j: (rank[j[1].group], j[1].prompt)))
        self._rows: deque[BatchRow] = deque()
        self._groups: defaultdict[str, Followers] = defaultdict(Followers)
        self._everyone = Followers()
        self._rates = rates

    def __bool__(self) -> bool:
        return bool(self._rows or self._jobs)

    def peek(self) -> BatchRow:
        if not self._rows:
            index, job = self._jobs.popleft()
            drafter = Drafter(job.prompt, self._groups[job.group], self._everyone, self._rates)
            self._rows.append(BatchRow(index, job, list(job.prompt), drafter))
        return self._rows[0]

    def pop(self) -> BatchRow:
        self.peek()
        return self._rows.popleft()

    def put_back(self, row: BatchRow) -> None:
        self._rows.appendleft(row)
