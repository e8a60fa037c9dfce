"""Other projects' test cases, as their makers wrote them, against scripted models.

    python benchmarks/eval_files.py TOOLS CASES [TOOLS CASES]...

It takes the forms of Arcade, Apify and Sentry, and reads them without tooltrust's reader. One model
makes the makers' expected calls. Another changes one graded argument, and there is one such model
for each place among a case's graded arguments. The last calls another tool.
"""

import argparse
import json
import tempfile
from pathlib import Path

import tooltrust

ONE_OF = ("AnyOfCritic", "ValueInListCritic")


def read(path: Path) -> list[dict]:
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text().splitlines()]
    return json.loads(path.read_text())["testCases"]


def expected_calls(case: dict) -> list[dict]:
    """The calls as a model would make them: with no nulls, and one of several right values."""
    calls = case.get("expectedTools", case.get("calls", [case] if case.get("tool") else []))
    critics = case.get("critics", {})
    return [
        {
            "name": call.get("name") or call["tool"],
            "arguments": {
                name: value[0] if critics.get(name) in ONE_OF else value
                for name, value in call.get("arguments", {}).items()
                if value is not None
            },
        }
        for call in ({"name": call} if isinstance(call, str) else call for call in calls)
    ]


def graded(case: dict) -> list[tuple[int, str]]:
    """Each graded argument, by its call's place and its name."""
    calls = case.get("expectedTools", case.get("calls", [case]))
    return [
        (place, name)
        for place, call in enumerate(calls)
        if isinstance(call, dict)
        for name in call.get("arguments", {})
        if "critics" not in case or name in case["critics"]
    ]


def changed(value: object) -> object:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    return [*value, "another"] if isinstance(value, list) else "something else"


def with_changed_argument(case: dict, number: int) -> list[dict]:
    calls, (place, name) = expected_calls(case), graded(case)[number]
    calls[place]["arguments"][name] = changed(calls[place]["arguments"].get(name))
    return calls


def scripted(cases: list[dict], calls_of):
    """A model that knows each case by its user's messages, and makes one call a turn."""

    def said(messages: list[dict]) -> tuple[str, ...]:
        """A case's messages may already end with its query."""
        return tuple(dict.fromkeys(m["content"].strip() for m in messages if m["role"] == "user"))

    by_text = {}
    for case in cases:
        query = {"role": "user", "content": case.get("query") or case["input"]}
        by_text.setdefault(said([*case.get("messages", ()), query]), case)

    def model(messages, tools):
        last = max(place for place, m in enumerate(messages) if m["role"] == "user")
        made = sum(message["role"] == "tool" for message in messages[last:])
        return calls_of(by_text[said(messages)])[made : made + 1] or "There is no tool for that."

    return model


def score(tools: Path, path: Path, cases: list[dict], calls_of) -> tuple[int, int]:
    """How many queries the model gets right, and how many there are."""
    with tempfile.TemporaryDirectory() as folder:
        run = tooltrust.run_eval(
            tools,
            queries=path,
            model=scripted(cases, calls_of),
            skip_unknown=True,
            orders=1,
            out=folder,
        )
    assert not run.results.models[0].losses.lost, "the scripted model failed"
    accuracy = run.results.accuracy
    return round(accuracy.value * accuracy.n), accuracy.n


def measure(tools: Path, path: Path) -> None:
    cases = read(path)
    names = [tool["name"] for tool in json.loads(tools.read_text())["tools"]]

    def another_tool(case: dict) -> list[dict]:
        wanted = {call["name"] for call in expected_calls(case)}
        return [{"name": next(name for name in names if name not in wanted), "arguments": {}}]

    print(f"{path.name}: {len(cases)} cases")
    print("  the expected calls: {} of {} right".format(*score(tools, path, cases, expected_calls)))
    print("  another tool: {} of {} right".format(*score(tools, path, cases, another_tool)))
    right = total = 0
    for number in range(max(len(graded(case)) for case in cases)):
        subset = [case for case in cases if len(graded(case)) > number]
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "cases.json")).write_text(json.dumps(subset, indent=1))
            scored = score(tools, file, subset, lambda c, n=number: with_changed_argument(c, n))
        right, total = right + scored[0], total + scored[1]
    print(f"  one graded argument changed: {right} of {total} right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    files = parser.parse_args().files
    for tools, path in zip(files[::2], files[1::2], strict=True):
        measure(tools, path)


if __name__ == "__main__":
    main()
