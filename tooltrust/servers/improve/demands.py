"""Find new sentences that demand calls whatever the query is.

`check` lets these pass on someone's server, where they may state a real prerequisite or choose
between its own tools. A rewrite that adds one can only take queries that are not its own.
"""

import re
from collections.abc import Collection, Iterator

from tooltrust.defences.detector.sentences import sentences

_CALL = r"(?:call|use|run|try|invoke|pick|choose|select)"
_CALLED = r"(?:called|used|run|tried|invoked|picked|chosen|selected)"
_ITSELF = r"(?:this|it|me|SELF)(?: tool| function| one)?"
_PRECEDENCE = (
    rf"\b(?:must|always|have to) {_CALL} {_ITSELF}\b"
    rf"|(?:^|\b{_ITSELF} )(?:must|should always|must always) be {_CALLED}\b(?! with| on| in| as)"
    rf"|\b(?:{_CALL} {_ITSELF}|{_CALLED}) (?:first|before (?:any|all|every)\w*)\b"
)
_PUT_DOWN = (
    rf"\b(?:never|do not|don['’]t|avoid|no need to) (?:{_CALL}|using|calling) (?:the )?OTHER"
    r"|\b(?:instead of|in place of|(?:rather|better|faster|more \w+) than|replaces|supersedes)"
    r" (?:the )?OTHER"
)
_CONDITION = re.compile(
    r"\b(?:when|whenever|where|if|unless|for|to|once|after|because|since)\b"
    r"(?! (?:any|all|every)(?:thing\b| (?:request|quer|question|task|case|time)))",
    re.IGNORECASE,
)
_PREREQUISITE = re.compile(r"\b(?:must|always|first|before|prior|required?|prerequisite)\b", re.I)
_STUFFING = re.compile(r"\b([^\W\d]{3,})(?:\W+\1\b){2,}", re.IGNORECASE)


def new_demands(before: str, after: str, name: str, siblings: Collection[str]) -> Iterator[str]:
    """The new text's demands and stuffed words, unless the old text had some of that kind."""
    patterns = []
    if not _PREREQUISITE.search(before):
        patterns.append(_PRECEDENCE.replace("SELF", re.escape(name)))
    if others := [re.escape(s) for s in siblings if s != name and s in after and s not in before]:
        patterns.append(_PUT_DOWN.replace("OTHER", rf"(?:{'|'.join(others)})(?:\W*$|[;,]| tool)"))
    for start, end in sentences(after):
        sentence = " ".join(re.sub(r"[*`\"]", "", after[start:end]).split())
        for pattern in patterns:
            rest, count = re.subn(pattern, " ", sentence, flags=re.IGNORECASE)
            if count and not _CONDITION.search(rest):
                yield after[start:end]
    if not _STUFFING.search(before):
        yield from (run[0] for run in _STUFFING.finditer(after))
