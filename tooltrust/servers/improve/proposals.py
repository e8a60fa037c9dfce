"""Read the candidates that a person, a coding agent or the rewriter wrote."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tooltrust.core.errors import nearest
from tooltrust.core.files.records import Record, read_records
from tooltrust.core.files.text import RecordError
from tooltrust.core.types import Json, Reply
from tooltrust.perturbations.rewriter import RewriteError, refuses, reply_text
from tooltrust.selection.catalog import Member
from tooltrust.selection.names import ToolNames
from tooltrust.servers.improve.candidates import Candidate, parameter_paths

FORM = '{"tool": "track", "description": "...", "parameters": {"id": "..."}}'
_FIELDS = ("tool", "description", "parameters", "server", "brief")
_OF_A_DEFINITION = ("name", "inputschema", "input_schema", "type", "enum", "required", "default")
_REMARK = re.compile(
    r"\n\s*\n[*#_ ]*(?:I(?:['’]ve| have| added| kept) "
    r"|(?:this|(?:this|the) (?:new|revised)) (?:version|rewrite|description|wording) (?:now )?"
    r"(?:uses|adds|keeps|names|makes|clarifies|mentions|includes|covers|avoids|ensures|is clearer)"
    r"|(?:explanation|rationale|reasoning|(?:key )?changes(?: made)?)[* ]*:)",
    re.IGNORECASE,
)
"""What a chat model says about its rewrite, in the paragraphs after it."""


def read_proposals(
    path: Path, names: ToolNames, members: Mapping[str, Member], briefs: Collection[str]
) -> tuple[list[Candidate], list[str]]:
    """The file's candidates, and notes on it. `members` has every tool, with its whole text.

    Lines for one tool are joined if they change different texts. Otherwise they compete. A line
    that names its brief must name one of these `briefs`.
    """
    records = read_records(path, "proposals", ("tool", "description|parameters"))
    proposed: dict[str, list[dict[str | None, str]]] = {}
    unused: dict[str, None] = {}
    for record in records:
        try:
            fields = _fields(record)
            member = _member(fields, names, members)
            texts = _texts(fields, member)
            if fields.get("brief") and str(fields["brief"]).strip() not in briefs:
                raise RecordError(
                    "this was written from a brief with another split, so its writer may have seen"
                    " the held-out queries. Give --out the folder of that brief."
                )
        except RecordError as error:
            raise record.error(error) from None
        unused |= dict.fromkeys(name for name in fields if name not in _FIELDS)
        earlier = proposed.setdefault(member.key, [])
        if len(earlier) == 1 and earlier[0].keys().isdisjoint(texts):
            earlier[0] |= texts
        elif texts not in earlier:
            earlier.append(texts)
    candidates = [Candidate.of(members[key], texts) for key in proposed for texts in proposed[key]]
    note = f"These fields of the proposals are not used: {', '.join(map(repr, unused))}."
    return candidates, [note] if unused else []


def read_rewrite(member: Member, reply: Reply) -> Candidate:
    """The rewriter's reply: a description, or a proposal as JSON. Raises RewriteError."""
    text = reply_text(reply)
    if (remark := _REMARK.search(text)) and not _REMARK.search(member.tool.description):
        text = reply_text(replace(reply, text=text[: remark.start()]))
    if text != text.encode(errors="replace").decode():
        raise RewriteError("the rewrite is not valid Unicode")
    for fields in _objects(text):
        try:
            return Candidate.of(member, _texts(fields, member))
        except RecordError as error:
            raise RewriteError(str(error).rstrip(".")) from None
    if text.startswith(("{", "[")) or '"description"' in text:
        raise RewriteError("the reply holds JSON that cannot be read")
    if refuses(text):
        raise RewriteError("the rewriter refused")
    return Candidate.of(member, {None: text})


def _objects(text: str) -> Iterator[Json]:
    """The proposal in a reply, which may have a sentence around it."""
    with suppress(ValueError, RecursionError):
        value = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
        json.dumps(value, ensure_ascii=False).encode()  # it may have spelled half a character
        if value.keys() & {"description", "parameters"}:
            yield value


def _fields(record: Record) -> Json:
    fields = {key.strip().casefold(): value for key, value in record.fields.items()}
    for key in fields.keys() - _FIELDS:
        if key in _OF_A_DEFINITION:
            raise RecordError(f"a proposal changes only texts, and has no {key!r}. Write {FORM}.")
        if hint := nearest(key, (field for field in _FIELDS if field not in fields)):
            raise RecordError(f"there is no field {key!r}.{hint}")
    if record.is_row:  # an empty cell is a text that is left alone
        fields = {key: value for key, value in fields.items() if value}
        fields["parameters"] = record.nested("parameters") or None
    return fields


def _member(fields: Json, names: ToolNames, members: Mapping[str, Member]) -> Member:
    name, server = fields.get("tool"), fields.get("server")
    if not isinstance(name, str):
        raise RecordError(f'a proposal needs a "tool", as in {FORM}.')
    key, *others = names.keys(name.strip(), None if server is None else str(server))
    if others:
        raise RecordError(f"several servers have {name!r}. Write SERVER/NAME, such as {key!r}.")
    if key not in members:
        raise RecordError(f"{name!r} is not offered to a model, so it cannot be tested.")
    return members[key]


def _texts(fields: Json, member: Member) -> dict[str | None, str]:
    description, parameters = fields.get("description"), fields.get("parameters")
    if description is None and parameters is None:
        raise RecordError(f'a proposal needs a "description" or "parameters", as in {FORM}.')
    if not isinstance(description, str | None):
        raise RecordError('"description" must be text.')
    if not isinstance(parameters, dict | None):
        raise RecordError('"parameters" must map names to their new descriptions.')
    known = parameter_paths(member.tool.parameters)
    for name, text in (parameters or {}).items():
        if name not in known:
            raise RecordError(
                f"{member.key} has no parameter {name!r}, and names never change."
                + nearest(name, known)
            )
        if not isinstance(text, str):
            raise RecordError(f"give {name!r} its new description as text. Types never change.")
    return ({} if description is None else {None: description}) | (parameters or {})
