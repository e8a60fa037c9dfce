"""Download a pinned wheel once. It is only ever read as a zip file: nothing in it is run."""

import hashlib
import json
import logging
import tempfile
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

from tooltrust.bfcl_data.indexes import Sources, configured_sources
from tooltrust.core.cache import cache_dir
from tooltrust.core.errors import InputError

log = logging.getLogger(__name__)

PROJECT = "bfcl-eval"
VERSION = "2026.3.23"
WHEEL = f"bfcl_eval-{VERSION}-py3-none-any.whl"
WHEEL_SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"
TIMEOUT = (15, 180)  # to connect, and to read: a mirror may first fetch the file itself
RETRIES = 3


class _Unavailable(Exception):
    """Why one source did not give the wheel, in words that hold no credentials."""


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
    wheel = _download(pin, configured_sources())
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


def _download(pin: PinnedWheel, sources: Sources) -> bytes:
    problems = []
    for page in sources.pages(pin.project):
        try:
            wheel = (_from_web if _is_web(page) else _from_disk)(page, pin.file, sources)
            if pin.holds(wheel):
                return wheel
            problem = "its file does not have the expected sha256"
        except _Unavailable as error:
            problem = str(error)
        except ValueError:
            problem = "its address or its listing cannot be read"
        problems.append(f"{_shown(page)}: {problem}")
    raise InputError(
        f"Cannot fetch the {pin.title} cases ({pin.project} {pin.version}) from your package index "
        f"({'; '.join(problems) or 'your pip or uv settings turn every index off'}). "
        f"Run `pip download --no-deps --only-binary :all: {pin.project}=={pin.version}` where "
        f"that works, and pass the file with `{pin.flag} {pin.file}`."
    )


def _is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def _shown(location: str) -> str:
    """Only the host of a URL: indexes keep tokens in its login, its path and its query."""
    if location.startswith("file:") or not ("://" in location or "@" in location):
        return location
    return location.split("://")[-1].rpartition("@")[2].split("/")[0].split("?")[0]


def _from_disk(location: str, file: str, sources: Sources) -> bytes:
    path = Path(location).expanduser()
    if location.startswith("file:"):
        path = Path(url2pathname(urlsplit(location).path))
    try:
        if path.is_dir():
            path = path / file if (path / file).exists() else path / "index.html"
        if path.suffix == ".whl":
            return path.read_bytes()
        link = _wheel_link(path.read_bytes(), path.absolute().as_uri(), file)
    except OSError:
        raise _Unavailable("it does not have that release") from None
    return _get(link, link, sources)[0] if _is_web(link) else _from_disk(link, file, sources)


def _from_web(page: str, file: str, sources: Sources) -> bytes:
    listing, address = _get(page, page, sources)
    if urlsplit(page).path.endswith(".whl"):
        return listing
    return _get(_wheel_link(listing, address, file), page, sources)[0]


def _get(url: str, index: str, sources: Sources) -> tuple[bytes, str]:
    """The body and the final address. The index's login is sent to its own server only."""
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    target, home = urlsplit(url), urlsplit(index)
    login = None  # requests encodes it as Latin-1, which gives back the URL's own bytes
    if home.username is not None and _origin(url) == _origin(index):
        login = (unquote(home.username, "latin-1"), unquote(home.password or "", "latin-1"))
    trusted = {target.hostname, f"{target.hostname}:{target.port}"} & set(sources.trusted_hosts)
    retry = Retry(
        RETRIES, backoff_factor=0.3, status_forcelist=(500, 502, 503, 504), raise_on_status=False
    )
    try:
        with requests.Session() as session:
            session.mount(f"{target.scheme}://", HTTPAdapter(max_retries=retry))
            response = session.get(
                url,
                auth=login,
                headers={"Accept": "text/html, */*;q=0.1"},
                timeout=TIMEOUT,
                verify=False if trusted else sources.cert or True,
                cert=sources.client_cert,
                proxies={target.scheme: sources.proxy} if sources.proxy else None,
            )
    # The library's own messages quote the URL.
    except requests.exceptions.SSLError:
        raise _Unavailable("its certificate is not trusted; set PIP_CERT") from None
    except OSError as error:
        raise _Unavailable(f"no answer, {type(error).__name__}") from None
    if not response.ok:
        hint = ", it refuses the login" if response.status_code in (401, 403) else ""
        raise _Unavailable(f"HTTP {response.status_code}{hint}")
    return response.content, response.url


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (link := dict(attrs).get("href")):
            self.found.append(link)


def _wheel_link(listing: bytes, address: str, file: str) -> str:
    """Find the wheel in a listing of the simple repository API, as HTML or as JSON."""
    text = listing.decode(errors="replace")
    if text.lstrip().startswith("{"):
        links = [str(entry.get("url")) for entry in json.loads(text).get("files", [])]
    else:
        parser = _Links()
        parser.feed(text)
        links = parser.found
    for link in links:
        if unquote(urlsplit(link).path).rpartition("/")[2] == file:
            return urljoin(address, link)
    raise _Unavailable("it does not list that release's wheel")
