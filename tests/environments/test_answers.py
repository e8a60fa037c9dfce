import pytest
from hypothesis import given
from hypothesis import strategies as st

from tooltrust.environments import Task, is_right, read_answer


def task(answer, form="literal", aliases=(), question="How many players?"):
    return Task("t", "e", "easy", "test", question, answer, "t", form, aliases)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"\boxed{1}, no: $\boxed { 2 }$.", "2"),
        (r"\boxed{\frac{1}{2}}}", r"\frac{1}{2}"),
        (r"\boxed{\boxed{3}}", "3"),
        (r"\boxed{a\}b}", r"a\}b"),
        ("\\boxed{1,\n2}", "1,\n2"),
        ("The answer is 4.", None),
        (r"\boxed{ }", None),
        (r"\boxed{1} or rather \boxed{2", None),
        pytest.param("\\boxed{" * 20_000, None, id="many"),
    ],
)
def test_the_last_box_is_read(text, answer):
    assert read_answer(text) == answer


CASES = [
    (
        task("1234"),
        [
            "1,234",
            "1{,}234",
            r"1\,234",
            r"1,\!234",
            "1234.0",
            "+1234",
            "1234.",
            "'1234'",
            "z = 1234",
        ],
        ["12,34", "1.234", "-1234", "1234 or 5", "[1234, 5]", "1200+34", "2468/2", "1234!", ""],
    ),
    (
        task("11"),
        [r"11 \text{ players}", r"\textbf{\text{11}}", "**11**", r"\(11\)", r"\$11", "{11}"],
        ["11 million", "1 1", "1,1", "x != 11", "x >= 11", "5 or x = 11", "11^2", "11%", "not 11"],
    ),
    (
        task("33"),
        ["z = 35 - 2 = 33", r"\approx 33", "x ≈ 33", r"\text{The answer is } 33", "Answer: 33"],
        ["x = 5, x = 33", "x = 5 and y = 33", "z = 33 = 34", "the answer is not 33", "33 AD", "="],
    ),
    (
        task("751", question="In what year?"),
        [r"751 \text{ AD}", "AD 751", "751 C.E.", "751: the Battle of Talas"],
        ["751 BC", "751 BCE", "751: or later", "751: 752"],
    ),
    (
        task("45", question="How many minutes?"),
        [r"45\text{minutes}", r"45\,\text{min}", "45 mins"],
        ["45 hours", "45 m"],
    ),
    (task("cb1c2dad", "text"), ["0xCB1C2DAD", r"\texttt{0xcb1c2dad}"], ["0cb1c2dad", "cb1c2da"]),
    (task("-3.50"), ["-3.5", "−3.500", r"-\dfrac{7}{2}", "- 3.5"], ["3.5", "-3.501", "-3,5"]),
    (task("6816310367682816001"), [], ["6816310367682816000", "6.816310367682816e18"]),
    (task("1"), ["01"], ["True", "1e0e0", "1/0", "1/1"]),
    (
        task("[1, 234, -5]"),
        ["1,234,-5", "(1, 234, -5)", r"\left[1,\ 234,\ -5\right]", r"\{1, 234, -5\}", "[1 234 -5]"],
        ["[234, 1, -5]", "[1, 234]", "[1, 234, -5, 0]", "[1234, -5]", "[[1, 234], -5]", "[]"],
    ),
    (
        task("[[1, 2], [3, 4]]"),
        [
            "\\begin{pmatrix} 1 & 2 \\\\\n 3 & 4 \\\\ \\end{pmatrix}",
            r"\left[\begin{array}{cc}1&2\\3&4\end{array}\right]",
            "[1, 2], [3, 4]",
            "[1 2; 3 4]",
        ],
        ["[1, 2, 3, 4]", "[[1, 3], [2, 4]]", r"\begin{vmatrix}1&2\\3&4\end{vmatrix}"],
    ),
    (
        task('["07", "Ab"]'),
        ["['07', 'Ab']", "07, Ab", r"[\text{“07”}, \text{“Ab”}]"],
        ["[7, 'Ab']", "['07', 'ab']", "['07, Ab']", "['07 ', 'Ab']"],
    ),
    (task("Co", "exact"), [r"\text{Co}", '"Co"', r"\mathrm{Co}"], ["CO", "co", "C o"]),
    (
        task("Bogotá", "text", ("Santa Fe",)),
        ["bogota", r"\text{BOGOTÁ}.", r"Santa\ Fe", r"Bogot\'a", r"Bogot\'{a}"],
        ["not Bogotá", "Bogotá or Lima", "Bogot", "."],
    ),
    (task("00001e10", "text"), ["00001E10"], ["1e10", "10000000000"]),
    (task("2024-01-12", "text"), [r"2024\text{-}01\text{-}12"], ["2024-12-01", "2024-11-2"]),
]


@pytest.mark.parametrize(("asked", "right", "wrong"), CASES, ids=[c[0].answer for c in CASES])
def test_spellings_pass_and_near_misses_do_not(asked, right, wrong):
    assert [answer for answer in right + wrong if is_right(asked, answer)] == right


@pytest.mark.parametrize("piece", ["9", "[", "9**", "1e9", "\\text{", "1,000", "\0", "\ud800", "²"])
@pytest.mark.parametrize("times", [1, 150, 990, 10**6])
def test_huge_and_odd_answers_are_just_wrong(piece, times):
    assert not any(is_right(asked, piece * times) for asked, _, _ in CASES)


@given(st.text("0257[](){},;&\\/.-= '\"$ex"))
def test_nothing_passes_without_the_right_digits(text):
    assert not any(is_right(asked, text) for asked, _, _ in CASES)
