"""The comparison with a pin finds what it should, and no correction hides a count."""

import re
from fnmatch import translate

import pytest

from tests.released.corrections import CORRECTIONS, REWORDED
from tests.released.differences import PAGES, differences, read
from tests.released.scenarios import RELEASES, run_of, unpack

# The numbers that are no count of trials, queries or findings.
NO_COUNT = re.compile(r"/(spent/\w+|line|startLine|tooltrust_catalog|exit_code)$")


@pytest.mark.parametrize(
    ("new", "count"),
    [
        ({"a": 34, "added": None, "b": [0.5]}, 0),
        ({"a": 34.0, "b": [0.5]}, 1),
        ({"b": [0.5], "a": 34}, 1),
        ({"a": 34, "b": [0.500001]}, 1),
        ({"a": 34, "b": [0.5, 0.5]}, 1),
        ({"a": None}, 2),
    ],
)
def test_only_an_added_field_is_no_difference(new, count):
    assert len(list(differences({"a": 34, "b": [0.5]}, new, "file"))) == count


@pytest.mark.parametrize(
    ("new", "count"),
    [("12 queries, or 36.4%, were lost.", 0), ("It lost 12 (36.5%).", 1), (None, 1)],
)
def test_reworded_prose_keeps_its_numbers(new, count):
    place = "13b4ed0/eval-model/summary.md"
    assert len(list(differences("It lost 12 (36.4%).", new, place))) == count


def places_in(value, place):
    yield place, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places_in(item, f"{place}/{key}")


def pinned_places(release, folder):
    for name in RELEASES[release]:
        run = run_of(f"{release}/{name}")
        unpack(f"{release}/{name}", folder / name)
        yield f"{name}/exit_code", run["exit_code"]
        for file in run["files"]:
            if not file.endswith((".sqlite", *PAGES)):
                yield from places_in(read(folder / name / run["folder"] / file), f"{name}/{file}")


def is_count(place, value):
    is_number = isinstance(value, int | float) or re.fullmatch(r"-?\d+(\.\d+)?", str(value))
    return is_number and not NO_COUNT.search(place)


@pytest.mark.parametrize("release", RELEASES)
def test_every_correction_has_a_place_and_hides_no_count(release, tmp_path):
    patterns = [*CORRECTIONS[release], *REWORDED[release]]
    is_listed = re.compile("|".join(map(translate, patterns))).match
    listed = {place: value for place, value in pinned_places(release, tmp_path) if is_listed(place)}
    assert not [p for p in patterns if not any(map(re.compile(translate(p)).match, listed))]
    hidden = (inner for place, value in listed.items() for inner in places_in(value, place))
    assert not [place for place, value in hidden if is_count(place, value)]
