"""Estimate the engine's running time, from a sample of requests and a rate measured here."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from os.path import commonprefix

import torch

from tooltrust.core.types import Request
from tooltrust.models.local import hardware, linear
from tooltrust.models.local.checkpoint import Checkpoint, quiet
from tooltrust.models.local.packed import obstacle
from tooltrust.models.tokens import estimate_tokens

SAMPLE_REQUESTS = 400
FEWEST_GROUPS = 8
# Attention, norms, wrong drafts and thin passes, as benchmarks/engine.py measures them on a CPU.
OVERHEAD = 1.4
FULL_PASS = 256


def estimate_seconds(
    checkpoint: Checkpoint, requests: Sequence[Request], reply_tokens: int
) -> float:
    """Estimate how long these requests would take. It overstates a mixture of experts."""
    sample = _sample(requests)
    with quiet():
        encoded = [checkpoint.chat.encode(request) for request in sample]
    prompts = sorted(prompt for prompt in encoded if isinstance(prompt, tuple))
    if not prompts:
        return 0.0
    config = checkpoint.config.get_text_config()
    head = config.vocab_size * config.hidden_size
    body = checkpoint.parameters - head * (1 if config.tie_word_embeddings else 2)
    packed = obstacle(checkpoint.config) is None
    computed = sum(map(len, prompts))
    if packed:
        computed -= sum(len(commonprefix(pair)) for pair in pairwise(prompts))  # noqa: RUF071
    scale = sum(map(estimate_tokens, requests)) / sum(map(estimate_tokens, sample))
    decoded = sum(1 if r.choice_only or r.states_only else reply_tokens for r in requests)

    def cost(rows: int, int8: bool = checkpoint.int8) -> float:
        return _seconds_a_weight(checkpoint.device, checkpoint.precision, int8, packed, rows)

    prefill = body * computed * scale * cost(FULL_PASS)
    rows = FULL_PASS if packed else 1
    a_token = body * cost(rows) + head * cost(rows, int8=False)  # the head is never quantised
    return float(OVERHEAD * (prefill + decoded * a_token))


def _sample(requests: Sequence[Request]) -> list[Request]:
    """Whole groups, evenly spaced, since prefixes are shared within a group."""
    groups: defaultdict[str, list[Request]] = defaultdict(list)
    for request in requests:
        groups[request.group].append(request)
    step = max(1, min(len(requests) // SAMPLE_REQUESTS, len(groups) // FEWEST_GROUPS))
    return [request for group in list(groups.values())[::step] for request in group]


@cache
@torch.inference_mode()
def _seconds_a_weight(
    device: torch.device, precision: str, int8: bool, packed: bool, rows: int
) -> float:
    """For one token, in a product of so many. The layer is too large for a CPU's cache."""
    hardware.fit_threads()
    dtype = hardware.DTYPES[precision]
    plain = torch.nn.Linear(2048, 8192, bias=False, device=device, dtype=dtype)
    faster = linear.fastest(device, dtype) if packed else None  # the slow path keeps torch's own
    make = linear.Int8Linear if int8 else faster
    layer = make(plain) if make else plain
    inputs = torch.randn(rows, plain.in_features, device=device, dtype=dtype)
    times = []
    for _ in range(4):
        start = time.perf_counter()
        float(layer(inputs)[0, 0])  # reading a value waits for a GPU
        times.append(time.perf_counter() - start)
    return min(times) / (rows * plain.weight.numel())
