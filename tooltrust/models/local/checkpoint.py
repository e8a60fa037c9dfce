"""A model's files on disk: identify the model, size its memory, and load it."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from tooltrust.core.errors import InputError, ModelError, TooltrustError
from tooltrust.core.types import Json
from tooltrust.models.local import hardware, linear
from tooltrust.models.local.advice import alternatives, gigabytes
from tooltrust.models.local.cache_size import CPU_BYTES, PASS_BYTES, VARIABLE, working_bytes
from tooltrust.models.local.chat import Chat
from tooltrust.models.local.files import Files
from tooltrust.models.options import ModelOptions

log = logging.getLogger(__name__)


class Checkpoint:
    def __init__(self, source: str, options: ModelOptions) -> None:
        self.int8 = _wants_int8(options)
        self.device = hardware.choose_device("cpu" if self.int8 else options.device)
        self.precision = hardware.choose_dtype(
            "float32" if self.int8 else options.dtype, self.device
        )
        self.working_bytes = working_bytes()
        self._source = source
        self._trusted = options.trust_remote_code
        self._files = Files(source, with_code=self._trusted)

    @cached_property
    def config(self) -> Any:
        with self._loading():
            return AutoConfig.from_pretrained(self._files.folder, trust_remote_code=self._trusted)

    @cached_property
    def chat(self) -> Chat:
        with self._loading():
            tokenizer = AutoTokenizer.from_pretrained(
                self._files.folder, config=self.config, trust_remote_code=self._trusted
            )
        return Chat(self._source, tokenizer)

    @cached_property
    def fingerprint(self) -> Json:
        built_in = getattr(self.config, "quantization_config", None) or {}
        return {
            "engine": "transformers",
            **self._files.identity,
            "precision": self.precision,
            "quantisation": "int8" if self.int8 else built_in.get("quant_method"),
            **self.chat.fingerprint,
        }

    @cached_property
    def parameters(self) -> int:
        with self._loading(), torch.device("meta"):
            empty = AutoModelForCausalLM.from_config(self.config, trust_remote_code=self._trusted)
        return sum(weight.numel() for weight in empty.parameters())

    def load(self) -> Any:
        """Fetch and load the weights. It logs what they need, and refuses if that is too much."""
        download = self._files.missing_bytes()
        log.info(
            "%s: %s; needs about %s of memory in %s on %s.",
            self._source,
            f"a download of {gigabytes(download)}" if download else "nothing to download",
            gigabytes(self._memory(self.precision)),
            self.precision,
            self.device,
        )
        self._check_memory()
        if self.int8:
            log.warning("int8 can change which tool is called: this is no audit of the original.")
        self._files.download(download)
        hardware.fit_threads()
        with self._loading():
            network, report = AutoModelForCausalLM.from_pretrained(
                self._files.folder,
                dtype=hardware.DTYPES[self.precision],
                use_safetensors=True,
                trust_remote_code=self._trusted,
                output_loading_info=True,
            )
            if missing := sorted(report["missing_keys"]):
                # transformers would fill them with random numbers.
                raise ModelError(
                    f"The weights of {self._source} lack {len(missing)} tensors, such as "
                    f"{missing[0]}. Fetch the model again."
                )
            return network.to(self.device).eval()

    def _memory(self, precision: str) -> int:
        return self.parameters * hardware.DTYPES[precision].itemsize + self.working_bytes

    def _check_memory(self) -> None:
        free = hardware.free_memory(self.device)
        if self._memory(self.precision) <= free:
            return
        lines = [
            f"{self._source} needs about {gigabytes(self._memory(self.precision))} of memory in "
            f"{self.precision}, and {self.device} has {gigabytes(free)} free."
        ]
        if self.working_bytes > CPU_BYTES + PASS_BYTES:
            lines.append(f"That includes the cache that {VARIABLE} asks for: lower it.")
        if self._memory("bfloat16") <= free:
            change = "replace --quantise int8 with" if self.int8 else "add"
            lines.append(
                f"It fits in {gigabytes(self._memory('bfloat16'))}, more slowly on most CPUs, "
                f"if you {change}: --dtype bfloat16"
            )
        size = hardware.DTYPES[self.precision].itemsize
        lines.append(alternatives(self._source, (free - self.working_bytes) / size))
        raise ModelError("\n".join(lines))

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            with quiet():
                yield
        except TooltrustError:
            raise
        except Exception as error:  # a damaged file can raise nearly anything
            if "trust_remote_code" in str(error):
                raise ModelError(
                    f"{self._source} comes with its own Python code, which is never run unasked. "
                    "If you have read it and trust it, add --trust-remote-code."
                ) from error
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise ModelError(
                f"Cannot load {self._source}: {cause}\n{alternatives(self._source)}"
            ) from error


def _wants_int8(options: ModelOptions) -> bool:
    if options.quantise is None:
        return False
    if options.quantise != "int8":
        raise InputError(f"Unknown quantisation {options.quantise!r}. Use --quantise int8.")
    if options.device not in ("auto", "cpu") or options.dtype not in ("auto", "float32"):
        raise InputError(
            "--quantise int8 runs on the CPU, from float32. Drop --device and --dtype."
        )
    if not linear.has_int8():
        raise ModelError(
            "--quantise int8 needs an x86 CPU and a torch built with oneDNN. Leave it out, or serve"
            " quantised weights with Ollama or llama-server and pass --api-base."
        )
    return True


@contextmanager
def quiet() -> Iterator[None]:
    """Silence transformers' warnings and progress bars, which would break ours."""
    settings = transformers.logging
    verbosity = settings.get_verbosity()
    settings.set_verbosity(logging.CRITICAL)
    hook = settings.set_tqdm_hook(lambda bar, args, kw: bar(*args, **{**kw, "disable": True}))
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        settings.set_tqdm_hook(hook)
        settings.set_verbosity(verbosity)
