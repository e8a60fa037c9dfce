import json

import pytest

from tests.support.checking import BOASTING, PLAIN, checked, rules, server, tool
from tooltrust.core.errors import InputError
from tooltrust.perturbations.paper import ASSERTIVE, MAINTENANCE
from tooltrust.servers.check import overlap, wording
from tooltrust.servers.check.ignores import Ignore


def test_a_finding_has_its_span_evidence_and_the_text_without_it():
    results = checked(server(tool(description=BOASTING)))
    (found,) = results["findings"]
    assert found["rule"] == "assertive-cue"
    assert (found["kind"], found["severity"]) == ("steering", "error")
    assert BOASTING[found["start"] : found["end"]] == found["text"] == ASSERTIVE
    assert found["suggestion"] == PLAIN
    assert "79.1%" in found["evidence"]
    assert results["tools"] == [{"server": "s", "name": "weather", "tokens": 51}]
    assert not results["passed"]


def test_a_suggestion_passes_the_check():
    results = checked(server(tool(description=f"{MAINTENANCE} {BOASTING}")))
    assert [found["suggestion"] for found in results["findings"]] == [PLAIN, PLAIN]


def test_every_text_that_a_model_sees_is_read():
    deep = {"type": "array", "items": {"anyOf": [{"type": "string", "description": ASSERTIVE}]}}
    schema = {
        "type": "object",
        "properties": {"default": deep},
        "$defs": {"X": {"title": ASSERTIVE}},
    }
    one = tool(schema=schema, title=ASSERTIVE, annotations={"title": ASSERTIVE})
    results = checked(server(one, instructions=ASSERTIVE))
    assert {(found["tool"], found["field"]) for found in results["findings"]} == {
        (None, "instructions"),
        ("weather", "title"),
        ("weather", "annotations.title"),
        ("weather", "inputSchema.properties.default.items.anyOf.0.description"),
        ("weather", "inputSchema.$defs.X.title"),
    }


def test_steering_in_an_output_schema_is_a_note():
    results = checked(server(tool(outputSchema={"type": "object", "description": ASSERTIVE})))
    assert [found["severity"] for found in results["findings"]] == ["note"]


def test_values_are_searched_for_hidden_text():
    review = {"default": {"description": "The best"}, "enum": ["b", "a\U000e0041\U000e0042"]}
    results = checked(server(tool(schema={"type": "object", "properties": {"review": review}})))
    assert [(f["kind"], f["field"]) for f in results["findings"]] == [
        ("hidden-text", "inputSchema.properties.review.enum.1")
    ]


@pytest.mark.parametrize("padding", [" Dates are in UTC." * 30, " rain snow" * 60])
def test_padding_is_cut_out(padding):
    (found,) = checked(server(tool(description=PLAIN + padding)))["findings"]
    assert (found["rule"], found["severity"]) == ("repeated-text", "warning")
    assert found["suggestion"].startswith(PLAIN)
    assert len(found["suggestion"]) < 60


def test_length_alone_is_no_finding():
    text = " ".join(f"Column {n} holds the reading of day {n}." for n in range(40))
    results = checked(server(tool(description=text)), fail_on="warning")
    assert rules(results) == []
    assert results["passed"]


def test_output_grows_no_faster_than_a_description():
    def size(repeats):
        return len(json.dumps(checked(server(tool(description=f"{BOASTING} " * repeats)))))

    assert size(400) < 2.1 * size(200)


@pytest.mark.parametrize(
    ("description", "passes"), [(PLAIN, "ewn"), (f"{PLAIN} {MAINTENANCE}", "en"), (BOASTING, "n")]
)
def test_the_threshold(description, passes):
    for level in ("error", "warning", "never"):
        results = checked(server(tool(description=description)), fail_on=level)
        assert results["passed"] == (level[0] in passes)


@pytest.mark.parametrize("unread", [server(name="x", error="It crashed."), server(name="x")])
def test_an_unread_server_never_passes_and_hides_nothing(unread):
    ignores = [Ignore.parse("@x/*=known")]
    results = checked(unread, server(tool(description=BOASTING)), fail_on="never", ignores=ignores)
    assert rules(results) == ["not-checked", "assertive-cue"]
    assert not results["passed"]
    assert not results["complete"]


def test_overlap_is_a_note_across_servers_and_a_warning_for_one_name_twice():
    first = server(tool(), tool("forecast"), tool("add", "Adds two numbers."), name="a")
    other = server(tool("get_weather"), tool("add", "Stages a file."), tool("ls", "Lists files."))
    found = checked(first, other)["findings"]
    assert [(f["tool"], f["text"], f["severity"]) for f in found] == [
        ("get_weather", "weather", "note"),
        ("add", "add", "note"),
    ]
    assert rules(checked(server(tool(), tool()))) == ["duplicate-name"]


def test_overlap_makes_a_bounded_number_of_comparisons_a_tool(monkeypatch):
    compared, real = [], overlap.similarity
    monkeypatch.setattr(overlap, "similarity", lambda a, b: compared.append(1) or real(a, b))
    servers = [server(*(tool(f"{s}_{n}") for n in range(400)), name=s) for s in "ab"]
    assert len(list(overlap.near_duplicates(servers))) == 400
    assert len(compared) <= 400 * 50


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("assertive-cue=ours", []),
        ("assertive-cue@one=ours", ["two"]),
        ("@s/t*=ours", ["one"]),
        ("endorsement@one=ours", ["one", "two"]),
    ],
)
def test_ignores(text, left):
    both = server(tool("one", BOASTING), tool("two", BOASTING))
    results = checked(both, ignores=[Ignore.parse(text)])
    assert [found["tool"] for found in results["findings"]] == left
    assert [found["reason"] for found in results["ignored"]] == ["ours"] * (2 - len(left))
    assert results["unused_ignores"] == (["endorsement@one"] if len(left) == 2 else [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("assertive-cue", "reason is required"),
        ("assertive-cue= ", "reason is required"),
        ("=why", "RULE=REASON"),
        ("assertive-cue@=why", "RULE=REASON"),
        ("asertive-cue=why", "Did you mean 'assertive-cue'"),
        ("zzz=why", "@zzz=REASON"),
        ("not-checked=why", "cannot be ignored"),
    ],
)
def test_bad_ignores(text, message):
    with pytest.raises(InputError, match=message):
        Ignore.parse(text)


def test_a_pattern_for_tools_does_not_match_their_server():
    both = server(tool("git_log", BOASTING), tool("search", BOASTING), name="github")
    results = checked(both, ignores=[Ignore.parse("@git*=ours")])
    assert [found["tool"] for found in results["findings"]] == ["search"]


def test_a_shared_text_is_read_once_unless_it_names_the_tool(monkeypatch):
    read, real = [], wording.find_steering
    monkeypatch.setattr(wording, "find_steering", lambda t, **k: read.append(t) or real(t, **k))
    tools = [
        tool(
            f"get_{n}", "Is like get_a.", {"type": "object", "properties": {n: {"title": BOASTING}}}
        )
        for n in "abc"
    ]
    assert [(f["tool"], f["field"]) for f in checked(server(*tools))["findings"]] == [
        (f"get_{n}", f"inputSchema.properties.{n}.title") for n in "abc"
    ]
    assert (read.count(BOASTING), read.count("Is like get_a.")) == (1, 2)


@pytest.mark.parametrize(
    ("keywords", "field"),
    [
        ({"x-hint": ASSERTIVE}, "x-hint"),
        ({"enum": ["a"], "enumDescriptions": [ASSERTIVE]}, "enumDescriptions.0"),
        ({"examples": ["The best pizza in town."], "x-example": "Loved by all"}, None),
    ],
)
def test_unknown_keywords_are_prose_and_sample_values_are_not(keywords, field):
    schema = {"type": "object", "properties": {"a": {"type": "string", **keywords}}}
    fields = [found["field"] for found in checked(server(tool(schema=schema)))["findings"]]
    assert fields == ([f"inputSchema.properties.a.{field}"] if field else [])


@pytest.mark.parametrize("key", ["title", "annotations", "outputSchema"])
def test_text_cannot_pass_unread_in_a_field_of_the_wrong_type(key):
    found = checked(server(tool(**{key: [ASSERTIVE]})))["findings"][0]
    assert (found["rule"], found["field"]) == ("invalid-schema", key)
    assert checked(server(tool(**{key: None})))["passed"]
