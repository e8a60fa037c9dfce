"""Pick the next token from logits."""

from torch import Tensor

from tooltrust.core.errors import ModelError


def greedy(logits: Tensor) -> list[int]:
    """The likeliest token of each row. Raises ModelError if the logits have overflowed."""
    best = logits.max(dim=-1)
    if not best.values.isfinite().all():
        raise ModelError(
            "The model's arithmetic overflowed, so its replies would mean nothing. "
            "Try --dtype float32; if that is in use, the weights are damaged."
        )
    return best.indices.tolist()
