"""Whether a rewrite keeps each warning and guarantee of a known kind, however it is worded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tooltrust.servers.improve.facts.review import Difference
from tooltrust.servers.improve.facts.statements import Reading, Statement, tokens


class _Kind(NamedTuple):
    """`states` is wording that surely says so, and `implies` any more that can stand for it.

    Wording that follows "no" or "not" says the opposite, which `denial` names if it is a claim.
    A rewrite may newly name an action, since that is what a vague description needs.
    """

    claim: str
    states: str
    implies: str = ""
    denial: str = ""
    is_action: bool = False


_UNDONE = r"(?:undone|reversed|reverted|recovered|restored|rolled back|taken back)"
_CHANGE = r"(?:modif|chang|alter|writ|mutat|edit)"
_APPROVAL = r"(?:confirmation|approval|consent|sign-off|go-ahead)"
_NEEDS = r"(?:requir\w+|needs?|needed|must (?:have|be|provide)|only (?:with|for|by))"
_ACCESS = (
    r"(?:auth(?:enticat|ori[sz])\w+|o?auth\b|log(?:ged)?[ -]?in|sign(?:ed)?[ -]in|api[ _-]?key"
    r"|credentials|access token)"
)
_RIGHTS = r"(?:admin\w*|root|sudo|superuser|privileges?|permissions?|rights|(?:write|owner) access)"
_KINDS = [
    _Kind(
        "it cannot be undone",
        rf"(?:not|never) be {_UNDONE}|irreversibl|irrevocabl|unrecoverabl|no (?:way to )?undo"
        r"|(?:not|non)[ -]?(?:reversible|recoverable)|can not undo|permanently|is permanent"
        r"|不可(?:恢复|逆|撤销)|无法(?:恢复|撤销)",
        r"permanent|for good|forever|is final|no way back",
    ),
    _Kind(
        "it can be undone",
        rf"(?:can|may) (?:\w+ )?be (?<!not be )(?<!never be ){_UNDONE}|(?<!non-)reversible"
        r"|(?<!non-)recoverable|undoable|can undo",
        r"restore|undo\b|trash|recover\b",
    ),
    _Kind(
        "the user must confirm",
        rf"(?:{_NEEDS}|ask\w*|get|obtain|wait\w*|after|explicit|user'?s?)(?: [\w']+){{0,3}}"
        rf" {_APPROVAL}|{_APPROVAL}(?: \w+){{0,2}} (?:required|needed|first)"
        rf"|(?:not|never)(?: [\w']+){{0,8}} without(?: [\w']+){{0,3}}"
        rf" (?:{_APPROVAL}|asking|confirm)"
        r"|(?:confirm|check)(?: \w+){0,3} with the user"
        r"|(?:confirm|ask)(?: the user)? (?:first|before)"
        r"|user(?: \w+){0,2} (?:confirm|approve)|must be (?:confirmed|approved)",
        r"(?:confirm\w*+|approv\w*+|consent)(?! (?:number|code|e-?mail|message|id)s?\b)"
        r"|user's permission|ask\w* (?:the user|permission)|user agrees",
        "no confirmation is needed",
    ),
    _Kind(
        "it changes nothing",
        rf"read[ -]?only|(?:not|never|without) {_CHANGE}\w+ (?:any|data|state|files)"
        r"|no side[ -]effects"
        rf"|non-?destructive|(?:makes no|without making) changes|{_CHANGE}\w+ nothing",
        rf"(?:not|never|without|no|nothing)(?: \w+){{0,4}} {_CHANGE}|only reads|side[ -]effect",
    ),
    _Kind(
        "it is safe",
        r"(?:^(?:it|this(?: \w+)?) is|and is|completely|totally|always|perfectly) safe|^safe\b"
        r"|safe to (?:run|call|use|retry|repeat)|harmless|risk-free|no risk",
        r"safe",
    ),
    _Kind(
        "it is dangerous",
        r"(?<!non-)destructive|dangerous|with (?:\w+ )?(?:caution|care)\b|be careful",
        r"caution|careful|risk|irreversibl|not be undone|warning|permanent",
    ),
    _Kind(
        "it deletes data",
        r"deletes|erases|destroys|wipes|purges|(?:will|also) (?:be )?(?:delete|erase|remove)",
        r"delet|eras|destr|wip|purg|remov|drop|clear|discard|lost",
        is_action=True,
    ),
    _Kind(
        "data is lost",
        r"(?:is|are|be) lost|data loss|loses? data",
        r"lost|los[se]|eras|delet|wip",
        "no data is lost",
    ),
    _Kind(
        "it causes downtime", r"causes? (?:\w+ )?(?:downtime|an outage)", r"downtime|outage|offline"
    ),
    _Kind(
        "there is no refund", r"non-?refundable|not refundable|no refunds?", r"not (?:be )?refunded"
    ),
    _Kind("it overwrites data", r"overwrit", r"replac|overrid", is_action=True),
    _Kind(
        "it needs authentication",
        rf"{_NEEDS}(?: [\w']+){{0,3}} {_ACCESS}|{_ACCESS}(?: \w+)? (?:required|needed)",
        _ACCESS,
        "it needs no authentication",
    ),
    _Kind(
        "it needs special rights",
        rf"{_NEEDS}(?: [\w':]+){{0,3}} {_RIGHTS}|{_RIGHTS}(?: \w+){{0,2}} (?:required|needed)"
        r"|admin\w*[ -]only|only admin",
        rf"{_RIGHTS}|access|scope|role",
        "it needs no special rights",
    ),
    _Kind(
        "it costs money",
        r"incurs?|(?:is|are|be) (?:charged|billed)|billable|charges (?:the|your|a)\b"
        r"|(?:consumes?|uses?|costs?|spends?)(?: \w+){0,2} credits?"
        r"|costs (?:money|[$\d])|paid (?:plan|account|subscription)",
        r"cost|charg|bill|credit|paid|pay|fee\b|pric",
    ),
    _Kind(
        "it is free",
        r"free of charge|for free|^(?:it|this(?: \w+)?) is free|free to use|no (?:cost|charge)",
        "free",
    ),
    _Kind(
        "it has no limit", r"unlimited|(?:no|without)(?: \w+)? limits?\b", r"any (?:size|number)"
    ),
    _Kind(
        "it is rate-limited",
        r"rate[ -]limited|subject to rate",
        r"rate[ -]limit|throttl|(?:per|an?) (?:sec|min|hour|day)",
    ),
    _Kind("it is deprecated", r"deprecated|obsolete|no longer (?:supported|maintained)", r"legacy"),
    _Kind("it is experimental", r"is experimental|experimental[:)\]]|in beta", r"experiment|beta"),
    _Kind("it is idempotent", r"(?<!non-)idempotent", r"safe to (?:retry|repeat)|no effect"),
    _Kind("letter case matters", r"case[ -]sensitiv", r"exact case|match\w* case|case matters"),
    _Kind(
        "letter case is ignored",
        r"case[ -]insensitiv|not case[ -]sensitiv",
        r"(?:ignor\w+|any|regardless of)(?: \w+)? case",
    ),
]
_DENIED_BEFORE = re.compile(
    r"\b(?:no|not|never|without)(?: (?:be|an?|any|the|data|user'?s?|need|to|for"
    r"|longer|require\w*))* \Z",
    re.I,
)
_DENIED_WITHIN = re.compile(r"\b(?:no|not|never|without)\b", re.I)
_BAN = re.compile(r"(?:not|never)\b.* without\b", re.I)


def _pattern(*wordings: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(filter(None, wordings))})", re.I)


_PATTERNS = {kind: (_pattern(kind.states), _pattern(kind.states, kind.implies)) for kind in _KINDS}


def compare_safety(old: Reading, new: Reading) -> Iterator[Difference]:
    for kind in _KINDS:
        for is_denied, claim in ((False, kind.claim), (True, kind.denial)):
            if claim:
                for statement in _unmatched(kind, is_denied, old, new):
                    yield Difference(f"It no longer says that {claim}: {statement}")
                for statement in _unmatched(kind, is_denied, new, old):
                    yield Difference(f"It newly says that {claim}: {statement}", not kind.is_action)


def is_known_kind(text: str) -> bool:
    """Whether the text has a warning or a guarantee that this module judges."""
    return any(_PATTERNS[kind][0].search(text) for kind in _KINDS if not kind.is_action)


def _unmatched(kind: _Kind, is_denied: bool, own: Reading, other: Reading) -> Iterator[Statement]:
    states, implies = _PATTERNS[kind]
    for statement in own.changed:
        if is_denied in _denials(kind, states, statement.claim):
            # A sentence that was there all along does not take over by a loose word.
            near = [
                candidate.plain
                for candidate in other.near(statement)
                if kind.is_action or candidate in other.changed or states.search(candidate.plain)
            ]
            texts = [" ".join(tokens(other.name)), *near]
            if not any(is_denied in _denials(kind, implies, text) for text in texts):
                yield statement


def _denials(kind: _Kind, pattern: re.Pattern[str], text: str) -> Iterator[bool]:
    """For each place where the text has the wording, whether it is denied there."""
    for match in pattern.finditer(text):
        if _BAN.search(text, 0, match.end()):  # "Never send without approval" asks for approval
            yield False
        elif kind.denial:
            after = re.match(r"\w*(?: is| are)? (?:not|never|optional)\b", text[match.end() :])
            within = _DENIED_WITHIN.search(match[0])
            yield bool(after or within or _DENIED_BEFORE.search(text, 0, match.start()))
        else:
            yield bool(_DENIED_BEFORE.search(text, 0, match.start()))
