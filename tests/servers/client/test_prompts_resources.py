import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support import mcp_real
from tests.support.mcp_faulty import command, tool
from tooltrust.servers.catalogs import load, save

PROMPT = {"name": "review", "description": "Reviews a note.", "arguments": 3}
TEMPLATE = {"uriTemplate": "note://{id}", "name": "note"}
RESOURCE = {"uri": "note://index", "name": "index"}
RESULTS = {
    "prompts/list": {"prompts": [PROMPT]},
    "resources/templates/list": {"resourceTemplates": [TEMPLATE]},
    "resources/list": {"resources": [RESOURCE]},
}
WHOLE = (PROMPT,), (TEMPLATE, RESOURCE)


def listed(timeout=30, results=RESULTS, **options):
    return load([], command(results=results, **options), timeout=timeout, may_start=bool)[0]


def test_they_are_listed_raw_and_saved():
    server = listed()
    assert ((server.prompts, server.resources), server.warnings) == (WHOLE, ())
    save([server], "saved.json")
    assert json.loads(Path("saved.json").read_text())["tooltrust_catalog"] == 2
    assert load(["saved.json"], may_start=bool) == [replace(server, file=Path("saved.json"))]


def test_format_2_opens():
    (server,) = load([str(Path(__file__).with_name("saved_format_2.json"))], may_start=bool)
    assert (server.prompts, server.resources) == WHOLE


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"errors": {"resources/list": -32603}}, "code -32603"),
        ({"before": {"resources/list": "os._exit(1)"}}, "exited with code 1"),
        ({"before": {"resources/list": "hang()"}, "timeout": 3}, "timed out"),
        ({"results": RESULTS | {"resources/list": {"resources": None}}}, "no list"),
        ({"results": RESULTS | {"resources/list": {"resources": [], "nextCursor": ""}}}, "pages"),
    ],
)
def test_a_failure_costs_only_that_list(options, cause):
    server = listed(**options)
    assert (server.error, server.tools, server.prompts) == (None, (tool("search"),), (PROMPT,))
    (warning,) = server.warnings
    assert warning.startswith("Not all of its resources")
    assert cause in warning


def test_a_server_without_templates_gets_no_warning():
    server = listed(results={"resources/list": RESULTS["resources/list"]})
    assert (server.resources, server.warnings) == ((RESOURCE,), ())


PAGES = [{"tools": [tool("read")]}, *RESULTS.values()]
REPLIES = [{"jsonrpc": "2.0", "id": at, "result": page} for at, page in enumerate(PAGES)]


@pytest.mark.parametrize(
    "lines", [PAGES, REPLIES, [REPLIES], [{k: v for page in PAGES for k, v in page.items()}]]
)
def test_they_are_read_from_files(lines):
    Path("session.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (server,) = load(["session.jsonl"], may_start=bool)
    assert (server.tools, (server.prompts, server.resources)) == ((tool("read"),), WHOLE)


def test_a_real_server():
    (server,) = load([], mcp_real.command("everything"), timeout=120, may_start=bool)
    assert server.prompts
    assert {"uri", "uriTemplate"} <= {key for entry in server.resources for key in entry}
    assert not server.warnings
