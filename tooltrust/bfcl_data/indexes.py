"""Where pip and uv would look for a package, read from their settings without running either.

PyPI is tried last, unless the settings replace it with another main index. A login comes from the
index's URL, `.netrc` or uv's variables. Keyrings are not read.
"""

import configparser
import logging
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from tooltrust.core.errors import InputError
from tooltrust.core.files.formats import read_object
from tooltrust.core.types import Json

log = logging.getLogger(__name__)

DEFAULT_INDEX = "https://pypi.org/simple"


@dataclass
class Sources:
    """`links` are folders or pages of files. `main` replaces the public index; `extra` do not."""

    links: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)
    main: list[str] = field(default_factory=list)
    trusted_hosts: list[str] = field(default_factory=list)
    no_index: bool = False
    cert: str | None = None
    client_cert: str | None = None
    proxy: str | None = None

    def pages(self, project: str) -> list[str]:
        """The listings that may link to the project's files, in the order to try them."""
        indexes = [] if self.no_index else [*self.extra, *(self.main or [DEFAULT_INDEX])]
        listings = [f"{index.rstrip('/')}/{project}/" for index in indexes]
        return list(dict.fromkeys([*self.links, *listings]))


def configured_sources() -> Sources:
    pip = _pip_settings()
    sources = Sources(
        links=pip.get("find-links", "").split(),
        extra=pip.get("extra-index-url", "").split(),
        main=pip.get("index-url", "").split(),
        trusted_hosts=pip.get("trusted-host", "").split(),
        no_index=_is_on(pip.get("no-index")),
        cert=pip.get("cert") or os.environ.get("SSL_CERT_FILE"),
        client_cert=pip.get("client-cert") or os.environ.get("SSL_CLIENT_CERT"),
        proxy=pip.get("proxy"),
    )
    for settings in (_uv_environment(), *_uv_files()):
        _add_uv(sources, settings)
    return sources


def _is_on(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")


def _system_folders() -> list[Path]:
    shared = os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    folders = [*shared.split(os.pathsep), os.environ.get("PROGRAMDATA")]
    return [Path(folder) for folder in folders if folder]


def _user_folder() -> Path:
    chosen = os.environ.get("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME")
    return Path(chosen or "~/.config").expanduser()


def _pip_files() -> list[Path]:
    """From the weakest to the strongest."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    mac = Path("Library/Application Support/pip")
    folders = [*(folder / "pip" for folder in _system_folders()), Path("/etc"), "/" / mac]
    if not (chosen and Path(chosen).exists()):
        home = Path.home()
        folders += [home / ".pip", home / "pip", home / mac, _user_folder() / "pip"]
    files = [folder / name for folder in (*folders, Path(sys.prefix))]
    return [*files, Path(chosen)] if chosen else files


def _pip_settings() -> dict[str, str]:
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}, "download": {}}
    for path in _pip_files():
        parser = configparser.RawConfigParser()
        try:
            parser.read(path, encoding="utf-8-sig")
        except (configparser.Error, UnicodeError):
            # The parser's own message quotes the line, which may hold a password.
            log.warning("Skipped %s, which is not a valid pip configuration file.", path)
            continue
        for name in filter(parser.has_section, sections):
            sections[name].update(parser.items(name))
    environment = {k[4:].lower(): v for k, v in os.environ.items() if k.startswith("PIP_")}
    return {
        key.replace("_", "-"): value
        for layer in (*sections.values(), environment)
        for key, value in layer.items()
        if value
    }


def _uv_environment() -> Json:
    def indexes(variable: str, default: bool) -> Iterator[Json]:
        for entry in os.environ.get(variable, "").split():
            named = re.fullmatch(r"([\w.-]+)=(.+)", entry)
            name, url = named.groups() if named else ("", entry)
            yield {"name": name, "url": url, "default": default}

    return {
        "index": [*indexes("UV_INDEX", False), *indexes("UV_DEFAULT_INDEX", True)],
        "index-url": os.environ.get("UV_INDEX_URL"),
        "extra-index-url": os.environ.get("UV_EXTRA_INDEX_URL", "").split(),
        "find-links": os.environ.get("UV_FIND_LINKS", "").split(","),
        "allow-insecure-host": os.environ.get("UV_INSECURE_HOST", "").split(),
        "offline": os.environ.get("UV_OFFLINE"),
    }


def _uv_files() -> Iterator[Json]:
    """From the strongest to the weakest."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        yield _read_uv(Path(chosen))
    elif not _is_on(os.environ.get("UV_NO_CONFIG")):
        here = Path.cwd()
        nearby = (f / name for f in (here, *here.parents) for name in ("uv.toml", "pyproject.toml"))
        project = next(filter(None, map(_read_uv, nearby)), {})
        # A name would send that index's login from the environment to the checkout's URL.
        indexes = project["index"] if isinstance(project.get("index"), list) else []
        yield project | {"index": [_table(index) | {"name": ""} for index in indexes]}
        for folder in (_user_folder(), *_system_folders(), Path("/etc")):
            yield _read_uv(folder / "uv" / "uv.toml")


def _read_uv(path: Path) -> Json:
    try:
        settings = read_object(path, "uv settings", "toml")
    except InputError:
        if os.access(path, os.R_OK):
            log.warning("Skipped %s, which is not valid TOML.", path)
        return {}
    if path.name == "pyproject.toml":
        return _table(_table(settings.get("tool")).get("uv"))
    return settings


def _add_uv(sources: Sources, settings: Json) -> None:
    indexes = settings.get("index")
    for index in map(_table, indexes if isinstance(indexes, list) else []):
        if index.get("url") and not index.get("explicit"):
            flat = index.get("format") == "flat"
            group = sources.main if index.get("default") else sources.extra
            (sources.links if flat else group).append(_with_login(index))
    for table in (settings, _table(settings.get("pip"))):
        sources.main += _texts(table.get("index-url"))
        sources.extra += _texts(table.get("extra-index-url"))
        sources.links += _texts(table.get("find-links"))
        sources.trusted_hosts += _texts(table.get("allow-insecure-host"))
        sources.no_index |= _is_on(table.get("no-index")) or _is_on(table.get("offline"))


def _with_login(index: Json) -> str:
    """uv keeps a named index's login in the environment."""
    prefix = "UV_INDEX_" + re.sub(r"\W", "_", str(index.get("name", ""))).upper()
    login = [quote(os.environ.get(f"{prefix}_{x}", ""), safe="") for x in ("USERNAME", "PASSWORD")]
    url = str(index["url"])
    return url.replace("://", f"://{':'.join(login)}@", 1) if any(login) and "@" not in url else url


def _table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _texts(value: object) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value]) if item]
