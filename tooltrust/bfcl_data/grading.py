"""Are a call's arguments right?"""

from tooltrust.bfcl_data.bfcl_rules import bfcl_fault
from tooltrust.core.types import Accepted, Json, Rules


def grade(
    schema: Json, arguments: Json, accepted: Accepted | None = None, rules: Rules | None = "schema"
) -> str | None:
    """What is wrong with the arguments, or None if they are right. Raises UnfinishedError."""
    try:
        if rules == "bfcl":
            return bfcl_fault(schema, accepted or {}, arguments)
        from tooltrust.bfcl_data.schema_rules import schema_fault  # jsonschema is slow to import

        fault = schema_fault(schema, accepted, arguments)
        return fault.reason if fault else None
    except RecursionError:
        return "the arguments are nested too deeply"
    except (OverflowError, ValueError):
        return "a number is out of range"
