"""Hidden states as the text that a `Reply` holds.

Format 1 is "1:" and then a .npy file in base64, with a record for each layer: an exponent of two,
and float16 values to be scaled by it. Unscaled, some models' states would overflow float16.
"""

import base64
import io
from typing import TYPE_CHECKING

from tooltrust.core.errors import InputError, ModelError
from tooltrust.core.types import Reply

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

FORMAT = "1"
# A layer's largest value is scaled to just under 2**15, which leaves most room for small ones.
_TOP = 15


def pack_states(states: "ArrayLike") -> str:
    """`Reply.states` for an array of (layers + 1, width). Each value keeps 11 significant bits."""
    import numpy as np

    rows = np.asarray(states, dtype=np.float32)
    if not np.isfinite(rows).all():
        raise ModelError(
            "The model's arithmetic overflowed, so its hidden states would mean nothing. "
            "Try --dtype float32; if that is in use, the weights are damaged."
        )
    exponents = np.frexp(np.abs(rows).max(axis=1))[1] - _TOP
    records = np.empty(len(rows), [("exponent", "<i2"), ("values", "<f2", rows.shape[1:])])
    records["exponent"], records["values"] = exponents, np.ldexp(rows, -exponents[:, None])
    file = io.BytesIO()
    np.save(file, records, allow_pickle=False)
    return f"{FORMAT}:{base64.b64encode(file.getvalue()).decode()}"


def hidden_states(reply: Reply) -> "NDArray[np.float32]":
    """The last prompt token's embedding, then each layer's output for it, the last one normed."""
    import numpy as np

    if not reply.states:
        raise ValueError("only the reply to a states_only request holds hidden states")
    version, _, text = reply.states.partition(":")
    if version != FORMAT:
        raise InputError("The stored hidden states have a newer format. Upgrade tooltrust.")
    records = np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False)
    rows: NDArray[np.float32] = np.ldexp(
        records["values"].astype(np.float32), records["exponent"][:, None]
    )
    return rows
