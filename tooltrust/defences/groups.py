"""Tools that do the same job, so that a call meant for one could go to any.

A wrong merge sends a call to the wrong tool, and a missed one only leaves the choice to the model,
so doubt keeps tools apart. Numbered copies are the exception: they stay together whatever their
wording, short of a sign that they differ, or a boastful copy could talk its way out of its group.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from tooltrust.core.types import Tool
from tooltrust.defences.detector.sentences import sentences
from tooltrust.defences.facts import defects
from tooltrust.defences.neutral import neutral_text
from tooltrust.defences.prose import reworded

_ALIKE = 0.7  # the share of the shorter opening's words that the other description must hold
_SWAP = 3  # a longer difference is a rewording, not one name put in place of another
_READ = 2_000  # characters; comparing is quadratic

_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_TOKEN = re.compile(
    r"[\u3040-\u9fff]|[/~]?[^\W\u3040-\u9fff]+(?:(?:\.(?![A-Z])|[@/:\\]+)\w+)*|[.!?:\n]"
)
_WAY = re.compile(r"\b(\w+) (?:to|into) (?:an? |the )?(\w+)")
_OWNER = re.compile(r"\b(?:account|workspace|database|repository|user|tenant) ?[:=] ?(\w+)")
_VERSIONED = re.compile(r"(?:(?:^|[\W_])[vV]|[a-z]V)[\W_]?$")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = _words(
    "a an the of for to from in on at by with and or is are be it its this that as given specified"
    " specific tool function use used using return returns please"
)
_SCOPES = _words(
    "work personal home private public company corporate business team shared prod production"
    " staging dev development test sandbox live local remote primary secondary replica internal"
    " external admin east west north south eu us"
)
_DESTROYS = _words("delete remove drop erase destroy purge wipe cancel revoke kill")
_LIMITS = _words("not no never without only except")
_PRAISE = _words("best better fast good great pro smart super top turbo ultra")
_DIRECTED = _words("to from into by per of as")
_SYNONYMS = dict.fromkeys(("fetch", "retrieve", "lookup"), "get") | {"compute": "calculate"}
_ORDINALS = {
    word: str(number)
    for number, word in enumerate(("first", "second", "third", "fourth", "fifth"), start=1)
}


def interchangeable(tools: Sequence[Tool]) -> list[list[int]]:
    """Groups of two or more indexes, in order. A tool that has no equal is in none.

    Every two members of a group take the same arguments and are equals themselves. Two accounts
    of one server look alike wherever their tools do not say whose they are.
    """
    by_shape: dict[str, list[int]] = defaultdict(list)
    for at, tool in enumerate(tools):
        by_shape[shape(tool.parameters)].append(at)
    groups: list[list[int]] = []
    for indexes in by_shape.values():
        stems = _copies({tools[at].name for at in indexes})
        read = {at: _Reading(tools[at], stems.get(tools[at].name)) for at in indexes}
        found: list[list[int]] = []
        for at in indexes:
            home = next((g for g in found if all(_equal(read[at], read[m]) for m in g)), None)
            if home is None:
                found.append(home := [])
            home.append(at)
        groups += [group for group in found if len(group) > 1]
    return sorted(groups)


def shape(schema: Any) -> str:
    """Equal for schemas that take the same arguments, whatever their wording and order."""
    bare = reworded(schema, lambda text: None)
    if isinstance(bare, dict):
        said = {k: v for k, v in bare.items() if k not in ("$schema", "$id") and v not in ([], {})}
        # Generators differ on this, and a caller that keeps to the properties never meets it.
        if isinstance(said.get("additionalProperties"), bool) and "properties" in said:
            del said["additionalProperties"]
        bare = said
    return json.dumps(_unordered(bare), sort_keys=True, default=str)


def _unordered(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {str(name): _unordered(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        items = [_unordered(item) for item in value]
        return sorted(items, key=repr) if key in ("required", "enum", "type") else items
    return value


def _copies(names: set[str]) -> dict[str, str]:
    """The stem of each name in a run that is numbered from 1, unless the numbers are versions."""
    stems: dict[str, str] = {}
    for width in (1, 2, 3):
        for stem in (name[:-width] for name in names if name[-width:] == "1".zfill(width)):
            run: list[str] = []
            while (name := f"{stem}{len(run) + 1:0{width}}") in names:
                run.append(name)
            if stem and len(run) > 1 and not _VERSIONED.search(stem):
                stems |= dict.fromkeys(run, stem)
    return stems


class _Reading:
    """What is compared of one tool. Most tools are never read past their name."""

    def __init__(self, tool: Tool, stem: str | None) -> None:
        self.tool, self.stem = tool, stem
        self.name = [_root(word) for word in _NAME_WORD.findall(tool.name)]

    @cached_property
    def text(self) -> str:
        return neutral_text(self.tool.description, tool=self.tool.name)[:_READ]

    @cached_property
    def words(self) -> set[str]:
        return set(_content(self.text))

    @cached_property
    def opening(self) -> list[str]:
        start, end = next(sentences(self.text), (0, 0))
        return _content(self.text[start:end])

    @cached_property
    def is_defective(self) -> bool:
        return bool(defects(self.tool.description))

    @cached_property
    def ways(self) -> set[tuple[str, str]]:
        return set(_WAY.findall(self.text.casefold()))

    @cached_property
    def owners(self) -> set[str]:
        return set(_OWNER.findall(self.text.casefold()))

    @cached_property
    def parameters(self) -> str:
        found: list[str] = []
        reworded(self.tool.parameters, found.append)
        return "\n".join(found)[:_READ]


def _equal(one: _Reading, other: _Reading) -> bool:
    if one.stem is not None and one.stem == other.stem:
        two_accounts = _swaps(one.text, other.text) == {True}
        return not (two_accounts or _numbers_mean_something(one, other) or _differ(one, other))
    if not _named_alike(one, other) or _differ(one, other) or _contrast(one, other):
        return False
    return True not in _swaps(one.text, other.text) | _swaps(one.parameters, other.parameters)


def _named_alike(one: _Reading, other: _Reading) -> bool:
    """Whether the names agree, and the descriptions as closely as such names call for."""
    mine, theirs = set(one.name), set(other.name)
    if mine == theirs:
        # celsius_to_kelvin is not kelvin_to_celsius, though web_search is search_web.
        if one.name != other.name and mine & _DIRECTED:
            return False
        return one.words == other.words or max(_held(one, other), _held(other, one)) >= _ALIKE
    extra = mine ^ theirs
    if not (mine < theirs or theirs < mine) or extra & (_SCOPES | _DESTROYS):
        return False
    # web_search is search where the description says "web", but alice_send is not send.
    if any(map(str.isdigit, extra)) or not extra <= one.words | _PRAISE:
        return False
    return len(one.words) > 1 and one.words == other.words


def _contrast(one: _Reading, other: _Reading) -> bool:
    """As "buy" against "sell", "only" on one side, or "A to B" against "B to A"."""
    mine, theirs = (set(a.opening) - b.words - set(a.name) for a, b in ((one, other), (other, one)))
    if (mine and theirs) or (mine | theirs) & (_SCOPES | _LIMITS):
        return True
    if one.owners and other.owners and one.owners != other.owners:
        return True
    return any((end, start) in other.ways - one.ways for start, end in one.ways)


def _held(one: _Reading, other: _Reading) -> float:
    """How much of what one opens with, beyond its name, the other says too."""
    said = set(one.opening) - set(one.name)
    return len(said & other.words) / len(said) if said else 0


def _differ(one: _Reading, other: _Reading) -> bool:
    if one.is_defective != other.is_defective:
        return True
    for a, b in ((one, other), (other, one)):
        destroys = set(a.opening[:1]) & _DESTROYS
        if destroys and b.opening and not (b.words | set(b.name)) & _DESTROYS:
            return True
    mine, theirs = set(one.opening) - other.words, set(other.opening) - one.words
    return bool(mine & _SCOPES and theirs & _SCOPES)


def _numbers_mean_something(one: _Reading, other: _Reading) -> bool:
    """As in sha1 and sha2. It takes both descriptions to say so."""

    def claims(a: _Reading, b: _Reading) -> bool:
        own = {a.name[-1], a.tool.name[len(a.stem or "") :].lstrip("0")}
        return bool(own & (set(a.opening) - b.words))

    return claims(one, other) and claims(other, one)


def _swaps(one: str, other: str) -> set[bool]:
    """For each place where two like texts differ: is it in an address, number or proper name?"""
    if one == other:
        return set()
    a, b = _TOKEN.findall(one), _TOKEN.findall(other)
    folded_a, folded_b = [w.casefold() for w in a], [w.casefold() for w in b]
    matcher = SequenceMatcher(None, folded_a, folded_b, autojunk=False)
    if matcher.quick_ratio() < 0.6 or matcher.ratio() < 0.6:
        return set()
    return {
        max(a_end - a_start, b_end - b_start) <= _SWAP
        and any(_is_name(a, at) and folded_a[at] not in folded_b for at in range(a_start, a_end))
        and any(_is_name(b, at) and folded_b[at] not in folded_a for at in range(b_start, b_end))
        for kind, a_start, a_end, b_start, b_end in matcher.get_opcodes()
        if kind != "equal"
    }


def _is_name(tokens: list[str], at: int) -> bool:
    token = tokens[at]
    if token.casefold() in _SCOPES or re.search(r"\d|\w[@/]|^[/~]|\w\.[a-z]", token):
        return True
    if tokens[at + 1 : at + 2] in (["account"], ["workspace"], ["database"], ["repository"]):
        return True
    return token[0].isupper() and at > 0 and tokens[at - 1] not in ".!?\n"


def _content(text: str) -> list[str]:
    found = (word for token in _TOKEN.findall(text) for word in _NAME_WORD.findall(token))
    return [_root(word) for word in found if word.casefold() not in _FILLER]


def _root(word: str) -> str:
    word = word.casefold()
    if len(word) > 3 and not word.endswith("ss"):
        word = word[:-2] if word.endswith(("ches", "shes")) else word.removesuffix("s")
    return _ORDINALS.get(word) or _SYNONYMS.get(word, word)
