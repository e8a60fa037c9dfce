"""Models by name: hosted ones through litellm, open ones in the embedded engine."""

from tooltrust.models.calls import ParsedCall, Reading, began_call, read_calls
from tooltrust.models.names import DEFAULT_MODEL
from tooltrust.models.opening import open_model
from tooltrust.models.options import ModelOptions
from tooltrust.models.preflight import preflight
from tooltrust.models.states import hidden_states, pack_states
from tooltrust.models.tokens import estimate_tokens, most_tokens

__all__ = [
    "DEFAULT_MODEL",
    "ModelOptions",
    "ParsedCall",
    "Reading",
    "began_call",
    "estimate_tokens",
    "hidden_states",
    "most_tokens",
    "open_model",
    "pack_states",
    "preflight",
    "read_calls",
]
