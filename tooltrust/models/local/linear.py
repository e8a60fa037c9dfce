"""Faster matrix products on CPUs.

On x86 torch's default, MKL, is several times slower than oneDNN for the few rows of a decoding
step, and rearranges the weights on every call.
"""

import os
import platform
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from tooltrust.models.local.hardware import has_native_bfloat16

# The number of rows for which oneDNN chooses its layout; any other number works too.
TYPICAL_ROWS = 256

# torch and oneDNN each keep a kernel for the last 1,024 shapes, which takes 0.5 GB over a long run.
# Making one again is quick. Both read these on first use.
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")


class OneDnnLinear(nn.Module):
    def __init__(self, linear: nn.Linear, rearrange: bool) -> None:
        super().__init__()
        self.bias = linear.bias
        self.weight = linear.weight.detach()
        if rearrange:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, TYPICAL_ROWS)

    def forward(self, rows: Tensor) -> Tensor:
        if not rows.numel():
            return rows.new_empty(*rows.shape[:-1], self.weight.shape[0])
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            rows, self.weight, self.bias, "none", [], ""
        )
        return product


class WidenedLinear(nn.Module):
    """A linear layer for bfloat16 weights on a CPU without bfloat16, where torch's is very slow.

    It sums in float32 and rounds the result, as bfloat16 hardware does.
    """

    FEW_ROWS = 4
    WEIGHTS_AT_ONCE = 1 << 22

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, rows: Tensor) -> Tensor:
        if rows.shape[:-1].numel() <= self.FEW_ROWS:  # widening would take longer than the product
            return nn.functional.linear(rows, self.weight, self.bias)
        wide = rows.float()
        parts = torch.split(self.weight, max(1, self.WEIGHTS_AT_ONCE // rows.shape[-1]))
        product = torch.cat([nn.functional.linear(wide, part.float()) for part in parts], dim=-1)
        return (product if self.bias is None else product + self.bias).to(rows.dtype)


class Int8Linear(nn.Module):
    """An int8 linear layer. Each output and token has its own scale, so batches do not matter."""

    # Inputs get 7 bits: with 8, AVX2's sums of two products would overflow their 16.
    LEVELS = 63

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.bias = linear.bias
        weight = linear.weight.detach()
        self._scales = _largest(weight)[:, 0] / 127
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = (weight / self._scales[:, None]).round_().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(rounded, [TYPICAL_ROWS, weight.shape[1]])

    def forward(self, rows: Tensor) -> Tensor:
        if not rows.numel():
            return rows.new_empty(*rows.shape[:-1], len(self._scales))
        scales, zero = _largest(rows) / self.LEVELS, self.LEVELS + 1
        rounded = (rows / scales).round_().add_(zero).to(torch.uint8)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(rounded, 1.0, zero, self.weight, self._scales, self._zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        product *= scales
        return product if self.bias is None else product + self.bias


def speed_up(network: Any) -> None:
    embedding = network.get_input_embeddings().weight
    if make := fastest(network.device, network.dtype, shared=embedding):
        _replace(network, make)


def fastest(
    device: torch.device, dtype: torch.dtype, shared: Tensor | None = None
) -> Callable[[nn.Linear], nn.Module] | None:
    """What to replace a linear layer with. Rearranging a `shared` weight would hold it twice."""
    if device.type == "cpu" and dtype == torch.float32 and has_float32():
        return lambda linear: OneDnnLinear(linear, linear.weight is not shared)
    if device.type == "cpu" and dtype == torch.bfloat16 and not has_native_bfloat16():
        return WidenedLinear
    return None


def quantise(network: Any) -> None:
    """Quantise the network to int8, except for the output head, which decides each token."""
    _replace(network.base_model, Int8Linear)


def has_float32() -> bool:
    return _works(lambda linear: OneDnnLinear(linear, True), 1e-5)


def has_int8() -> bool:
    return _works(Int8Linear, 0.05)


def _replace(network: Any, make: Callable[[nn.Linear], nn.Module]) -> None:
    """In place and one at a time, so that memory does not double."""
    for name in [name for name, module in network.named_modules() if type(module) is nn.Linear]:
        network.set_submodule(name, make(network.get_submodule(name)))


def _largest(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_(min=1e-20)


def _works(make: Callable[[nn.Linear], nn.Module], tolerance: float) -> bool:
    """These operators are private to torch, so they are tried before they are trusted."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    linear, rows = nn.Linear(8, 8), torch.ones(2, 8)
    try:
        with torch.inference_mode():
            return torch.allclose(make(linear)(rows), linear(rows), atol=tolerance)
    except (AttributeError, RuntimeError):
        return False
