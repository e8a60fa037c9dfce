"""The change in tokens, as a sentence and as rows for a table."""

from tooltrust.reports.blocks import Section, Table, left_out
from tooltrust.reports.figures import count
from tooltrust.servers.eval.results import TokenChanges

HEADS = ("tool", "before", "after", "description", "schema")


def total(tokens: TokenChanges) -> str:
    difference = _signed(tokens.after - tokens.before)
    return f"about {count(tokens.before)} to {count(tokens.after)} ({difference})"


def rows(tokens: TokenChanges) -> list[list[str]]:
    return [
        [
            "(instructions)" if change.tool is None else change.tool,
            *map(count, (change.before, change.after)),
            *map(_signed, (change.description, change.parameters)),
        ]
        for change in tokens.tools
    ]


def section(tokens: TokenChanges, most: int) -> Section:
    table = Table([HEADS, *rows(tokens)[:most]], "<>>>>")
    more = left_out(len(tokens.tools) - most, "tools")
    return Section(f"Tokens in each prompt, from {total(tokens)}:", [table, more])


def in_brief(tokens: TokenChanges, most: int = 3) -> str:
    """The total, and the largest changes of single tools."""
    changes = [
        f"{name} (description {description}, schema {schema})"
        for name, _, _, description, schema in rows(tokens)[:most]
    ]
    if more := len(tokens.tools[most:]):
        changes.append(f"{more:,} more")
    return f"Tokens go from {total(tokens)}: {', '.join(changes)}."


def _signed(number: int) -> str:
    return f"{number:+,}" if number else "0"
