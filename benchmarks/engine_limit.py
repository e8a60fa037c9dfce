"""The least time the work could take: its arithmetic, at this machine's matrix-multiply rate."""

import time
from collections.abc import Sequence
from itertools import pairwise
from os.path import commonprefix
from typing import Any

import torch

from tooltrust.core.types import Reply
from tooltrust.models.local import hardware, linear
from tooltrust.models.local.jobs import Generation
from tooltrust.models.local.packed import cache_shape


def limit_notes(
    network: Any, jobs: Sequence[Generation], replies: Sequence[Reply], seconds: float
) -> list[str]:
    positions = needed_positions(jobs, replies)
    reads = sum(reply.usage.completion_tokens for reply in replies)
    unshared = sum(len(job.prompt) for job in jobs) + reads - len(jobs)
    work, rate = operations(network, positions, reads), multiply_rate(network.dtype)
    weights = network.get_input_embeddings().weight
    tied = network.lm_head.weight.numel() if network.config.tie_word_embeddings else 0
    size = (_linear_weights(network) + weights.numel() - tied) * weights.itemsize
    return [
        f"weights: {size / 1e9:.2f} GB",
        f"{len(positions):,} of {unshared:,} tokens cannot be shared",
        f"limit: {work / 1e12:.2f} TFLOP at {rate / 1e9:.0f} GFLOP/s is {work / rate:.1f} s; "
        f"the engine took {seconds * rate / work:.2f}× that",
    ]


def needed_positions(jobs: Sequence[Generation], replies: Sequence[Reply]) -> list[int]:
    """The position of each token in the trie of the prompts, and of each reply token fed back."""
    positions: list[int] = []
    for before, prompt in pairwise([(), *sorted(job.prompt for job in jobs)]):
        positions += range(len(commonprefix([before, prompt])), len(prompt))  # noqa: RUF071
    for job, reply in zip(jobs, replies, strict=True):
        positions += range(len(job.prompt), len(job.prompt) + reply.usage.completion_tokens - 1)
    return positions


def operations(network: Any, positions: Sequence[int], reads: int) -> int:
    """For a dense model. Where no logits are read, the last layer needs only keys and values."""
    config = network.config
    layers, kv_heads, size = cache_shape(config)
    layer = _linear_weights(network.model.layers[0])
    keys_and_values = 2 * kv_heads * size * config.hidden_size
    every_token = (layers - 1) * layer + keys_and_values
    every_read = layer - keys_and_values + network.lm_head.weight.numel()
    attention = 2 * (layers - 1) * config.num_attention_heads * size * sum(positions)
    return int(2 * (every_token * len(positions) + every_read * reads + attention))


@torch.inference_mode()
def multiply_rate(dtype: torch.dtype) -> float:
    """Operations a second: the best of many large products, by the faster library."""
    if not hardware.has_native_bfloat16():
        dtype = torch.float32  # the engine widens, and torch's emulation is no limit
    rows, layer = (
        torch.randn(1024, 1024, dtype=dtype),
        torch.nn.Linear(1024, 4096, False, dtype=dtype),
    )
    layers: list[torch.nn.Module] = [layer]
    if dtype == torch.float32 and linear.has_float32():
        layers.append(linear.OneDnnLinear(layer, rearrange=True))
    best = float("inf")
    for multiply in layers * 15:
        start = time.perf_counter()
        multiply(rows)
        best = min(best, time.perf_counter() - start)
    return 2 * len(rows) * layer.weight.numel() / best


def _linear_weights(module: Any) -> int:
    return sum(m.weight.numel() for m in module.modules() if type(m).__name__.endswith("Linear"))
