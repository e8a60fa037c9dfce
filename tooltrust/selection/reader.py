"""The one reader of cases and queries. A slip is an error with its line, never a wrong score.

A case defines its own tool, and a query names tools of a catalogue. `fields` has the names that a
line may use, and `forms` rewrites other projects' cases in them.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tooltrust.bfcl_data.cases import CaseSet, bfcl_set, case_set
from tooltrust.bfcl_data.matchers import check_matchers
from tooltrust.bfcl_data.values import shown
from tooltrust.core.errors import InputError, UnfinishedError, first_few
from tooltrust.core.files.records import Record, read_records
from tooltrust.core.files.text import RecordError
from tooltrust.core.options import path_of
from tooltrust.core.repeats import count_once, repeats_note
from tooltrust.core.types import AGENT_PREFIX, Case, Step
from tooltrust.selection.fields import WRAPPERS, Line, field_of, unused_note
from tooltrust.selection.forms import Entry, entries_of
from tooltrust.selection.messages import conversation_key, read_messages, result_text
from tooltrust.selection.names import ToolNames, unknown_error

ARGUMENTS = ("accepted", "arguments")
CASE_FIELDS = ("id", "query", "messages", "tool", *ARGUMENTS)
QUERY_FIELDS = (
    "query",
    "messages",
    "system",
    "tool",
    "forbidden",
    "should_trigger",
    "server",
    "by",
)
"""What every study reads of a query."""
GRADED_FIELDS = (*QUERY_FIELDS, *ARGUMENTS, "steps", "required")
"""What a study reads that grades whole calls. Give its cases to `labels.checked_labels`."""

_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)
_LABELS = ("tool", "forbidden", "steps", "expected_tools", "calls")
_COLUMNS = ("tool|forbidden|steps|expected_tools|should_trigger", "query|messages")
_OFTEN_MISSPELT = ("accepted", "arguments", "forbidden", "required", "should_trigger")
_NO_TOOL = ("none", "null", "no tool", "(none)", "-")
_LIKE_TOOL = re.compile("tool|^to+l|skill|agent|expect|label|answer|correct|right|target|gold")
_SEPARATOR = re.compile(r"[|;,]")
_FORMS = (
    'each line needs a "query" as text, and a "tool" (a name, a list of names, or null) or'
    ' "forbidden" (names).'
)


class _Query(NamedTuple):
    """A line of a file of queries. Its case still names tools as they were typed."""

    line: Line
    case: Case
    server: str | None


def load_cases(spec: str, bfcl: Path | None = None) -> CaseSet:
    """Load "bfcl" or a user's file. `bfcl` is a wheel or folder to read in place of a download."""
    if spec.lower() == "bfcl":
        return bfcl_set(bfcl.expanduser() if bfcl else None)
    if bfcl:
        raise InputError("--bfcl-data goes with --cases bfcl only. Leave one of the two out.")
    path = path_of(spec)
    cases, notes = read_cases(path)
    return case_set(cases, path.name, notes)


def read_cases(path: Path) -> tuple[list[Case], list[str]]:
    """The cases of a file whose lines each define their tool, and notes on the file."""
    from tooltrust.selection import definitions  # jsonschema is slow to import

    records = read_records(
        path, "cases", ("query|prompt|messages", "tool|name"), definitions.column
    )
    cases: dict[str, Case] = {}
    unused: list[str] = []
    for number, record in enumerate(records, 1):
        with _naming_line(record):
            if {"question", "function"} <= record.fields.keys():
                raise RecordError("this is a row of BFCL's data. Give its folder with --bfcl-data.")
            line = Line(definitions.with_tool_gathered(record), CASE_FIELDS)
            line.refuse_misspelt(("query", "messages", "tool", "accepted"))
            tool, unused_in_tool = definitions.read_tool(line.get("tool"))
            case = _case(line, _id(line, number), (tool.name,))
            definitions.check_accepted(case.accepted or {}, tool.parameters)
            if first := cases.get(case.id):
                raise RecordError(
                    f"the id {case.id!r} is already used on line {first.line}. Rename one."
                )
        cases[case.id] = replace(case, tools=(tool,), rules="schema")
        unused += [*line.unused, *unused_in_tool]
    return list(cases.values()), [*unused_note("cases", unused), *_gaps([*cases.values()])]


def read_queries(
    path: Path, names: ToolNames, strict: bool = True, fields: Collection[str] = QUERY_FIELDS
) -> tuple[list[Case], list[str]]:
    """The distinct queries of a file, labelled with keys, and notes on the file.

    A query on several lines accepts the tools of each. Unless `strict`, a line that names an
    unknown tool is left out, if it is not required.
    A note names whatever is not among the `fields`.
    """
    queries = _read_queries(path, names, fields)
    cases: dict[Hashable, Case] = {}
    repeats, differing, shared = [], [], set[str]()
    known, unknown = _resolved(queries, names)
    if unknown and strict:
        advice = "Correct the names, or add --skip-unknown to leave those queries out."
        raise unknown_error(path, unknown, advice)
    if unknown and not known:
        raise unknown_error(path, unknown, "No query is left.")
    if required := _resolved([query for query in queries if query.case.required], names)[1]:
        raise unknown_error(path, required, "A required query is never left out.")
    for (line, typed, _), meanings in known:
        shared.update(name for name, keys in meanings.items() if len(keys) > 1)
        case = _with_keys(typed, meanings)
        if first := cases.get(wording := conversation_key(case.messages)):
            repeats.append((case.id, first.id))
        if first and first.rules == case.rules == "labels":
            cases[wording] = _agreed(first, case)
            if (first.expected, first.forbidden) != (case.expected, case.forbidden):
                differing.append(case.id)
            continue
        with _naming_line(line.record):
            cases[wording] = _merged(first or case, case)
    notes = unused_note("queries", (key for query in queries for key in query.line.unused))
    notes += repeats_note("queries", len(queries), repeats)
    if differing:
        notes.append(
            f"These repeat an earlier query with other calls: {first_few(differing)}. Either's"
            " arguments are right for the same tool, and otherwise the earlier calls are."
        )
    if unknown:
        notes.append(
            f"Left out {len(queries) - len(known):,} of {len(queries):,} queries, which name no"
            f" tool of the catalogue. {unknown_error(path, unknown)}".replace("\n", " ")
        )
    if shared:
        notes.append(
            f"Several servers have {', '.join(sorted(shared)[:5])}, and a query that names it"
            " accepts any of them. To mean one, write SERVER/NAME."
        )
    return list(cases.values()), notes


def read_own_queries(
    path: Path, names: ToolNames, strict: bool = True
) -> tuple[dict[str, list[Case]], list[str]]:
    """Each tool's distinct queries by its key, for a study that tests one tool at a time.

    Only a line that names one right tool is used. Unless `strict`, one for an unknown tool is
    passed over. Also gives notes on the file.
    """
    queries = _read_queries(path, names, QUERY_FIELDS)
    usable = [query for query in queries if len(query.case.right or ()) == 1]
    cases: list[Case] = []
    unused, notes = [], []
    for line, case, _ in usable:
        unused += [*line.unused, "forbidden"] if case.forbidden else line.unused
    known, unknown = _resolved(
        [query._replace(case=replace(query.case, forbidden=())) for query in usable], names
    )
    if unknown and strict:
        raise unknown_error(path, unknown)
    for (_, case, _), meanings in known:
        cases += [replace(case, right=(key,)) for key in meanings[case.cluster]]
    if left_out := len(queries) - len(usable):
        notes.append(
            f"Queries with no right tool, or several, are left out ({left_out:,})."
            " `tooltrust eval` uses them."
        )
    kept, repeats = count_once(cases, lambda case: [(case.right, conversation_key(case.messages))])
    notes += unused_note("queries", unused)
    notes += repeats_note("queries", len(cases), [(again.id, first.id) for again, first in repeats])
    by_key = defaultdict(list)
    for case in kept:
        by_key[case.cluster].append(case)
    return dict(by_key), notes


def _resolved(
    queries: Sequence[_Query], names: ToolNames
) -> tuple[list[tuple[_Query, dict[str, list[str]]]], dict[str, list[int]]]:
    """The queries whose labels all name tools, with each name's keys, and each problem's lines."""
    known, unknown = [], defaultdict(list)
    for query in queries:
        labels, meanings = dict.fromkeys(_labels(query.case)), {}
        for name in labels:
            try:
                meanings[name] = names.keys(name, query.server)
            except RecordError as error:
                unknown[str(error)].append(query.case.line)
        if len(meanings) == len(labels):
            known.append((query, meanings))
    return known, unknown


@contextmanager
def _naming_line(record: Record) -> Iterator[None]:
    try:
        yield
    except (RecordError, UnfinishedError) as error:
        raise record.error(error) from None
    except RecursionError:
        raise record.error("this case is nested too deeply.") from None


def _case(line: Line, case_id: str, right: tuple[str, ...] | None) -> Case:
    messages = read_messages(line.get("query"), line.get("messages"), line.get("system"))
    return Case(case_id, messages, right, accepted=_accepted(line), line=line.record.line)


def _id(line: Line, number: int) -> str:
    if (value := line.get("id")) is None:
        return f"case-{number}"
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise RecordError(f"a case's id must be text or a whole number, not {shown(value)}.")
    return str(value).strip()


def _accepted(line: Line) -> dict[str, list[Any]] | None:
    """The right values of each parameter: several in `accepted`, or one in `arguments`."""
    accepted, arguments = line.get("accepted"), line.get("arguments")
    if not isinstance(arguments, dict | None):
        raise RecordError("""'arguments' must be an object such as {"city": "Paris"}.""")
    if not isinstance(accepted, dict | None):
        raise RecordError("""'accepted' must be an object such as {"city": ["Paris"]}.""")
    for name, values in (accepted or {}).items():
        if name in (arguments or {}):
            raise RecordError(f"both 'accepted' and 'arguments' name {name!r}. Keep one.")
        if not isinstance(values, list):
            raise RecordError(
                f"'accepted' needs a list of right values for {name!r}: write [{shown(values)}]."
            )
        if not values:
            raise RecordError(
                f"""'accepted' has no value for {name!r}. Write [""] if it must be left out."""
            )
    check_matchers([*(accepted or {}).values(), *(arguments or {}).values()])
    if arguments is None:
        return accepted
    return {name: [value] for name, value in arguments.items()} | (accepted or {})


def _gaps(cases: Sequence[Case]) -> Iterator[str]:
    if bare := [case.id for case in cases if not case.tool.description.strip()]:
        yield f"The tool has no description in these cases: {shown(bare)}."
    if unkeyed := sum(case.accepted is None for case in cases):
        yield (
            f"No accepted values are given for {unkeyed} of {len(cases)} cases; "
            "there, any call that fits the schema is right."
        )


def _read_queries(path: Path, names: ToolNames, fields: Collection[str]) -> list[_Query]:
    records = read_records(path, "queries", _COLUMNS, field_of, WRAPPERS)
    columns = {key for record in records if record.is_row for key in record.fields}
    has_tool_column = bool(columns & {"tool", "expected_tools"})
    queries = []
    for record in records:
        with _naming_line(record):
            if not has_tool_column:
                record = _with_subject(record, names, "should_trigger" in columns)
            for entry in entries_of(record):
                line = Line(_for_fields(entry, fields), fields)
                line.refuse_misspelt(name for name in _OFTEN_MISSPELT if name in fields)
                if not (has_tool_column or "tool" in line):
                    _refuse_misnamed_label(line, names)
                case = _query(line, entry.id, names)
                if entry.rules:
                    any_order = entry.any_order and bool(case.steps)
                    case = replace(case, rules=entry.rules, any_order=any_order)
                server = line.get("server")
                queries.append(_Query(line, case, None if server is None else str(server)))
    return queries


def _with_subject(record: Record, names: ToolNames, is_trigger_table: bool) -> Record:
    """A line of skill-creator's, which names no skill, with the one that its file is about."""
    line = Line(record, ("should_trigger", *_LABELS))
    if any(name in line for name in _LABELS) or not (is_trigger_table or "should_trigger" in line):
        return record
    if _truth(line, "should_trigger") is None:
        raise RecordError("'should_trigger' is empty. Write true or false.")
    _refuse_misnamed_label(line, names)
    if not (subject := names.subject_of(record.path)):
        raise RecordError(
            "'should_trigger' does not say which skill it is about. Add \"skill\" to each line,"
            " keep the file in the skill's folder, or give that skill alone and the rest with"
            " --beside."
        )
    return replace(record, fields=record.fields | {"skill": subject})


def _for_fields(entry: Entry, fields: Collection[str]) -> Record:
    """The entry's record. A study that plays no steps gets the tools that may be called first."""
    line = Line(entry.record, ("steps", "tool"))
    steps = None if "steps" in fields or "tool" in line else line.get("steps")
    if not (steps and isinstance(steps, list) and all(isinstance(step, dict) for step in steps)):
        return entry.record
    first = [step.get("tool") for step in steps] if entry.any_order else steps[0].get("tool")
    return replace(entry.record, fields=entry.record.fields | {"tool": first})


def _refuse_misnamed_label(line: Line, names: ToolNames) -> None:
    """Refuse a right tool under another key, since the line would seem to want no call."""
    for key in line.unused:
        parts = _SEPARATOR.split(str(line.record.fields[key]))
        if _LIKE_TOOL.search(field_of(key)) and any(p.strip(" []'\"") in names for p in parts):
            raise RecordError(f"there is no field {field_of(key)!r}. Did you mean 'tool'?")


def _query(line: Line, case_id: str, names: ToolNames) -> Case:
    if line.get("query") is None and line.get("messages") is None:
        raise RecordError(f"the query is missing: {_FORMS}")
    first, later = _steps(line, names)
    right, forbidden = _names(first, "tool", names), _names(line, "forbidden", names)
    if not (right or forbidden or line.record.is_row or "tool" in first):
        raise RecordError(_FORMS)
    any_will_do = bool(forbidden) and "tool" not in first
    if not _should_trigger(line, right) and right:
        forbidden, any_will_do = tuple(dict.fromkeys((*right, *forbidden))), True
    case = _case(line, case_id, None if any_will_do else right)
    *history, last = case.messages
    return replace(
        case,
        messages=(*history, replace(last, content=last.content.strip())),
        forbidden=forbidden,
        accepted=_accepted(first),
        steps=later,
        by_model=line.get("by") == "model",
        required=bool(_truth(line, "required")),
    )


def _steps(line: Line, names: ToolNames) -> tuple[Line, tuple[Step, ...]]:
    """The line that labels the first call, and the steps after it."""
    if (given := line.get("steps")) is None:
        return line, ()
    if not (given and isinstance(given, list) and all(isinstance(step, dict) for step in given)):
        raise RecordError("""'steps' must be a list such as [{"tool": "find", "result": "7"}].""")
    if any(line.get(name) is not None for name in ("tool", *ARGUMENTS)):
        raise RecordError("with 'steps', give each tool and its arguments in its own step.")
    records = (replace(line.record, fields=step, is_row=False) for step in given)
    steps = [Line(record, ("tool", "result", *ARGUMENTS)) for record in records]
    for step in steps:
        step.refuse_misspelt(("accepted", "arguments", "result"))
        if not _names(step, "tool", names):
            raise RecordError("each of the 'steps' needs a 'tool'.")
        if gate := next((k for k in step.unused if field_of(k) in ("forbidden", "required")), None):
            raise RecordError(f"{gate!r} holds for the whole query. Move it out of the step.")
        line.unused += step.unused
    results = ("" if step.get("result") is None else step.get("result") for step in steps)
    return steps[0], tuple(
        Step(result_text(result), _names(step, "tool", names), _accepted(step))
        for result, step in zip(results, steps[1:], strict=False)
    )


def _truth(line: Line, field: str) -> bool | None:
    if (value := line.get(field)) is None:
        return None
    if (truth := _TRUTH.get(str(value).strip().casefold())) is None:
        raise RecordError(f"{line.keys[field]!r} must be true or false, not {str(value)[:60]!r}.")
    return truth


def _should_trigger(line: Line, named: tuple[str, ...]) -> bool:
    """Whether the line wants the tools that it names. Otherwise it forbids them."""
    if (wanted := _truth(line, "should_trigger")) is None:
        return True
    key = line.keys["should_trigger"]
    if "tool" in map(field_of, line.unused) or (wanted and not named):
        raise RecordError(f'with {key!r}, name what it is about in one field, "skill" or "tool".')
    return wanted


def _names(line: Line, field: str, known: ToolNames) -> tuple[str, ...]:
    """The names in a field. A text holds several, unless it is the name of a tool."""
    value = line.get(field)
    if isinstance(value, str) and value not in known:
        parts = [] if value.strip().casefold() in _NO_TOOL else _SEPARATOR.split(value)
        value = [part.strip() for part in parts if part.strip()]
    given = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in given):
        raise RecordError(_FORMS)
    if line.keys.get(field, "").strip().casefold() == "agent":
        given = [AGENT_PREFIX + name if AGENT_PREFIX + name in known else name for name in given]
    return tuple(dict.fromkeys(given))


def _labels(case: Case) -> list[str]:
    later = (name for step in case.steps for name in step.right)
    return [*(case.right or ()), *case.forbidden, *later]


def _with_keys(case: Case, meanings: dict[str, list[str]]) -> Case:
    def keys(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(key for name in names for key in meanings[name])

    return replace(
        case,
        right=case.right and keys(case.right),
        forbidden=keys(case.forbidden),
        steps=tuple(replace(step, right=keys(step.right)) for step in case.steps),
    )


def _agreed(first: Case, again: Case) -> Case:
    """One query for two of another project's, or of a log, which may well disagree."""
    first = replace(first, required=first.required or again.required)
    if first.right != again.right or first.steps or again.steps:
        return first
    if first.accepted is None or again.accepted is None:
        return replace(first, accepted=None)
    accepted = {
        name: [*labels, *(label for label in again.accepted[name] if label not in labels)]
        for name, labels in first.accepted.items()
        if name in again.accepted
    }
    return replace(first, accepted=accepted)


def _merged(first: Case, again: Case) -> Case:
    """A query that accepts the tools of both lines. A drafted line gives way to an earlier one."""
    labels = [right for right in (first.right, again.right) if right is not None]
    right = tuple(dict.fromkeys(key for keys in labels for key in keys)) if labels else None
    forbidden = tuple(dict.fromkeys((*first.forbidden, *again.forbidden)))
    if (right and not all(labels)) or set(right or ()) & set(forbidden):
        if again.by_model and first is not again:
            return first
        other = "" if first is again else f"line {first.line} has the same query, and "
        raise RecordError(f"{other}a call is labelled both right and wrong. Keep one label.")
    detailed = [case for case in (first, again) if case.has_labels or case.steps]
    if any(case.right != right or case.expected != detailed[0].expected for case in detailed):
        raise RecordError(
            f"line {first.line} has the same query, with other tools, arguments or steps. Keep one"
            " line, and list several right values under 'accepted'."
        )
    kept, required = (detailed or [first])[0], first.required or again.required
    return replace(
        kept, id=first.id, line=first.line, right=right, forbidden=forbidden, required=required
    )
