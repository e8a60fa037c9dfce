"""Greedy decoding of many similar prompts, computing each shared prefix once.

Every pass is filled with whatever work is ready: the next tokens of unfinished replies, then the
unshared tokens of new prompts. Decoding thus rides on passes that prefill needs anyway.

Sums are taken in another order than in `generate`, so two tokens that tie to within rounding can
swap, most often in 16 bits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

from torch import Tensor

from tooltrust.models.local.drafts import LONGEST_DRAFT, HitRates
from tooltrust.models.local.greedy import greedy
from tooltrust.models.local.jobs import Finished, Generation
from tooltrust.models.local.packed import PackedModel, Piece
from tooltrust.models.local.prefixes import PrefixTrie
from tooltrust.models.local.rows import BatchRow, Queue

SMALLEST_PASS = 16
# Logits are a vocabulary wide, so they would outweigh all else in a pass.
MOST_READS = 192
# Slots kept free for each running reply, so that rows are seldom set aside.
HEADROOM = 32
# In a full pass a wrong guess displaces real work. In a thin one the time goes on reading the
# weights, and a guess is nearly free.
CONFIDENCE_WHEN_FULL = 0.9
CONFIDENCE_WHEN_THIN = 0.35
THIN_PASS = 32


@dataclass
class Work:
    """Running totals. `tokens` went through the network; `reads` also through the output head."""

    passes: int = 0
    tokens: int = 0
    reads: int = 0
    drafted: int = 0
    accepted: int = 0


class FastEngine:
    """The batching engine. `slots` bounds the cache, unless one job alone needs more."""

    def __init__(
        self, model: PackedModel, ends: frozenset[int], slots: int, pass_tokens: int
    ) -> None:
        self.work = Work()
        self._model = model
        self._ends = ends
        self._slots = slots
        self._pass_tokens = pass_tokens
        self._trie = PrefixTrie(0)
        self._rates = HitRates()

    def shrink(self) -> bool:
        if self._pass_tokens <= SMALLEST_PASS:
            return False
        self._pass_tokens //= 2
        self._slots //= 2
        self._trie = PrefixTrie(0)
        self._model.allocate(0)
        return True

    def run(self, jobs: Sequence[Generation]) -> Iterator[Finished]:
        running: list[BatchRow] = []
        for plan in self._passes(jobs, running):
            logits, states = self._forward([piece for _, piece in plan])
            chosen = iter(greedy(logits))
            for row, piece in plan:
                own = list(islice(chosen, piece.reads))
                if piece.states:
                    running.remove(self._release(row))
                    yield row.index, states.pop(0)
                elif own and self._accept(row, piece, own):
                    running.remove(self._finish(row))
                    yield row.index, row.reply

    def next_logits(self, jobs: Sequence[Generation]) -> Iterator[tuple[int, Tensor]]:
        running: list[BatchRow] = []
        for plan in self._passes(jobs, running):
            read = [row for row, piece in plan if piece.reads]
            logits, _ = self._forward([piece for _, piece in plan])
            for row, own in zip(read, logits, strict=True):
                running.remove(self._release(row))
                yield row.index, own

    def _passes(
        self, jobs: Sequence[Generation], running: list[BatchRow]
    ) -> Iterator[list[tuple[BatchRow, Piece]]]:
        """Plan pass after pass, until the caller has taken every job out of `running`."""
        if not jobs:
            return
        slots = max(self._slots, *(len(job.prompt) + job.max_tokens for job in jobs))
        # A run cut short leaves slots that are held, or marked as computed when they are not.
        if slots > self._trie.capacity or self._trie.available < self._trie.capacity:
            self._model.allocate(slots)
            self._trie = PrefixTrie(slots)
        waiting = Queue(jobs, self._rates)
        while waiting or running:
            while self._trie.available < len(running):
                waiting.put_back(self._release(running.pop()))
            yield self._plan(running, waiting)

    def _plan(self, running: list[BatchRow], waiting: Queue) -> list[tuple[BatchRow, Piece]]:
        """Rows go oldest first, so a prefix is computed no later than what follows it."""
        plan: list[tuple[BatchRow, Piece]] = []
        leaders: dict[str, BatchRow] = {}
        followers: list[BatchRow] = []
        tokens, reads = self._pass_tokens, MOST_READS
        for position in count():
            if position == len(running) and tokens and reads and self._fits(waiting, running):
                running.append(self._admit(waiting.pop()))
            if position == len(running) or not tokens or not reads:
                break
            row = running[position]
            fullness = 1.0 if self._fits(waiting, running) else len(running) / THIN_PASS
            if fullness >= 1 and _can_follow(row, leaders.setdefault(row.job.group, row)):
                leader = leaders[row.job.group].index
                if row.first_leader is None:
                    row.first_leader = leader
                elif row.first_leader != leader:
                    followers.append(row)
                continue
            spare_slots = self._trie.available - (len(running) - position)
            piece = self._piece(row, tokens, min(reads - 1, spare_slots), _confidence(fullness))
            plan.append((row, piece))
            tokens -= len(piece.tokens)
            reads -= piece.reads
        # These have outlasted a leader. If replies only start alike, waiting for each in turn
        # would have them written one at a time.
        for row in followers:
            thin = self._pass_tokens - tokens < THIN_PASS
            if not (thin and tokens and reads and self._trie.available):
                break
            draft_room = min(reads, self._trie.available) - 1
            piece = self._piece(row, tokens, draft_room, CONFIDENCE_WHEN_FULL)
            plan.append((row, piece))
            tokens -= len(piece.tokens)
            reads -= piece.reads
        return plan

    def _fits(self, waiting: Queue, running: list[BatchRow]) -> bool:
        """Whether there is a next job, and room for it."""
        if not waiting:
            return False
        need = self._trie.cost(waiting.peek().tokens[:-1]) + HEADROOM * (len(running) + 1)
        return not running or need <= self._trie.available

    def _admit(self, row: BatchRow) -> BatchRow:
        # The last token stays out of the trie: its logits are needed even if the prompt is known.
        row.path = self._trie.acquire(row.tokens[:-1])
        row.slots = [node.slot for node in row.path]
        return row

    def _finish(self, row: BatchRow) -> BatchRow:
        """The reply stays in the cache, since the prompt of a next turn begins with it."""
        known = len(row.path)
        self._trie.adopt(row.path, row.tokens[known:-1], row.slots[known:])
        self._trie.release(row.path)
        return row

    def _release(self, row: BatchRow) -> BatchRow:
        self._trie.give_back(row.slots[len(row.path) :])
        self._trie.release(row.path)
        return row

    def _piece(self, row: BatchRow, room: int, draft_room: int, confidence: float) -> Piece:
        """As much of the row's uncomputed tokens as fits, and after them a draft."""
        start = len(row.slots)
        while 0 < start <= len(row.path) and not row.path[start - 1].computed:
            start -= 1
        for node in row.path[start : start + room]:
            node.computed = True
        tokens = row.tokens[start:]
        if len(tokens) > room:
            return Piece(tokens[:room], row.slots[: start + room], reads=0)
        limit = min(room - len(tokens), draft_room, row.allowance - 1)
        draft = row.drafter.draft(limit, confidence, self._ends)
        row.slots += [self._trie.take() for _ in range(1 + len(draft))]
        self.work.drafted += len(draft)
        return Piece(tokens + draft, row.slots, reads=1 + len(draft), states=row.job.states)

    def _forward(self, pieces: list[Piece]) -> tuple[Tensor, list[Tensor]]:
        self.work.passes += 1
        self.work.tokens += sum(len(piece.tokens) for piece in pieces)
        self.work.reads += sum(piece.reads for piece in pieces)
        return self._model.forward(pieces)

    def _accept(self, row: BatchRow, piece: Piece, chosen: list[int]) -> bool:
        """Keep the model's choices for as long as the draft foresaw them. True when done."""
        draft = piece.tokens[len(piece.tokens) - piece.reads + 1 :]
        for token, guess in zip(chosen, [*draft, None], strict=True):
            row.tokens.append(token)
            row.drafter.observe(token)
            stopped = bool(row.job.stop and row.job.stop(row.reply))
            if stopped or token != guess:
                break
            self.work.accepted += 1
        kept = len(row.tokens) - 1
        self._trie.give_back(row.slots[kept:])
        del row.slots[kept:]
        return stopped or row.tokens[-1] in self._ends or not row.allowance


def _can_follow(row: BatchRow, leader: BatchRow) -> bool:
    """A reply that starts like an earlier one waits for it, and then verifies it in one step."""
    reply, ahead = row.reply, leader.reply
    return (
        row is not leader
        and 0 < len(reply) <= len(ahead) < LONGEST_DRAFT
        and reply == ahead[: len(reply)]
    )


def _confidence(fullness: float) -> float:
    return CONFIDENCE_WHEN_THIN + min(fullness, 1) * (CONFIDENCE_WHEN_FULL - CONFIDENCE_WHEN_THIN)
