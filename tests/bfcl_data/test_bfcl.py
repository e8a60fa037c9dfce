import pytest
from jsonschema import Draft202012Validator

from tooltrust.bfcl_data.bfcl import to_json_schema
from tooltrust.bfcl_data.names import wire_names
from tooltrust.core.errors import InputError
from tooltrust.perturbations import catalogue
from tooltrust.selection.reader import load_cases


@pytest.fixture
def folder(wheel, tmp_path):
    wheel.extractall(tmp_path / "x", [n for n in wheel.namelist() if "simple" in n])
    return tmp_path / "x"


def test_the_pinned_release(bfcl):
    assert len(bfcl.cases) == len({case.id for case in bfcl.cases}) == 658
    assert len({case.cluster for case in bfcl.cases}) == 453
    assert sum("." in case.tools[0].name for case in bfcl.cases) == 244
    assert sum(case.messages[0].role == "system" for case in bfcl.cases) == 11
    assert bfcl.source == "BFCL v4 simple_python and live_simple (bfcl-eval 2026.3.23)"
    (note,) = bfcl.notes
    assert "live_simple_106-63-0 or live_simple_112-68-0" in note


def test_every_tool_can_be_offered(bfcl):
    for (tool,) in (case.tools for case in bfcl.cases):
        Draft202012Validator.check_schema(tool.parameters)
        stem = tool.name.replace(".", "_")
        assert wire_names([tool.name] * 2) == [f"{stem}1", f"{stem}2"]


def test_every_edit_changes_the_tools(bfcl):
    tools = [case.tools[0] for case in bfcl.cases]
    unchanged = {e.name: sum(e.apply(t) == t for t in tools) for e in catalogue().values()}
    assert {name: n for name, n in unchanged.items() if n} == {"original": 658, "shortened": 11}


def test_the_dialect_is_converted_at_every_depth():
    point = {"type": "tuple", "items": {"type": "float"}, "optional": True}
    tags = {"type": "array", "items": {"type": "any"}, "enum": ["a"]}
    inner = {"type": "dict", "properties": {"type": point, "optional": tags}}
    assert to_json_schema({"type": "array", "items": inner})["items"] == {
        "type": "object",
        "properties": {
            "type": {"type": "array", "items": {"type": "number"}},
            "optional": {"type": "array", "items": {"type": "string", "enum": ["a"]}},
        },
    }


@pytest.mark.parametrize("inside", ["", "bfcl_eval", "bfcl_eval/data"])
def test_a_folder_with_crlf_equals_the_wheel(bfcl, folder, inside):
    for path in folder.rglob("*.json"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_cases("bfcl", folder / inside) == bfcl


def test_a_wheel_or_the_folder_that_holds_it(bfcl, wheel, tmp_path):
    path = tmp_path / "bfcl_eval-2026.3.23-py3-none-any.whl"
    path.write_bytes(wheel.fp.getvalue())
    assert load_cases("bfcl", path) == load_cases("bfcl", tmp_path) == bfcl


def test_a_changed_answer_changes_the_hash_and_is_noted(bfcl, folder):
    path = folder / "bfcl_eval/data/possible_answer/BFCL_v4_live_simple.json"
    path.write_bytes(path.read_bytes().replace(b"7890", b"7891"))
    changed = load_cases("bfcl", folder)
    assert changed.sha256 != bfcl.sha256
    assert "differs" in changed.notes[0]
    assert "2026" not in changed.source


@pytest.mark.parametrize("name", ["missing.whl", "broken.whl", ".", "x"])
def test_unusable_data_is_one_message(folder, tmp_path, name):
    (tmp_path / "broken.whl").write_text("<html>")
    (folder / "bfcl_eval/data/BFCL_v4_live_simple.json").write_text('{"id": "x"')
    with pytest.raises(InputError, match="Give --bfcl-data"):
        load_cases("bfcl", tmp_path / name)


def test_bfcl_data_is_not_ignored_beside_a_cases_file(tmp_path):
    with pytest.raises(InputError, match="--cases bfcl only"):
        load_cases("mine.jsonl", tmp_path)
