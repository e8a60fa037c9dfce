"""Find the nodes that can run a model, and check that all would run the same one."""

import logging
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from tooltrust import __version__
from tooltrust.core.errors import ModelError, TooltrustError
from tooltrust.core.types import Json
from tooltrust.models.ray.layout import Recipe, Share, Survey, differences, shares

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class ClusterNode:
    id: str
    name: str
    cpus: int
    gpus: int

    @property
    def here(self) -> Any:
        return NodeAffinitySchedulingStrategy(self.id, soft=False)


class Nodes:
    """The usable nodes. An unusable one is an error at the start, and skipped if it joins later."""

    def __init__(self, recipe: Recipe, expected: Json | None) -> None:
        self.shares: dict[ClusterNode, list[Share]] = {}
        self._recipe = recipe
        self._seen: set[ClusterNode] = set()
        self._surveys: dict[Any, ClusterNode] = {}
        device = "cpu" if recipe.options.quantise else recipe.options.device
        has_gpus = bool(ray.cluster_resources().get("GPU"))
        self._on_gpus = device == "cuda" or (device == "auto" and has_gpus)
        self._survey_new_nodes()
        if not self._surveys:
            raise ModelError(
                "No node of the Ray cluster offers a GPU. Add one, or use --device cpu."
                if self._on_gpus
                else "No node of the Ray cluster offers a CPU. Add one with `ray start --address`."
            )
        self.fingerprint = expected or {}
        noticed = False
        while self._surveys:
            if not self._admit_next(PATIENCE_SECONDS) and not noticed:
                noticed = True
                log.info("Waiting for %s.", ", ".join(n.name for n in self._surveys.values()))

    @property
    def joining(self) -> bool:
        return bool(self._surveys)

    def refresh(self) -> None:
        """Forget the nodes that have left and take in those that have joined, without waiting."""
        alive = self._survey_new_nodes()
        self.shares = {node: parts for node, parts in self.shares.items() if node in alive}
        try:
            while self._surveys and self._admit_next(0):
                pass
        except ModelError as error:
            log.warning("A node that joined is not used. %s", error)

    def _survey_new_nodes(self) -> list[ClusterNode]:
        alive = [node for node in self._alive() if (node.gpus if self._on_gpus else node.cpus)]
        for node in alive:
            if node not in self._seen:
                self._seen.add(node)
                # A sliver of a GPU makes it visible, and `--dtype auto` depends on its kind.
                task = ray.remote(_surveyor()).options(
                    num_cpus=0, num_gpus=0.01 if node.gpus else 0, scheduling_strategy=node.here
                )
                self._surveys[task.remote(__version__, pickle.dumps(self._recipe))] = node
        return alive

    def _alive(self) -> list[ClusterNode]:
        return [
            ClusterNode(
                entry["NodeID"],
                f"node {entry['NodeManagerAddress']} ({entry['NodeID'][:6]})",
                int(entry["Resources"].get("CPU", 0)),
                int(entry["Resources"].get("GPU", 0)) if self._on_gpus else 0,
            )
            for entry in ray.nodes()
            if entry["Alive"]
        ]

    def _admit_next(self, seconds: float) -> bool:
        ready, _ = ray.wait(list(self._surveys), timeout=seconds)
        if not ready:
            return False
        node = self._surveys.pop(ready[0])
        try:
            survey = ray.get(ready[0])
        except RayError as error:
            raise ModelError(f"On {node.name}: {reason(error)}") from error
        if isinstance(survey, str):
            raise ModelError(
                f"On {node.name}: {survey}. Install tooltrust {__version__} with its 'ray' extra"
                " in the Python that runs Ray on every node."
            )
        self.fingerprint = self.fingerprint or survey.fingerprint
        if survey.fingerprint != self.fingerprint:
            raise ModelError(
                f"Replies of different models are never mixed, and {node.name} would run another:"
                f" {differences(self.fingerprint, survey.fingerprint)}"
            )
        self.shares[node] = shares(survey, node.cpus, node.gpus)
        return True


def refusal(error: RayError) -> TooltrustError | None:
    """The engine's own error, if that is what a worker raised."""
    cause = error.cause if isinstance(error, RayTaskError) else None
    return cause if isinstance(cause, TooltrustError) else None


def reason(error: RayError) -> str:
    if refused := refusal(error):
        return str(refused)
    if isinstance(error, RayTaskError):
        first_line = str(error.cause).strip().partition("\n")[0]
        return f"{type(error.cause).__name__}: {first_line}"
    return f"The worker died or was killed ({type(error).__name__})."


def _surveyor() -> Callable[[str, bytes], "Survey | str"]:
    """An inner function travels as code, so it runs even where tooltrust cannot be imported."""

    def survey_node(version: str, recipe: bytes) -> Any:
        try:
            import tooltrust

            if (installed := getattr(tooltrust, "__version__", "unknown")) != version:
                return f"tooltrust's version is {installed}"
            from tooltrust.models.ray.replica import survey
        except ImportError as error:
            return f"tooltrust cannot be imported ({error})"
        return survey(pickle.loads(recipe))

    return survey_node
