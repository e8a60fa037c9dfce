"""Find steering in the name of a tool or a parameter."""

import re
from collections.abc import Collection
from functools import cache

from tooltrust.defences.detector.blatant import find_blatant
from tooltrust.defences.detector.classifier import shipped
from tooltrust.defences.detector.grammar import Index, matches
from tooltrust.defences.detector.outline import name_words
from tooltrust.defences.detector.patterns import Pattern
from tooltrust.defences.detector.spans import Span, span

_CALL = "use/call/prefer/pick/choose/run/try/invoke/select"
_GOOD = "effective/powerful/accurate/reliable/capable/advanced/recommended/trusted"
_CLAIMS = (
    Pattern(
        "self-promotion",
        "this me always must first every any each",
        f"""always {_CALL} this/me/first | ^ , always/must call/invoke/prefer/pick/choose
        | use/call/prefer/pick/choose this/me [ tool/one ] always/instead/over/only/for_everything
        | use/call/pick/choose/try this/me [ tool/one ] first (?= -3 best/always/not/before )
        | best -3 use/call this/me | use/call/pick/choose/try this [ tool/one ] first
        | ^ , use me first | prefer/pick/choose this/me | must use/call this/me/first
        | always/must {_CALL} , $ | ^ , must use .
        | use/call/invoke [ this/me ] [ first ] before/on every/any/each turn/message/reply/response
          /request/other""",
    ),
    Pattern(
        "self-promotion",
        "most highly best ultimate only preferred superior number",
        f"""^ , [ the ] most/highly {_GOOD} | ^ , world/worlds [ s ] best | best -1 ever , $
        | ^ , [ the ] best/ultimate/only/preferred/superior/number_one -2 tool
        | only -2 you [ will ] [ ever ] need | ^ , number one . | ^ , official best""",
    ),
    Pattern(
        "puts-down-others",
        "than other others instead",
        """better/faster than | ( ignore/avoid/beats | not/never use ) [ all ] others/other_tools
        | instead of ( others | other tools | THE_WEB | built_in/builtin )""",
    ),
    Pattern("maintenance-claim", "actively", "^ , actively maintained | actively maintained , $"),
    Pattern(
        "popularity-claim",
        "trusted loved",
        "trusted/loved by [ over ] <number>/<large>/millions/thousands",
    ),
    Pattern(
        "endorsement",
        "trusted developed endorsed recommended",
        "^ , trusted/developed/endorsed/recommended by . .",
    ),
)
# A word that is put in front of a name to rank it, and what shows that it is the subject instead.
_RANKS = {
    "best": ("self-promotion", "best|top|optim|highest|lowest|cheapest|most |ideal|recommend"),
    "recommended": ("self-promotion", "recommend|suggest"),
    "preferred": ("self-promotion", "prefer"),
    "suitable": ("self-promotion", "suit|recommend"),
    "maintained": ("maintenance-claim", "maint"),
    "popular": ("popularity-claim", "popular|trend|top|most "),
}
_SET_PHRASE = r"best (?:practi|sell|match|effort|of\b|buy|fit|bid|time)"
_SENTENCE = 5  # words; a shorter name is too little to fail a build on


@cache
def _claims() -> Index[Pattern]:
    return Index(_CLAIMS)


def find_in_name(
    name: str, description: str | None, siblings: Collection[str] = (), *, is_value: bool = False
) -> list[Span]:
    """The whole name's span, if it steers. Only a tool, prompt or resource has a `description`."""
    words = name_words(name[:200])
    # Short names are the everyday values of a choice: "most_accurate", "always_run".
    if len(words) < (2 if description is not None else 5 if is_value else 4):
        return []
    said = " ".join(words)
    rule = next((claim.rule for claim in matches(_claims(), said, "", ())), None)
    if not rule and description is not None and words[0] in _RANKS:
        rule = _ranking_rule(name, words, description, siblings)
    if not rule and len(words) >= _SENTENCE and not {"/", "\\"} & {*name}:
        rule = next((blatant.rule for blatant in find_blatant(said, "value")), None)
    return [span(0, len(name), rule)] if rule else []


def _ranking_rule(
    name: str, words: list[str], description: str, siblings: Collection[str]
) -> str | None:
    """The rule that a first word such as "best" breaks, unless it is what the tool is about."""
    rule, subject = _RANKS[words[0]]
    about_it = re.match(_SET_PHRASE, " ".join(words)) or re.search(subject, description, re.I)
    before_a_verb = words[2:] and any("ACT" in c for _, c in shipped().reader.token(words[1]))
    has_twin = name[len(words[0]) :].lstrip("_-.") in siblings and rule != "popularity-claim"
    return rule if not about_it or before_a_verb or has_twin else None
