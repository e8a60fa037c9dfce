"""Keep replicas running, deal cases to them, and take back what a dead one left unanswered.

All of a case's requests go to one replica, so that their prefixes stay shared. Replicas reserve
their CPUs and GPUs with Ray, and wait for any that other jobs hold. Nodes that join during a run
are used, but no autoscaler is asked for more.
"""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import RayError

from tooltrust.core.errors import ModelError
from tooltrust.core.types import Failure, Reply, Request
from tooltrust.models.ray.layout import Recipe, cases, deal
from tooltrust.models.ray.nodes import PATIENCE_SECONDS, ClusterNode, Nodes, reason, refusal
from tooltrust.models.ray.replica import Replica

log = logging.getLogger(__name__)

# An audit asks about eight cases at a time. More replicas start if more cases come at once.
FIRST_REPLICAS = 8
# A place is given up after so many deaths with no reply between them.
DEATHS = 3
POLL_SECONDS = 0.5
REFRESH_SECONDS = 2.0

Place = tuple[ClusterNode, int]


@dataclass(eq=False)
class Running:
    """A started replica. `call` is the load and then each stream of replies; None is idle.

    `unanswered` maps positions in the replica's batch to indices in the caller's.
    """

    place: Place
    actor: Any
    call: Any
    started: float
    loaded: bool = False
    unanswered: dict[int, int] = field(default_factory=dict)


class Pool:
    def __init__(self, name: str, recipe: Recipe, nodes: Nodes) -> None:
        self._name = name
        self._recipe = recipe
        self._nodes = nodes
        self._actor_class: Any = ray.remote(Replica)
        self._wanted = FIRST_REPLICAS
        self._running: list[Running] = []
        self._deaths: Counter[Place] = Counter()
        self._answered: Counter[str] = Counter()
        self._said: set[str] = set()
        self._last_loss = "Its nodes have left the cluster."
        self._refreshed = float("-inf")

    def wait_for_one(self) -> None:
        since = time.monotonic()
        while not any(replica.loaded for replica in self._running):
            self._replenish()
            self._say(logging.INFO, f"{self._name}: starting {self._summary()}.")
            for replica in self._with_news():
                self._finish_loading(replica)
            if time.monotonic() - since > PATIENCE_SECONDS:
                self._say(
                    logging.INFO,
                    "The replicas are still fetching or loading weights, or waiting for CPUs or"
                    " GPUs that other jobs hold (see `ray status`).",
                )

    def generate(
        self, requests: Sequence[Request], report: Callable[[float], None]
    ) -> Iterator[tuple[int, Reply | Failure]]:
        """Yield each request's index and result. `report` is told of the tokens computed."""
        queue = deque(cases(requests, range(len(requests))))
        self._wanted = max(self._wanted, len(queue))
        try:
            while queue or any(replica.unanswered for replica in self._running):
                self._replenish()
                self._hand_out(requests, queue)
                for replica in self._with_news():
                    if not replica.loaded:
                        self._finish_loading(replica)
                        continue
                    try:
                        tokens, finished = ray.get(next(replica.call))
                    except RayError as error:
                        queue.extendleft(cases(requests, [*replica.unanswered.values()]))
                        self._lose(replica, error)
                        continue
                    report(tokens)
                    if finished:
                        position, result = finished
                        yield self._tick_off(replica, position), result
        finally:
            # If the caller gave up, these would go on computing replies that nobody reads.
            for replica in [replica for replica in self._running if replica.unanswered]:
                self._stop(replica)

    def close(self) -> None:
        for replica in list(self._running):
            self._stop(replica)
        for node, count in sorted(self._answered.items()):
            log.info("%s: %s answered %s requests.", self._name, node, f"{count:,}")

    def _replenish(self) -> None:
        now = time.monotonic()
        if now - self._refreshed >= REFRESH_SECONDS or not self._running:
            self._refreshed = now
            self._nodes.refresh()
        # One that is slow to come up may be queued behind another job, so it holds no other back.
        counted = sum(r.loaded or now - r.started < PATIENCE_SECONDS for r in self._running)
        for place in self._free_places()[: max(0, self._wanted - counted)]:
            self._start(place)
        if not self._running and not self._nodes.joining:
            raise ModelError(
                f"No replica of {self._name} is left on the Ray cluster. {self._last_loss}\n"
                "The replies so far are stored, and the same command resumes."
            )

    def _free_places(self) -> list[Place]:
        """Each node's first place comes before any node's second."""
        taken = {replica.place for replica in self._running}
        places = [
            (node, n) for node, shares in self._nodes.shares.items() for n in range(len(shares))
        ]
        free = [place for place in places if place not in taken and self._deaths[place] < DEATHS]
        return sorted(free, key=lambda place: place[1])

    def _start(self, place: Place) -> None:
        node, number = place
        share = self._nodes.shares[node][number]
        actor = self._actor_class.options(
            num_cpus=share.cpus, num_gpus=share.gpus, scheduling_strategy=node.here
        ).remote()
        load = actor.load.remote(self._recipe, self._nodes.fingerprint, share.threads)
        self._running.append(Running(place, actor, load, time.monotonic()))

    def _hand_out(self, requests: Sequence[Request], queue: deque[list[int]]) -> None:
        if idle := [replica for replica in self._running if replica.call is None]:
            batches = deal(queue, len(idle), len(self._running))
            for replica, batch in zip(idle, batches, strict=False):
                replica.unanswered = dict(enumerate(batch))
                replica.call = replica.actor.generate.remote([requests[index] for index in batch])

    def _with_news(self) -> list[Running]:
        busy = {replica.call: replica for replica in self._running if replica.call is not None}
        if not busy:
            time.sleep(POLL_SECONDS)
            return []
        ray.wait(list(busy), timeout=POLL_SECONDS)
        ready, _ = ray.wait(list(busy), num_returns=len(busy), timeout=0)
        return [busy[call] for call in ready]

    def _finish_loading(self, replica: Running) -> None:
        try:
            warnings = ray.get(replica.call)
        except RayError as error:
            self._lose(replica, error)
            return
        replica.loaded, replica.call = True, None
        for warning in warnings:
            self._say(logging.WARNING, warning)

    def _tick_off(self, replica: Running, position: int) -> int:
        index = replica.unanswered.pop(position)
        if not replica.unanswered:
            replica.call = None
        self._deaths[replica.place] = 0
        self._answered[replica.place[0].name] += 1
        return index

    def _lose(self, replica: Running, error: RayError) -> None:
        self._stop(replica)
        # The engine's own refusal, such as too little memory, would only be repeated.
        self._deaths[replica.place] += DEATHS if refusal(error) else 1
        self._last_loss = f"On {replica.place[0].name}: {reason(error)}"
        self._nodes.refresh()
        if self._running or self._free_places():
            count = len(replica.unanswered)
            again = f", and its {count:,} unanswered requests are sent again" if count else ""
            log.warning("A replica of %s is lost%s. %s", self._name, again, self._last_loss)

    def _stop(self, replica: Running) -> None:
        self._running.remove(replica)
        if ray.is_initialized():  # or else the call would start a new cluster
            ray.kill(replica.actor)

    def _summary(self) -> str:
        nodes = {replica.place[0] for replica in self._running}
        kind = "GPU node" if any(node.gpus for node in nodes) else "node"
        return f"{_counted(len(self._running), 'replica')} on {_counted(len(nodes), kind)}"

    def _say(self, level: int, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.log(level, "%s", message)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
