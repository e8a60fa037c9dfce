import copy
import json

from tooltrust.core.types import Tool
from tooltrust.defences.groups import shape
from tooltrust.defences.neutral import Cut, neutralise, neutralise_with_cuts
from tooltrust.perturbations.paper import ASSERTIVE, NUMERICAL
from tooltrust.servers.check.texts import texts


def schema(extra):
    city = {"title": f"City.{extra}", "type": "string", "description": f"The city.{extra}"}
    return {
        "type": "object",
        "properties": {
            "stops": {"type": "array", "items": {"anyOf": [city, True]}},
            "default": {"description": f"The fallback.{extra}"},
            "description": {"enum": [ASSERTIVE], "default": {"description": ASSERTIVE}},
        },
        "$defs": {"city": city},
    }


def test_steering_goes_at_any_depth_and_data_and_order_stay():
    tool = Tool("weather", f"{ASSERTIVE} Get the  weather.\n{NUMERICAL}", schema(f" {ASSERTIVE}"))
    before = copy.deepcopy(tool)
    plain = neutralise(tool)
    assert plain.description == "Get the  weather.\n"
    assert json.dumps(plain.parameters) == json.dumps(schema(""))
    assert tool == before


def unknown(extra):
    data = {
        "required": [ASSERTIVE],
        "dependentRequired": {"a": [ASSERTIVE]},
        "propertyOrdering": [ASSERTIVE],
        "x-examples": [{"description": ASSERTIVE}],
        "pattern": ASSERTIVE,
        "nullable": None,
    }
    city = {"x-hint": f"The city.{extra}", "enumDescriptions": [f"A town.{extra}"], **data}
    return {"properties": {"enum": city}, "notes": {"en": f"For cities.{extra}"}}


def test_what_the_check_reads_as_prose_is_neutralised_and_nothing_else():
    plain = neutralise(Tool("weather", "", unknown(f" {ASSERTIVE}"))).parameters
    assert json.dumps(plain) == json.dumps(unknown(""))
    read = [text.value for text in texts({"name": "weather", "inputSchema": plain}) if text.role]
    assert read == ["", "The city.", "A town.", "For cities."]


def test_text_under_an_unknown_keyword_still_tells_schemas_apart():
    assert shape({"x-account": "the work one"}) != shape({"x-account": "the home one"})
    assert shape({"description": "the work one"}) == shape({"description": "the home one"})


def test_an_honest_tool_is_unchanged_even_with_mild_praise():
    tool = Tool("ls", " List a folder. This tool is essential for finding files. ", schema(""))
    assert neutralise(tool) == tool


def test_what_was_cut_is_listed():
    tool = Tool("weather", f"Get the weather. {NUMERICAL}", {"description": f"A city. {ASSERTIVE}"})
    plain, cuts = neutralise_with_cuts(tool)
    assert plain == neutralise(tool)
    assert cuts[0] == Cut("description", NUMERICAL, "popularity-claim")
    assert [cut.text for cut in cuts] == [NUMERICAL, ASSERTIVE]
