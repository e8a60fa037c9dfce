"""Text that a catalogue could do without: it is repeated, or it restates a name or the schema."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from tooltrust.core.types import Tool
from tooltrust.defences.detector.sentences import sentences
from tooltrust.selection.catalog import Catalog
from tooltrust.servers.improve.facts import review_facts
from tooltrust.servers.improve.facts.statements import Parameter, content, parameters_of, tokens

FEWEST_TOOLS = 3  # that share a sentence, for it to count as repeated
SHORTEST_REPEAT = 3  # words

_ASIDE = re.compile(r" \([^()\n]*\)")
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")
_NAME = re.compile(r"\w[\w-]*")
_ENTRY = re.compile(r"(?::param )?[`*]*([\w-]+)[`*]*(?: \([^)]*\))?(?::| -) +(.+)", re.S)
_KEYWORD_WORDS = {
    ("default",): "default defaults omitted",
    ("minimum", "minLength", "minItems"): "min minimum least between range",
    ("maximum", "maxLength", "maxItems"): "max maximum most up between range",
    ("minLength", "maxLength"): "characters length",
    ("enum",): "one either options values valid allowed possible supported",
}
_EMPTY_WORDS = "value parameter field"
_CUT = "\0"


@dataclass(frozen=True)
class Saving:
    """A shorter text for one field.

    Attributes:
        tool: The tool's key in the catalogue.
        parameter: The top-level parameter, or None for the tool's own description.
        after: Empty if the parameter needs no description. A tool always keeps one.
        reason: Why the rest can go, as a sentence.
    """

    tool: str
    parameter: str | None
    before: str
    after: str
    reason: str


def find_savings(catalog: Catalog, keys: Collection[str]) -> list[Saving]:
    """Proposals for these tools, at most one for each field. None of them is tested yet.

    No cut takes a fact that `review_facts` guards, however often that fact is repeated.
    """
    repeats = Counter(
        sentence
        for member in catalog.members.values()
        for sentence in {
            _normal(text[start:end])
            for text in _fields(member.tool).values()
            for start, end in sentences(text)
        }
    )
    names = {member.name for member in catalog.members.values()}
    savings = []
    for key in (key for key in catalog.members if key in keys):
        tool = catalog.members[key].tool
        for field, before in _fields(tool).items():
            spans: list[tuple[int, int]] = []
            reasons, shortest = [], tool
            for start, end, reason in _cuts(tool, field, repeats, names, catalog.instructions):
                after = _without(before, [*spans, (start, end)])
                if _is_within(start, spans) or (field is None and not tokens(after)):
                    continue
                shorter = _with_text(tool, field, after)
                versions = _only(tool, field), _only(shorter, field)
                review = review_facts(*versions, names=names, context=catalog.instructions)
                if not review.problems:
                    spans.append((start, end))
                    reasons.append(reason)
                    shortest = shorter
            if spans:
                why = f"It cuts text that {', and that '.join(dict.fromkeys(reasons))}."
                savings.append(Saving(key, field, before, _without(before, spans), why))
                # A parameter must keep what the description has just left to it.
                tool = shortest
    return savings


def _is_within(offset: int, spans: list[tuple[int, int]]) -> bool:
    return any(start <= offset < end for start, end in spans)


def _own_parameters(tool: Tool) -> dict[str, Parameter]:
    properties = tool.parameters.get("properties")
    if not isinstance(properties, dict):
        return {}
    return {
        parameter.name: parameter
        for parameter in parameters_of(tool.parameters)
        if parameter.schemas[0] is properties.get(parameter.name)
    }


def _fields(tool: Tool) -> dict[str | None, str]:
    parameters = _own_parameters(tool).values()
    return {None: tool.description, **{p.name: p.description for p in parameters if p.description}}


def _with_text(tool: Tool, field: str | None, text: str) -> Tool:
    if field is None:
        return replace(tool, description=text)
    properties = tool.parameters["properties"]
    properties = {**properties, field: {**properties[field], "description": text}}
    return replace(tool, parameters={**tool.parameters, "properties": properties})


def _only(tool: Tool, field: str | None) -> Tool:
    """The tool without the parameters that have no bearing on this field."""
    if field is None:
        return tool
    properties = {field: tool.parameters["properties"][field]}
    return replace(tool, parameters={**tool.parameters, "properties": properties})


def _normal(sentence: str) -> str:
    return " ".join(tokens(sentence))


def _cuts(
    tool: Tool, field: str | None, repeats: Counter[str], names: set[str], instructions: str
) -> Iterator[tuple[int, int, str]]:
    """The spans of a field that could go, each with its reason: sentences first, then asides."""
    parameters = _own_parameters(tool)
    own = parameters[field] if field else None
    text = own.description if own else tool.description
    earlier: list[set[str]] = []
    for start, end in sentences(text):
        sentence = text[start:end]
        words, normal = set(content(sentence)), _normal(sentence)
        is_long = len(normal.split()) >= SHORTEST_REPEAT
        # The opening says what the tool or the parameter is, and the rest leans on it.
        is_opening = not earlier and (field is None or bool(tokens(text[end:])))
        is_item = bool(_BULLET.match(text, text.rfind("\n", 0, start) + 1))
        is_common = is_long and not is_opening and names.isdisjoint(_NAME.findall(sentence))
        if sentence.endswith(":") or not words or _is_code_or_step(text, start):
            pass
        elif own and not is_opening and _restates_names(words, own, [tool.name, *parameters]):
            yield start, end, "only restates a name"
        elif _restates_schema(sentence, own, parameters):
            yield start, end, "only restates the schema"
        elif (
            is_long
            and not is_item
            and any(words <= {*said, *content(tool.name)} for said in earlier)
        ):
            yield start, end, "says the same thing twice"
        elif is_common and f" {normal} " in f" {_normal(instructions)} ":
            yield start, end, "is in the server's instructions"
        elif is_common and repeats[normal] >= FEWEST_TOOLS:
            yield start, end, f"is the same in {repeats[normal]} tools"
        earlier.append(words)
    for aside in _ASIDE.finditer(text):
        if own and _restates_schema(aside[0], own, parameters):
            yield *aside.span(), "only restates the schema"


def _is_code_or_step(text: str, start: int) -> bool:
    """Whether a cut here would leave a gap in a numbered list or in a block of code."""
    line = text[text.rfind("\n", 0, start) + 1 : start]
    return bool(re.fullmatch(r"\s*\d+[.)]\s*", line)) or text.count("```", 0, start) % 2 == 1


def _restates_names(words: set[str], parameter: Parameter, names: list[str]) -> bool:
    """As "Repository name" does for `repo`, and "The issue to update" in `update_issue`."""
    own = set(content(parameter.name))
    known = content(" ".join([_EMPTY_WORDS, *names]))
    # "Name" is news only where the parameter could as well hold an ID or a path.
    is_text = parameter.values("type") == ["string"]
    return bool(words & own) and words <= {*known, *(content("name") if is_text else ())}


def _restates_schema(text: str, own: Parameter | None, parameters: dict[str, Parameter]) -> bool:
    """Whether the text gives only types, bounds and defaults, or repeats a parameter's entry."""
    if own is None:
        entry = _ENTRY.fullmatch(text)
        if not entry or entry[1] not in parameters:
            return False
        parameter = parameters[entry[1]]
        return set(content(text)) <= {*_schema_words(parameter), *content(parameter.description)}
    words = set(content(text))
    return bool(words) and words <= _schema_words(own)


def _schema_words(parameter: Parameter) -> set[str]:
    said = [_EMPTY_WORDS, "required" if parameter.is_required else "optional"]
    for keywords, words in _KEYWORD_WORDS.items():
        if values := parameter.values(*keywords):
            said += [words, *map(str, values)]
    return {*parameter.words, *content(" ".join(said))}


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    """The text without these spans, and without the bullets and headings that they leave bare."""
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + _CUT + text[end:]
    emptied = rf"[ \t]*(?:[-*•] +)?(?:{_CUT}[ \t]*)+(?:\r?\n|\Z)"
    text = re.sub(
        rf"^[^\n]{{1,40}}:\**\r?\n(?:{emptied})+(?=\s*?(?:\n|\Z))", _CUT, text, flags=re.M
    )
    text = re.sub(rf"^{emptied}", "", text, flags=re.M)
    text = re.sub(rf"(?<=\S){_CUT}", "", re.sub(rf"(?<!\S)(?:{_CUT} *)+", "", text))
    return re.sub(r"\n\s*\n", "\n\n", re.sub(r"[ \t]+(?=\n)", "", text)).strip()
