"""A model's files, from a folder or from the Hugging Face hub."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    RemoteEntryNotFoundError,
)
from huggingface_hub.utils.tqdm import disable_progress_bars

from tooltrust.core.errors import ModelError, nearest
from tooltrust.core.types import Json, digest
from tooltrust.models.local.advice import KNOWN, alternatives, gigabytes

SETTINGS = ["*.json", "*.jinja", "merges.txt", "vocab.txt", "*.model", "*.tiktoken"]
OTHER_FORMATS = ["onnx/*", "original/*", "openvino/*", "runs/*"]
SINGLE = "model.safetensors"
INDEX = "model.safetensors.index.json"


class Files:
    """Finds a model's files. The weights are fetched only by `download`.

    A cached revision is used without asking the hub, so that a run can resume offline and an
    update by the makers does not change the model under it.
    """

    def __init__(self, source: str, with_code: bool) -> None:
        self._source = source
        self._patterns = [*SETTINGS, "*.py"] if with_code else SETTINGS
        self._on_hub = not os.path.exists(os.path.expanduser(source))  # noqa: PTH110, PTH111

    @cached_property
    def folder(self) -> Path:
        """The folder with the configuration and the tokenizer, and later the weights."""
        folder = self._snapshot() if self._on_hub else Path(self._source).expanduser()
        if not (folder / "config.json").is_file():
            raise ModelError(
                f"{self._source} is not a transformers model: a folder with config.json. "
                "A GGUF file needs llama-server or Ollama, and --api-base."
            )
        return folder

    @cached_property
    def identity(self) -> Json:
        if self._on_hub:
            return {"weights": self._source, "revision": self.folder.name}
        self.missing_bytes()
        settings = {path for pattern in self._patterns for path in self.folder.glob(pattern)}
        paths = sorted(settings | {self.folder / name for name in self._weights})
        return {"weights": "folder", "revision": digest([[p.name, _sha256(p)] for p in paths])}

    def add_weights(self, names: list[str]) -> None:
        """Require these safetensors files too, beside the network's own."""
        self._weights.extend(names)

    def missing_bytes(self) -> int:
        if self._missing and not self._on_hub:
            raise self._no_safetensors()
        with self._hub_errors():
            urls = (
                hub.hf_hub_url(self._source, name, revision=self.folder.name)
                for name in self._missing
            )
            return sum(hub.get_hf_file_metadata(url).size or 0 for url in urls)

    def download(self, size: int) -> None:
        if not self._missing:
            return
        free = shutil.disk_usage(self.folder).free
        if size > free:
            raise ModelError(
                f"{self._source} is a download of {gigabytes(size)}, and the disk that holds "
                f"{self.folder.parents[2]} has {gigabytes(free)} free. Make room, or set HF_HOME "
                f"to a folder on another disk.\n{alternatives(self._source, free / 2)}"
            )
        with self._hub_errors():
            for name in self._missing:
                hub.hf_hub_download(self._source, name, revision=self.folder.name)

    @cached_property
    def _weights(self) -> list[str]:
        # transformers obeys this key even with use_safetensors, and it may name a pickle.
        with suppress(ValueError, AttributeError):  # loading the configuration reports these
            named = json.loads((self.folder / "config.json").read_bytes()).get(
                "transformers_weights"
            )
            if named not in (None, SINGLE, INDEX):
                raise ModelError(
                    f"The config.json of {self._source} names the weights {named!r}. Only {SINGLE}"
                    " and its shards are loaded, because the pickle formats can run code."
                )
        index = self.folder / INDEX
        if (self.folder / SINGLE).is_file() or not index.is_file():
            return [SINGLE]
        try:
            names = sorted(set(map(str, json.loads(index.read_bytes())["weight_map"].values())))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{index} is damaged. Fetch the model again.") from error
        if not all(name.endswith(".safetensors") and Path(name).name == name for name in names):
            raise ModelError(f"{index} may name only safetensors files in its own folder.")
        return names

    @property
    def _missing(self) -> list[str]:
        return [name for name in self._weights if not (self.folder / name).is_file()]

    def _snapshot(self) -> Path:
        def fetch(offline: bool) -> Path:
            return Path(
                hub.snapshot_download(
                    self._source,
                    allow_patterns=self._patterns,
                    ignore_patterns=OTHER_FORMATS,
                    local_files_only=offline,
                )
            )

        with suppress(OSError, HFValidationError):
            cached = fetch(offline=True)
            if all((cached / name).is_file() for name in ("config.json", "tokenizer_config.json")):
                return cached
        with self._hub_errors(), disable_progress_bars():
            # Asked first because its errors tell a refusal from a dead network.
            hub.HfApi().model_info(self._source, timeout=20)
            return fetch(offline=False)

    def _no_safetensors(self) -> ModelError:
        return ModelError(
            f"{self._source} lacks {self._missing[0]}. Only safetensors weights are loaded, "
            "because the pickle formats can run code. Fetch or convert the model as safetensors."
        )

    @contextmanager
    def _hub_errors(self) -> Iterator[None]:
        try:
            yield
        except HFValidationError as error:
            raise ModelError(
                f"{self._source!r} is neither a folder nor a Hugging Face id such as "
                "ibm-granite/granite-4.0-350m."
            ) from error
        except RemoteEntryNotFoundError as error:
            raise self._no_safetensors() from error
        except Exception as error:  # the hub lets its HTTP client's own errors through
            raise ModelError(f"{self._why(error)}\n{alternatives(self._source)}") from error

    def _why(self, error: Exception) -> str:
        if isinstance(error, GatedRepoError):
            return (
                f"{self._source} is gated. Accept its licence at "
                f"https://huggingface.co/{self._source}, then run: hf auth login"
            )
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else None
        if status in (401, 403, 404):
            typo = "" if self._source in KNOWN else nearest(self._source, KNOWN)
            return (
                f"{self._source} is not a folder here, and the Hugging Face hub does not serve it "
                f"(HTTP {status}). Check the spelling; a private model needs `hf auth login`, and "
                f"a proxy may allow only some models.{typo}"
            )
        if isinstance(error, OSError) and error.filename:
            return (
                f"Cannot store {self._source} at {error.filename}: {error.strerror}. "
                "Set HF_HOME to a folder that can be written."
            )
        # The error's own text can hold a signed or proxy URL.
        cause = f"HTTP {status}" if status else type(error).__name__
        return (
            f"{self._source} is not in the cache, and the Hugging Face hub cannot be reached "
            f"({cause}). Check the network, HF_ENDPOINT and HF_HUB_OFFLINE, or name a folder "
            "that holds the model: --model local/FOLDER"
        )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
