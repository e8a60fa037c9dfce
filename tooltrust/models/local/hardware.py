"""Find this machine's device, precision, threads and free memory."""

import ctypes
import logging
import math
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import torch

from tooltrust.core.errors import InputError, ModelError, nearest

log = logging.getLogger(__name__)

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
CGROUP = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def choose_device(wanted: str) -> torch.device:
    present = {
        "cuda": torch.cuda.device_count(),
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    if wanted == "auto":
        kind = next(kind for kind, count in present.items() if count)
        if kind == "cuda" and (problem := _cuda_problem(0)):
            log.warning("Running on the CPU, because %s.", problem)
            kind = "cpu"
        return torch.device(kind)
    kind, _, index = wanted.partition(":")
    if kind not in present or not (index or "0").isdecimal():
        raise InputError(f"Unknown device {wanted!r}. Use auto, cpu, cuda, cuda:N or mps.")
    if int(index or 0) >= present[kind]:
        raise ModelError(f"torch {torch.__version__} finds no {wanted} device. Use --device cpu.")
    if kind == "cuda" and (problem := _cuda_problem(int(index or 0))):
        raise ModelError(f"Cannot run on {wanted}, because {problem}. Or use --device cpu.")
    return torch.device(kind, int(index)) if index else torch.device(kind)


def _cuda_problem(index: int) -> str | None:
    """Why torch cannot use a GPU that it counts, with the fix, or None if it can."""
    with warnings.catch_warnings(action="ignore"):
        if not torch.cuda.is_available():
            return (
                f"torch {torch.__version__} cannot start the GPU. Its driver is probably too old:"
                " update it, or install a torch that was built for an older CUDA"
            )
        built_for = torch.cuda.get_arch_list() if torch.version.cuda else []
        oldest = min((int(re.sub(r"\D", "", name)) // 10 for name in built_for), default=0)
        if oldest and torch.cuda.get_device_capability(index)[0] < oldest:
            return (
                f"the GPU is too old for torch {torch.__version__}. Install a torch that was built"
                " for an older CUDA"
            )
    return None


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """Turn off cuDNN's attention, which torch prefers on H100 and later.

    It builds a plan for each new shape, and nearly every call of the engine has one.
    """
    enabled = torch.backends.cuda.cudnn_sdp_enabled()  # type: ignore[no-untyped-call]
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(enabled)


def choose_dtype(wanted: str, device: torch.device) -> str:
    """The precision to run in. It ignores free memory, so that a command always gives one model."""
    if wanted != "auto":
        if wanted not in DTYPES:
            raise InputError(
                f"Unknown dtype {wanted!r}. Use auto, {', '.join(DTYPES)}.{nearest(wanted, DTYPES)}"
            )
        return wanted
    if device.type == "cuda":
        return "bfloat16" if torch.cuda.get_device_capability(device)[0] >= 8 else "float16"
    if device.type == "mps":
        return "bfloat16" if torch.backends.mps.is_macos_or_newer(14, 0) else "float16"
    # Emulated bfloat16 is slower than float32.
    return "bfloat16" if has_native_bfloat16() else "float32"


def has_native_bfloat16() -> bool:
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def cpu_quota() -> int:
    """The cores that this process may use. torch counts the host's, even in a container."""
    cores = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        cores.append(len(os.sched_getaffinity(0)))
    quotas = [_numbers(group / "cpu.max") for group in _cgroups()]
    quotas.append(_numbers(CGROUP / "cpu/cpu.cfs_quota_us", CGROUP / "cpu/cpu.cfs_period_us"))
    cores += [math.floor(quota[0] / quota[1]) for quota in quotas if quota and quota[0] > 0]
    return max(1, min(cores))


def fit_threads() -> None:
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(min(torch.get_num_threads(), cpu_quota()))


def free_memory(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    limits = [*(group / "memory.max" for group in _cgroups())]
    limits.append(CGROUP / "memory/memory.limit_in_bytes")
    # A group's own count of use includes file cache, which the kernel gives up when asked.
    used = psutil.Process().memory_info().rss
    room = [limit - used for path in limits for limit in _numbers(path)]
    return max(0, min([psutil.virtual_memory().available, *room]))


def is_out_of_memory(error: BaseException) -> bool:
    """Whether an error means that memory ran out. Only CUDA has a class for that."""
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    signs = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)


def release_memory() -> None:
    """Give freed memory back to the system. After loading, that is a third of the weights."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        torch.mps.empty_cache()


def _cgroups() -> Iterator[Path]:
    """This process's control group and those above it; a limit on any of them binds."""
    yield CGROUP
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            if line.startswith("0::/"):
                own = Path(line.removeprefix("0::/"))
                yield from (CGROUP / group for group in (own, *own.parents))


def _numbers(*paths: Path) -> list[int]:
    """Empty where a file is absent or says "max"."""
    try:
        return [int(word) for path in paths for word in path.read_text().split()]
    except (OSError, ValueError):
        return []
