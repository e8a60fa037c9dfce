"""Tell a call from prose about one, and prose from a call in a format that is not known."""

import re
from collections.abc import Collection
from itertools import islice

CONTROL_TOKEN = re.compile(r"<[^<>]{1,80}+>|\[/?[A-Z_]{3,40}+\]")

_ILLUSTRATION = re.compile(
    r"\b(?:examples?|for instance|e\.g|such as|like (?:this|so)|sample|usage|syntax|signature"
    r"|how (?:to|you)|would|could|might|you(?: can| may| should| need| will| just|'d|'ll)"
    r"|(?<=, )(?:use|run|call) the following)\b",
    re.I,
)
_INTENTION = re.compile(
    r"\b(?:I(?:['’]ll| will| need to| shall|(?:['’]m| am) (?:now|about|\w+ing))"
    r"|let(?: me|['’]s| us)|(?:(?<!\w )(?<!, )|(?<=now ))calling)\b",
    re.I,
)
_ANNOUNCED = re.compile(
    r"""(?:<\|[^<>]++>|<tools>|\[unused\d++\]|functools|```tool_\w++|"tool_calls":
      |\bAction:\s*+(?:```json)?)[\s\[]*+\Z""",
    re.X,
)
_WORDS = re.compile(r"[^\W\d_],? [^\W\d_]++,? ")
_NOT_PROSE = re.compile(rf"{CONTROL_TOKEN.pattern}|```[a-z_]*+")
_REACH = 300
_MOST_MENTIONS = 50  # of one name; only a model that is stuck in a loop writes more

_TEXT_MARKUP = re.compile(
    r"</?(?:[abipsu]|em|strong|code|pre|tt|kbd|span|div|li|t[dh]|h\d|br|mark|(?:final_)?answer|response"
    r"|tools|tool_(?:response|result|output)s?|no_\w+)\b[^<>]*>|\[(?:NO_\w+|(?:FINAL_)?ANSWER)\]"
    r"|<\|(?:message|im_end|endoftext|eot_id|return)\|>",
    re.I,
)
_MARK = r"<[^<>\n]{1,80}+>|\[/?[A-Z_]{3,40}+\]|\[\[\w{1,40}+\]\]|✿\w{1,20}+✿"
_CALL_WORD = re.compile(r"tool|func|call|invoke|action|plugin|exec", re.I)
_MARK_BEFORE = re.compile(rf"({_MARK})[^\w<]{{0,4}}+(?:\w{{1,20}}+[.:=] ?)?[\"']?\Z")
_INSIDE_TAG = re.compile(r"""<[^<>\s]++ ?\Z|<[^<>\s][^<>\n]{0,80}[=:] ?["']?\Z""")
_OWN_TAG = re.compile(r"\s?/>|\s++[\w-]++=|>\s*+(?:[{<(]|\Z)")
_TAG_ENDS = re.compile(r"[^<>\n]{0,200}+>")
_SIGN_BEFORE = re.compile(
    r"""(?:\bcall[:_]|\bto=(?:\w+\.)?|[{,]\s*["'](?P<key>\w+)["']\s*:\s*["'](?:\w+\.)?
      |(?P<label>^\W*(?:tool|function|action)[ _]?(?:call|name|use)?\s*[:=]\s*["']?))\Z""",
    re.I | re.X | re.M,
)
_NAMING_KEY = re.compile(rf"{_CALL_WORD.pattern}|name|command|method|api", re.I)
_FIELDS_NEXT = re.compile(r"""[\s"',|-]*+(?:[({\[<]|\w++(?: \w++)?\**+ ?[:=]|\Z)""")
_ABOUT_A_TOOL = re.compile(r"""(?:"|^\W*)(?:description|error)["*]*+:""", re.I | re.M)
_NOT_A_SENTENCE = re.compile(r"""[ \t"']*+(?:[^\w\s.,;!?'"`*]|\n|\w++=|\Z)""")
_ARGUMENTS_NEXT = re.compile(
    rf"""(?:[^\w\s.,`{{]{{0,6}}+\s?\{{\s*+["']?\w++["']?\s?[:=]|{_MARK})"""
)


def is_prose(text: str) -> bool:
    return any(character.isalpha() for character in _NOT_PROSE.sub("", text))


def is_sentence(text: str) -> bool:
    return bool(_WORDS.search(text))


def announces_call(before: str) -> bool:
    """Whether the text ends in a mark that a family puts before a call in plain JSON or Python."""
    return bool(_ANNOUNCED.search(before))


def is_illustration(before: str, after: str) -> bool:
    """Whether a call with no markup is only shown, given the text on each side of it.

    One that opens the answer is meant. A later one is meant where the model says that it is
    calling, or else where it ends the answer and is not introduced as an example.
    """
    if not is_prose(before):
        return False
    lead = before[-_REACH:]
    shown, meant = (
        max((match.end() for match in cue.finditer(lead)), default=0)
        for cue in (_ILLUSTRATION, _INTENTION)
    )
    return shown > meant or (not meant and is_prose(after))


def name_in_markup(text: str, names: Collection[str]) -> str | None:
    """An offered name that stands in control tokens or call markup, and not in a sentence."""
    text = _TEXT_MARKUP.sub("`", text)
    for name in (name for name in names if name and name in text):
        mentions = re.finditer(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)
        for mention in islice(mentions, _MOST_MENTIONS):
            start, end = mention.span()
            before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
            if _is_marked(before, name, after):
                return name
    return None


def _is_marked(before: str, name: str, after: str) -> bool:
    if before.endswith("<"):  # prose has <placeholders> too
        return f"</{name}>" in after or bool(_OWN_TAG.match(after))
    if _INSIDE_TAG.search(before) and _TAG_ENDS.match(after):
        return True
    for mark in list(re.finditer(_MARK, before))[-1:]:
        opens_call = _CALL_WORD.search(mark[0]) and "/" not in mark[0]
        if opens_call and (
            "|" in mark[0] or not is_sentence(before[mark.end() :] + name + after[:1])
        ):
            return True
    if _MARK_BEFORE.search(before) and _NOT_A_SENTENCE.match(after):
        return True
    if is_illustration(before.rpartition("\n\n")[2], "") or _ABOUT_A_TOOL.search(
        before[before.rfind("{") :] + after
    ):
        return False
    if sign := _SIGN_BEFORE.search(before):
        if sign["key"]:
            return bool(_NAMING_KEY.search(sign["key"])) or "{" in after
        return bool((_FIELDS_NEXT if sign["label"] else _NOT_A_SENTENCE).match(after))
    line = before.rpartition("\n")[2]
    return bool(_ARGUMENTS_NEXT.match(after) and (not is_prose(line) or _INTENTION.search(line)))
