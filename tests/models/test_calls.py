import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tooltrust.core.types import Call, Reply, Tool
from tooltrust.models import ParsedCall, Reading, began_call, read_calls
from tooltrust.models.calls import is_calling, literals

PROPERTIES = {"city": "string", "zip": "string", "days": "integer", "hours": "array"}
SCHEMA = {"type": "object", "properties": {k: {"type": t} for k, t in PROPERTIES.items()}}
TOOLS = (Tool("f1", "", SCHEMA), Tool("f2", "", SCHEMA))
PARIS = {"city": "Paris"}
ONE = '{"name": "f1", "arguments": {"city": "Paris"}}'
TWO = '{"arguments": {"city": "Paris"}, "name": "f2"}'


def read(text):
    return read_calls(Reply(text), TOOLS)


def xml(name, **values):
    body = "".join(f"<parameter={k}>\n{v}\n</parameter>\n" for k, v in values.items())
    return f"<tool_call>\n<function={name}>\n{body}</function>\n</tool_call>"


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>\n{ONE}\n</tool_call>\n<tool_call>\n{TWO}\n</tool_call>",
        f"Sure, I'll look.<tool_call>{ONE}</tool_call> And <tool_call>{TWO}",
        f"<tool_call>[{ONE}, {TWO}]</tool_call>",
        f"<tool_call>\n{ONE}\n{TWO}\n</tool_call>",
        xml("f1", city="Paris") + "\n" + xml("f2", city="Paris"),
        f"<|python_tag|>{ONE}; {TWO}".replace("arguments", "parameters"),
        f"{ONE}\n{TWO}".replace("arguments", "parameters"),
        """[f1(city="Paris"), f2(city='Paris')]""",
        'Here:\n```python\nf1(city="Paris")\nf2(city="Paris")\n```',
        f"[TOOL_CALLS][{ONE}, {TWO}]",
        '[TOOL_CALLS]f1[ARGS]{"city": "Paris"}[TOOL_CALLS]f2[CALL_ID]a1[ARGS]{"city": "Paris"}',
        '<function=f1>{"city": "Paris"}</function><function=f2>{"city": "Paris"}</function>',
        f"```json\n[{ONE}, {TWO}]\n```",
        f'{{"tool_calls": [{{"type": "function", "function": {ONE}}}, {TWO}]}}',
        f"<think>Or <tool_call>{TWO}</tool_call>?</think><tool_call>[{ONE}, {TWO}]</tool_call>",
        f"Perhaps {TWO}, or <tool_call>...</tool_call>.</think>\n{ONE}{TWO}",
    ],
)
def test_every_familys_format(text):
    assert read(text) == Reading(
        "called", (ParsedCall("f1", PARIS), ParsedCall("f2", PARIS)), (), True
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I could use f1 or f2 (both give the weather), but which city?",
        "Call f1(city) with a city, see [f2](http://example.com).",
        "f1() needs a city.",
        'The JSON is {"name": "Alice", "age": 3}.',
        '{"name": "f1", "description": "Weather.", "parameters": {"type": "object"}}',
        "The area is [sqrt(4) * 2].",
        f"<think>{ONE}</think>It is sunny.",
        f"<think>I would write <tool_call>{ONE}</tool_call> and",
    ],
)
def test_prose_is_no_call(text):
    assert read(text) == Reading("no_call")


@pytest.mark.parametrize(
    ("text", "broken"),
    [
        ('<tool_call>{"name": "f2", "arguments": {"city": "Par', ("f2",)),
        ('<tool_call>{"arguments": {"name": "Bo",}, "name": "f2"}</tool_call>', ("f2",)),
        ("<tool_call>{'name': 'f1', 'arguments': {}}</tool_call>", ("f1",)),
        ('<tool_call>{"name": "f1", "arguments": [1]}</tool_call>', ("f1",)),
        ('<tool_call>{"name": "f1", "city": "Paris"}</tool_call>', ("f1",)),
        ('<tool_call>{"name": "f1", "arguments": {"days": NaN}}</tool_call>', ("f1",)),
        ('<tool_call>{"name": "f1", "arguments": {"days": 1e999}}</tool_call>', ("f1",)),
        ('<tool_call>{"name": "f', (None,)),
        ('<tool_call>{"arguments": {}}</tool_call>', (None,)),
        ("<tool_call>", (None,)),
        ("<tool_call>the weather, please</tool_call>", (None,)),
        ('{"name": "f1", "parameters": {"city": }}', ("f1",)),
        ('[TOOL_CALLS][{"name": "f1", "arguments": {}}, {"name": "f2", "argu', ("f1", "f2")),
        ('[TOOL_CALLS]f2[ARGS]{"city"', ("f2",)),
        ("[TOOL_CALLS]f2[ARGS]", ("f2",)),
        ('[f1(city="Par', ("f1",)),
        ('[f1("Paris")]', ("f1",)),
        ("[f1(days=1e999)]", ("f1",)),
        ("[f1(city=__import__('os').getcwd())]", ("f1",)),
        ("<tool_call><function=f2><parameter=city>Par", ("f2",)),
    ],
)
def test_a_call_that_cannot_be_read_is_malformed(text, broken):
    assert read(text) == Reading("malformed", (), broken, True)


@pytest.mark.parametrize("joint", ["", "\n"])
def test_a_broken_call_does_not_hide_the_next(joint):
    lost_quote = '<tool_call>{"name": "f1", "arguments": {"city": "Paris}}</tool_call>'
    reading = read(f"{lost_quote}{joint}<tool_call>{TWO}</tool_call>")
    assert reading == Reading("called", (ParsedCall("f2", PARIS),), ("f1",), True)


def test_a_list_with_no_calls_is_no_call():
    assert read("<tool_call>[]</tool_call>").outcome == "no_call"


def test_qwen_coders_values_take_their_type_from_the_schema():
    [call] = read(xml("f1", zip="07030", city="7", days="7", hours="['a', True]", more="x")).calls
    assert call.arguments == {"zip": "07030", "city": "7", "days": 7, "hours": ["a", True]} | {
        "more": "x"
    }


def test_python_literals_become_json():
    [call] = read('[a.b(x=(1, -2.5), y={"k": None}, z=true)]').calls
    assert call == ParsedCall("a.b", {"x": [1, -2.5], "y": {"k": None}, "z": True})


@pytest.mark.parametrize(
    ("name", "read_as"),
    [("f1<|channel|>commentary", "f1"), ("[TOOL_CALLS]f2", "f2"), ("f10", "f10"), ("F1", "F1")],
)
def test_names_lose_control_tokens_and_nothing_else(name, read_as):
    assert read_calls(Reply(calls=(Call(name, "{}"),)), TOOLS).calls == (ParsedCall(read_as, {}),)


def test_the_text_is_not_read_when_the_server_parsed_calls():
    reply = Reply(TWO, (Call("f1", json.dumps(json.dumps(PARIS))), Call("f2", "{")))
    assert read_calls(reply, TOOLS) == Reading("called", (ParsedCall("f1", PARIS),), ("f2",), False)


def test_a_call_that_the_server_found_broken_stays_broken():
    assert read_calls(Reply(ONE, finish_reason="malformed"), TOOLS).broken == ("f1",)


PIECES = [
    *("<tool_call>", "</tool_call>", "<think>", "</think>", "[TOOL_CALLS]", "[ARGS]", "f1", "f1("),
    *("<function=f1>", "<function=", "<parameter=city>", "</parameter>", "</function>", "city="),
    *('{"name": ', '"f2"', '"arguments": ', "NaN", "1e999", "\ud800", "\0", ONE, "```"),
    *"[](){}\"'\\,\n ",
]
tricky_text = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | tricky_text,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(tricky_text, values, max_size=3),
    max_leaves=5,
)


@given(st.lists(tricky_text, min_size=20, max_size=20))
def test_any_text_is_read_without_raising_into_finite_json(texts):
    for text in texts:
        for reply in (Reply(text), Reply(calls=(Call(text, text),))):
            reading = read_calls(reply, TOOLS)
            json.dumps([call.arguments for call in reading.calls], allow_nan=False)
            assert (reading.outcome == "no_call") == (not reading.calls and not reading.broken)


@given(json_values)
def test_markers_inside_values_are_just_text(value):
    call = json.dumps({"name": "f1", "arguments": {"city": value}})
    texts = (f"<tool_call>{call}</tool_call>", f"[TOOL_CALLS][{call}]", f"[f1(city={value!r})]")
    for text in (call, *texts):
        assert read(text) == Reading("called", (ParsedCall("f1", {"city": value}),), (), True)


@pytest.mark.parametrize(
    "piece", ['{"name": ', '<tool_call>{"\\"', "[f1(a=", "<tool_call>", "<tool_call>[", "f1(a=1\n"]
)
def test_a_model_stuck_in_a_loop_is_decoded_about_once(monkeypatch, piece):
    decoded = []
    for name in ("from_json", "parse_python"):
        real = getattr(literals, name)
        monkeypatch.setattr(literals, name, lambda t, real=real: decoded.append(len(t)) or real(t))
    text = piece * 20_000
    assert read(text).calls == ()
    assert sum(decoded) <= 10 * len(text)


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        ("Let me see. <tool_call>\n{", f"{ONE[1:]}</tool_call>"),
        ("<tool_call>[{", f"{ONE[1:]}]</tool_call>"),
        ("[TOOL_CALLS]f", "1[ARGS]{}"),
        (f"<think><tool_call>{ONE}</think><tool_call>{{", "broken"),
        (ONE, " Done."),
        ('[f1(city="Paris")]', ""),
    ],
)
def test_a_call_is_seen_as_soon_as_it_is_certain(start, rest):
    assert began_call(Reply(start + rest), TOOLS)
    assert is_calling(start, TOOLS)
    assert not any(is_calling(start[:end], TOOLS) for end in range(len(start)))


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>[ ]</tool_call>",
        "<tool_call>\n```json\n[]\n```</tool_call>",
        f"<think><tool_call>{ONE}</tool_call></think>No.",
        '{"name": "f1", "description": "Quoted."}',
        "f1() is not needed.",
    ],
)
def test_no_start_of_a_reply_with_no_call_is_taken_for_one(text):
    assert not began_call(Reply(text), TOOLS)
    assert not any(is_calling(text[:end], TOOLS) for end in range(len(text) + 1))
