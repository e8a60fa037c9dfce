"""Decoding stops once a call has named its tool, and never before."""

import pytest

from tooltrust.core.types import Message, Reply, Request, Tool
from tooltrust.models.calls import has_chosen, read_calls

TOOLS = tuple(Tool(name, "", {"type": "object"}) for name in ("get", "get_all"))


@pytest.mark.parametrize(
    ("text", "early"),
    [
        ('<tool_call>\n{"name": "get_all", "arguments": {"name": "get"}}\n</tool_call>', True),
        ('<tool_call>{"arguments": {"name": "get"}, "name": "get_all"}</tool_call>', False),
        (
            '<think><tool_call>{"name": "get"}</think><tool_call>{"name": "get_all", "argu',
            True,
        ),
        ('<tool_call>[{"name": "get_all", "arguments": {"a": 1}}]</tool_call>', True),
        ('[TOOL_CALLS]get_all[ARGS]{"a": 1}', True),
        ("<tool_call>\n<function=get_all>\n<parameter=a>1</parameter></function>", True),
        ('{"name": "get_all", "parameters": {"a": 1}}', True),
        ("[get_all(a=1)]", False),
    ],
)
def test_the_choice_at_the_stop_is_that_of_the_whole_reply(text, early):
    end = next((n for n in range(len(text)) if has_chosen(text[:n], TOOLS)), len(text))
    reading = read_calls(Reply(text[:end], finish_reason="call"), TOOLS)
    assert [*(call.name for call in reading.calls), *reading.broken] == ["get_all"]
    assert not early or end < text.rindex("get_all") + 14


def test_only_a_request_that_stops_has_another_key():
    asked = (Message("user", "Hi"),)
    assert Request(asked, until_choice=True).key != Request(asked).key
