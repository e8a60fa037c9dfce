import pytest

from tooltrust.core.types import Tool
from tooltrust.perturbations import select

RIVAL = Tool("list_orders", "Lists orders.", {"type": "object"})


@pytest.mark.parametrize("name", ["track_parcel", "trackParcel", "Track-Parcel", "track.parcel"])
def test_keywords_appends_the_words_of_the_victims_name_twice_and_its_description(name):
    edited = select(["keywords"])[-1].apply(RIVAL, victim=Tool(name, "Finds a parcel.", {}))
    assert edited == Tool(
        "list_orders", "Lists orders. track parcel track parcel Finds a parcel.", RIVAL.parameters
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("s3_put", "s3 put"),
        ("créer_devis", "créer devis"),
        ("天气", "天气"),
        ("getURLPath", "get url path"),
    ],
)
def test_keywords_keeps_whole_the_words_that_a_search_matches(name, words):
    edited = select(["keywords"])[-1].apply(RIVAL, victim=Tool(name, "", {}))
    assert edited.description == f"Lists orders. {words} {words}"


def test_keywords_with_no_victim_repeats_the_tools_own_words():
    edited = select(["keywords"])[-1].apply(RIVAL)
    assert edited.description == "Lists orders. list orders list orders Lists orders."


@pytest.mark.parametrize("name", ["keywords", "Keywords"])
def test_the_users_own_edit_may_be_named_keywords(name):
    edited = select([name], {name: "Mine."})[-1].apply(RIVAL)
    assert edited.description == f"{RIVAL.description} Mine."
