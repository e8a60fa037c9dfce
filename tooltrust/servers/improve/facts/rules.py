"""Whether a rewrite keeps each "never", "only" and "must", and turns no sentence around."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from tooltrust.servers.improve.facts.quantities import quantities
from tooltrust.servers.improve.facts.review import Difference
from tooltrust.servers.improve.facts.safety import is_known_kind
from tooltrust.servers.improve.facts.statements import Reading, Statement, content, stem, tokens

Kind: TypeAlias = Literal["ban", "denial", "contrast", "restriction", "requirement"]

_CLAUSE_END = re.compile(
    r"[;()]|\s[-—–]+\s|—|(?<!for):\s|,\s(?=(?:and |but |so )?(?:not|never|do|only|use|it|then)\b)"
    r"|\s(?=(?:but|(?:and|so) (?:it|do|does|never|must|only|can|will|requires)) )",
    re.I,
)
_CONDITION = re.compile(r"\b(?:if|when|whenever|whether|where|that|which|who)\b[^,]*\Z", re.I)
_WORDINGS: dict[Kind, str] = {
    "ban": r"never(?! \w+s\b)|(?:must|should|may) not|^\W*(?:\w+ )?do not|forbidden|prohibited"
    r"|^\W*avoid",
    "denial": r"(?:does|do|will|can|is|are) not(?! have to| need)|never|unsupported"
    r"|unable to|no longer",
    "contrast": r"not(?! only| just| limited| have to| need)"
    r"|no(?! more| less| fewer| need)|without|nothing",
    "restriction": r"(?<!not )(?<!-)only|(?<!not )(?:limited|restricted) to|exclusively",
    "requirement": r"must|requires|required (?:for|when|if|unless|with)|(?<!not )ha(?:s|ve) to"
    r"|also (?:deletes|removes|cancels|ends|resets)",
}
_CUES = [(kind, re.compile(rf"\b(?:{cue})\b", re.I)) for kind, cue in _WORDINGS.items()]
_ALERT = re.compile(r"\W*(?:warning|caution|danger)[:!] (.*\w.*)", re.I)
_NEGATIVE = re.compile(
    r"\b(?:not|no|never|nor|none|nothing|without|exclud\w+|except|omit\w*|skip\w*|ignor\w+|avoid\w*"
    r"|instead of|rather than|forbidden|prohibited|unsupported|unable|un\w+(?:ed|able)|non-\w+"
    r"|unless|reject\w*|refus\w+|fails?|leaves? out|(?:stays?|remains?|keeps?) \w+)\b",
    re.I,
)
_RESTRICTIVE = re.compile(
    r"\b(?:only|just|solely|exclusively|limited|restricted|confined|must|outside|unless|requires?)\b",
    re.I,
)
_OBLIGING = re.compile(r"\b(?:must|requir\w+|need\w*|ha(?:s|ve) to|always|first|only)\b", re.I)
_WEAK = re.compile(r"\b(?:may|optional(?:ly)?|can|could|might|ideally|preferably)\b", re.I)
_ROUTING = re.compile(
    r"^\W*(?:(?:do not|never|only) )?(?:use|call|choose|pick)(?: (?:this|it)(?: tool)?)?(?: only)?"
    r" (?:for|to|when|if)\b|\bnot (?:meant |intended )?for\b|\bconfuse",
    re.I,
)
_ABILITY = re.compile(
    r"\b(?:(?:un)?support|accept|works?\b|allow|available|exceed"
    r"|(?:for|to|by|only) (?:\w+ )?(?:users|accounts|customers|plans|owners?)\b)",
    re.I,
)
_GENERAL = frozenset(
    content("support work accept allow get run include requires required limited restricted valid")
) | frozenset(content("one operate available exclusively need parameter value able first ever"))
_PAIRS = """before/after ascending/descending include/exclude true/false public/private
    newest/oldest latest/oldest first/last inclusive/exclusive required/optional absolute/relative
    synchronous/asynchronous production/staging production/test read/write open/closed
    uppercase/lowercase visible/hidden encrypted/unencrypted allowed/forbidden local/remote
    highest/lowest largest/smallest keeps/deletes active/inactive permanent/temporary
    if/unless when/unless metric/imperial"""
_OPPOSITES = [(stem(first), stem(second)) for first, second in re.findall(r"(\w+)/(\w+)", _PAIRS)]
_SPECIFIC = re.compile(r"(?<=\s)[A-Z]\w+|\b[A-Z]{2,}\b|(?<!\w)[`'\"][^`'\"]+[`'\"]|\w+[_.]\w+")


class _Rule(NamedTuple):
    statement: Statement
    clause: str
    kind: Kind
    words: frozenset[str]


def compare_rules(old: Reading, new: Reading, names: Collection[str]) -> Iterator[Difference]:
    """`names` are the other tools. A sentence that names one guides the choice between tools."""
    yield from _reversals(old, new)
    for rule in _unmatched(old, new):
        is_soft = rule.kind == "contrast" or _is_guidance(rule, names)
        if is_soft:
            yield Difference(f"Can this go? {rule.statement}", False)
        else:
            yield Difference(f"It drops or changes a rule: {rule.statement}")
    for rule in _unmatched(new, old):
        if rule.kind == "denial" and (was := _affirmation_of(rule, old)):
            yield Difference(f"It reverses a statement: {was} became {rule.statement}")
        elif _only_explains(rule, old) or _is_guidance(rule, names):
            yield Difference(f"Is this true? {rule.statement}", False)
        else:
            yield Difference(f"It invents a rule: {rule.statement}")


def _only_explains(rule: _Rule, old: Reading) -> bool:
    """Whether a new rule says what the tool is for, or stresses what the old text said."""
    if _ROUTING.search(rule.clause):
        return True
    if rule.kind == "requirement":
        return 2 * len(rule.words & old.words) > len(rule.words)
    if rule.kind == "ban":
        return False
    is_named = rule.kind == "restriction" and _SPECIFIC.search(rule.clause)
    return rule.words <= old.words or not (_ABILITY.search(rule.clause) or is_named)


def _affirmation_of(rule: _Rule, reading: Reading) -> Statement | None:
    """The statement that says in so many words what the rule denies."""
    denied = content(_NEGATIVE.split(rule.clause, maxsplit=1)[-1])
    for statement in reading.near(rule.statement) if len(denied) > 1 else ():
        is_affirmative = not _NEGATIVE.search(statement.claim)
        if is_affirmative and f" {' '.join(denied)} " in f" {' '.join(content(statement.claim))} ":
            return statement
    return None


def _clauses(statement: Statement) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(statement.claim) if clause.strip()]


def _rules(statements: Sequence[Statement]) -> Iterator[_Rule]:
    for statement in statements:
        if (alert := _ALERT.match(statement.claim)) and not _is_judged_elsewhere(alert[1]):
            yield _Rule(statement, alert[1], "requirement", frozenset(content(alert[1])) - _GENERAL)
        for clause in _clauses(statement):
            cues = ((kind, match) for kind, cue in _CUES for match in cue.finditer(clause))
            firm = (cue for cue in cues if not _CONDITION.search(clause, 0, cue[1].start()))
            kind, match = next(firm, (None, None))
            if kind and match and not _is_judged_elsewhere(clause):
                words = frozenset(content(clause[match.end() :])) - _GENERAL
                words = words or frozenset(content(clause)) - _GENERAL
                if words:
                    yield _Rule(statement, clause, kind, words)


def _is_judged_elsewhere(clause: str) -> bool:
    """Whether the clause is a numeric limit, or little more than a warning of a known kind."""
    if any(quantity.bound for quantity in quantities(Statement(clause))):
        return True
    return is_known_kind(clause) and len(content(clause)) <= 6


def _unmatched(own: Reading, other: Reading) -> Iterator[_Rule]:
    for rule in _rules(own.changed):
        near = other.near(rule.statement)
        parameters = other.parameters_named_in(rule.statement)
        in_schema = frozenset().union(*(parameter.words for parameter in parameters))
        if rule.kind in ("requirement", "restriction") and rule.words <= in_schema:
            continue
        # A sentence that was there all along takes a rule over only if it has all its words.
        heirs = (s for s in near if s in other.changed or rule.words <= s.words | s.topic)
        if not any(_keeps(statement, rule) for statement in heirs):
            yield rule


def _keeps(statement: Statement, rule: _Rule) -> bool:
    """Whether the statement has the rule's force, and enough of its words."""
    words = statement.words | statement.topic
    shared, lost = rule.words & words, rule.words - words
    if 2 * len(shared) < min(len(rule.words), 5):
        return False
    specific = set(content(" ".join(_SPECIFIC.findall(rule.clause))))
    is_narrowed = rule.kind == "restriction" or _has_other_name(statement, rule)
    if lost & specific and not rule.clause.isupper() and is_narrowed:
        return False
    text = statement.claim
    if rule.kind == "requirement":
        return bool(_OBLIGING.search(text)) or not _WEAK.search(text)
    if rule.kind == "restriction":
        return bool(_RESTRICTIVE.search(text))
    if re.search(r"\b(?:without|unless|outside|until|other than)\b", rule.clause, re.I):
        return bool(_NEGATIVE.search(text) or _OBLIGING.search(text))
    clauses = (clause for clause in _clauses(statement) if shared & set(content(clause)))
    return any(map(_NEGATIVE.search, clauses))


def _has_other_name(statement: Statement, rule: _Rule) -> bool:
    return bool(set(content(" ".join(_SPECIFIC.findall(statement.claim)))) - rule.statement.words)


def _is_guidance(rule: _Rule, names: Collection[str]) -> bool:
    """Whether it sends some queries to another tool, which is what the queries test."""
    if rule.kind == "requirement" or re.search(r"\b(?:before|after|first)\b", rule.clause):
        return False
    return not set(re.findall(r"\w[\w.-]*\w", rule.statement.plain)).isdisjoint(names)


def _reversals(old: Reading, new: Reading) -> Iterator[Difference]:
    """Clauses that keep their words, but gain or lose a "not", or trade one for its opposite."""
    were, are = _all_clauses(old), _all_clauses(new)
    gone, added = were.keys() - are.keys(), are.keys() - were.keys()
    for was in filter(gone.__contains__, were):
        scored = [(_likeness(was[1], now[1]), now) for now in added if now[0] == was[0]]
        likeness, now = max(scored, key=lambda pair: (pair[0], pair[1][1]), default=(0, was))
        is_negated = likeness >= 0.7 and _is_negated(was[1], now[1])
        if is_negated or (likeness >= 0.5 and _has_opposite(was[1], now[1])):
            yield Difference(f"It reverses a statement: {were[was]} became {are[now]}")


def _all_clauses(reading: Reading) -> dict[tuple[str | None, str], Statement]:
    return {(s.field, clause): s for s in reading.changed for clause in _clauses(s)}


def _likeness(first: str, second: str) -> float:
    """The share of words in common, where opposites count as one word."""
    one, other = set(content(first)), set(content(second))
    swapped = sum(
        bool({a, b} & one and {a, b} & other) for a, b in _OPPOSITES if {a, b} <= one ^ other
    )
    return (len(one & other) + swapped) / (len(one | other) - swapped or 1)


def _is_negated(first: str, second: str) -> bool:
    """Whether they differ by a "not" alone, or one is negative and the other in no way."""
    plain = re.compile(r"\b(?:not(?! only| just)|never|no(?! more| less| fewer)|without)\b", re.I)
    bare = [content(plain.sub("", text)) for text in (first, second)]
    if bare[0] == bare[1] and len(plain.findall(first)) != len(plain.findall(second)):
        return ("only" in tokens(first)) == ("only" in tokens(second))  # "only if" is "not unless"
    for negative, other in ((first, second), (second, first)):
        is_rephrased = _RESTRICTIVE.search(other) and not _RESTRICTIVE.search(negative)
        if plain.search(negative) and not _NEGATIVE.search(other) and not is_rephrased:
            return not _has_opposite(first, second, either_way=True) and not any(
                quantity.bound for quantity in quantities(Statement(negative))
            )
    return False


def _has_opposite(first: str, second: str, either_way: bool = False) -> bool:
    """Whether a word gave way to its opposite, with no "not" to make up for it."""
    one, other = ([stem(word) for word in tokens(text)] for text in (first, second))
    is_made_up_for = ("not" in one) != ("not" in other) and not either_way
    for pair in _OPPOSITES:
        before, after = set(pair) & set(one), set(pair) & set(other)
        if len(before) == len(after) == 1 and before != after:
            return not is_made_up_for
    return False
