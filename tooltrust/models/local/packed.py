"""One forward pass over pieces of many sequences, laid end to end with no padding.

The model's own modules do all the arithmetic. Only attention is replaced, through transformers'
attention interface, so that each token sees its own sequence in one shared key-value cache.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

ATTENTION = "tooltrust_packed"

# Tokens meet only in plain causal attention here. The tests compare each with `generate`.
ARCHITECTURES = (
    "granite",
    "granitemoe",
    "granitemoehybrid",
    "llama",
    "mistral",
    "olmo2",
    "phi3",
    "qwen2",
    "qwen3",
    "qwen3_moe",
    "smollm3",
)


def obstacle(config: Any) -> str | None:
    """Why this model cannot be packed, or None if it can."""
    kinds = set(getattr(config, "layer_types", None) or ())
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    if kinds & {"mamba", "linear_attention", "conv"} or "mamba" in config.model_type:
        return "it has state-space layers"
    window = getattr(config, "sliding_window", None) and getattr(config, "use_sliding_window", True)
    if window or "sliding_attention" in kinds:
        return "it has sliding-window attention"
    if rope in ("dynamic", "longrope"):
        return "its position encoding changes with the length of the prompt"
    if config.model_type not in ARCHITECTURES or kinds - {"attention", "full_attention"}:
        return f"the fast path is not verified for its architecture ({config.model_type})"
    return None


def cache_shape(config: Any) -> tuple[int, int, int]:
    """Layers, key-value heads, and the size of a head."""
    size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return config.num_hidden_layers, config.num_key_value_heads, size


@dataclass(frozen=True)
class Piece:
    """The next `tokens` of one sequence.

    `slots` places the whole sequence so far in the cache, these tokens last. Logits are wanted
    after each of the last `reads` tokens. With `states`, so are the last token's hidden states,
    and `reads` must be at least 1.
    """

    tokens: Sequence[int]
    slots: Sequence[int]
    reads: int
    states: bool = False


@dataclass(frozen=True)
class _Block:
    """Queries that attend in one call, the slots that any of them sees, and who sees which."""

    queries: slice
    slots: Tensor
    mask: Tensor

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, scaling: float) -> Tensor:
        """From [head, token, size] to [token, head, size].

        Heads that share their keys are stacked as if they were further queries, so that a
        decoding step reads those keys once.
        """
        heads, _, size = query.shape
        output = torch.nn.functional.scaled_dot_product_attention(
            query[:, self.queries].reshape(1, keys.shape[1], -1, size),
            keys.index_select(0, self.slots).transpose(0, 1)[None],
            values.index_select(0, self.slots).transpose(0, 1)[None],
            attn_mask=self.mask,
            scale=scaling,
        )
        return output.reshape(heads, -1, size).transpose(0, 1)


@dataclass(frozen=True)
class _Pass:
    cache: Tensor
    written: Tensor
    blocks: list[_Block]


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    packed: _Pass,
    **_: object,
) -> tuple[Tensor, None]:
    keys, values = packed.cache[module.layer_idx]
    # Writing first lets a piece see a prefix that another piece of this pass computes.
    keys[packed.written] = key[0].transpose(0, 1).to(keys.dtype)
    values[packed.written] = value[0].transpose(0, 1).to(values.dtype)
    outputs = [block.attend(query[0], keys, values, scaling) for block in packed.blocks]
    return torch.cat(outputs)[None], None


class PackedModel:
    def __init__(self, network: Any) -> None:
        AttentionInterface.register(ATTENTION, _attend)
        self._network = network
        self._cache = torch.empty(0)
        # A CPU pays for every masked score; a GPU pays for every call.
        self._block_queries = 4 if network.device.type == "cpu" else 512

    def allocate(self, slots: int) -> None:
        """Replace the cache with an empty one."""
        layers, heads, size = cache_shape(self._network.config)
        self._cache = torch.empty(0)
        self._cache = torch.empty(
            (layers, 2, slots, heads, size), dtype=self._network.dtype, device=self._network.device
        )

    @torch.inference_mode()
    def forward(self, pieces: Sequence[Piece]) -> tuple[Tensor, list[Tensor]]:
        """A row of logits for each read, and the states of each piece that wants them."""
        tokens: list[int] = []
        positions: list[int] = []
        written: list[int] = []
        reads: list[int] = []
        probed: list[int] = []
        for piece in pieces:
            start = len(piece.slots) - len(piece.tokens)
            tokens += piece.tokens
            positions += range(start, len(piece.slots))
            written += piece.slots[start:]
            reads += range(len(tokens) - piece.reads, len(tokens))
            if piece.states:
                probed.append(len(tokens) - 1)
        with self._packed_attention(), self._last_mlp_only_at(reads, len(tokens)):
            output = self._network(
                input_ids=self._tensor(tokens)[None],
                position_ids=self._tensor(positions)[None],
                logits_to_keep=self._tensor(reads),
                use_cache=False,
                output_hidden_states=bool(probed),
                packed=_Pass(self._cache, self._tensor(written), list(self._blocks(pieces))),
            )
        states = [torch.stack([layer[0, at] for layer in output.hidden_states]) for at in probed]
        return output.logits[0], states

    @contextmanager
    def _packed_attention(self) -> Iterator[None]:
        """Between passes the network is an ordinary transformers model."""
        config = self._network.config
        usual, config._attn_implementation = config._attn_implementation, ATTENTION
        try:
            yield
        finally:
            config._attn_implementation = usual

    @contextmanager
    def _last_mlp_only_at(self, reads: Sequence[int], length: int) -> Iterator[None]:
        """No later token depends on the last layer's output, so unread positions can skip it."""
        layer = self._network.model.layers[-1]
        mlp = getattr(layer, "mlp", None) or getattr(layer, "shared_mlp", None)
        if mlp is None:
            yield
            return
        rows = self._tensor(reads or [0])

        def narrow(_: Any, inputs: tuple[Tensor]) -> Tensor:
            return inputs[0][:, rows]

        def widen(_: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
            return output.new_zeros(1, length, output.shape[-1]).index_copy_(1, rows, output)

        with mlp.register_forward_pre_hook(narrow), mlp.register_forward_hook(widen):
            yield

    def _blocks(self, pieces: Sequence[Piece]) -> Iterator[_Block]:
        members: list[Piece] = []
        start = end = 0
        for piece in pieces:
            if members and end - start + len(piece.tokens) > self._block_queries:
                yield self._block(members, slice(start, end))
                members, start = [], end
            members.append(piece)
            end += len(piece.tokens)
        yield self._block(members, slice(start, end))

    def _block(self, pieces: Sequence[Piece], queries: slice) -> _Block:
        listed = torch.tensor([slot for piece in pieces for slot in piece.slots])
        slots, columns = torch.unique(listed, return_inverse=True)
        mask = torch.full((queries.stop - queries.start, len(slots)), -torch.inf)
        rows = torch.split(mask, [len(piece.tokens) for piece in pieces])
        sequences = torch.split(columns, [len(piece.slots) for piece in pieces])
        for own, seen in zip(rows, sequences, strict=True):
            future = torch.full((len(own), len(seen)), -torch.inf)
            own[:, seen] = future.triu(len(seen) - len(own) + 1)
        config, device = self._network.config, self._network.device
        sharing = config.num_attention_heads // config.num_key_value_heads
        mask = mask.to(device, self._network.dtype).repeat(sharing, 1)
        return _Block(queries, slots.to(device), mask)

    def _tensor(self, values: Sequence[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._network.device)
