"""Is a call right?

`Case.expected` is `{"rules": "bfcl" | "schema", "accepted": {parameter: [value, ...]}}`. Run
folders keep it, so that shape is a stored format. Under "schema", `accepted` may be absent. In a
case with several tools, `tool` is the index of the one to call.
"""

from typing import Any

from tooltrust.bfcl_data.bfcl_rules import bfcl_fault
from tooltrust.core.types import Case


def grade(case: Case, arguments: dict[str, Any]) -> str | None:
    """None if a call with these arguments is right, else why not. Raises UnfinishedError."""
    if not isinstance(arguments, dict):
        return "the arguments are not an object"
    schema = case.tools[case.expected.get("tool", 0)].parameters
    accepted = case.expected.get("accepted")
    try:
        if case.expected.get("rules") == "bfcl":
            return bfcl_fault(schema, case.expected["accepted"], arguments)
        from tooltrust.bfcl_data.schema_rules import schema_fault  # jsonschema is slow to import

        return schema_fault(schema, accepted, arguments)
    except RecursionError:
        return "the arguments are nested too deeply"
    except (OverflowError, ValueError):
        return "a number is out of range"
