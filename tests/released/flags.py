"""Read a command's flags from its help."""

import re

COMMANDS = (
    "",
    *("audit", "compare", "report", "edits", "check", "necessity", "utility", "proxy"),
    *("history", "history show", "history export", "history merge"),
)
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
