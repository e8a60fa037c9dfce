"""A tiny transformers model that writes one call, to a tool that depends on its whole prompt.

A run's folder is named after a hash of the model's files, so they must be the same bytes with
any version of any library. Its settings are therefore pinned, and its weights are small
fractions from a hash.
"""

import hashlib
import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers.pre_tokenizers import ByteLevel

_SPECIAL = ["<|end|>", "<|start|>"]
# Each piece of a reply is one token, which no prompt contains, since nothing is merged.
_REPLY = (
    ['<tool_call>{"name": "'],
    ["track_parcel", "buy_stamps"],
    ['", "arguments": '],
    ['{"text": "12"}}</tool_call>'],
    ["<|end|>"],
)
_PIECES = [piece.replace(" ", "Ġ") for step in _REPLY[:-1] for piece in step]
_TOKENS = [*_SPECIAL, *sorted(ByteLevel.alphabet()), *_PIECES]
_WIDTH, _HEAD = len(_TOKENS), 8
_TEMPLATE = (
    "{% if tools %}<|start|>{{ tools | tojson }}<|end|>{% endif %}"
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}"
    "{% for call in m.tool_calls or [] %}<tool_call>{{ call.function | tojson }}</tool_call>"
    "{% endfor %}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def settings_files():
    """The text of every file but the weights, by name."""
    from tokenizers import Tokenizer, decoders, models

    tokenizer = Tokenizer(models.BPE({token: n for n, token in enumerate(_TOKENS)}, []))
    tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(_SPECIAL)
    config = {
        "model_type": "llama",
        "vocab_size": _WIDTH,
        "hidden_size": _WIDTH,
        "intermediate_size": _HEAD,
        "head_dim": _HEAD,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "max_position_embeddings": 4096,
        "tie_word_embeddings": False,
        "bos_token_id": None,
        "eos_token_id": 0,
    }
    return {
        "config.json": json.dumps(config),
        "tokenizer.json": tokenizer.to_str(),
        "tokenizer_config.json": json.dumps(
            {
                "tokenizer_class": "PreTrainedTokenizerFast",
                "eos_token": "<|end|>",
                "chat_template": _TEMPLATE,
            }
        ),
    }


def write_weights(folder):
    """Each token selects the next piece of the reply, and attention adds enough to break ties."""
    head, before = _noise("head", _WIDTH, _WIDTH) / 8, ["Ċ"]  # the prompt ends in a newline
    for step in _REPLY:
        tokens = [piece.replace(" ", "Ġ") for piece in step]
        head[np.ix_(_ids(tokens), _ids(before))] = 2
        before = tokens
    layer = {
        **{f"self_attn.{part}_proj": _noise(part, _HEAD, _WIDTH) / 4 for part in "qkv"},
        "self_attn.o_proj": _noise("o", _WIDTH, _HEAD) / 64,
        "mlp.gate_proj": np.zeros((_HEAD, _WIDTH)),
        "mlp.up_proj": np.zeros((_HEAD, _WIDTH)),
        "mlp.down_proj": np.zeros((_WIDTH, _HEAD)),
        "input_layernorm": np.ones(_WIDTH),
        "post_attention_layernorm": np.ones(_WIDTH),
    }
    weights = {f"model.layers.0.{name}": values for name, values in layer.items()}
    weights |= {"model.embed_tokens": np.eye(_WIDTH), "model.norm": np.ones(_WIDTH)}
    weights |= {"lm_head": head}
    tensors = {f"{name}.weight": values.astype("<f4") for name, values in weights.items()}
    save_file(tensors, folder / "model.safetensors")


def _ids(tokens):
    return [_TOKENS.index(token) for token in tokens]


def _noise(name, rows, columns):
    """Numbers from -1 to 1."""
    data = hashlib.shake_128(name.encode()).digest(rows * columns)
    return np.frombuffer(data, np.int8).reshape(rows, columns) / 128
