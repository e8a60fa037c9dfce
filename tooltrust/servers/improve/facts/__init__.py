"""Whether a rewrite keeps a tool's facts, and whether it quotes held-out queries.

The comparison is by rules, for English and for digits in any language. It cannot know whether a
new sentence is true, so it lists such sentences for a person.
"""

from collections.abc import Collection, Iterator

from tooltrust.core.types import Tool
from tooltrust.servers.improve.facts.defaults import compare_defaults
from tooltrust.servers.improve.facts.numbers import compare_numbers
from tooltrust.servers.improve.facts.quotes import quoted_queries
from tooltrust.servers.improve.facts.review import Difference, FactReview
from tooltrust.servers.improve.facts.rules import compare_rules
from tooltrust.servers.improve.facts.safety import compare_safety
from tooltrust.servers.improve.facts.small_edits import compare_small_edits
from tooltrust.servers.improve.facts.statements import Reading, Statement
from tooltrust.servers.improve.facts.values import compare_values

__all__ = ["FactReview", "quoted_queries", "review_facts"]


def review_facts(
    before: Tool, after: Tool, *, names: Collection[str] = (), context: str = ""
) -> FactReview:
    """Compare the descriptions of a tool and its parameters with their rewrites.

    A fact is neither lost nor invented if the schema or the `context` states it, or if it only
    moves between the tool's description and its parameter's.

    Args:
        before: The tool as it is.
        after: The same tool with the new texts.
        names: The catalogue's tools. A sentence that sends queries to one is not a safety rule.
        context: What the model is told anyway, such as the server's instructions.
    """
    old, new = Reading(before, context), Reading(after, context)
    old.compared_with(new)
    new.compared_with(old)
    differences = [
        *compare_numbers(old, new),
        *compare_defaults(old, new),
        *compare_values(old, new),
        *compare_safety(old, new),
        *compare_rules(old, new, set(names) - {before.name}),
    ]
    if not any(difference.is_certain for difference in differences):
        differences += compare_small_edits(old, new)
    for question, own, other in (("Is this true?", new, old), ("Can this go?", old, new)):
        for statement in _unshared(own, other):
            if not any(str(statement) in difference.message for difference in differences):
                differences.append(Difference(f"{question} {statement}", False))
    return FactReview(
        tuple(dict.fromkeys(d.message for d in differences if d.is_certain)),
        tuple(dict.fromkeys(d.message for d in differences if not d.is_certain)),
    )


def _unshared(own: Reading, other: Reading) -> Iterator[Statement]:
    """The statements, examples aside, with a word that the other side does not have."""
    return (s for s in own.changed if not s.is_example and s.words - other.words)
