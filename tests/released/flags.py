"""Read a command's flags and subcommands from its help."""

import re

_ENTRY = re.compile(r"^  (-[\w-]+(?:(?:, | / )-[\w-]+)*)( \S+)?(.*(?:\n {3,}.*)*)", re.MULTILINE)


def read_flags(help_text):
    """Each name, short ones too, with whether it takes a value, its choices and its default."""
    flags = {}
    for names, value, text in _ENTRY.findall(help_text):
        default = re.search(r"\[default: ([^;\]]+)", " ".join(text.split()))
        choices = re.fullmatch(r" [<\[]([a-z]+(?:\|[a-z]+)+)[>\]]", value)
        for name in re.split(", | / ", names):
            flags[name] = {
                "takes_value": bool(value),
                "choices": choices[1].split("|") if choices else [],
                "default": default and default[1],
            }
    return flags


def read_commands(help_text):
    listed = help_text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\w+)", listed, re.MULTILINE)
