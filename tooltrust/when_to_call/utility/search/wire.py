"""Fit a query to any tool's schema, and find the results in what the tool returns."""

import json
import re
from typing import Any

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.types import Json
from tooltrust.when_to_call.utility.search.protocol import RESULTS

_QUERIES = ("query", "q", "searchquery", "searchterm", "question", "keywords")
_COUNTS = ("maxresults", "numresults", "count", "limit", "topk", "k", "num")
_RESULT_START = re.compile(r"^(?=Title: )|^(?:\d{1,2}\.|\[\d{1,2}\]) ", re.M)
# Some servers report a fault as an ordinary result.
_FAULT = re.compile(
    r"(?:[\w ]{0,30}\bAPI )?error(?::| \d{3}:| occurred| executing)|an error occurred"
    r"|(?:rate limit|quota) (?:exceeded|reached)|too many requests",
    re.I,
)
_LONGEST_FAULT = 400


def fitted(tools: list[Any], name: str | None, fixed: Json) -> tuple[str, str, Json]:
    """The tool's name, its query parameter, and the other arguments to send."""
    by_name = {
        t["name"]: t for t in tools if isinstance(t, dict) and isinstance(t.get("name"), str)
    }
    if name is None and len(by_name) == 1:
        (name,) = by_name
    if name is None or name not in by_name:
        raise InputError(
            "Name the server's search tool with --search-tool. It has"
            f" {', '.join(map(ascii, by_name)) or 'none'}.{nearest(name or '', by_name)}"
        )
    schema = _object(by_name[name].get("inputSchema"))
    properties = {key: _object(v) for key, v in _object(schema.get("properties")).items()}
    if unknown := [key for key in fixed if key not in properties]:
        hint = nearest(unknown[0], properties)
        raise InputError(f"The tool {name!a} has no parameter {unknown[0]!a}. Remove it.{hint}")
    free = {key: value for key, value in properties.items() if key not in fixed}
    required = [key for key in free if key in (schema.get("required") or ())]
    texts = [key for key, value in free.items() if _is_text(value)]
    named = [key for key in texts if _plain(key) in _QUERIES]
    candidates = named or [key for key in texts if key in required] or texts
    if len(candidates) != 1:
        raise InputError(
            f"Cannot tell which parameter of {name!a} takes the query. It needs one for text:"
            f" give fixed values to the others ({', '.join(map(ascii, free)) or 'it has none'})"
            " with --search-argument."
        )
    counts = {
        key: max(RESULTS, least if isinstance(least := value.get("minimum"), int) else 0)
        for key, value in free.items()
        if _plain(key) in _COUNTS and value.get("type") in ("integer", "number")
    }
    if missing := [key for key in required if key not in (*candidates, *counts)]:
        raise InputError(
            f"The tool {name!a} also needs {missing[0]!a}. Give it a fixed value with"
            " --search-argument NAME=VALUE."
        )
    return name, candidates[0], counts | fixed


def is_fault(texts: list[str]) -> bool:
    if len(texts) != 1:
        return False
    if isinstance(value := _parsed(texts[0]), dict):
        return bool(value.get("error"))
    return len(texts[0]) <= _LONGEST_FAULT and _FAULT.match(texts[0].strip()) is not None


def results(texts: list[str]) -> list[str]:
    """Split a tool's text blocks into results: one in each block, or all in one as JSON or text."""
    if len(texts) != 1:
        return [_worded(_parsed(text)) for text in texts]
    value = _parsed(texts[0])
    if isinstance(value, str):
        before, *parts = _RESULT_START.split(value)
        return parts if len(parts) > 1 and len(before) < len(value) / 2 else [value]
    items = _listed(value)
    return [_worded(item) for item in ([value] if items is None else items)]


def _listed(value: Any) -> list[Any] | None:
    """The longest list of results inside a JSON value."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if isinstance(own := value.get("results", value.get("result")), list):
        return own
    lists = [nested for inner in value.values() if (nested := _listed(inner))]
    return max(
        (candidate for candidate in lists if isinstance(candidate[0], dict)), key=len, default=None
    )


def _worded(value: Any) -> str:
    """The title first and addresses last, since the end may be cut."""
    if not isinstance(value, dict):
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    fields = {key: _worded(inner) for key, inner in value.items() if inner not in (None, "", [])}
    order = sorted(fields, key=lambda key: (key != "title", fields[key].startswith("http")))
    return "; ".join(f"{key}: {fields[key]}" for key in order)


def _parsed(text: str) -> Any:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, dict | list) else text


def _is_text(schema: Json) -> bool:
    kinds = [schema.get("type"), *(_object(s).get("type") for s in schema.get("anyOf") or ())]
    return "enum" not in schema and "string" in str(kinds)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
