import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tooltrust.core.errors import InputError
from tooltrust.core.files.formats import front_matter, read_object
from tooltrust.core.files.records import read_records
from tooltrust.core.files.text import decode
from tooltrust.perturbations import load_rewrites
from tooltrust.selection.reader import load_cases
from tooltrust.servers.catalogs.documents import read_document
from tooltrust.servers.check.baseline import read_baseline
from tooltrust.when_to_call.utility.questions import load as load_questions

ROWS = [{"tool": "a", "query": "One, two?"}, {"tool": "b", "query": "Three"}]
FILES = {
    "q.jsonl": ("# mine\n{0}\n\n{1}\n", [2, 4]),
    "q.json": ('{{"v": [1, {{"queries": []}}], "queries": [ // ]\n{0},\n\n{1},]}}', [2, 4]),
    "q.yaml": ("v: 1\nqueries:\n- {0}\n- {1}", [3, 4]),
    "q.csv": ('Mine\nTool;Query\na;"One, two?"\n;\nb;Three', [3, 5]),
    "q.toml": (
        '[[queries]]\ntool="a"\nquery="One, two?"\n[[queries]]\ntool="b"\nquery="Three"',
        [1, 4],
    ),
}
TEXTS = {name: text.format(*map(json.dumps, ROWS)) for name, (text, _) in FILES.items()}
BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{','.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 10)
)


def queries(path):
    return read_records(path, "queries", ("tool", "query"))


LOADERS = [queries, load_questions, load_rewrites, lambda path: load_cases(str(path))]


@pytest.fixture
def write(tmp_path):
    def run(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return run


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_records_with_their_lines(write, name):
    records = queries(write(name, TEXTS[name]))
    assert [record.fields for record in records] == ROWS
    assert [record.line for record in records] == FILES[name][1]


def test_a_record_may_have_a_list_of_texts_under_the_wrappers_key(write):
    row = {"tool": "a", "queries": ["One", "Two"]}
    assert queries(write("q.json", json.dumps(row)))[0].fields == row


@pytest.mark.parametrize("loader", LOADERS)
def test_nested_aliases_are_refused_before_they_are_built(write, loader):
    with pytest.raises(InputError, match="with its aliases written out"):
        loader(write("bomb.yaml", BOMB))


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("q.jsonl", lambda: json.dumps({"query": "x" * 5 * 2**20}), "line 1: .* 4 MB"),
        ("q.csv", lambda: "tool,query\na," + "x" * 5 * 2**20, "line 2: .* 4 MB"),
        ("q.json", lambda: "{}" * 200_001, "200,000 queries"),
        ("q.json", lambda: '{"query":' + "[" * 64 + "]" * 64 + "}", "64 levels"),
        ("q.toml", lambda: "\na = " + "[" * 5000 + "]" * 5000, "line 2: .*64 levels"),
        ("q.toml", lambda: "\n" + "a." * 200_000 + "a = 1", "line 2: .*64 levels"),
        ("q.toml", lambda: "a = {" + "a." * 200_000 + "a = 1}", "line 1: .*64 levels"),
        ("q.toml", lambda: "#" * (2**20 + 1), "1 MB"),
    ],
)
def test_a_file_past_a_limit_is_refused(write, name, make, message):
    with pytest.raises(InputError, match=message):
        queries(write(name, make()))


@pytest.mark.parametrize("loader", [*LOADERS, read_baseline])
def test_a_huge_file_is_refused(tmp_path, loader):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**33)
    with pytest.raises(InputError, match="64 MB"):
        loader(tmp_path / "huge.json")


def test_every_json_file_has_the_same_dialect(write):
    path = write("a.json", '// mine\n{"format": 1, "servers": [], /* , */}')
    value = {"format": 1, "servers": []}
    assert read_object(path, "x") == queries(path)[0].fields == value
    assert (read_document(str(path)).values, read_baseline(path)) == ([value], [])


def test_decoding_keeps_a_markdown_fence():
    assert decode(Path("a.md"), b"```py\r\nx\r\n```") == "```py\nx\n```"


def test_front_matter():
    path = Path("SKILL.md")
    text = "---\nname: no\ndescription: >\n  One\n  --- two.\n---\n# Body\n---\n"
    fields = {"name": "no", "description": "One --- two.\n"}
    assert front_matter(path, text) == (fields, "# Body\n---\n")
    assert front_matter(path, "# Body") == ({}, "# Body")
    with pytest.raises(InputError, match=r"SKILL\.md, line 3"):
        front_matter(path, "---\nname: a\ndescription: b: c\n---\n")


PIECES = [
    *"[]{},:;\"'\\\n\t #-&*!|>=.?\0\x85\ufeff",
    "/*",
    "//",
    "```",
    "---\n",
    "<<: ",
    "&a ",
    "*a",
]
PIECES += ["!!set ", "!!int ", "!!map ", "!!binary ", "!!timestamp ", "\\ud83d", "NaN", "1e999"]
PIECES += ["9" * 5000, "[" * 2000, "null", "queries", "query", "answer", "question,answer\n"]
SAMPLES = [
    *TEXTS.items(),
    ("q.csv", "question,answer,aliases\nWho?,\"['a', 'b']\",c|d\n"),
    ("q.csv", 'query,tool,parameters,accepted\nA,t,"{""properties"":{""a"":{}}}",{\'a\':[1]}\n'),
    ("q.yaml", "x: &a {name: t}\ncases:\n- {query: q, tool: {<<: *a}, accepted: {}}"),
]
EDITS = st.lists(
    st.tuples(st.integers(0, 130), st.integers(0, 3), st.sampled_from(PIECES)), max_size=5
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(SAMPLES), EDITS, st.booleans(), st.just(b"") | st.binary(max_size=3))
def test_any_file_is_read_or_refused(tmp_path_factory, sample, edits, named, tail):
    name, text = sample
    for at, dropped, piece in edits:
        text = text[:at] + piece + text[at + dropped :]
    path = tmp_path_factory.getbasetemp() / (name if named else "q")
    path.write_bytes(text.encode() + tail)
    for loader in (*LOADERS, read_baseline, lambda path: read_document(str(path))):
        with suppress(InputError):
            loader(path)
    with suppress(InputError):
        assert all(1 <= r.line <= text.count("\n") + text.count("\x85") + 4 for r in queries(path))


@pytest.mark.parametrize(
    "piece", ['"', '\\"', "/*", ", ", " ", "a.", "'", "#\n", "```\n", "9", "\r"]
)
@pytest.mark.parametrize("name", [*FILES, "q"])
def test_a_long_run_of_one_mark_is_read_or_refused(write, name, piece):
    """Quadratic time would take hours at this length."""
    path = write(name, TEXTS.get(name, "")[:14] + piece * 100_000 + "x")
    with pytest.raises(InputError):
        load_questions(path)
