"""Writes the pages of the reference from the code: `python docs/reference/generate.py`."""

import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import typer
import yaml

from tooltrust.cli.commands import app
from tooltrust.cli.config import ConfiguredCommand
from tooltrust.cli.help import examples, record, sections, summary
from tooltrust.core.types import CAUSES, Json
from tooltrust.reports import schemas
from tooltrust.reports.blocks import fenced, prose
from tooltrust.runner.forecast import Forecast
from tooltrust.servers.check.rules import RULES, Rule

FOLDER = Path(__file__).parent
RUN_FILES, RULE_EXAMPLES = (
    yaml.safe_load((FOLDER / name).read_text(encoding="utf-8"))
    for name in ("run_files.yaml", "rule_examples.yaml")
)
STUDIES = {
    "Audit": "results.schema.json",
    "Choice": "choice.schema.json",
    "Check": "check/results.schema.json",
    "Eval": "eval/results.schema.json",
    "Rivals": "rivals/results.schema.json",
    "Improve": "improve/results.schema.json",
    "Necessity": "necessity/results.schema.json",
    "Utility": "utility/results.schema.json",
}


def escaped(text: str) -> str:
    """One line of Markdown. Only flags, and what stands between backticks, become code."""
    parts = re.split(r"(`[^`]+`|(?<![\w-])--[a-z][a-z-]*)", " ".join(text.split()))
    return "".join(f"`{p.strip('`')}`" if at % 2 else prose(p) for at, p in enumerate(parts))


def paragraph(markdown: str) -> str:
    return textwrap.fill(markdown, 100, break_long_words=False, break_on_hyphens=False)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown. In a table, a pipe needs its backslash even within code."""
    lines = (
        " | ".join(re.sub(r"(?<!\\)\|", r"\|", cell) for cell in row)
        for row in (heads, ["---"] * len(heads), *rows)
    )
    return "\n".join(f"| {line} |" for line in lines)


def link(title: str, label: str = "") -> str:
    anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
    return f"[{label or title}](#{anchor})"


def opening(title: str, source: str) -> Iterator[str]:
    yield f"# {title}"
    yield paragraph(
        f"`python docs/reference/generate.py` writes this page from {source}. Make changes there."
    )


def commands_page() -> Iterator[str]:
    yield from opening("Commands", "the commands' own help")
    yield paragraph(
        "A flag that has a key can also be set in `tooltrust.toml` in the current folder, or else"
        " under `[tool.tooltrust]` in `pyproject.toml`. The key `check.fail-on` means `fail-on` in"
        " the table `[check]`, and the audit's keys may also stand outside any table. The command"
        " line wins over the file. Flags that run code, send out variables or overwrite files have"
        " no key. A flag marked with + can be repeated, and its key takes a list."
    )
    found = list(_commands(typer.main.get_command(app), "tooltrust"))
    rows = ([link(name, f"`{name}`"), escaped(summary(one))] for name, one in found[1:])
    yield table(["Command", "What it does"], rows)
    for name, command in found:
        yield from _command(name, command)


def _commands(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{name} {word}")


def _command(name: str, command: Any) -> Iterator[str]:
    ctx = typer.Context(command, info_name=name, help_option_names=[])
    yield f"## {name}"
    yield paragraph(escaped(summary(command)))
    yield fenced("\n".join(examples(command)), "sh")
    for heading, parameters in sections(command, ctx).items():
        rows = [_flag(command, one, ctx) for one in parameters]
        heads = ["Argument" if heading == "Arguments" else "Flag", "Meaning", "Default", "Key"]
        used = [at for at in range(len(heads)) if any(row[at] for row in rows)]
        yield f"### {heading}"
        yield table([heads[at] for at in used], ([row[at] for at in used] for row in rows))


def _flag(command: Any, parameter: Any, ctx: Any) -> list[str]:
    meaning, _, default = parameter.help.partition("Default: ")
    if parameter.default is not None and parameter.default is not False:
        default = f"`{parameter.default}`"
    flag, key = parameter.opts[0], ""
    reads_file = isinstance(command, ConfiguredCommand) and parameter.name in command.in_file
    if reads_file and flag.startswith("--"):
        key = "`edit.NAME`" if flag == "--edit" else f"`{command.name}.{flag[2:]}`"
    usage = f"`{record(parameter, ctx)[0]}`" + " +" * parameter.multiple
    return [usage, escaped(meaning), escaped(default.removesuffix(".")), key]


def results_page() -> Iterator[str]:
    yield from opening("Results", "the docstrings of the typed results and `run_files.yaml`")
    yield paragraph(
        "These are the fields of `results.json`, which `--json` also prints and the Python API"
        " gives as `run.results`. Rates and differences are shares, so 0.1 is 10 points. An"
        " undefined figure is `null`, never NaN. A field marked with ? may be absent. Later"
        " releases may add fields, so ignore those that you do not know."
    )
    last = ["CSV files", "Dry run", "Shared objects", "Causes of errors"]
    titles = ["Audit", "Comparison", *list(STUDIES)[1:], *last]
    yield "\n".join(f"- {link(title)}" for title in titles)
    found = {
        title: json.loads(schemas.schema_text(schemas.SCHEMAS[path]))
        for title, path in STUDIES.items()
    }
    shared = {
        name: definition
        for schema in found.values()
        for name, definition in schema["$defs"].items()
        # A choice-only audit has most of the audit's objects.
        if sum(name in found[title]["$defs"] for title in found if title != "Choice") > 1
    }
    shown = set(shared)
    for title, schema in found.items():
        yield from _study(title, schema, shown)
    yield "## CSV files"
    yield paragraph(
        "An audit writes these for spreadsheets. A text that a spreadsheet would run as a formula"
        " gets a leading apostrophe."
    )
    yield table(["File", "Rows"], ([f"`{n}`", escaped(t)] for n, t in RUN_FILES["csv"].items()))
    forecast = json.loads(schemas.schema_text(Forecast))
    yield "## Dry run"
    yield from _fields(forecast)
    for one in _objects(forecast, "", forecast["$defs"], shown):
        yield from _object(*one)
    yield "## Shared objects"
    for name, definition in shared.items():
        yield from _object(name, definition)
    yield "## Causes of errors"
    yield "Running the same command again retries `rate_limit` and `unavailable`."
    rows = ([f"`{cause}`", escaped(f"{why[0].upper()}{why[1:]}.")] for cause, why in CAUSES.items())
    yield table(["Cause", "Meaning"], rows)


def _study(title: str, schema: Json, shown: set[str]) -> Iterator[str]:
    """An object is described where it is first met, and then added to `shown`."""
    objects = list(_objects(schema, "", schema["$defs"], shown))
    compared = [o for o in objects if title == "Audit" and o[2].startswith(("runs", "comparison"))]
    yield f"## {title}"
    yield paragraph(f"The JSON Schema ships as `tooltrust/reports/{STUDIES[title]}`.")
    if "properties" in schema:
        yield from _fields(schema)
    for one in objects:
        if one not in compared:
            yield from _object(*one)
    yield f"### {title} trials"
    yield "Each line of `trials.jsonl` has these fields."
    rows = (
        [_name(name.removesuffix("?"), not name.endswith("?")), *map(escaped, about)]
        for name, about in RUN_FILES[title.lower()].items()
    )
    yield table(["Field", "Type", "Meaning"], rows)
    if compared:
        yield "## Comparison"
        yield paragraph(
            f"A comparison of audits has the fields of an {link('Audit', 'audit')}, and these"
            " objects too. An audit of several models also fills `comparison`."
        )
        for one in compared:
            yield from _object(*one)


def _objects(
    schema: Json, path: str, definitions: Json, shown: set[str]
) -> Iterator[tuple[str, Json, str]]:
    """The name, the definition and the path of each object below this place."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name in shown:
            return
        shown.add(name)
        schema = definitions[name]
        yield name, schema, path
    inner = [(one, path) for one in schema.get("anyOf", ())]
    inner += [(schema.get("items"), f"{path}[]"), (schema.get("additionalProperties"), f"{path}.*")]
    inner += [(one, f"{path}.{key}") for key, one in schema.get("properties", {}).items()]
    for one, place in inner:
        if isinstance(one, dict):
            yield from _objects(one, place.removeprefix("."), definitions, shown)


def _object(name: str, definition: Json, path: str = "") -> Iterator[str]:
    yield f"### {name}"
    yield from _fields(definition, f"It stands at `{path}`." if path else "")


def _fields(definition: Json, place: str = "") -> Iterator[str]:
    first, *rest = definition.get("description", "").split("\n\n")
    yield from filter(None, (paragraph(escaped(text)) for text in (f"{first} {place}", *rest)))
    rows = (
        [_name(name, name in definition["required"]), _type(field), _meaning(field["description"])]
        for name, field in definition["properties"].items()
    )
    yield table(["Field", "Type", "Meaning"], rows)


def _name(name: str, is_required: bool) -> str:
    return f"`{name}`" if is_required else f"`{name}` ?"


def _meaning(docstring: str) -> str:
    """Each item of a list gets a line of its own."""
    return "<br>".join(map(escaped, docstring.split("\n- ")))


def _type(schema: Json) -> str:
    values = [json.dumps(schema["const"]).strip('"')] if "const" in schema else schema.get("enum")
    if "$ref" in schema:
        return link(schema["$ref"].rpartition("/")[2])
    if values == list(CAUSES):
        return link("Causes of errors", "cause")
    if values or "anyOf" in schema:
        *others, last = [f"`{one}`" for one in values or ()] or map(_type, schema["anyOf"])
        return f"{', '.join(others)} or {last}" if others else last
    if "prefixItems" in schema:
        return f"pair of {_type(schema['prefixItems'][0])}s"
    for key, words in (("items", "list of"), ("additionalProperties", "map to")):
        if isinstance(inner := schema.get(key), dict):
            return f"{words} ({_type(inner)})" if "anyOf" in inner else f"{words} {_type(inner)}"
    return str(schema["type"])


def rules_page() -> Iterator[str]:
    yield from opening("Rules of `check`", "the rules in the code and `rule_examples.yaml`")
    yield paragraph(
        "A test runs the check on every example: the text before gets the finding, and the text"
        " after gets none. Plain text is the description of a tool named `weather`, and hidden"
        " characters are spelled out. A rule's severity is its usual one, and a finding with weaker"
        " grounds has a lower one. The severity of steering follows its measured effect. In an"
        " output schema, steering is only a note. So it is in a skill or a sub-agent, except for"
        " `overrides-instructions` and `threat-or-reward`."
    )
    rows = (
        [link(rule.id, f"`{rule.id}`"), rule.kind, rule.severity, escaped(f"{rule.summary}.")]
        for rule in RULES.values()
    )
    yield table(["Rule", "Kind", "Severity", "The tool or server"], rows)
    for rule in RULES.values():
        yield from _rule(rule, RULE_EXAMPLES[rule.id])


def _rule(rule: Rule, example: Json) -> Iterator[str]:
    yield f"## {rule.id}"
    article = "an" if rule.severity == "error" else "a"
    yield paragraph(escaped(f"This rule gives {article} {rule.severity}. {example['finds']}"))
    if grades := example.get("grades"):
        yield table(["The winning sentence", "Severity"], grades.items())
    yield paragraph(f"**Why it matters.** {escaped(example.get('why', rule.evidence))}")
    yield paragraph(f"**What to do.** {escaped(rule.help)}")
    if likes := example.get("likes"):
        yield paragraph(
            escaped(f"Here a simulated model calls the tool whose description has `{likes}`.")
        )
    for side in ("baseline", "before", "after"):
        if side in example:
            yield "The baseline holds:" if side == "baseline" else f"{side.title()}:"
            yield from _side(example[side])
    if "accept" in example:
        yield f"After, once the change is reviewed:\n\n{fenced(command(example, True), 'sh')}"
    elif "likes_after" in example:
        yield "After: the same tool gets no finding on a model that the boast does not move."
    if "arguments" in example and "accept" not in example:
        yield f"Both are checked with `{command(example)}`."


def command(example: Json, accepting: bool = False) -> str:
    arguments = example.get("arguments", "tools.json")
    return f"tooltrust check {arguments}" + " --update-baseline" * accepting


def files(side: str | Json) -> dict[str, str]:
    """The text of each file on one side of an example. A tool's schema may be left out."""
    if isinstance(side, str):
        side = {"tools.json": [{"name": "weather", "description": side}]}
    return {name: one if isinstance(one, str) else _tools(one) for name, one in side.items()}


def _tools(tools: list[Json]) -> str:
    whole = (tool | {"inputSchema": tool.get("inputSchema", {"type": "object"})} for tool in tools)
    texts = (
        ",\n  ".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in tool.items())
        for tool in whole
    )
    return "[" + ",\n ".join(f"{{{text}}}" for text in texts) + "]"


def _side(side: str | Json) -> Iterator[str]:
    if isinstance(side, str):
        yield fenced(side)
        return
    for name, text in files(side).items():
        is_json = name.endswith(".json")
        named = text if name == "tools.json" else f"{'//' if is_json else '#'} {name}\n{text}"
        yield fenced(named.strip(), "jsonc" if is_json else "text")


PAGES: dict[str, Callable[[], Iterator[str]]] = {
    "commands.md": commands_page,
    "results.md": results_page,
    "rules.md": rules_page,
}


def page_text(name: str) -> str:
    return "\n\n".join(PAGES[name]()) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (FOLDER / page).write_text(page_text(page), encoding="utf-8", newline="\n")
