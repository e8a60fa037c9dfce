"""The `tooltrust edits` command, which lists the edits or shows one applied."""

import json
import textwrap
from dataclasses import replace
from typing import Annotated

import typer

from tooltrust.cli.config import known_edits
from tooltrust.cli.console import show
from tooltrust.core.options import EditOptions

_SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string", "description": "The name of the city."}},
    "required": ["city"],
}


def edits(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="An edit to show. Default: list all.")
    ] = None,
    description: Annotated[
        str, typer.Option(metavar="TEXT", help="The description to apply it to.")
    ] = "Get the current weather in a city.",
    edit: Annotated[
        list[str] | None, typer.Option(metavar="NAME=TEXT", help="Your own edit.")
    ] = None,
) -> None:
    """List the edits, or show one applied to a description.

    tooltrust edits assertive --description "Track a parcel."
    """
    from tooltrust.core.types import Tool
    from tooltrust.perturbations import MATRIX, catalogue, select

    custom = EditOptions(edit=edit or (), known_edits=known_edits("edits")).custom_edits()
    if name is None:
        known = catalogue(custom)
        width = max(map(len, known)) + 4
        for entry in known.values():
            label = f"{'*' if entry.name in MATRIX else ' '} {entry.name}".ljust(width)
            show(
                textwrap.fill(
                    entry.summary, 100, initial_indent=label, subsequent_indent=" " * width
                )
            )
        show("\n* In the paper's matrix, and tested by default and by --edits all.")
        show("NAME@parameters and NAME@name apply an edit to those, not to the description.")
        return
    tool = Tool("get_weather", description, _SCHEMA)
    edited = select([name], custom)[-1].apply(tool)
    if edited == replace(tool, description=edited.description):
        show(edited.description)
    else:
        show(json.dumps(vars(edited), indent=2, ensure_ascii=False))
