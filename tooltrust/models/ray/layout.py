"""Decide how many replicas a node holds, and which cases go to each. It needs no Ray."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from tooltrust.core.types import Json, Request
from tooltrust.models.local import LocalModel
from tooltrust.models.options import ModelOptions

# Threads wait for each other at every step, so several narrow replicas are preferred to one wide.
CORES_A_REPLICA = 4


@dataclass(frozen=True)
class Recipe:
    """All that a worker needs to make the model."""

    source: str
    options: ModelOptions


@dataclass(frozen=True)
class Survey:
    """What the model would be on one node, and the room there. Memory is in bytes."""

    fingerprint: Json
    device: str
    cores: int
    free_memory: int
    replica_memory: int


@dataclass(frozen=True)
class Share:
    """One replica's part of a node. Ray counts hyperthreads as `cpus`; `threads` does not."""

    cpus: int
    gpus: int
    threads: int


def shares(survey: Survey, cpus: int, gpus: int) -> list[Share]:
    """Divide a node among replicas. There is at least one, whose loading reports a lack of room."""
    cores = min(survey.cores, cpus)
    fitting = survey.free_memory // survey.replica_memory
    wanted = gpus or (cores // CORES_A_REPLICA if survey.device == "cpu" else 1)
    count = max(1, min(wanted, fitting))
    threads = max(1, cores // count)
    if gpus:
        threads = min(threads, CORES_A_REPLICA)
        return [Share(min(threads, cpus // count), 1, threads)] * count
    return [Share(cpus // count, 0, threads)] * count


def cases(requests: Sequence[Request], indices: Sequence[int]) -> list[list[int]]:
    """The indices by group. A request with no group shares nothing, and stands alone."""
    groups: dict[str | int, list[int]] = {}
    for index in indices:
        groups.setdefault(requests[index].group or index, []).append(index)
    return list(groups.values())


def deal(queue: deque[list[int]], idle: int, replicas: int) -> list[list[int]]:
    """Take whole cases for each idle replica: its even part, up to about one engine batch."""
    part = math.ceil(len(queue) / replicas)
    batches: list[list[int]] = []
    while queue and len(batches) < idle:
        batch: list[int] = []
        for _ in range(part):
            if queue and len(batch) < LocalModel.batch_size:
                batch += queue.popleft()
        batches.append(batch)
    return batches


def differences(ours: Json, theirs: Json) -> str:
    """How another node's fingerprint differs, with the fix."""
    names = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    listed = ", ".join(f"{name} {theirs.get(name)} against {ours.get(name)}" for name in names)
    fixes = []
    if "precision" in names:
        fixes.append("Choose one precision with --dtype.")
    if "revision" in names and ours.get("weights") != "folder":
        fixes.append(f"Run `hf download {ours.get('weights')}` on every node.")
    return f"{listed}. {' '.join(fixes) or 'Give every node the same files.'}"
