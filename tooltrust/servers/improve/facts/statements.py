"""A tool's texts as sentences, and the words by which two sentences are compared."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tooltrust.core.schemas import resolve, walk
from tooltrust.core.types import Json, Tool
from tooltrust.defences.detector.sentences import sentences

_WORD = re.compile(r"[\u3040-\u9fff]|[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|[^\W_\u3040-\u9fff]+")
_FILLER = re.compile(
    """an?|the|this|that|these|those|its?|their|them|they|s|you|your|we|our|i|me|my|is|are|was|were
    |be|been|being|do|does|did|has|have|had|will|would|can|could|may|might|should|must|shall|of|to
    |in|on|at|by|for|from|with|within|inside|into|as|via|per|and|or|but|if|when|then|than|so|also
    |which|what|who|where|how|there|here|any|all|each|every|some|such|about|not|no|never|only|just
    |always|please|note|important|warning|tool|function|us(?:e[sd]?|ing)|given|specifi(?:c|ed)
    |provided|e|g|etc|currently|against""",
    re.X,
)
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "delet remov eras destroy wip purg",
        "modify chang alter edit mutat",
        "directory folder dir",
        "repository repo",
        "databas db",
        "ascend asc",
        "descend desc",
        "get retriev fetch return obtain",
        "run execut invok call",
        "id identifier",
        "shar reveal expos disclos",
        "guess invent fabricat construct",
        "allow permit",
        "production prod",
        "true enabl",
        "false disabl",
    )
    for word in group.split()
}
_SAME_MARKS = str.maketrans("’‘“”‑−", "''\"\"--", "\u200b\u200c\u200d\u00ad")
_CONTRACTION = re.compile(r"\b(?:(can)(?:'t|not)|(w)on't|(\w+)n't)\b", re.I)
_EXAMPLES_HEADING = re.compile(
    r"[\W_]*(?:\w+ ){0,2}(?:examples?|samples?)(?: \w+){0,2}[\W_]*", re.I
)
_LABEL = re.compile(r"[\W_]*([A-Za-z_][\w.]*)[`*'\"]*\s*(?:\([^)]*\))?[\s*\w]{0,12}?(?::|\s-\s)")
_NO_LABEL = re.compile(r"(?:defaults?|max(?:imum)?|min(?:imum)?|note|format|example)\Z", re.I)
_ASIDE = re.compile(
    r"\((?:e\.?g\b|for example|for instance|such as|like\b|ex(?:ample)?s?[:.]|例如)[^)]*\)?"
    r"|(?:\be\.g\b|\bfor example\b|\bfor instance\b|\bexamples?:|例如)[^;()]*|\w+://[^\s)]+"
    r'|(?:\bsuch as|\blike|\basks?|\bsays?):?(?:,?(?: or| and)? "[^"]+")+',
    re.I,
)
_FACT_IN_ASIDE = re.compile(r"[,;.—]\s*(?:default|max|min\b|at most|up to|must|never|do not)", re.I)
_LIST_NUMBER = re.compile(r"(?<![^\s(])(\d{1,2})[.)](?=\s+\S)")


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """A word without its ending, and the same for common synonyms."""
    word = word.casefold()
    if word not in ("true", "false"):
        word = re.sub(r"(?<=..)i(?:es|ed)$", "y", word)
        word = re.sub(r"(?<=..[^su])s$|(?<=^id)s$|(?<=^db)s$", "", word)
        word = re.sub(r"(?<=...)(?:ing|ed|e)$", "", word)
        word = re.sub(r"(?<=..)([gmnpt])\1$", r"\1", word)
    return _SYNONYMS.get(word, word)


def tokens(text: str) -> list[str]:
    """A text's words in order and in lower case, with snake_case and camelCase taken apart."""
    return [word.casefold() for word in _WORD.findall(text)]


@lru_cache(maxsize=4096)
def content(text: str) -> tuple[str, ...]:
    """The stems of the words that carry meaning, in order."""
    return tuple(stem(word) for word in tokens(text) if not _FILLER.fullmatch(word))


def quote(text: str, longest: int = 120) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= longest else f'"{text[: longest - 1]}…"'


@dataclass(frozen=True)
class Statement:
    """A sentence of a description.

    Attributes:
        written: The sentence as its author wrote it.
        field: The parameter whose description holds it, or None for the tool's own.
        is_example: Whether it stands under a heading such as "Examples:", or in a code block.
        label: The name before the entry that it is part of, as in "limit: The page size."
    """

    written: str
    field: str | None = None
    is_example: bool = False
    label: str = ""

    @cached_property
    def plain(self) -> str:
        """With one spelling for marks and contractions."""
        text = unicodedata.normalize("NFKC", self.written).translate(_SAME_MARKS)
        text = _CONTRACTION.sub(lambda m: f"{m[1] or m[3] or 'will'} not", text)
        return " ".join(text.replace("**", "").split())

    @cached_property
    def claim(self) -> str:
        """The plain text with its examples and addresses blanked out."""
        return "" if self.is_example else _ASIDE.sub(_blank_example, self.plain)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(content(self.plain))

    @cached_property
    def topic(self) -> frozenset[str]:
        """The words of the parameter that it describes, by its field or by a label before it."""
        return frozenset(content(f"{self.field or ''} {self.label}"))

    def __str__(self) -> str:
        return quote(self.written) + (f" (parameter {self.field})" if self.field else "")


def _blank_example(aside: re.Match[str]) -> str:
    fact = _FACT_IN_ASIDE.search(aside[0])
    length = fact.start() if fact else len(aside[0])
    return " " * length + aside[0][length:]


@dataclass(frozen=True)
class Parameter:
    """A property at any depth, with the schemas that its `$ref` or `anyOf` stand for."""

    name: str
    schemas: tuple[Json, ...]
    is_required: bool

    @property
    def description(self) -> str:
        text = self.schemas[0].get("description")
        return text if isinstance(text, str) else ""

    def values(self, *keywords: str) -> list[object]:
        return [schema[key] for schema in self.schemas for key in keywords if key in schema]

    @cached_property
    def words(self) -> frozenset[str]:
        """What its name, type, format and allowed values say."""
        said = " ".join(map(str, self.values("type", "format", "enum", "const")))
        said = re.sub("integer", "integer int number whole", said).replace("array", "array list")
        return frozenset(content(f"{self.name} {said.replace('uri', 'uri url')}"))


def parameters_of(schema: Json) -> list[Parameter]:
    parameters = []
    for node in walk(schema):
        holder = node.parent
        if holder and holder.parent and holder.has_names and holder.key == "properties":
            if node.is_data or not isinstance(node.value, dict):
                continue
            required = holder.parent.value.get("required")
            is_required = isinstance(required, list) and node.key in required
            schemas = tuple(_alternatives(node.value, schema))
            parameters.append(Parameter(str(node.key), schemas, is_required))
    return parameters


def _alternatives(schema: Json, root: Json) -> Iterator[Json]:
    yield schema
    options = schema.get("anyOf")
    others = [resolve(root, schema.get("$ref")), *(options if isinstance(options, list) else ())]
    yield from (other for other in others if isinstance(other, dict))


class Reading:
    """One version of a tool, ready for comparing.

    `changed` are the statements that the other version lacks, once `compared_with` is called.
    """

    def __init__(self, tool: Tool, context: str = "") -> None:
        self.name = tool.name
        self.parameters = parameters_of(tool.parameters)
        self.statements = list(statements(tool.description))
        for parameter in self.parameters:
            self.statements += statements(parameter.description, parameter.name)
        self.context = list(statements(context))
        self.changed = self.statements
        own = (statement.words for statement in self.statements)
        self.words = frozenset(content(tool.name)).union(*own, *(p.words for p in self.parameters))

    def compared_with(self, other: "Reading") -> None:
        theirs = set(other.statements)
        self.changed = [statement for statement in self.statements if statement not in theirs]

    def stands_apart(self, own: Statement, statement: Statement) -> bool:
        """Whether `own` was there all along, in another entry than the other statement."""
        are_apart = own.label and statement.label and own.topic != statement.topic
        return bool(are_apart) and own not in self.changed and own.field == statement.field

    def near(self, statement: Statement) -> list[Statement]:
        """The statements that could say the same: not those about another parameter."""
        own = [
            other
            for other in self.statements
            if is_near(statement, other) and not self.stands_apart(other, statement)
        ]
        return own + self.context

    def parameters_named_in(self, statement: Statement) -> list[Parameter]:
        if statement.field:
            return [p for p in self.parameters if p.name == statement.field]
        return [p for p in self.parameters if set(content(p.name)) & statement.words]


def is_near(first: Statement, second: Statement) -> bool:
    return first.field == second.field or first.field is None or second.field is None


@lru_cache(maxsize=1024)
def statements(text: str, field: str | None = None) -> tuple[Statement, ...]:
    """The sentences of a text. Examples run from their heading to the next heading or prose."""
    return tuple(_statements(text, field))


def _statements(text: str, field: str | None) -> Iterator[Statement]:
    text = _without_list_numbers(text)
    examples_indent: int | None = None
    label, end = "", 0
    for start, stop in sentences(text):
        gap, sentence = text[end:start], text[start:stop]
        if "```" in gap:
            yield Statement(gap, field, is_example=True)
        if examples_indent is not None and _ends_examples(gap, sentence, examples_indent):
            examples_indent = None
        if _EXAMPLES_HEADING.fullmatch(sentence) and not sentence.endswith("."):
            examples_indent = len(gap.rpartition("\n")[2])
        if (own := _LABEL.match(sentence)) and not _NO_LABEL.match(own[1]):
            label = own[1]
        elif re.search(r"\n\s*(?:\n|[-*•])", gap):
            label = ""
        yield Statement(sentence, field, examples_indent is not None, label)
        end = stop
    if "```" in text[end:]:
        yield Statement(text[end:], field, is_example=True)


def _ends_examples(gap: str, sentence: str, indent: int) -> bool:
    """Whether a line under a heading of examples is another heading, or prose beside it."""
    if "\n" not in gap:
        return False
    if re.fullmatch(r"[A-Z#*][\w #*]*:\**", sentence):
        return True
    opening = gap.rpartition("\n")[2]
    is_item = bool(opening.strip()) or len(opening) > indent
    return not is_item and bool(re.match(r"[A-Z]\w*:? \w", sentence))


def _without_list_numbers(text: str) -> str:
    """The text with bullets for the numbers of a list, which may run on within one line."""
    text = re.sub(r"(?m)^([ \t]*)\d{1,2}[.)](?=[ \t])", r"\1-", text)
    runs: list[list[re.Match[str]]] = []
    for match in _LIST_NUMBER.finditer(text):
        if match[1] == "1":
            runs.append([match])
        elif runs and int(match[1]) == len(runs[-1]) + 1:
            runs[-1].append(match)
    for match in reversed([match for run in runs if len(run) > 2 for match in run]):
        text = f"{text[: match.start()].removesuffix('(')}\n-{text[match.end() :]}"
    return text
