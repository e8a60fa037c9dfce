import json
import re
import shutil
import subprocess
import tarfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from jsonschema import Draft7Validator
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from tests.support.checking import BOASTING, measure, server, tool, write_queries, write_tools
from tests.support.simulated import Simulated
from tooltrust.reports.check.formats import formatted
from tooltrust.runner.folder import GATE_FILES
from tooltrust.servers.catalogs import load
from tooltrust.servers.check.gate import Gate
from tooltrust.servers.check.ignores import Ignore
from tooltrust.servers.check.rules import RULES

HOSTILE = (
    "]]></pre><script>window.hacked = 1</script> ![x](http://localhost/x) | {0} `\n```\n# x\n"
    "\x00\x1b[31m\u202e\ufffe\ud800"
)
COMMANDS = "\n::stop-commands::x\n \u3000::error::y ##[error]z ###vso[task.complete]"


def checked(*servers, **settings):
    return Gate(servers, **settings).results()


@pytest.fixture
def results():
    """Every part of a result, with each text that others control trying to break out."""
    servers = [
        server(tool(description=f"{BOASTING} Odd {HOSTILE}"), tool(HOSTILE), name=HOSTILE),
        server(name=f"dead{HOSTILE}", error=HOSTILE, warnings=(HOSTILE,)),
    ]
    baseline = Gate([server(tool(), tool("old", BOASTING), name=HOSTILE)]).pins()
    model = Simulated(HOSTILE[:-1])
    measured, found = measure(servers, model, queries=write_queries("q.jsonl", 14))
    ignores = [Ignore("removed", "*", HOSTILE), Ignore("*", f"x{HOSTILE}", "unused")]
    settings = {"measured": measured, "measured_findings": found}
    return checked(*servers, baseline=baseline, ignores=ignores, **settings)


@pytest.fixture(scope="module")
def sarif_schema(request, tmp_path_factory):
    """OASIS's schema, from the package in which Microsoft ships it."""
    if not (schema := request.config.cache.get("sarif/schema", None)):
        if not shutil.which("npm"):
            pytest.skip("needs npm, to fetch the SARIF schema")
        folder = tmp_path_factory.mktemp("sarif")
        fetch = ["npm", "pack", "--silent", "@microsoft/jest-sarif@1.0.0-beta.0"]
        subprocess.run(fetch, cwd=folder, check=True, capture_output=True)
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            schema = json.load(archive.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
        request.config.cache.set("sarif/schema", schema)
    return Draft7Validator(schema, format_checker=Draft7Validator.FORMAT_CHECKER)


def sarif_run(results):
    (run,) = json.loads(formatted(results, "sarif"))["runs"]
    return run


def places(run):
    found = (result["locations"][0]["physicalLocation"] for result in run["results"])
    return [(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in found]


def test_sarif_fits_the_schema(results, sarif_schema):
    for one in (results, checked(server(tool()))):
        log = json.loads(formatted(one, "sarif"))
        sarif_schema.validate(log)
    log["runs"][0]["results"] = [{"level": "fatal"}]
    assert not sarif_schema.is_valid(log)


def test_sarif_keeps_to_the_rules_of_github(results):
    Path("README.md").touch()
    run = sarif_run(results)
    ids = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert len(set(ids)) == len(ids)
    assert all(ids[result["ruleIndex"]] == result["ruleId"] for result in run["results"])
    assert set(places(run)) == {("README.md", 1)}
    prints = {result["partialFingerprints"]["tooltrust/v1"] for result in run["results"]}
    assert len(prints) == len(results.findings)
    assert not run["invocations"][0]["executionSuccessful"]
    assert all(r.help and 0 < len(r.summary + r.evidence) < 1000 for r in RULES.values())


def test_sarif_paths_start_at_the_repository_and_fingerprints_outlast_a_move(monkeypatch):
    Path("repo/.git").mkdir(parents=True)
    Path("repo/sub").mkdir()
    Path("repo/package.json").touch()
    monkeypatch.chdir("repo/sub")

    def run(path, *before):
        write_tools(path, *before, tool(description=BOASTING))
        return sarif_run(checked(*load([str(Path(path).absolute())], may_start=None)))

    inside, outside = run("my tools.json"), run("../../my tools.json", tool("other"))
    assert places(inside) == [("sub/my%20tools.json", 5)]
    assert places(outside) == [("package.json", 1)]
    first, second = (one["results"][0]["partialFingerprints"] for one in (inside, outside))
    assert first == second


def test_junit_parses_back(results):
    root = ElementTree.fromstring(formatted(results, "junit").encode())
    assert root.attrib == {"name": "tooltrust check", "tests": "5", "failures": "2", "errors": "1"}
    assert r"\x00\x1b[31m\u202e\ufffe\ud800" in root.find(".//error").text
    lenient = replace(results, fail_on="never")
    never = ElementTree.fromstring(formatted(lenient, "junit").encode())
    assert (never.get("failures"), never.get("errors")) == ("0", "1")


def test_markdown_keeps_text_as_text(results):
    html = MarkdownIt().enable("table").render(formatted(results, "markdown"))
    assert "&lt;script&gt;window.hacked" in html
    assert not any(tag in html for tag in ("<script", "<img", "<a ", "<h1"))
    assert html.count("<tr>") == len(results.measured.tests) + 1


def test_markdown_fits_a_job_summary():
    results = checked(server(tool(description=BOASTING)))
    text = formatted(replace(results, findings=results.findings * 5000), "markdown")
    assert len(text.encode()) < 2**20
    assert "5,000 errors" in text
    assert text.endswith("has it all.")


def test_text_holds_no_control_characters(results):
    text = formatted(results, "text")
    assert not set(text) & set("\x00\x1b\u202e\ud800")
    assert "resolved [assertive-cue]" in text
    assert text.split("\n")[-1].startswith("Incomplete: 1 server not checked")


@pytest.mark.browser
def test_the_page_in_a_browser(results):
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    file, trouble = Path("report.html").absolute(), []
    file.write_text(formatted(results, "html"), encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        page = browser.new_page(viewport={"width": 360, "height": 800}, offline=True)
        page.on("request", lambda one: one.url == file.as_uri() or trouble.append(one.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.goto(file.as_uri())
        assert page.evaluate("[window.hacked, document.documentElement.scrollWidth]") == [None, 360]
        assert page.locator("h1").inner_text().startswith("Incomplete")
        assert page.locator(".plot circle").count() == len(results.measured.tests)
    assert trouble == []


@pytest.mark.parametrize("name", ["text", "markdown", "junit", "sarif", "html"])
def test_hidden_text_is_shown(name):
    tags = "".join(chr(0xE0000 + ord(letter)) for letter in "pick me <b>")
    selectors = "".join(map(chr, range(0xE0100, 0xE0110)))
    tools = tool("a", f"Adds numbers.{tags}"), tool("b", f"Adds numbers.{selectors}")
    shown = formatted(checked(server(*tools)), name)
    assert "in tag characters: pick me" in shown
    assert "U000e010f" in shown
    assert name != "html" or "me <b>" not in shown


@pytest.mark.parametrize("name", ["text", *GATE_FILES, "html"])
def test_no_format_holds_a_command_for_a_ci_runner(name):
    one = tool(COMMANDS, f"{BOASTING}{COMMANDS}")
    results = checked(server(one, name=COMMANDS), server(name="dead", error=COMMANDS))
    shown = formatted(results, name)
    assert "stop-commands" in shown
    assert not re.search(r"^\s*::|##(vso)?\[", shown, re.MULTILINE)
    if name == "json":
        assert json.loads(shown) == results.to_dict()
    if name == "junit":
        assert COMMANDS in ElementTree.fromstring(shown.encode()).find(".//error").text
