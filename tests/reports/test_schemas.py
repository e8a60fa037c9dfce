import json

from jsonschema import Draft202012Validator

from tooltrust.core.results import Count, ResultModel, Spending, omitted
from tooltrust.core.types import Estimate
from tooltrust.reports.schemas import FOLDER, SCHEMAS, schema_text


def test_the_shipped_schemas_are_current():
    stale = [
        path
        for path, results in SCHEMAS.items()
        if (FOLDER / path).read_text(encoding="utf-8") != schema_text(results)
    ]
    assert not stale, "Run `python -m tooltrust.reports.schemas`."


class Example(ResultModel):
    format: int = 1
    cases: Count
    """How many were asked."""
    spent: Spending
    rate: Estimate
    added: float | None = None
    rare: float | None = omitted()


def test_a_schema_fits_earlier_and_later_files_but_not_broken_ones():
    schema = json.loads(schema_text(Example))
    fits = Draft202012Validator(schema).is_valid
    today = Example(cases=2, spent=Spending(), rate=Estimate(None, None, None, 0)).to_dict()
    assert schema["properties"]["cases"]["description"] == "How many were asked."
    assert fits(today)
    assert fits(today | {"later": 1, "spent": today["spent"] | {"later": 1}})
    for name in today:
        assert fits({key: today[key] for key in today if key != name}) == (name == "added")
    assert not fits(today | {"cases": -1})
    assert not fits(today | {"spent": {}})
    assert not fits(today | {"spent": today["spent"] | {"cost": -1}})
