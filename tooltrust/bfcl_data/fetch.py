"""Download and cache a pinned wheel of data. It is read as a zip file, and never run."""

import hashlib
import logging
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from tooltrust.core.cache import cache_dir
from tooltrust.core.errors import InputError

log = logging.getLogger(__name__)

PROJECT = "bfcl-eval"
VERSION = "2026.3.23"
WHEEL = f"bfcl_eval-{VERSION}-py3-none-any.whl"
WHEEL_SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"
# pip's own words are never shown: they quote the index's address, whose path may hold a token.
PIP_FAULTS = {
    "No module named pip": "pip is not installed here",
    "DO NOT MATCH THE HASHES": "its file does not have the expected sha256",
    "CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted; set PIP_CERT",
    "40[13] Client Error": "it refuses the login",
    "Configuration file (?:could not|contains)": "pip cannot read its configuration file",
    "Max retries exceeded|timed out": "it does not answer",
    "No matching distribution": "it does not list that release's wheel",
}


@dataclass(frozen=True)
class PinnedWheel:
    """A wheel of data. `title` names it in messages, and `flag` passes a copy of it by hand."""

    title: str
    project: str
    version: str
    sha256: str
    megabytes: int
    flag: str

    @property
    def file(self) -> str:
        return f"{self.project.replace('-', '_')}-{self.version}-py3-none-any.whl"

    def holds(self, wheel: bytes) -> bool:
        return hashlib.sha256(wheel).hexdigest() == self.sha256


def fetch_wheel(pin: PinnedWheel | None = None) -> bytes:
    """The pinned wheel, BFCL's by default, from the cache or else the user's package index."""
    pin = pin or PinnedWheel("BFCL", PROJECT, VERSION, WHEEL_SHA256, 2, "--bfcl-data")
    path = cache_dir() / pin.title.lower() / pin.file
    try:
        if pin.holds(cached := path.read_bytes()):
            return cached
        log.warning("The cached copy of %s is damaged; fetching it again.", pin.title)
    except OSError:
        release = f"{pin.project} {pin.version}, {pin.megabytes} MB"
        log.info("Fetching the %s cases (%s).", pin.title, release)
    wheel = _download(pin)
    try:
        _save(path, wheel)
    except OSError as error:
        log.warning(
            "Cannot keep %s in %s (%s), so it will be fetched again next time. "
            "Set TOOLTRUST_CACHE to a writable folder.",
            pin.title,
            path.parent,
            error.strerror,
        )
    return wheel


def _save(path: Path, wheel: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, path.name)
        partial.write_bytes(wheel)
        partial.replace(path)


def _download(pin: PinnedWheel) -> bytes:
    """Run pip in an empty folder, where no file of the checkout can reach it."""
    release = f"{pin.project}=={pin.version}"
    flags = ["--no-deps", "--only-binary", ":all:"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pin.txt").write_text(f"{release} --hash=sha256:{pin.sha256}")
        pip = subprocess.run(
            [sys.executable, "-m", "pip", "download", *flags, "-vv", "-r", "pin.txt", "-d", "."],
            cwd=folder,
            env=_pip_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        path = Path(folder, pin.file)
        if path.is_file() and pin.holds(wheel := path.read_bytes()):
            return wheel
    faults = (fault for words, fault in PIP_FAULTS.items() if re.search(words, pip.stdout))
    raise InputError(
        f"Cannot fetch the {pin.title} cases ({pin.project} {pin.version}) from your package index:"
        f" {next(faults, 'pip failed')}. Set PIP_INDEX_URL to an index that has them. Or run `pip"
        f" download {' '.join(flags)} {release}` where that works, and pass the file with"
        f" `{pin.flag} {pin.file}`."
    )


def _pip_environment() -> dict[str, str]:
    """The user's, with uv's index variables standing in where pip's are not set."""
    main = _uv_indexes("UV_DEFAULT_INDEX") or _uv_indexes("UV_INDEX_URL")
    extra = [*_uv_indexes("UV_INDEX"), *_uv_indexes("UV_EXTRA_INDEX_URL")]
    return {
        "PIP_INDEX_URL": " ".join(main),  # pip ignores an empty variable
        "PIP_EXTRA_INDEX_URL": " ".join(extra),
        **os.environ,
        "PIP_NO_INPUT": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        # These are rules for what the user installs, and nothing is installed.
        "PIP_CONSTRAINT": os.devnull,
        "PIP_REQUIRE_VIRTUALENV": "0",
        "PIP_IGNORE_REQUIRES_PYTHON": "1",
    }


def _uv_indexes(variable: str) -> list[str]:
    """The URLs in one of uv's variables. An entry `NAME=URL` gets that name's login."""
    urls = []
    for name, url in re.findall(r"(?:([\w.-]+)=)?(\S+)", os.environ.get(variable, "")):
        prefix = "UV_INDEX_" + re.sub(r"\W", "_", name).upper()
        login = [os.environ.get(f"{prefix}_{part}", "") for part in ("USERNAME", "PASSWORD")]
        if any(login) and "@" not in url:
            url = url.replace("://", f"://{':'.join(quote(part, safe='') for part in login)}@", 1)
        urls.append(url)
    return urls
