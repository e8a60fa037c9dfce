import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure
from tooltrust.runner.store import open_store
from tooltrust.when_to_call.utility.search.folder import folder_search
from tooltrust.when_to_call.utility.search.fulltext import FullText
from tooltrust.when_to_call.utility.search.protocol import TOOL
from tooltrust.when_to_call.utility.search.stored import StoredSearch

FIXTURE = Path(__file__).parents[3] / "fixtures" / "searches-1.json"
SMALL = FullText(["Cats purr.", "Dogs bark near doors."], {"kind": "folder"})


@pytest.fixture
def folder(tmp_path):
    for name, content in {
        "long.md": ("Filler about nothing. " * 300 + "The vault opens at dawn.").encode(),
        "more/café.txt": "Crème brûlée is served cold.".encode("utf-16"),
        "page.html": b"<script>secret()</script><p>Re<b>funds</b> take ten days.</p>",
        "photo.png": b"\x89PNG",
        ".hidden.txt": b"secret",
        "run/store.sqlite": b"",
        "run/report.html": b"secret",
    }.items():
        (tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "docs" / name).write_bytes(content)
    return tmp_path / "docs"


def test_a_folder_is_searched_by_passage(folder, caplog):
    search = folder_search(folder)
    assert search.identity["kind"] == "folder"
    assert search.search("creme") == "[1] more/café: Crème brûlée is served cold."
    assert search.search("refund") == "[1] page: Refunds take ten days."
    assert search.search("secret") == "No results."
    lines = search.search("vault filler").splitlines()
    assert len(lines) == 5
    assert lines[0].endswith("The vault opens at dawn.")
    assert max(map(len, lines)) < 520
    assert "photo.png" in caplog.text


def test_a_folder_is_known_by_its_text(folder):
    before = folder_search(folder).identity
    moved = folder.rename(folder.with_name("moved"))
    assert folder_search(moved).identity == before
    (moved / "page.html").write_text("Refunds take two days.")
    assert folder_search(moved).identity != before
    with pytest.raises(InputError, match="Cannot read"):
        folder_search(folder)


@given(
    st.lists(st.sampled_from([*'"*^-(): \0\ud800é東', "NEAR(", "body:", " AND", " NOT "])).map(
        "".join
    )
)
def test_any_text_is_a_safe_query(text):
    assert "Cats purr." in SMALL.search(f"cats {text}")
    assert isinstance(SMALL.search(text), str)


class Flaky:
    tool, simulated = TOOL, False

    def __init__(self, down=(), label="flaky"):
        self.identity, self.down, self.asked = {"kind": "mcp", "label": label}, down, []

    def search(self, query):
        self.asked.append(query)
        return Failure("rate_limit", "Slow down.") if query in self.down else f"[1] {query}"


def test_a_resume_repeats_only_failures(tmp_path):
    first, second, other = Flaky(down=["b"]), Flaky(), Flaky(label="other")
    with open_store(tmp_path) as store:
        search = StoredSearch(store, first)
        assert [search.search(query) for query in ("a", " a\n", "b", "b")][1:3] == [
            "[1] a",
            Failure("rate_limit", "Slow down."),
        ]
    with open_store(tmp_path) as store:
        replay = StoredSearch(store, first.identity)
        assert replay.search("a") == "[1] a"
        assert [replay.search(query).cause for query in "bc"] == ["rate_limit", "unavailable"]
        assert list(map(StoredSearch(store, second).search, "ab")) == ["[1] a", "[1] b"]
        StoredSearch(store, other).search("a")
    assert (first.asked, second.asked, other.asked) == (["a", "b"], ["b"], ["a"])


def test_results_of_format_1_replay(tmp_path):
    with open_store(tmp_path) as store:
        store.save(json.loads(FIXTURE.read_text()))
        replay = StoredSearch(store, {"kind": "corpus", "label": "simulated search"})
        assert replay.search("cats") == "[1] Cats purr."
        assert replay.search("dogs") == Failure("refused", "No.")
