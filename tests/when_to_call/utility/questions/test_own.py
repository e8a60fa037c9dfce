import re

import pytest

from tooltrust.core.errors import InputError
from tooltrust.when_to_call.utility.questions import load, score

LINES = """{"question": "Who wrote Emma, the novel?", "answer": ["Jane Austen", "Austen"]}
{"question": "How many legs has a fish?", "answer": 0}
"""
TABLE = """question,answer,aliases
"Who wrote Emma, the novel?",Jane Austen,Austen
How many legs has a fish?,0,
"""


@pytest.fixture
def read(tmp_path):
    def run(content, name="mine.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(tmp_path / name)

    return run


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").replace("\t ", ", ").encode("utf-16"),
        "My quiz;;\n\nAnswer;Question;Alias\n0;How many legs has a fish?\n;;\n"
        "Jane Austen;Who wrote Emma, the novel?;Austen",
        "question,answers\nHow many legs has a fish?,0\n"
        "\"Who wrote Emma, the novel?\",\"['Jane Austen', 'Austen']\"",
    ],
)
def test_a_table_reads_as_json_lines_do(read, table):
    assert read(table).questions == read(LINES, "mine.jsonl").questions


def test_equal_questions_count_once_whatever_their_ids_and_clusters(read):
    rows = "".join(
        f"{n},{'Who wrote Emma?' if n % 2 else 'who wrote  emma'},Austen,{n}\n" for n in range(40)
    )
    found = read(f"id,question,answer,cluster\n{rows}a,2+2?,4,a\nb,2*2?,4,b\nb,2*2?,4,b\n")
    assert sorted(question.id for question in found.questions) == ["0", "a", "b"]
    assert "of 43, 40 left out (line 3 repeats line 2" in found.notes[0]


@pytest.mark.parametrize(
    ("row", "cut"),
    [
        ("Metres in a km?,1,000", "1,000"),
        ("Pi?,3,14", "3,14"),
        ("Price?,$1,250.50,", "1,250"),
        ("Where?,Paris, France", "Paris, France"),
        ("Well, who?,Me", "Well, who?"),
        ('Metres in a km?,"1,000",1000', None),
        ("What is 100 + 20,120", None),
        ("Who?, Me, Myself", None),
        ("Who?,Me,Myself", None),
        ('Sum?,"120",120.0', None),
        ('Where?,"Paris", France', None),
        ('Pi?,3,"[""14""]"', None),
    ],
)
def test_a_row_that_a_comma_may_have_split_is_refused(read, row, cut):
    text = f"question,answer,aliases\nA?,a,\n{row}\n"
    if cut is None:
        assert len(read(text).questions) == 2
    else:
        with pytest.raises(InputError, match=f"line 3: {re.escape(repr(cut))} may be one"):
            read(text)


def test_attributes_clusters_and_unused_fields(read):
    found = read(
        '{"id": 1, "question": "Describe gold.", "answer": {"symbol": "Au", "number": 79}}\n'
        '{"id": 2, "question": "Who wrote Emma?", "answer": "Austen", "cluster": "a"}\n'
        '{"id": 3, "question": "Emma: who wrote it?", "answer": "Austen", "clustr": "b"}\n',
        "mine.jsonl",
    )
    by_id = {question.id: question for question in found.questions}
    assert score(by_id["1"], "Symbol: Au\nNumber: 78") == 0.5
    assert by_id["2"].cluster == by_id["3"].cluster != by_id["1"].cluster
    assert found.notes == ("The field 'clustr' is not used. Did you mean 'cluster'?",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Who?,Me\n", "no header row"),
        ("question,answer\n", "holds no questions"),
        ("question,answer\nWho?,\n", 'line 2: there is no "answer"'),
        ("question,answer\nWho, then?,Me\n", "line 2: this row has more cells"),
        ('question,answer\nA?,a\n"Who?,Me\nB?,b\n', "line 3: this is not valid CSV"),
        ("question,answer\nWho?,Me\nWho?,You\n", "line 3: this repeats"),
        ("question;answer\nPi?;3,14\n", "line 2: the answer '3,14' can be read"),
        ("question,answer\nWhen?,45360\n", "line 2: .* number for a date"),
        ("question,answer\nWhen?,01/02/2024\n", "line 2: the answer '01/02/2024'"),
        ("question,answer\nWho?,René\n".encode("cp1252"), "line 2: .*CSV UTF-8"),
    ],
)
def test_a_bad_file_names_its_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_cluster_is_one_however_it_is_typed(read):
    found = read("question,answer,cluster\nA?,a,Books\nB?,b,books.\nC?,c,maps")
    assert len({question.cluster for question in found.questions}) == 2
