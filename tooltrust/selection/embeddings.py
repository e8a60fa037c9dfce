"""Search by meaning, with a sentence-transformers model on the CPU.

The model's own files decide its pooling, prompts and measure of similarity.
"""

import json
import logging
import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError, ModelError, TooltrustError
from tooltrust.models.local.spinning import limit_spinning

EXTRA = ("psutil", "torch", "sentence_transformers")
INSTALL = (
    "--retriever embeddings and hybrid need the 'embeddings' extra. In a clone of tooltrust, run:\n"
    '  pip install ".[embeddings]"\nOr use --retriever bm25, which needs nothing.'
)
PROMPT_NAMES = {"query": ("query",), "document": ("document", "passage", "corpus")}
MODULES = ("Transformer", "Pooling", "Dense", "Normalize")
# These are passed on to transformers, where they could turn on pickles or downloaded kernels.
LOADER_SETTINGS = ("model_args", "model_kwargs", "config_args", "config_kwargs")
MOST_CHARACTERS_A_TOKEN = 32


class Embedder:
    """Scores texts against queries. A text past the model's length scores as its best piece.

    Each text is embedded once, so one that did not change scores the same on both sides.
    """

    def __init__(self, source: str) -> None:
        if not all(map(find_spec, EXTRA)):
            raise InputError(INSTALL)
        self._source = source
        self._vectors: dict[str, dict[str, Any]] = {task: {} for task in PROMPT_NAMES}

    def similarities(self, queries: Sequence[str], texts: Sequence[str]) -> Iterator[list[float]]:
        """For each query, the score of each text."""
        if not queries:
            return iter([])
        model = self._model
        import numpy as np

        with _explaining_errors(self._source):
            asked, held = self._embed(queries, "query"), self._embed(texts, "document")
        scores = model.similarity(np.vstack(asked), np.vstack(held)).numpy()
        for axis, vectors in enumerate((asked, held)):
            first_pieces = np.cumsum([0, *map(len, vectors[:-1])])
            scores = np.maximum.reduceat(scores, first_pieces, axis=axis)
        return (row.tolist() for row in scores)

    def _embed(self, texts: Sequence[str], task: str) -> list[Any]:
        """For each text, a matrix with a row for each of its pieces."""
        import numpy as np

        model, known = self._model, self._vectors[task]
        names = (*PROMPT_NAMES[task], model.default_prompt_name)
        prompt = next(filter(None, map(model.prompts.get, names)), "")
        new = {text: self._pieces(text, prompt, task) for text in sorted({*texts} - known.keys())}
        pieces = [piece for own in new.values() for piece in own]
        rows = iter(model.encode(pieces, prompt=prompt, task=task, show_progress_bar=False))
        for text, own in new.items():
            known[text] = np.array(list(islice(rows, len(own))), dtype=np.float64)
        return [known[text] for text in texts]

    def _pieces(self, text: str, prompt: str, task: str) -> list[str]:
        """Split a text, between words where it can, so that the model cuts no piece."""
        model = self._model
        limit = getattr(model[0], f"{task}_length", None) or model.max_seq_length

        def is_too_long(length: int) -> bool:
            return bool(len(model.tokenizer(prompt + rest[:length])["input_ids"]) > limit)

        pieces: list[str] = []
        rest = text.encode(errors="replace").decode()
        while True:
            end = min(len(rest), limit * MOST_CHARACTERS_A_TOKEN)
            if is_too_long(end):
                end = bisect_left(range(end), True, key=is_too_long) - 1
            if end == len(rest):
                return [*pieces, rest]
            if end < 1:
                raise ValueError(f"its length of {limit} tokens leaves no room beside its prompt")
            end = rest.rfind(" ", end // 2, end) + 1 or end
            pieces.append(rest[:end])
            rest = rest[end:]

    @cached_property
    def _model(self) -> Any:
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        limit_spinning()
        from sentence_transformers import SentenceTransformer

        from tooltrust.models.local.files import Files
        from tooltrust.models.local.hardware import fit_threads

        fit_threads()
        files = Files(self._source, with_code=False)
        with _explaining_errors(self._source):
            files.add_weights(_check_modules(files.folder))
            files.download(files.missing_bytes())
            return SentenceTransformer(
                str(files.folder),
                device="cpu",
                local_files_only=True,
                trust_remote_code=False,
                model_kwargs={"dtype": "float32", "use_safetensors": True},
            )


def _check_modules(folder: Path) -> list[str]:
    """Raise ValueError for a model that could run code. Returns its modules' files of weights.

    A settings file can name the folder, so it is not trusted.
    """
    for path in folder.glob("sentence_*_config.json"):
        if any(map(json.loads(path.read_bytes()).get, LOADER_SETTINGS)):
            raise ValueError(f"its {path.name} changes how weights are loaded, which can run code")
    listing, weights = folder / "modules.json", []
    for module in json.loads(listing.read_bytes()) if listing.is_file() else ():
        package, *_, kind = module["type"].split(".")
        is_elsewhere = kind == "Transformer" and module["path"] != ""
        if package != "sentence_transformers" or kind not in MODULES or is_elsewhere:
            raise ValueError(
                f"it has the module {module['type']!r} in {module['path'] or '.'!r}. So that it can"
                " run no code, only the library's Transformer, at the top of the folder, and its"
                " Pooling, Dense and Normalize are loaded"
            )
        if kind == "Dense":
            weights.append(f"{module['path']}/model.safetensors")
    return weights


@contextmanager
def _explaining_errors(source: str) -> Iterator[None]:
    from tooltrust.models.local.checkpoint import quiet

    library = logging.getLogger("sentence_transformers")
    level = library.level
    library.setLevel(logging.CRITICAL)
    try:
        with quiet():
            yield
    except TooltrustError:
        raise
    except Exception as error:  # a damaged file can raise nearly anything
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ModelError(
            f"Cannot embed text with {source}: {cause}. Name another model with --embedding-model,"
            " or leave that out."
        ) from error
    finally:
        library.setLevel(level)
