"""Fetching from a package index on the loopback interface."""

import base64
import hashlib
import io
import os
import threading
import tomllib
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tooltrust.bfcl_data import fetch
from tooltrust.bfcl_data.fetch import WHEEL, fetch_wheel
from tooltrust.core.errors import InputError


def make_wheel():
    """It has a dependency, which must not be fetched."""
    folder, file = "bfcl_eval-2026.3.23.dist-info", io.BytesIO()
    with zipfile.ZipFile(file, "w") as wheel:
        metadata = "Metadata-Version: 2.1\nName: bfcl-eval\nVersion: 2026.3.23\nRequires-Dist: big"
        wheel.writestr(f"{folder}/METADATA", metadata)
        wheel.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    return file.getvalue()


CONTENT = make_wheel()
PAGE, FILE = "/simple/bfcl-eval/", f"/files/{WHEEL}"
LOGIN = "Basic " + base64.b64encode(b"me:s3cret/").decode()


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        server, login = self.server, self.headers["Authorization"]
        server.seen.append((self.path, login))
        status = 401 if server.login not in (None, login) else 404
        if status == 404 and self.path in server.files:
            status = server.faults.pop() if server.faults else 200
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if self.path == PAGE else "application/zip")
        self.end_headers()
        self.wfile.write(server.files[self.path] if status == 200 else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(login=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Index)
        listing = f'<a href="/bfcl_eval-2026.3.23.tar.gz"></a><a href="../..{FILE}"></a>'
        server.files = {PAGE: listing.encode(), FILE: CONTENT}
        server.login, server.seen, server.faults = login, [], []
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}/simple"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch, tmp_path):
    """No settings of the developer's or the system's, and a folder in place of the public index."""
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "XDG_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TOOLTRUST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "home" / "pip.conf"))
    configure()
    monkeypatch.setattr(fetch, "WHEEL_SHA256", hashlib.sha256(CONTENT).hexdigest())


def configure(**settings):
    nowhere = Path("home/public").absolute().as_uri()
    defaults = {"index-url": nowhere, "extra-index-url": nowhere, "find-links": nowhere}
    settings = defaults | {name.replace("_", "-"): value for name, value in settings.items()}
    lines = (f"{name} = {value}" for name, value in settings.items())
    write("home/pip.conf", "\n".join(["[global]", "retries = 1", *lines]))


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.parametrize("variable", ["PIP_INDEX_URL", "UV_INDEX", "UV_DEFAULT_INDEX"])
def test_it_is_fetched_once_and_only_the_wheel(serve, monkeypatch, variable):
    index = serve()
    monkeypatch.setenv(variable, index.url)
    assert fetch_wheel() == fetch_wheel() == CONTENT
    assert [path for path, _ in index.seen] == [PAGE, FILE]
    assert [path.name for path in Path("cache/bfcl").iterdir()] == [WHEEL]


def test_pips_settings_choose_the_index_but_cannot_ask_for_a_build(serve):
    index = serve()
    write("home/constraints.txt", "bfcl-eval==1")
    constraints = Path("home/constraints.txt").absolute()
    configure(index_url=index.url, no_binary=":all:", constraint=constraints, require_hashes="yes")
    assert fetch_wheel() == CONTENT
    assert [path for path, _ in index.seen] == [PAGE, FILE]


def test_a_source_archive_is_never_fetched(serve):
    index = serve()
    index.files[PAGE] = b'<a href="/bfcl_eval-2026.3.23.tar.gz">sources</a>'
    configure(index_url=index.url)
    with pytest.raises(InputError, match="does not list"):
        fetch_wheel()
    assert [path for path, _ in index.seen] == [PAGE]


def test_no_file_of_the_checkout_chooses_the_index_or_runs(serve, monkeypatch):
    users, checkouts = serve(), serve()
    configure(index_url=users.url)
    monkeypatch.setenv("UV_INDEX_CORP_PASSWORD", "s3cret")
    write("pyproject.toml", f'[[tool.uv.index]]\nname = "corp"\nurl = "{checkouts.url}"')
    write("uv.toml", f'index-url = "{checkouts.url}"')
    write("pip.conf", f"[global]\nindex-url = {checkouts.url}")
    write("pip.py", "raise SystemExit(1)")
    assert fetch_wheel() == CONTENT
    assert checkouts.seen == []


def test_the_login_of_a_named_uv_index(serve, monkeypatch):
    monkeypatch.setenv("UV_INDEX", f"my-corp={serve(LOGIN).url}")
    monkeypatch.setenv("UV_INDEX_MY_CORP_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_MY_CORP_PASSWORD", "s3cret/")
    assert fetch_wheel() == CONTENT


def test_no_message_holds_a_credential(serve, caplog, capfd):
    configure(index_url=f"http://me:hunter2@{serve(LOGIN).host}/hunter2/simple")
    with pytest.raises(InputError, match=r"refuses the login.*--bfcl-data") as caught:
        fetch_wheel()
    assert "hunter2" not in f"{caught.value} {caplog.text} {capfd.readouterr()}"


def test_other_bytes_are_refused_and_not_kept(serve):
    index = serve()
    index.files[FILE] = CONTENT + b" "
    configure(index_url=index.url)
    with pytest.raises(InputError, match="expected sha256"):
        fetch_wheel()
    assert not Path("cache").exists()


def test_a_damaged_cache_is_replaced_and_a_passing_fault_is_retried(serve):
    index = serve()
    index.faults = [503]
    configure(index_url=index.url)
    write(f"cache/bfcl/{WHEEL}", "half")
    assert fetch_wheel() == Path(f"cache/bfcl/{WHEEL}").read_bytes() == CONTENT


def test_an_unwritable_cache_is_only_a_warning(serve, caplog):
    configure(index_url=serve().url)
    write("cache", "a file in the way")
    assert fetch_wheel() == CONTENT
    assert "TOOLTRUST_CACHE" in caplog.text


def test_pip_is_a_dependency_because_uv_installs_none(request):
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text())["project"]
    assert any(name.startswith("pip>=") for name in project["dependencies"])
