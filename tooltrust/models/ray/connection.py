"""Join a cluster or start one. Every use of Ray's private names is here."""

import atexit
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import ray
from ray._private import node, ray_constants, services, worker

from tooltrust.core.errors import ModelError
from tooltrust.models.ray.address import AUTO, LOCAL, check_answers

log = logging.getLogger(__name__)

# Only requests and replies pass through it. Ray would take 30% of the memory.
OBJECT_STORE_BYTES = 100 * 2**20
QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}


def connect(address: str) -> None:
    """Join the cluster or start one, unless this process is already connected."""
    if ray.is_initialized():
        return
    # Ray prints a dead worker on stdout whatever `log_to_driver` says, which would spoil --json.
    worker.print_to_stdstream = lambda data, ignore_prefix: log.debug("Ray: %s", data["lines"])
    try:
        with no_outside_calls(), warnings.catch_warnings(action="ignore"):
            if address == LOCAL:
                _start()
            else:
                _join(address)
    except ModelError:
        raise
    except Exception as error:  # Ray raises nearly every built-in kind
        cause = " ".join(str(error).split())[:400] or type(error).__name__
        what = "start Ray" if address == LOCAL else f"join the Ray cluster at {address}"
        raise ModelError(f"Cannot {what}: {cause}") from error
    atexit.register(ray.shutdown, wait_for_processes=True)


@contextmanager
def no_outside_calls() -> Iterator[None]:
    """Nodes started in here listen on loopback, and contact no other host."""
    # Despite its name, the first is what stops Ray finding its address by a route to 8.8.8.8.
    # They stay set: restoring the environment would also undo what Ray puts there as it starts.
    os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
    with (
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # With the dashboard and usage stats both off, this process still starts, and asks three
        # clouds' metadata addresses where it is. No setting prevents that.
        patch.object(node.Node, "start_api_server", lambda *_, **__: None),
    ):
        yield


def _start() -> None:
    from tooltrust.models.local.hardware import cpu_quota

    # Under `uv run`, Ray would copy the working directory and build an environment for it.
    with patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False):
        ray.init(
            LOCAL,
            num_cpus=cpu_quota(),
            resources={"TPU": 0},  # a TPU's kind is looked up at a metadata address
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            **QUIET,
        )


def _join(address: str) -> None:
    if address == AUTO:
        address = services.canonicalize_bootstrap_address(AUTO)
    check_answers(address)
    if not services.find_node_ids():
        raise ModelError(
            f"This machine is not a node of the Ray cluster at {address}. Run the command on one,"
            " or join without offering to work:\n"
            f"  ray start --address {address} --num-cpus 0 --num-gpus 0"
        )
    ray.init(address, **QUIET)
