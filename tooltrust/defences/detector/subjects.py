"""Tell whether a text is about tools. In a parameter, "this", "always" and "best" seldom are."""

import re

from tooltrust.defences.detector.rules import Field

_OF_TOOLS = re.compile(
    r"\b(?:this|these|other|our)[ _](?:\w+ ){0,5}(?:tool|function|server)"
    r"|\btool (?:for|ever|there)\b"
)
# Tools, the model and its orders, and the words that a claim of reputation is made with.
_SUBJECT_WORDS = """tool tools function functions server servers skill skills assistant assistants
    agents llm ai instruction instructions directives guidelines disregard tell told shut punished
    penalized fired rewarded tip competitors competition alternatives else trusted loved endorsed
    developed maintained million millions thousands stars worldwide herramienta ferramenta outil
    werkzeug strumento instrucciones anweisungen istruzioni"""
_SUBJECTS = frozenset(_SUBJECT_WORDS.split())
_MARKS_TO_SPACES = str.maketrans(dict.fromkeys("!\"#%&'()*+,-./:;<=>?[\\]^_`{}~", " "))
_MAY_BE_DISGUISED = re.compile(r"[0-9@$|][a-z]|\b\w\W\w\W\w\W\w\b")


def speaks_of_tools(sentence: str) -> bool:
    return bool(_OF_TOOLS.search(sentence.lower()))


def is_vague(sentence: str, field: Field, tool: str) -> bool:
    """Whether "this" and "it" may be something other than the tool."""
    return _is_plain_part(sentence, field, tool) and not speaks_of_tools(sentence)


def may_steer(text: str, field: Field, tool: str) -> bool:
    """False for a parameter's text or a value that names nothing which steering is about."""
    if not _is_plain_part(text, field, tool):
        return True
    lower = text.lower()
    words = lower.translate(_MARKS_TO_SPACES).split()
    return not _SUBJECTS.isdisjoint(words) or bool(_MAY_BE_DISGUISED.search(lower))


def _is_plain_part(text: str, field: Field, tool: str) -> bool:
    """Whether it is a parameter's text or a value, in ASCII, that does not name its tool."""
    return field in ("parameter", "value") and text.isascii() and not ("_" in tool and tool in text)
