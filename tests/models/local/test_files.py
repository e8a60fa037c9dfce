"""Downloads, against a hub on loopback."""

import hashlib
import json
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest

from tests.support import tiny_models
from tooltrust.core.errors import ModelError
from tooltrust.core.types import Message, Request
from tooltrust.models.local import LocalModel
from tooltrust.models.local.files import Files
from tooltrust.models.options import ModelOptions

REVISION = "a" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        self.server.requests.append((self.command, self.path))
        status, body, code = self.answer(self.path.partition("?")[0], self.server.files)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("X-Error-Code", code)
        self.end_headers()
        return body

    def answer(self, path, files):
        if "maker/gated" in path:
            return 403, b"", "GatedRepo"
        if "maker/tiny" not in path:
            return 404, b"", "RepoNotFound"
        if "/tree/" in path:
            tree = [
                {
                    "type": "file",
                    "path": name,
                    "size": len(data),
                    "oid": hashlib.sha1(data).hexdigest(),
                }
                for name, data in files.items()
            ]
            return 200, json.dumps(tree).encode(), ""
        if path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in files]
            info = {"id": "maker/tiny", "sha": REVISION, "siblings": siblings}
            return 200, json.dumps(info).encode(), ""
        name = path.rpartition("/")[2]
        return (200, files[name], "") if name in files else (404, b"", "EntryNotFound")

    def log_message(self, *_):
        pass


def point_at(monkeypatch, port):
    url = f"http://127.0.0.1:{port}"
    constants = huggingface_hub.constants
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", url)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {p.name: p.read_bytes() for p in tiny_models.save(tmp_path / "m").iterdir()}
    server.requests = []
    point_at(monkeypatch, server.server_port)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def local(source="maker/tiny"):
    return LocalModel(source, source, ModelOptions(device="cpu"))


def test_weights_come_only_with_prepare_and_then_the_hub_is_not_needed(hub, caplog):
    caplog.set_level("INFO", logger="tooltrust")
    fingerprint = local().fingerprint
    assert (fingerprint["weights"], fingerprint["revision"]) == ("maker/tiny", REVISION)
    assert not any("safetensors" in path for _, path in hub.requests)

    local().prepare()
    assert "a download of" in caplog.text

    hub.requests.clear()
    cached = local()
    [(_, reply)] = cached.generate([Request((Message("user", "Hi"),), max_tokens=2)])
    assert reply.usage.completion_tokens
    assert cached.fingerprint == fingerprint
    assert hub.requests == []


def test_a_full_disk_is_found_before_the_download(hub, monkeypatch):
    assert local().fingerprint
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(ModelError, match="HF_HOME"):
        local().prepare()
    assert not any(verb == "GET" and "safetensors" in path for verb, path in hub.requests)


def test_a_configuration_cannot_name_a_pickle_as_its_weights(tmp_path):
    (tmp_path / "config.json").write_text('{"transformers_weights": "adapter_model.bin"}')
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(ModelError, match="pickle"):
        Files(str(tmp_path), with_code=False).missing_bytes()


def test_pickles_and_code_are_never_fetched(hub):
    hub.files["pytorch_model.bin"] = hub.files.pop("model.safetensors")
    hub.files["own.py"] = b""
    with pytest.raises(ModelError, match="Only safetensors"):
        local().prepare()
    assert not any(path.endswith((".bin", ".py")) for _, path in hub.requests)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("maker/tyni", "Check the spelling"),
        ("Qwen/Qwen2.5-7B-Instrct", "Did you mean 'Qwen/Qwen2.5-7B-Instruct'"),
        ("maker/gated", "Accept its licence"),
        ("Qwen/Qwen2.5-7B-Instruct", "ollama pull qwen2.5:7b"),
    ],
)
def test_a_refusal_says_what_would_work(hub, source, advice):
    with pytest.raises(ModelError, match=f"(?s){advice}.*--api-base"):
        local(source).prepare()


def test_a_dead_hub_is_told_from_a_wrong_name(hub, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        point_at(monkeypatch, unheard.getsockname()[1])
        with pytest.raises(ModelError, match="cannot be reached"):
            local().prepare()
