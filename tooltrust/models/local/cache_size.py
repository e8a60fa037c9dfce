"""How much memory the key-value cache may take.

The default suits an audit. Episodes come back to their prompts turn after turn, and gain from more.
Whatever its size, the cache holds at most 131,072 tokens, which is 7.5 GB with the default model.
"""

import math
import os

import torch

from tooltrust.core.errors import InputError
from tooltrust.models.local import hardware

VARIABLE = "TOOLTRUST_KV_CACHE_GB"
CPU_BYTES = 600_000_000
GPU_BYTES = 8_000_000_000
# One pass's activations.
PASS_BYTES = 600_000_000


def cache_bytes(device: torch.device) -> int:
    """The size of the key-value cache. Call it once the weights are on the device."""
    if device.type == "cuda":
        return _chosen() or min(GPU_BYTES, hardware.free_memory(device) // 2)
    return _chosen() or CPU_BYTES


def working_bytes() -> int:
    """The memory that must be free beside the weights."""
    return (_chosen() or CPU_BYTES) + PASS_BYTES


def _chosen() -> int | None:
    if not (text := os.environ.get(VARIABLE, "").strip()):
        return None
    try:
        size = float(text) * 1e9
    except ValueError:
        size = math.nan
    if not 1 <= size < math.inf:
        raise InputError(
            f"{VARIABLE} is {text!r}. Set it to a number of gigabytes above 0, such as 4."
        )
    return int(size)
