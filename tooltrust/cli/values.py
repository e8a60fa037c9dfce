"""Skip typer's conversion of values that need none, because it imports pydantic, which is slow."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Any


def spare_conversions(parameters: Iterable[Any], texts: Collection[str] = ()) -> None:
    """Make these parameters take their default unconverted, and those in `texts` any value."""
    for parameter in parameters:  # typer has no setting for a parameter's class
        parameter.process_value = partial(_process_value, parameter, parameter.name in texts)


def _process_value(parameter: Any, is_text: bool, ctx: Any, value: Any) -> Any:
    if not (is_text or value is parameter.default or isinstance(value, bool)):
        return type(parameter).process_value(parameter, ctx, value)
    if parameter.multiple or parameter.nargs == -1:
        value = list(value) if value else None
    return parameter.callback(ctx, parameter, value) if parameter.callback else value
