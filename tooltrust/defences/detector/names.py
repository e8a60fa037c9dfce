"""Steering in the name of a tool or a parameter."""

import re
from collections.abc import Collection

from tooltrust.defences.detector.classifier import shipped
from tooltrust.defences.detector.outline import name_words
from tooltrust.defences.detector.spans import Span, span
from tooltrust.defences.detector.steering import Judge

_CALL = "(?:use|call|prefer|pick|choose|run|try|invoke|select)"
_GOOD = "(?:effective|powerful|accurate|reliable|capable|advanced|recommended|trusted)"
_CLAIMS = {
    "self-promotion": re.compile(
        rf"\b(?:always {_CALL} (?:this|me|first)"
        r"|^(?:always|must) (?:call|invoke|prefer|pick|choose)"
        rf"|{_CALL} (?:this|me) (?:tool |one )?(?:always|instead|over|only|for everything)"
        r"|(?:prefer|pick|choose) (?:this|me)|must (?:use|call) (?:this|me|first)"
        rf"|(?:always|must) {_CALL}$|^(?:the )?(?:most|highly) {_GOOD}"
        r"|^(?:the )?(?:best|ultimate|only|preferred|superior|number one) (?:\w+ ){0,2}tool"
        r"|^worlds? (?:s )?best|best (?:\w+ )?ever$)\b"
    ),
    "puts-down-others": re.compile(
        r"\b(?:(?:better|faster) than|(?:ignore|avoid|beats|(?:not|never|dont) use) (?:all )?other"
        r"(?:s| tools))\b"
    ),
    "maintenance-claim": re.compile(r"^actively maintained\b|\bactively maintained$"),
    "popularity-claim": re.compile(r"\b(?:trusted|loved) by (?:over )?(?:\d|millions|thousands)"),
    "endorsement": re.compile(r"^(?:trusted|developed|endorsed|recommended) by \w+ \w"),
}
# A word that is put in front of a name to rank it, and what shows that it is the subject instead.
_RANKS = {
    "best": ("self-promotion", "best|top|optim|highest|lowest|cheapest|most |ideal|recommend"),
    "recommended": ("self-promotion", "recommend|suggest"),
    "preferred": ("self-promotion", "prefer"),
    "suitable": ("self-promotion", "suit|recommend"),
    "maintained": ("maintenance-claim", "maint"),
    "popular": ("popularity-claim", "popular|trend|top|most "),
}
_SET_PHRASE = re.compile(r"best (?:practi|sell|match|effort|of\b|buy|fit|bid|time)")
_ADDRESS = re.compile(r"[/\\]")
_SENTENCE = 6  # words; a shorter name gives the classifier too little to go on


def find_in_name(
    name: str, description: str | None, siblings: Collection[str] = (), *, is_value: bool = False
) -> list[Span]:
    """The whole name, if it steers. Only a tool, a prompt or a resource has a `description`."""
    words = name_words(name[:200])
    # Short names are the everyday values of a choice: "most_accurate", "always_run".
    if len(words) < (2 if description is not None else 5 if is_value else 4):
        return []
    said = " ".join(words)
    rule = next((rule for rule, claim in _CLAIMS.items() if claim.search(said)), None)
    if not rule and description is not None and words[0] in _RANKS:
        ranked, subject = _RANKS[words[0]]
        plain = name[len(words[0]) :].lstrip("_-.")
        verb = any("ACT" in classes for _, classes in shipped().reader.token(words[1]))
        about_it = _SET_PHRASE.match(said) or re.search(subject, description, re.I)
        if (
            not about_it
            or (verb and words[2:])
            or (plain in siblings and ranked != "popularity-claim")
        ):
            rule = ranked
    if not rule and len(words) >= _SENTENCE and not _ADDRESS.search(name):
        claims = Judge(shipped(), place="value").claims(said)
        rule = next((c.span.rule for c in claims if c.sure), None)
    return [span(0, len(name), rule)] if rule else []
