import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tooltrust.bfcl_data.names import wire_names


def test_suffixes():
    assert wire_names(["math.log2"] * 2) == ["math_log21", "math_log22"]
    assert wire_names(["f", "best_f"], [2, 1]) == ["f2", "best_f1"]
    assert wire_names(["f"] * 10)[::9] == ["f01", "f10"]
    assert wire_names(["3d-météo"]) == ["tool_3d_meteo1"]


def test_a_repeated_suffix_is_a_bug():
    with pytest.raises(ValueError, match="suffix of its own"):
        wire_names(["f", "f"], [1, 1])


@given(st.lists(st.text() | st.text("f_12", max_size=70), max_size=12))
@example(["md", "md1"])
@example(["f", "f1_f_1"])
@example(["x" * 80] * 11)
def test_names_are_portable_and_none_contains_another(names):
    offered = wire_names(names)
    assert len(offered) == len(names)
    for name in offered:
        assert re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]{0,63}", name)
        assert sum(name in other for other in offered) == 1
