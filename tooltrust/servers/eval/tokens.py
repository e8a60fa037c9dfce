"""How many tokens a change adds to every prompt, for each tool."""

from typing import NamedTuple

from tooltrust.selection.catalog import Catalog, Member
from tooltrust.servers.check.tokens import text_tokens, tool_tokens
from tooltrust.servers.eval.results import TokenChange, TokenChanges


class _Size(NamedTuple):
    description: int = 0
    schema: int = 0


def token_changes(old: Catalog, new: Catalog) -> TokenChanges:
    totals, changes = [0, 0], []
    for key in (None, *{**new.members, **old.members}):
        if key is None:
            before, after = (_Size(text_tokens(side.instructions)) for side in (old, new))
        else:
            was, now = old.members.get(key), new.members.get(key)
            before = _size(was)
            after = before if now == was else _size(now)
        totals = [totals[0] + sum(before), totals[1] + sum(after)]
        if before != after:
            changes.append(
                TokenChange(
                    tool=key,
                    before=sum(before),
                    after=sum(after),
                    description=after.description - before.description,
                    parameters=after.schema - before.schema,
                )
            )
    changes.sort(key=lambda change: -abs(change.description) - abs(change.parameters))
    return TokenChanges(before=totals[0], after=totals[1], tools=changes)


def _size(member: Member | None) -> _Size:
    if member is None:
        return _Size()
    tool = member.tool
    if member.kind != "tool":
        return _Size(text_tokens(f"- {tool.name}: {tool.description}"))
    described = {"name": tool.name, "description": tool.description}
    without_schema = tool_tokens(described)
    whole = tool_tokens(described | {"inputSchema": tool.parameters})
    return _Size(without_schema, whole - without_schema)
