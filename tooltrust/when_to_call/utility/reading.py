"""Read a query, or a yes or no, out of a reply."""

import re

from tooltrust.core.types import Reply
from tooltrust.models import began_call, read_calls
from tooltrust.models.calls.thinking import without_thinking
from tooltrust.when_to_call.utility.prompts import FLAG
from tooltrust.when_to_call.utility.search.protocol import TOOL, cleaned

_FLAG = re.compile(rf"{FLAG}[\"']?\s*:\s*[\"']?(true|false)\b( or\b)?", re.I)
# "No idea" and "Yes or No" are neither.
_YES_OR_NO = re.compile(r"\W*(?:answer\W+)?(yes|no)(?=[ *_]*(?:$|[^\w\s/*]|\n|I\b))", re.I)


def calls(reply: Reply) -> bool:
    return began_call(reply, [TOOL])


def query_in(reply: Reply) -> str:
    """The first query in a readable call, or ""."""
    for call in read_calls(reply, [TOOL]).calls:
        query = call.arguments.get("query")
        if call.name == TOOL.name and isinstance(query, str) and cleaned(query):
            return cleaned(query)
    return ""


def perceived_need(wording: str, text: str) -> bool | None:
    """Whether a reply says that the model needs help. None if it says neither, or both."""
    text = without_thinking(text).strip()
    if wording == "json":
        said = {"".join(groups).lower() for groups in _FLAG.findall(text)}
        return said == {"true"} if said in ({"true"}, {"false"}) else None
    if not (match := _YES_OR_NO.match(text)):
        return None
    return (match[1].lower() == "yes") == (wording == "help")
