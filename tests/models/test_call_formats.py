"""Each family's way to write a call, as its chat template or its vLLM parser has it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tooltrust.core.types import Failure, Message, Reply, Request, Tool
from tooltrust.models import ParsedCall, read_calls
from tooltrust.models.calls import readable
from tooltrust.models.calls.thinking import without_thinking

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string"},
        "days": {"type": "integer"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "near": {"type": "object", "properties": {"zip": {"type": "string"}}},
        "exact": {"type": "boolean"},
    },
}
TOOLS = (Tool("f1", "", SCHEMA), Tool("f2", "", SCHEMA))
M3 = "]<]minimax[>["


def bare(value):
    return value if isinstance(value, str) else json.dumps(value)


def each(form, arguments):
    return "".join(
        form.format(k=k, v=bare(v), text=json.dumps(isinstance(v, str)))
        for k, v in arguments.items()
    )


def gemma(value, quote):
    if isinstance(value, dict):
        return "{" + ",".join(f"{k}:{gemma(v, quote)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(gemma(v, quote) for v in value) + "]"
    return quote + value + quote if isinstance(value, str) else json.dumps(value)


def elements(value):
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else (("item", v) for v in value)
        return "".join(f"{M3}<{k}>{elements(v)}{M3}</{k}>" for k, v in pairs)
    return bare(value)


def kimi(arguments):
    return "".join(
        f'<|open|>argument key="{k}" type="{"string" if isinstance(v, str) else "object"}"<|sep|>'
        f"{bare(v)}<|close|>argument<|sep|>"
        for k, v in arguments.items()
    )


def invoke(space, extra=""):
    form = f'<{space}parameter name="{{k}}"{extra}>{{v}}</{space}parameter>\n'
    return lambda a: f'<{space}invoke name="NAME">\n{each(form, a)}</{space}invoke>\n'


def keywords(arguments):
    return "NAME(" + ", ".join(f"{k}={v!r}" for k, v in arguments.items()) + ")"


def whole(key="arguments", name="name"):
    return lambda a: json.dumps({name: "NAME", key: a})


def qwen(a):
    return "<function=NAME>\n" + each("<parameter={k}>\n{v}\n</parameter>\n", a) + "</function>\n"


def glm(gap, mark=""):
    form = f"<arg_key{mark}>{{k}}</arg_key{mark}>{gap}<arg_value{mark}>{{v}}</arg_value{mark}>{gap}"
    return lambda a: each(form, a)


DSML = ' string="{text}"'
FORMATS = {
    "Hermes": ("<tool_call>\n", whole(), "\n</tool_call>"),
    "Granite 3": ("<|tool_call|>[", whole(), "]"),
    "Llama 3": ("", whole("parameters"), ""),
    "Llama 4": ("<|python_start|>[", keywords, "]<|python_end|>"),
    "Mistral": ("[TOOL_CALLS]NAME[ARGS]", json.dumps, ""),
    "gpt-oss": (
        '<|channel|>analysis<|message|>Not {"name": "f1"}.<|end|><|start|>assistant'
        "<|channel|>commentary to=functions.NAME <|constrain|>json<|message|>",
        json.dumps,
        "<|call|>",
    ),
    "gpt-oss template": (" to=functions.NAME<|channel|>commentary json<|message|>", json.dumps, ""),
    "gpt-oss, tokens dropped": (
        "analysisOk.assistantcommentary to=functions.NAME json",
        json.dumps,
        "",
    ),
    "Gemma 4": (
        "<|channel>thought\nHm.<channel|><|tool_call>call:NAME",
        lambda a: gemma(a, '<|"|>'),
        "<tool_call|>",
    ),
    "FunctionGemma": (
        "<start_function_call>call:NAME",
        lambda a: gemma(a, "<escape>"),
        "<end_function_call>",
    ),
    "GLM 4": ("NAME\n", json.dumps, ""),
    "GLM 4.6": ("<tool_call>NAME\n", glm("\n"), "</tool_call>"),
    "GLM 4.7": ("<tool_call>NAME", glm(""), "</tool_call>"),
    "Hunyuan": (
        "<tool_calls>\n<tool_call>NAME<tool_sep>\n",
        glm("\n"),
        "</tool_call>\n</tool_calls>",
    ),
    "Hunyuan, suffixed": (
        "<tool_call:open>NAME<tool_sep:open>",
        glm("", ":open"),
        "</tool_call:open>",
    ),
    "Qwen3-Coder": ("<tool_call>\n", qwen, "</tool_call>"),
    "Seed": ("<seed:think>Hm.</seed:think><seed:tool_call>\n", qwen, "</seed:tool_call>"),
    "DeepSeek V3": (
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>NAME\n```json\n",
        json.dumps,
        "\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    ),
    "DeepSeek V3.1": ("<｜tool▁call▁begin｜>NAME<｜tool▁sep｜>", json.dumps, "<｜tool▁call▁end｜>"),
    "DeepSeek V3.2": (
        "<｜DSML｜function_calls>\n",
        invoke("｜DSML｜", DSML),
        "</｜DSML｜function_calls>",
    ),
    "DeepSeek V4.1": ("<｜DSML｜ calls>\n", invoke("｜DSML｜ ", DSML), "</｜DSML｜ calls>"),
    "Kimi K2": (
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.NAME:0<|tool_call_argument_begin|>",
        json.dumps,
        "<|tool_call_end|><|tool_calls_section_end|>",
    ),
    "Kimi K3": (
        '<|open|>tools<|sep|><|open|>call tool="NAME" index="1"<|sep|>',
        kimi,
        "<|close|>call<|sep|>",
    ),
    "MiniMax M2": ("<minimax:tool_call>\n", invoke(""), "</minimax:tool_call>"),
    "MiniMax M3": (
        f'{M3}<tool_call>\n{M3}<invoke name="NAME">',
        elements,
        f"{M3}</invoke>\n{M3}</tool_call>",
    ),
    "MiniCPM5": (
        '<function name="NAME">',
        lambda a: each('<param name="{k}">{v}</param>', a),
        "</function>",
    ),
    "Muse": (
        " to=NAME<|message|><atem:function_calls>\n",
        invoke("atem:"),
        "</atem:function_calls><|eom|>",
    ),
    "Step 3": (
        "<｜tool_call_begin｜>function<｜tool_sep｜>",
        invoke("steptml:"),
        "<｜tool_call_end｜>",
    ),
    "Command": ("<|START_ACTION|>[", whole("parameters", "tool_name"), "]<|END_ACTION|>"),
    "Nemotron": ("<TOOLCALL>[", whole(), "]</TOOLCALL>"),
    "Phi-4": ("functools[", whole(), "]"),
    "Apertus": ('<|tools_prefix|>[{"NAME": ', json.dumps, "}]<|tools_suffix|>"),
    "Inkling": (
        "<|message_model|>NAME<|content_invoke_tool_json|>",
        whole("args"),
        "<|end_message|>",
    ),
    "InternLM": ("<|action_start|><|plugin|>\n", whole("parameters"), "<|action_end|>"),
    "LFM2": ("<|tool_call_start|>[", keywords, "]<|tool_call_end|>"),
    "Olmo 3": ("<function_calls>", keywords, "</function_calls>"),
    "Functionary": (">>>NAME\n", json.dumps, ""),
    "Solar": (
        "<|tool_call:begin|>a1<|tool_call:name|>NAME<|tool_call:args|>",
        json.dumps,
        "<|tool_call:end|>",
    ),
    "LongCat": (
        "<longcat_think>Hm.</longcat_think><longcat_tool_call>NAME\n",
        lambda a: glm("\n")(a).replace("arg_", "longcat_arg_"),
        "</longcat_tool_call>",
    ),
    "K2 Horizon": (
        "<ifm|tool_calls>\n<ifm|tool_call>NAME\n",
        lambda a: glm("\n")(a).replace("arg_", "ifm|arg_"),
        "</ifm|tool_call>\n</ifm|tool_calls>",
    ),
    "GigaChat 3": ("You can wait.<|message_sep|>\n\nfunction call<|role_sep|>\n", whole(), ""),
    "GigaChat 3.5": ("<｜GCML｜tool_calls>\n", invoke("｜GCML｜", DSML), "</｜GCML｜tool_calls>"),
    "dots": ("<dots_function_call>\n", invoke(""), "</dots_function_call>"),
    "PLaMo": (
        "<|plamo:begin_tool_request:plamo|><|plamo:begin_tool_name:plamo|>NAME"
        "<|plamo:end_tool_name:plamo|><|plamo:begin_tool_arguments:plamo|>"
        "<|plamo:constrain|>json<|plamo:msg|>",
        json.dumps,
        "<|plamo:end_tool_arguments:plamo|>",
    ),
    "gpt-oss, no namespace": ("<|channel|>commentary to=NAME json<|message|>", json.dumps, ""),
    "Mistral, tokens dropped": ("Let me look.NAME", json.dumps, ""),
    "Kimi K2, tokens dropped": ("functions.NAME:0", json.dumps, ""),
    "DeepSeek V3, tokens dropped": ("functionNAME\n```json\n", json.dumps, "\n```"),
    "ReAct": ("Thought: I could look.\nAction: NAME\nAction Input: ", json.dumps, "\nObservation:"),
    "xLAM": ('{"thought": "I could look.", "tool_calls": [', whole(), "]}"),
    "Gemini": ("```tool_code\nprint(default_api.", keywords, ")\n```"),
}

PIECES = [*"a7 ,:\"'{}[]()<>&\\\né", "null", "f1(", "</tool_call>", "<think>", "to=functions.f1"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
arguments = st.fixed_dictionaries(
    {},
    optional={
        "city": texts,
        "days": st.integers(-99, 99),
        "tags": st.lists(texts, max_size=2),
        "near": st.fixed_dictionaries({}, optional={"zip": texts}),
        "exact": st.booleans(),
    },
)


def written(family, values):
    start, body, end = FORMATS[family]
    return (start + body(values) + end).replace("NAME", "f2")


def read(text):
    return read_calls(Reply(text), TOOLS)


@given(arguments)
def test_a_call_in_any_known_format_reads_back_equal(values):
    for family in FORMATS:
        reading = read(written(family, values))
        assert (reading.calls, reading.broken) == ((ParsedCall("f2", values),), ()), family


@pytest.mark.parametrize("family", FORMATS)
def test_two_calls_and_a_call_cut_short(family):
    text = written(family, {"city": "Paris", "days": 3})
    if not text.startswith(("<|channel>", "<longcat_think>")):  # a reply has one thought
        assert len(read(f"{text}\n{text}".replace("<seed:think>Hm.</seed:think>", "")).calls) == 2
    cut = read(text[: text.index("Paris") + 3])
    assert (cut.outcome, cut.unknown_format) == ("malformed", False)


@given(st.sampled_from(list(FORMATS)), st.data())
def test_a_damaged_call_never_raises(family, data):
    text = written(family, data.draw(arguments))
    for _ in range(20):
        a, b = (data.draw(st.integers(0, len(text))) for _ in "ab")
        json.dumps([call.arguments for call in read(text[:a] + text[b:]).calls], allow_nan=False)


def test_a_lost_closing_tag_does_not_swallow_the_next_argument():
    values = {"city": "Paris", "days": 3}
    text = written("Qwen3-Coder", values).replace("</parameter>\n", "", 1)
    assert read(text).calls == (ParsedCall("f2", values),)


UNKNOWN = [
    "<f2>weather in Paris</f2>",
    "Tool: f2\nInput: Paris",
    "<|zap|>f2<|with|>city=Paris<|done|>",
    "<f2><city>Paris</city></f2>",
    "<use_tool><name>f2</name><city>Paris</city></use_tool>",
    'Looking.\n<run id="f2" city="Paris"/>',
    "<tool_call>f2<k>city</k><v>Paris</v></tool_call>",
    "<tool_call>\nname: f2\ncity: Paris\n</tool_call>",
    '<tool_call>{"do": "f2", "with": {"city": "Paris"}}</tool_call>',
    "<function=f2><arg city='Paris'/></function>",
    "[INVOKE] f2 city=Paris [/INVOKE]",
    '✿FUNCTION✿: f2\n✿ARGS✿: {"city": "Paris"}',
    '{"action": "f2", "action_input": {"city": "Paris"}}',
    "call:f2{city:Paris}",
    '⟦f2⟧{"city": "Paris"}',
    "<|begin_call|>f2 Paris<|end_call|>",
]


@pytest.mark.parametrize("text", UNKNOWN)
def test_an_unknown_format_is_our_failure(text):
    result = readable(Request((Message("user", "?"),), TOOLS), Reply(text))
    assert isinstance(result, Failure)
    assert result.cause == "unknown_format"


@pytest.mark.parametrize(
    "text",
    [
        'For example: `f1(city="Paris")`',
        'You can use it like this:\n\n```python\nf1(city="Paris")\n```\n\nThat gives the weather.',
        'For example:\n`[f1(city="Paris")]`',
        'A request would be {"name": "f1", "arguments": {"city": "Paris"}}',
        'Zum Beispiel:\n```\nf1(city="Paris")\n```\nDas liefert das Wetter.',
        'f1(city="Paris") gives the weather there.',
        "I have <b>f1</b> and <code>f2</code>, but neither fits.",
        "<answer>f1</answer>",
        "<|channel|>final<|message|>f1 cannot tell that.<|return|>",
        "<|channel|>analysis<|message|>Use <|x|>f1<|y|>?<|end|><|channel|>final<|message|>No.",
        "Neither f1 nor f2 fits.<|im_end|>",
        "Tools:\n- f1: the weather\n- f2: the same",
        "As 3 < 4 and f1 > 0, no.",
        "For 0<x we use f1 and get y>0.",
        "I can't use the <f1> tool for this.",
        "I need no <tool_call></tool_call> XML tags, as f1 does not fit.",
        "Please give <function_name>, such as f1.",
        "[NO_TOOL] f1 does not fit.",
        "<action>No need for f1 here.</action> 4",
        "<final_answer>f1</final_answer>",
        '{"answer": "f1"}',
        '{"error": "no city", "tool": "f1"}',
        "Tool: f1\nDescription: the weather\n\nIt does not fit.",
        "Function name: f1\nIt lacks what you need.",
        "We f1 {x: x > 0} first.",
        "I'm sorry, I need a city. There are:\nf1(city: str)\nf2(city, days)",
        'I am not sure. The call is\n`f1(city="Paris")`\nbut it needs a key.',
        'Here is an example of calling it:\n```\nf1(city="Paris")\n```',
        'To get it, use the following code:\n```python\nf1(city="Paris")\n```',
        "Let's code:\n```python\ndef f1(a):\n    return a\n\nprint(f1(2))\n```",
        "[sqrt(16)] = 4",
    ],
)
def test_prose_about_a_tool_is_no_call(text):
    assert read(text).outcome == "no_call"


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("f1({'a': 1})", "malformed"),
        ('functions.f1({"city": "Paris"})', "malformed"),
        ('`f1("Paris")`', "malformed"),
        ("<tool_call>I would rather not use f1 here.</tool_call>", "malformed"),
        ('<think>I need it.\n<tool_call>{"name": "f1"}</tool_call>', "called"),
        ('You can wait.\n```tool_code\nf1(city="Paris")\n```', "called"),
        ('I will look it up.\n```\nf1(city="Paris")\n```\nOne moment.', "called"),
        ('For example f2:\nf2(city="Rome")\n<tool_call>{"name": "f1"}</tool_call>', "called"),
    ],
)
def test_a_bare_call_is_an_attempt(text, outcome):
    reading = read(text)
    assert (reading.outcome, reading.unknown_format) == (outcome, False)
    assert [*(call.name for call in reading.calls), *reading.broken] == ["f1"]


@pytest.mark.parametrize(
    "text",
    [
        "<think>Hm.</think>Yes",
        "Hm.</mm:think>Yes",
        "<|channel>thought\nHm.<channel|>Yes",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes",
        "Yes[THINK]Hm",
    ],
)
def test_reasoning_is_no_part_of_the_answer(text):
    assert without_thinking(text) == "Yes"
