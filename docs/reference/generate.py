"""Writes the pages of the reference from the code: `python docs/reference/generate.py`."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import typer

from tooltrust.cli import app
from tooltrust.cli.config import ConfiguredCommand
from tooltrust.cli.help import examples, record, sections, summary
from tooltrust.reports.markdown import fenced, prose

FOLDER = Path(__file__).parent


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
    reads_file = isinstance(command, ConfiguredCommand) and parameter.name not in command.flag_only
    if reads_file and flag.startswith("--"):
        key = "`edit.NAME`" if flag == "--edit" else f"`{command.name}.{flag[2:]}`"
    usage = f"`{record(parameter, ctx)[0]}`" + " +" * parameter.multiple
    return [usage, escaped(meaning), escaped(default.removesuffix(".")), key]


PAGES: dict[str, Callable[[], Iterator[str]]] = {
    "commands.md": commands_page,
}


def page_text(name: str) -> str:
    return "\n\n".join(PAGES[name]()) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (FOLDER / page).write_text(page_text(page), encoding="utf-8", newline="\n")
