"""Report the engine's work layer by layer, since one pass over a long prompt can take minutes."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn


def report_tokens(network: Any, report: Callable[[float], None]) -> None:
    """After each layer, have `report` told that layer's share of the tokens in the pass."""
    stacks = [module for module in network.modules() if isinstance(module, nn.ModuleList)]
    depth = getattr(network.config.get_text_config(), "num_hidden_layers", None)
    layers = next((stack for stack in stacks if len(stack) == depth), [network])
    share = 0.0

    def count(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        nonlocal share
        share = inputs[0].numel() / len(layers)

    def finish_layer(*_: object) -> None:
        report(share)

    network.get_input_embeddings().register_forward_pre_hook(count)
    for layer in layers:
        layer.register_forward_hook(finish_layer)
