from tooltrust.core.types import Tool
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.servers.improve.savings import find_savings


def tool(name, description, **properties):
    return Tool(name, description, {"type": "object", "properties": properties})


def savings(*tools, instructions=""):
    catalog = Catalog.of((Member(t.name, "shop", t) for t in tools), instructions)
    return {(s.tool, s.parameter): s.after for s in find_savings(catalog, catalog.members)}


def with_ending(ending):
    return [tool(verb, f"{verb.title()}s a parcel. {ending}") for verb in ("track", "ship", "hold")]


def test_a_sentence_that_tools_repeat_is_cut():
    assert savings(*with_ending("This tool is part of the Acme suite.")) == {
        ("track", None): "Tracks a parcel.",
        ("ship", None): "Ships a parcel.",
        ("hold", None): "Holds a parcel.",
    }


def test_a_repeated_fact_stays_unless_the_instructions_give_it():
    for fact in ("This cannot be undone.", "Allows 60 calls a minute.", "Never share the label."):
        assert savings(*with_ending(fact)) == {}
        assert len(savings(*with_ending(fact), instructions=fact)) == 3


def test_a_tool_keeps_its_opening_and_its_pointers_to_other_tools():
    assert savings(*(tool(name, "Works on a parcel.") for name in "abc")) == {}
    assert savings(*with_ending("To cancel, use cancel."), tool("cancel", "Cancels.")) == {}


def test_only_the_named_tools_are_cut():
    tools = with_ending("This tool is part of the Acme suite.")
    catalog = Catalog.of(Member(t.name, "shop", t) for t in tools)
    assert [saving.tool for saving in find_savings(catalog, ["ship"])] == ["ship"]


def test_text_that_restates_a_name_or_the_schema_is_cut():
    size = {"type": "integer", "minimum": 1, "maximum": 100, "default": 20}
    listing = tool(
        "list_orders",
        "Lists orders.",
        customer_id={"type": "string", "description": "The ID of the customer."},
        size=size | {"description": "Rows on a page (min 1, max 100). Defaults to 20."},
        order={"enum": ["asc", "desc"], "description": "Sorts by date. One of: asc, desc."},
        owner={"type": "string", "description": "The owner's login."},
        depth={"type": "integer", "maximum": 5, "description": "Levels to read (max 3)."},
    )
    assert savings(listing) == {
        ("list_orders", "customer_id"): "",
        ("list_orders", "size"): "Rows on a page.",
        ("list_orders", "order"): "Sorts by date.",
    }


def test_an_args_section_that_the_schema_repeats_goes_with_its_heading():
    text = "Tracks a parcel.\n\nArgs:\n    code: The number on the label.\n\nIt covers air freight."
    track = tool("track", text, code={"description": "The number on the label."})
    assert savings(track) == {("track", None): "Tracks a parcel.\n\nIt covers air freight."}


def test_a_fact_is_not_cut_from_both_places_that_state_it():
    text = "Lists orders.\n\nArgs:\n    limit: At most 50."
    listing = tool("list_orders", text, limit={"description": "At most 50."})
    assert savings(listing) == {("list_orders", None): "Lists orders."}


def test_odd_schemas_are_passed_over():
    odd = [Tool("a", "", {"properties": []}), tool("b", "B.", x=True, y={"description": 3})]
    assert savings(*odd) == {}
