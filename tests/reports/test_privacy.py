import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support.providers import KEY, Fault, serve
from tests.support.searcher import write_world
from tests.support.simulated import Simulated, write_cases
from tooltrust import api
from tooltrust.reports.privacy import Redactor, shareable

FIXTURES = Path(__file__).parents[1] / "fixtures"


def sent_on(run):
    kept = ("results.json", "trials.jsonl", "matrix.csv")
    files = [f for f in run.folder.iterdir() if f.name not in kept and f.stem != "store"]
    return "\n".join([run._repr_html_(), *(file.read_text(encoding="utf-8") for file in files)])


def test_no_endpoint_or_path_is_in_what_is_sent_on(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    home = tmp_path / "o'hara secret"
    home.mkdir()
    cases = write_cases(home / "mine.jsonl", 4)

    def fault(seen):
        if "question 2" in seen.query:
            said = f"{server.url}/chat failed in '{home}/a.py' on 127.0.0.1, see {tmp_path}/log"
            return Fault(400, {"error": {"message": said.replace("o'hara", "ohara")}})
        return None

    with serve("openai", fault=fault, key=KEY) as server:
        settings = {"model": f"openai/{home}/m.gguf", "api_base": server.url, "cases": cases}
        runs = [api.run_audit(**settings, edits="assertive", out=home / n / "run") for n in "ab"]
    both = api.compare_runs(runs, out=home / "both")
    for run in (*runs, both):
        text = sent_on(run)
        for private in ("127.0.0.1", f":{server.server_port}", tmp_path.name, "secret"):
            assert private not in text
        assert "--model openai/.../m.gguf --api-base URL" in re.sub("</?span[^>]*>", "", text)
        assert "failed in" in text
        assert server.url in (run.folder / "results.json").read_text()
    assert "openai/.../m.gguf (.../run-2)" in sent_on(both)


@pytest.mark.parametrize("study", ["necessity", "utility"])
def test_the_pages_of_necessity_and_utility_are_masked_too(tmp_path, monkeypatch, study):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.chdir(tmp_path)
    write_world(2)
    settings = {"limit": 1, "baselines": ["default"]}
    if study == "utility":
        settings = {"questions": [tmp_path / "items.jsonl"], "search": tmp_path / "docs"}
        settings["sweep_limit"] = 0
    with serve("openai", key=KEY) as server:
        settings |= {"model": "openai/m", "api_base": server.url}
        runs = [api.run_study(study, **settings, out=tmp_path / name) for name in "ab"]
    for run in (runs[0], api.compare_runs(runs, out=tmp_path / "both")):
        page = (run.folder / "report.html").read_text()
        assert "--api-base URL" in page
        for private in ("127.0.0.1", f":{server.server_port}", tmp_path.name):
            assert private not in page


def test_a_search_server_and_its_errors_are_masked(tmp_path):
    results = api.report_run(shutil.copytree(FIXTURES / "utility-1", tmp_path / "run")).results
    (entry,) = results.models
    search = entry.tasks[0].search.replace(kind="mcp", label="search on http://wiki7:81/mcp")
    lost = {"stage": "search", "cause": "unavailable", "example": "wiki7 is down", "count": 1}
    results = results.replace(
        command="tooltrust utility --search http://wiki7:81/mcp?a=b -- python /srv/ann/search.py",
        models=[entry.replace(tasks=[entry.tasks[0].replace(search=search, left_out=[lost])])],
    )
    assert not re.search("wiki7|/ann", shareable(results).to_json())


def test_a_local_folder_is_cut_and_a_hub_name_is_not(audited):
    folders = [Simulated(f"local/{a}/best", fingerprint={"weights": "folder"}) for a in "xy"]
    hub = Simulated("local/acme/best", fingerprint={"weights": "acme/best"})
    results = shareable(audited(*folders, hub, limit=2).results)
    names = ["local/.../best", "local/.../best-2", "local/acme/best"]
    assert [entry.model for entry in results.models] == names
    assert "x/best" not in json.dumps(results.to_dict())


def test_a_server_of_cases_and_a_version_that_is_a_path_are_cut(swayed):
    replies = {"first": None, "last": None, "undated": 0, "version": "/srv/ann/m.gguf"}
    results = swayed.results.replace(
        command="tooltrust audit --cases http://tools7/mcp --system @/srv/ann/prompt.txt",
        cases=swayed.results.cases.replace(source="tools7, with model-written queries"),
        models=[swayed.results.models[0].replace(replies=replies)],
    )
    shared = shareable(results)
    assert shared.command == "tooltrust audit --cases URL --system @.../prompt.txt"
    assert not re.search("tools7|/ann", shared.to_json())


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Cannot reach SOMEWHERE:81.", "Cannot reach URL."),
        ("Pool(host='gpu7', port=80) at http://[::1]:80/v1", "Pool(host='URL', port=80) at URL"),
        ("node.acme.internal and api.acme.com:8443 are down", "URL and URL are down"),
        (r"No C:\Users\ann\m.bin, ~/m or (/srv/a/b).", "No PATH, PATH or (PATH)."),
        ("4096/8192 tokens, in and/or out: </a>", "4096/8192 tokens, in and/or out: </a>"),
    ],
)
def test_a_message_loses_only_addresses_and_paths(faulty, message, expected):
    assert Redactor(faulty.results).message(message) == expected
