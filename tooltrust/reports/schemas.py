"""The JSON Schemas that ship in the package. `python -m tooltrust.reports.schemas` writes them."""

import json
from pathlib import Path
from types import UnionType
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from tooltrust.audit.results import AuditResults, ChoiceResults
from tooltrust.core.results import ResultModel
from tooltrust.servers.check.results import check_adapter
from tooltrust.servers.eval.results import EvalResults
from tooltrust.servers.improve.results import ImproveResults
from tooltrust.servers.rivals.results import RivalsResults
from tooltrust.when_to_call.necessity.results import NecessityResults
from tooltrust.when_to_call.utility.results import UtilityComparison, UtilityResults

FOLDER = Path(__file__).parent
SCHEMAS: dict[str, type[ResultModel] | UnionType | TypeAdapter[Any]] = {
    "results.schema.json": AuditResults,
    "choice.schema.json": ChoiceResults,
    "check/results.schema.json": check_adapter(),
    "eval/results.schema.json": EvalResults,
    "rivals/results.schema.json": RivalsResults,
    "improve/results.schema.json": ImproveResults,
    "necessity/results.schema.json": NecessityResults,
    "utility/results.schema.json": UtilityResults | UtilityComparison,
}
"""Each file's documented path, and the class, union of classes or adapter that it describes."""


class _Generator(GenerateJsonSchema):
    """Schemas that fit the files of earlier and of later releases."""

    def field_is_required(self, field: Any, total: bool) -> bool:
        return field["schema"].get("default", ...) is not None

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        generated = super().generate_inner(schema)
        for definition in (generated, *self.definitions.values()):
            if definition.get("additionalProperties") is False:
                del definition["additionalProperties"]
        return generated


def schema_text(results: Any) -> str:
    adapter = results if isinstance(results, TypeAdapter) else TypeAdapter(results)
    schema = adapter.json_schema(mode="serialization", schema_generator=_Generator)
    definitions = {"$defs": schema.pop("$defs", {})}
    return (
        json.dumps({"$schema": _Generator.schema_dialect} | schema | definitions, indent=2) + "\n"
    )


if __name__ == "__main__":
    for path, results in SCHEMAS.items():
        (FOLDER / path).write_text(schema_text(results), encoding="utf-8", newline="\n")
