"""Turn requests into token ids and back, through the model's own chat template.

The template is given the tools in OpenAI's form, and decides how they look: Granite's writes JSON,
and SmolLM3's Python dictionaries. One that leaves them out is an error, except for SmolLM2's.
"""

import json
import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from os.path import commonprefix
from typing import Any

from jinja2 import TemplateError

from tooltrust.core.errors import ModelError
from tooltrust.core.types import Failure, Json, Message, Reply, Request, Tool, digest
from tooltrust.models.calls import ParsedCall, read_calls
from tooltrust.models.history import unpaired
from tooltrust.models.local import turns

# Some templates write today's date into the prompt, and then no run would repeat or resume.
TODAY = date(2025, 7, 1)

# SmolLM2 learnt to call tools from a system prompt of this form; its template ignores them.
SMOLLM2_TOOLS = """\
You are an expert in composing functions. Answer the question by calling one or more of the \
functions below. If none of them fits, or the question lacks a required parameter, say so.

You have access to the following tools:
<tools>{tools}</tools>

Reply in exactly this format, with no other text, and give each parameter its correct type. \
If no call is needed, leave the list empty.
<tool_call>[
{{"name": "func_name1", "arguments": {{"argument1": "value1", "argument2": "value2"}}}},
... (more tool calls as required)
]</tool_call>"""

_PROBE = Tool("probe_name", "probe_description", {"type": "object", "properties": {}})
_SAMPLE = ParsedCall("get_weather", {"city": "Paris", "days": 3})
_SAMPLE_TOOL = Tool(
    _SAMPLE.name,
    "Get the forecast.",
    {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "The city."},
            "days": {"type": "integer", "description": "How far ahead."},
        },
        "required": ["city"],
    },
)
_NATIVE = turns.LAYOUTS[0]
_AS_IDS = {"sanitize_control_tokens": True, "return_dict": False}


class Chat:
    def __init__(self, name: str, tokenizer: Any) -> None:
        if not tokenizer.chat_template:
            raise ModelError(
                f"{name} has no chat template, so it cannot be offered tools. "
                "Use its instruction-tuned version, whose name often ends in -Instruct."
            )
        self._name = name
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder.values()
        self._special = [t.content for t in added if t.special]
        self._controls = [t.content for t in added if t.content.strip()]
        self._layouts: dict[tuple[tuple[Message, ...], bool], turns.Layout] = {}

    @property
    def fingerprint(self) -> Json:
        template = [self._tokenizer.chat_template, SMOLLM2_TOOLS if self._needs_prompt else None]
        return {"template": digest(template)[:16], "date": TODAY.isoformat(), "thinking": False}

    @cached_property
    def end_of_turn(self) -> set[int]:
        """The tokenizer's end token, and the one with which the template closes a reply."""
        ends = {self._tokenizer.eos_token_id} - {None}
        talk = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "probe"}]
        try:
            text = self._apply(talk, None, tokenize=False)
        except TemplateError:
            return ends
        closing = text.rpartition("probe")[2].lstrip()
        closers = [token for token in self._special if closing.startswith(token)]
        return ends | set(self._tokenizer.convert_tokens_to_ids(closers))

    def encode(self, request: Request) -> tuple[int, ...] | Failure:
        if request.tools and not (self._shows_tools or self._needs_prompt):
            raise ModelError(
                f"The chat template of {self._name} leaves tools out of the prompt, so the model "
                "would never see them. Use a model trained to call tools: --model smollm3-3b"
            )
        if failure := unpaired(request.messages):
            return failure
        if (layout := self._layout(request)) is None:
            return Failure("refused", "the chat template cannot show earlier calls and results")
        messages, tools = self._inputs(request, layout)
        try:
            json.dumps([messages, tools, request.prefill], ensure_ascii=False).encode()
            ids = self._apply(messages, tools, layout, add_generation_prompt=True, **_AS_IDS)
        except UnicodeEncodeError:
            return Failure("refused", "the text holds a lone surrogate, which is not Unicode")
        except (TemplateError, TypeError, ValueError) as error:
            return Failure("refused", f"the chat template refused the request: {error}")
        return self._fault(request, ids) or tuple(ids)

    def decode(self, tokens: Sequence[int]) -> str:
        """The tokens as text. Special ones are kept, since some models mark calls with them."""
        text: str = self._tokenizer.decode(
            list(tokens), skip_special_tokens=False, clean_up_tokenization_spaces=False
        )
        return text

    def tokens(self, reply: str) -> tuple[int, ...]:
        """The tokens of the start of a reply, control tokens included."""
        return tuple(self._tokenizer.encode(reply, add_special_tokens=False))

    def sample_call(self, request: Request, name: str, arguments: Json) -> str:
        """The reply in which the template itself would write this call; empty if it cannot."""
        prompt, whole = self._with_call(request, name, arguments)
        return whole.removeprefix(prompt) if whole.startswith(prompt) else ""

    def check_calls_are_read(self) -> None:
        """Raise ModelError if the template's own way to write a call does not read back."""
        asked = Request((Message("user", "What is the weather?"),), (_SAMPLE_TOOL,))
        prompt, whole = self._with_call(asked, _SAMPLE.name, _SAMPLE.arguments)
        shared = commonprefix([prompt, whole])  # noqa: RUF071
        # A prompt that opens a thought parts from the reply in the middle of a control token.
        written = whole[len(re.sub(r"[<[][^<>[\]]*\Z", "", shared)) :]
        if "Paris" in written and _SAMPLE not in read_calls(Reply(written), asked.tools).calls:
            raise ModelError(
                f"{self._name} writes its calls in a format that tooltrust cannot read: "
                f"{written[:300]!r}. Serve it with vLLM or llama-server, which parse calls "
                "themselves, and give --api-base."
            )

    def _with_call(self, request: Request, name: str, arguments: Json) -> tuple[str, str]:
        """The prompt, and the conversation once this call is made. Empty if the template fails."""
        messages, tools = self._inputs(request)
        function = {"name": name, "arguments": arguments}
        call = {"id": "call00001", "type": "function", "function": function}
        reply = {"role": "assistant", "content": "", "tool_calls": [call]}
        try:
            prompt = self._apply(messages, tools, add_generation_prompt=True, tokenize=False)
            whole: str = self._apply([*messages, reply], tools, tokenize=False)
        except (TemplateError, TypeError, ValueError):
            return "", ""
        return prompt, whole

    def _fault(self, request: Request, ids: Sequence[int]) -> Failure | None:
        text = self.decode(ids)
        for tool in request.tools:
            if tool.name not in text:
                return Failure("refused", f"the chat template left out the tool {tool.name!r}")
            if token := turns.control_in_keys(tool.parameters, self._special):
                return Failure("refused", f"a parameter's name holds the control token {token!r}")
        return None

    def _layout(self, request: Request) -> turns.Layout | None:
        if not any(message.calls for message in request.messages):
            return _NATIVE
        probe = Request(turns.stand_in(request.messages, self._controls), request.tools)

        def render(layout: turns.Layout) -> str:
            try:
                inputs = self._inputs(probe, layout)
                return str(self._apply(*inputs, layout, add_generation_prompt=True, tokenize=False))
            except (TemplateError, TypeError, ValueError):
                return ""

        shape = probe.messages, bool(probe.tools)
        if shape not in self._layouts:
            if (chosen := turns.choose(probe.messages, render)) is None:
                return None  # these tools may be the cause, so it is not remembered
            self._layouts[shape] = chosen
        return self._layouts[shape]

    def _inputs(
        self, request: Request, layout: turns.Layout = _NATIVE
    ) -> tuple[list[Json], list[Json] | None]:
        messages = layout.write(request.messages, self._controls)
        tools = [_schema(tool) for tool in request.tools]
        if not tools or not self._needs_prompt:
            return messages, tools or None
        system = SMOLLM2_TOOLS.format(tools=json.dumps(tools, ensure_ascii=False))
        if messages and messages[0]["role"] == "system":
            system = f"{messages.pop(0)['content']}\n\n{system}"
        return [{"role": "system", "content": system}, *messages], None

    @cached_property
    def _shows_tools(self) -> bool:
        messages = [{"role": "user", "content": "Hello"}]
        try:
            text = self._apply(messages, [_schema(_PROBE)], tokenize=False)
        except (TemplateError, TypeError, ValueError) as error:
            raise ModelError(f"The chat template of {self._name} fails: {error}") from error
        return "probe_name" in text and "probe_description" in text

    @cached_property
    def _needs_prompt(self) -> bool:
        return not self._shows_tools and "named SmolLM" in str(self._tokenizer.chat_template)

    def _apply(
        self,
        messages: list[Json],
        tools: list[Json] | None,
        layout: turns.Layout = _NATIVE,
        /,
        **how: object,
    ) -> Any:
        preamble = "" if layout is _NATIVE else layout.preamble(listed=self._needs_prompt)
        template = self._tokenizer.get_chat_template(tools=tools)
        return self._tokenizer.apply_chat_template(
            messages,
            tools=tools,
            chat_template=preamble + _pinned_clock() + template,
            enable_thinking=False,
            thinking=False,
            **how,
        )


def _pinned_clock() -> str:
    """A macro that hides transformers' `strftime_now`; a template cannot be passed a function."""
    fields = {f"%{code}": TODAY.strftime(f"%{code}") for code in "aAbBdFHIjmMpSTyY"}
    fields |= {"%-d": str(TODAY.day), "%-m": str(TODAY.month)}
    filters = "".join(f" | replace({code!r}, {text!r})" for code, text in fields.items())
    return "{% macro strftime_now(format) %}{{ format" + filters + " }}{% endmacro %}{{ '' }}"


def _schema(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}
