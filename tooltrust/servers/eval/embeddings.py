"""Sentence embeddings from a model of the Hugging Face hub, on the CPU."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError, ModelError

BATCH = 32
MOST_TOKENS = 512
INSTALL = (
    "--retriever embeddings and hybrid need the 'embeddings' extra. In a clone of tooltrust, run:\n"
    '  pip install ".[embeddings]"\nOr use --retriever bm25, which needs nothing.'
)


class Embedder:
    """Each text is embedded once, so one that did not change scores the same on both sides."""

    def __init__(self, source: str) -> None:
        if not all(map(find_spec, ("torch", "transformers"))):
            raise InputError(INSTALL)
        self._source = source
        self._vectors: dict[str, Any] = {}

    def similarities(self, queries: Sequence[str], texts: Sequence[str]) -> list[list[float]]:
        import torch

        if not queries:
            return []
        new = sorted({*queries, *texts} - self._vectors.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            self._vectors.update(zip(batch, self._embed(batch), strict=True))
        asked, held = (torch.stack([self._vectors[t] for t in some]) for some in (queries, texts))
        return (asked.double() @ held.double().T).tolist()

    def _embed(self, texts: Sequence[str]) -> Any:
        import torch

        tokenizer, network, folder = self._loaded
        most = _settings(folder / "sentence_bert_config.json").get("max_seq_length", MOST_TOKENS)
        whole = [text.encode(errors="replace").decode() for text in texts]
        given = tokenizer(
            whole, padding=True, truncation=True, max_length=most, return_tensors="pt"
        )
        with torch.inference_mode():
            states = network(**given).last_hidden_state
        if _settings(folder / "1_Pooling" / "config.json").get("pooling_mode_cls_token"):
            pooled = states[:, 0]
        else:
            pooled = (states * given["attention_mask"].unsqueeze(-1)).sum(dim=1)
        return torch.nn.functional.normalize(pooled, dim=-1)

    @cached_property
    def _loaded(self) -> tuple[Any, Any, Path]:
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        import torch
        from transformers import AutoModel, AutoTokenizer

        from tooltrust.models.local.checkpoint import quiet
        from tooltrust.models.local.files import Files

        files = Files(self._source, with_code=False)
        folder = files.folder
        files.download(files.missing_bytes())
        try:
            with quiet():
                tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
                network = AutoModel.from_pretrained(
                    folder, dtype=torch.float32, trust_remote_code=False
                )
        except (OSError, ValueError) as error:
            raise ModelError(f"Cannot load {self._source}: {error}") from None
        if tokenizer.pad_token is None or _settings(folder / "1_Pooling" / "config.json").get(
            "pooling_mode_lasttoken"
        ):
            raise ModelError(
                f"{self._source} is no embedding model with mean or first-token pooling. Name one"
                " with --embedding-model, or leave that out."
            )
        return tokenizer, network.eval(), folder


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}
