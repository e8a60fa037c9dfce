"""The one reader of cases and queries. A slip is an error with its line, never a wrong score.

A case defines its own tool, and a query names tools of a catalogue. `fields` has the names that a
line may use.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tooltrust.bfcl_data.cases import CaseSet, bfcl_set, case_set
from tooltrust.bfcl_data.matchers import check_matchers
from tooltrust.bfcl_data.values import shown
from tooltrust.core.errors import InputError, UnfinishedError, nearest
from tooltrust.core.files.records import Record, read_records
from tooltrust.core.files.text import RecordError
from tooltrust.core.repeats import count_once, repeats_note
from tooltrust.core.types import AGENT_PREFIX, Case, Step
from tooltrust.selection.fields import Line, field_of, unused_note
from tooltrust.selection.messages import conversation_key, read_messages, result_text

ARGUMENTS = ("accepted", "arguments")
CASE_FIELDS = ("id", "query", "messages", "tool", *ARGUMENTS)
QUERY_FIELDS = ("query", "messages", "tool", "forbidden", "should_trigger", "server", "by")
"""What every study reads of a query."""
GRADED_FIELDS = (*QUERY_FIELDS, *ARGUMENTS, "steps", "required")
"""What a study reads that grades whole calls. Give its cases to `labels.checked_labels`."""

_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)
_OFTEN_MISSPELT = ("accepted", "arguments", "forbidden", "required", "should_trigger")
_NO_TOOL = ("none", "null", "no tool", "(none)", "-")
_LIKE_TOOL = re.compile("tool|^to+l|skill|agent|expect|label|answer|correct|right|target|gold")
_SEPARATOR = re.compile(r"[|;,]")
_FORMS = (
    'each line needs a "query" as text, and a "tool" (a name, a list of names, or null) or'
    ' "forbidden" (names).'
)


class Named(Protocol):
    """A tool as a query can name it, such as a member of a catalogue."""

    @property
    def key(self) -> str: ...
    @property
    def server(self) -> str: ...
    @property
    def name(self) -> str: ...


class ToolNames:
    """What each name in a file of queries means: a tool's key, its NAME, or SERVER/NAME.

    `aliases` pairs further names with one of those. A bare name means a tool of the servers in
    `beside` only if no other server has it.
    """

    def __init__(
        self,
        tools: Iterable[Named],
        beside: Collection[str] = (),
        aliases: Iterable[tuple[str, str]] = (),
    ) -> None:
        self._beside = beside
        self._servers: dict[str, dict[str, str]] = defaultdict(dict)  # by name, then by key
        for tool in tools:
            for name in (tool.key, tool.name, f"{tool.server}/{tool.name}"):
                self._servers[name].setdefault(tool.key, tool.server)
        for alias, name in aliases:
            self._servers[alias] |= self._servers.get(name, {})

    def __contains__(self, name: str) -> bool:
        return name in self._servers

    def keys(self, name: str, server: str | None) -> list[str]:
        """The tools that a name means, on one server or on any. Raises RecordError for none."""
        servers = self._servers.get(name, {})
        if not (keys := [key for key in servers if server in (None, servers[key])]):
            where = f" on the server {server!r}" if server else ""
            hint = (
                nearest(str(server), servers.values()) if servers else nearest(name, self._servers)
            )
            raise RecordError(f"there is no tool {name!r}{where}.{hint}")
        return [key for key in keys if servers[key] not in self._beside] or keys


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
    path = Path(spec).expanduser()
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
    unknown tool is left out. A note names whatever is not among the `fields`.
    """
    queries = _read_queries(path, names, fields)
    cases: dict[Hashable, Case] = {}
    repeats, unknown, shared = [], [], set[str]()
    for line, typed, server in queries:
        try:
            meanings = {name: names.keys(name, server) for name in _labels(typed)}
        except RecordError as error:
            if strict:
                raise line.record.error(error) from None
            unknown.append(line.record.error(error))
            continue
        shared.update(name for name, keys in meanings.items() if len(keys) > 1)
        case = _with_keys(typed, meanings)
        if first := cases.get(wording := conversation_key(case.messages)):
            repeats.append((case.id, first.id))
        with _naming_line(line.record):
            cases[wording] = _merged(first or case, case)
    notes = unused_note("queries", (key for query in queries for key in query.line.unused))
    notes += repeats_note("queries", len(queries), repeats)
    if unknown:
        notes.append(f"Left out {len(unknown):,} of the drafted lines. {unknown[0]}")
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
    cases, unused, notes = [], [], []
    for line, case, server in usable:
        unused += [*line.unused, "forbidden"] if case.forbidden else line.unused
        try:
            keys = names.keys(case.cluster, server)
        except RecordError as error:
            if strict:
                raise line.record.error(error) from None
            continue
        cases += [replace(case, right=(key,), forbidden=()) for key in keys]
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


@contextmanager
def _naming_line(record: Record) -> Iterator[None]:
    try:
        yield
    except (RecordError, UnfinishedError) as error:
        raise record.error(error) from None
    except RecursionError:
        raise record.error("this case is nested too deeply.") from None


def _case(line: Line, case_id: str, right: tuple[str, ...] | None) -> Case:
    messages = read_messages(line.get("query"), line.get("messages"))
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
    labels = "|".join(name for name in ("tool", "forbidden", "steps") if name in fields)
    records = read_records(path, "queries", (labels, "query|messages"), field_of)
    has_tool_column = any(record.is_row and "tool" in record.fields for record in records)
    queries = []
    for record in records:
        with _naming_line(record):
            line = Line(record, fields)
            line.refuse_misspelt(name for name in _OFTEN_MISSPELT if name in fields)
            if not (has_tool_column or "tool" in line):
                _refuse_misnamed_label(line, names)
            server = line.get("server")
            queries.append(
                _Query(line, _query(line, names), None if server is None else str(server))
            )
    return queries


def _refuse_misnamed_label(line: Line, names: ToolNames) -> None:
    """Refuse a right tool under another key, since the line would seem to want no call."""
    for key in line.unused:
        parts = _SEPARATOR.split(str(line.record.fields[key]))
        if _LIKE_TOOL.search(field_of(key)) and any(p.strip(" []'\"") in names for p in parts):
            raise RecordError(f"there is no field {field_of(key)!r}. Did you mean 'tool'?")


def _query(line: Line, names: ToolNames) -> Case:
    if line.get("query") is None and line.get("messages") is None:
        raise RecordError(_FORMS)
    first, later = _steps(line, names)
    right, forbidden = _names(first, "tool", names), _names(line, "forbidden", names)
    if not (right or forbidden or line.record.is_row or "tool" in first):
        raise RecordError(_FORMS)
    any_will_do = bool(forbidden) and "tool" not in first
    if not _should_trigger(line, right) and right:
        forbidden, any_will_do = tuple(dict.fromkeys((*right, *forbidden))), True
    case = _case(line, f"line {line.record.line}", None if any_will_do else right)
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
