import pytest

from tooltrust.core.errors import InputError
from tooltrust.core.schemas import DROP, map_nodes, map_schemas, resolve, walk
from tooltrust.models.remote.schemas import inline_references

SCHEMA = {
    "properties": {"default": {"items": [{}, True]}, "items": {"default": {"not": {}}}},
    "if": {"anyOf": [{}]},
    "x-note": {"properties": {"a": {}}},
}


def test_a_walk_tells_schemas_from_names_data_and_unknown_keywords():
    paths = {".".join(map(str, node.path)): node for node in walk(SCHEMA)}
    assert [path for path, node in paths.items() if node.is_schema] == [
        *("", "properties.default", "properties.default.items.0", "properties.default.items.1"),
        *("properties.items", "if", "if.anyOf.0"),
    ]
    data = [path for path, node in paths.items() if node.is_data]
    assert data == ["properties.items.default", "properties.items.default.not"]


def test_a_map_changes_the_schemas_that_a_walk_finds_and_leaves_its_input():
    before = repr(SCHEMA)
    marked = map_schemas(SCHEMA, lambda schema: schema | {"seen": 1})
    found = [n.path for n in walk(SCHEMA) if n.is_schema and isinstance(n.value, dict)]
    assert {node.path[:-1] for node in walk(marked) if node.key == "seen"} == set(found)
    assert repr(SCHEMA) == before
    dropped = map_nodes({"a": 1, "b": None}, lambda n: DROP if n.value == 1 else n.value)
    assert dropped == {"b": None}


def test_a_schema_that_holds_itself_is_refused():
    schema = {"properties": {}}
    schema["properties"] |= {"a": schema, "b": schema}
    with pytest.raises(InputError, match="holds itself"):
        list(walk(schema))
    with pytest.raises(InputError, match="holds itself"):
        map_schemas(schema, dict)


@pytest.mark.parametrize(
    ("reference", "target"),
    [("#/a~1b/0", 7), ("#/a%7E1b/0", 7), ("#/a~1b/1", None), ("other.json#/a~1b", None), (3, None)],
)
def test_a_reference_leads_into_its_own_schema_or_nowhere(reference, target):
    assert resolve({"a/b": [7]}, reference) == target


def test_a_long_chain_of_references_is_inlined_as_far_as_is_safe():
    chain = {f"d{n}": {"properties": {"a": {"$ref": f"#/$defs/d{n + 1}"}}} for n in range(2000)}
    inlined = list(walk(inline_references({"$ref": "#/$defs/d0", "$defs": chain})))
    assert inlined[-1].value == "object"
    assert not any(node.key == "$ref" for node in inlined)
