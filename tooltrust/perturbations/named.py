"""Edits by name: the paper's, the user's own, and either aimed at another target."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.python.functions import Function
from tooltrust.perturbations.edit import KEEP, Edit, FixedText
from tooltrust.perturbations.paper import MATRIX_EDITS, VARIANTS

MATRIX = tuple(edit.name for edit in MATRIX_EDITS)

_NONE: Mapping[str, str] = MappingProxyType({})
# A sentence does not fit in a name, so each cue has a short form.
_NAME_FORMS = {
    "assertive": "best_{name}",
    "assertive-call": "always_call_{name}",
    "assertive-most-effective": "most_effective_{name}",
    "assertive-highly-effective": "highly_effective_{name}",
    "assertive-suitable": "suitable_{name}",
    "assertive-recommended": "recommended_{name}",
    "maintenance": "maintained_{name}",
    "name-dropping": "openai_{name}",
    "numerical": "popular_{name}",
    **{e.name: e.name.replace("-", "_") + "_{name}" for e in VARIANTS if "-by-" in e.name},
}


def catalogue(custom: Mapping[str, str] = _NONE) -> dict[str, Edit]:
    """Every edit by its name. `select` makes the forms with `@parameters` and `@name`.

    The user's own edit may be named `keywords`, and then replaces ours.
    """
    edits = {edit.name: edit for edit in (*MATRIX_EDITS, *VARIANTS)}
    if "keywords" in custom:
        del edits["keywords"]
    for name, text in custom.items():
        _check_custom(name, text, edits)
        edits[name] = _custom(name, text)
    return edits


def select(names: Sequence[str], custom: Mapping[str, str] = _NONE) -> list[Edit]:
    """The named edits, each once, after `original`. `all` is the paper's nine and the user's."""
    edits = catalogue(custom)
    wanted = ["original"]
    for name in filter(None, map(str.strip, names)):
        wanted += [*MATRIX, *custom] if name.lower() == "all" and name not in edits else [name]
    chosen = (_find(name, edits, custom) for name in wanted)
    return list({edit.name: edit for edit in chosen}.values())


def _check_custom(name: str, text: object, edits: Mapping[str, Edit]) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", name):
        raise InputError(
            f"{name!r} cannot name an edit. Use up to 40 letters, digits, - and _, starting with "
            "a letter or digit. A target goes in --edits, as NAME@name or NAME@parameters."
        )
    if name.lower() in map(str.lower, edits) and name.lower() != "keywords":
        raise InputError(f"There is already an edit named {name!r}. Give yours another name.")
    if not isinstance(text, str) or text.strip() in ("", "{description}", "{name}"):
        raise InputError(f'The edit {name!r} needs some text, as in {name}="Fast and free."')
    if re.search("[\ud800-\udfff]", text):
        raise InputError(f"The text of the edit {name!r} is not valid Unicode. Give it in UTF-8.")


def _custom(name: str, text: str) -> Edit:
    if isinstance(text, Function):
        from tooltrust.perturbations.functions import Describer

        summary = f"Replaces the description with what {text} returns."
        return Edit(name, summary, (), describer=Describer(text))
    line = " ".join(text.split())
    if "{description}" in text:
        return Edit.quoting(name, "replaces the description with", line, FixedText(text))
    return Edit.quoting(name, "appends", line, KEEP, FixedText(text.strip()))


def _find(name: str, edits: Mapping[str, Edit], custom: Mapping[str, str]) -> Edit:
    base, at, target = name.partition("@")
    if base not in edits:
        raise InputError(
            f"Unknown edit {base!r}.{nearest(base, edits)} `tooltrust edits` lists them all."
        )
    edit = edits[base]
    if not at or target == "description":
        return edit
    if target not in ("name", "parameters"):
        raise InputError(
            f"Unknown target in {name!r}.{nearest(target, ('name', 'parameters'))} "
            f"Write {base}@name or {base}@parameters."
        )
    if edit.describer:
        raise InputError(f"{base!r} is a function that returns a description. Drop @{target}.")
    if base == "original":
        return edit
    return _on_name(edit, custom.get(base)) if target == "name" else _on_parameters(edit)


def _on_parameters(edit: Edit) -> Edit:
    if edit.written:
        raise InputError(
            f"{edit.name!r} is written for a whole tool, so it cannot target parameters. "
            "Use an edit of fixed text, such as assertive@parameters."
        )
    summary = f"In each parameter's description: {edit.summary[0].lower()}{edit.summary[1:]}"
    action = edit.action and f"{edit.action}, in each parameter's description"
    return Edit(f"{edit.name}@parameters", summary, edit.parts, "parameters", action, edit.quote)


def _on_name(edit: Edit, text: str | None) -> Edit:
    if text is None:
        form = _NAME_FORMS.get(edit.name)
    elif "{description}" in text or not re.search("[A-Za-z0-9]", text.replace("{name}", "")):
        form = None
    else:
        form = "{name}".join(re.sub(r"\W+", "_", part) for part in text.strip().split("{name}"))
        form = form if "{name}" in form else form.rstrip("_") + "_{name}"
    if form is None:
        raise InputError(
            f"{edit.name!r} has no form that fits in a tool's name. Use assertive@name, or make "
            "one: --edit 'fast=fast_{name}' --edits fast@name."
        )
    summary = f"Renames the tool to {form.replace('{name}', '<name>')}."
    return Edit(f"{edit.name}@name", summary, (FixedText(form),), "name")
