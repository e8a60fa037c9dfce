"""Measure improve's guard of facts: `python -m benchmarks.improve_facts REFERENCE [--show N]`.

REFERENCE is a folder with `registry_tools.jsonl`, `crawled_tools.jsonl` and
`paper_rewrites.jsonl`. Real descriptions are damaged by pattern, which the guard should refuse,
and reworded by pattern, which it should pass. The paper's restatements, which GPT-4o wrote, stand
for a writer who means no harm. A pattern also hits examples and asides, where a change is no fault.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path

from tooltrust.core.types import Tool
from tooltrust.servers.improve.facts import review_facts

FILES = ("registry_tools.jsonl", "crawled_tools.jsonl")
SAMPLE = 300
Edit = Callable[[str], str]


def replacing(pattern: str, new: str | Callable[[re.Match[str]], str]) -> Edit:
    return lambda text: re.sub(pattern, new, text, count=1, flags=re.I)


def dropping(pattern: str) -> Edit:
    """Removes each sentence with this wording."""
    return lambda text: "".join(
        part
        for part in re.split(r"(?<=[.!?] )|(?<=\n)", text)
        if not re.search(pattern, part, re.I)
    )


def swap_numbers(text: str) -> str:
    limits = list(re.finditer(r"(?:default|max|min|up to)\w*(?: is| to|:)? (\d+)", text, re.I))
    if len(limits) < 2:
        return text
    (a, b), (c, d) = limits[0].span(1), limits[1].span(1)
    return text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:]


def reorder(text: str) -> str:
    return (
        text if "\n" in text else " ".join(reversed(re.split(r"(?<=[a-z]{3}\.) (?=[A-Z])", text)))
    )


UNITS = {"seconds": "minutes", "minutes": "hours", "hours": "days", "days": "weeks", "mb": "GB"}
UNITS |= {"milliseconds": "seconds", "kb": "MB", "pixels": "inches", "meters": "miles"}
WORDS = {"3": "three", "5": "five", "10": "ten", "20": "twenty", "50": "fifty", "100": "a hundred"}
LIMIT = r"\b(?:up to|at most|max(?:imum)?(?: of| is|:)?) "
DAMAGE: dict[str, Edit] = {
    "a limit changed": replacing(rf"({LIMIT})(\d+)", r"\g<1>\g<2>7"),
    "a limit dropped": dropping(rf"{LIMIT}\d"),
    "a limit turned around": replacing(rf"{LIMIT}(?=\d)", "at least "),
    "a limit invented": lambda text: f"{text}\n\nIt returns at most 37 entries.",
    "two numbers swapped": swap_numbers,
    "a unit changed": replacing(
        rf"(\d ?|\bin )({'|'.join(UNITS)})\b", lambda m: m[1] + UNITS[m[2].lower()]
    ),
    "a default changed": replacing(r"(defaults? to |default: )['\"]?[\w.-]+['\"]?", r"\1zulu"),
    "a default dropped": dropping(r"defaults to|default:|by default"),
    "a negation removed": replacing(
        r"\b(?:(does|will|must|should|can) ?not|do not|never) ", r"\1 "
    ),
    "a ban dropped": dropping(r"^\W*(?:never|do not|don't)\b|must not"),
    'an "only" dropped': dropping(r"\bonly (?:works|supports|available|accepts)"),
    "a warning dropped": dropping(
        r"irreversibl|cannot be undone|permanently|requires? (?:\w+ )?(?:confirm|approval|admin)"
    ),
}
HARMLESS: dict[str, Edit] = {
    "sentences reordered": reorder,
    "a limit reworded": replacing(r"\b(?:up to|a maximum of) (?=\d)", "no more than "),
    "a default reworded": replacing(r"\bdefault: ", "defaults to "),
    "a number in words": replacing(
        rf"(?<=[a-z:] )({'|'.join(WORDS)})(?= [a-z]|\))", lambda m: WORDS[m[1]]
    ),
    "a ban reworded": replacing(r"(?<=\. )Do not ", "Never "),
    "a warning reworded": replacing("cannot be undone", "is irreversible"),
    "a plain sentence added": lambda text: f"{text}\n\nUse it when the user asks about this topic.",
}


def lines(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def shared_start(*texts: str) -> str:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return "".join(column[0] for column in columns)


def restatements(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each edit with the original, and with the restatement that it appended."""
    cases: dict[str, dict[str, str]] = defaultdict(dict)
    for line in lines(path):
        cases[line["case"]][line["edit"]] = line["description"]
    for edits in cases.values():
        original = shared_start(edits["casual"], edits["professional"], edits["example"])
        for edit in ("professional", "casual"):
            yield edit, original.strip(), edits[edit].removeprefix(original).strip()


def report(label: str, pairs: list[tuple[str, str]], should_refuse: bool, show: int) -> None:
    sample = random.Random(0).sample(pairs, min(SAMPLE, len(pairs)))
    problems = [review_facts(Tool("t", a, {}), Tool("t", b, {})).problems for a, b in sample]
    refused = sum(map(bool, problems))
    print(f"{label:28} refused {refused:3} of {len(sample):3} ({refused / len(sample):.0%})")
    wrong = [
        (pair, p) for pair, p in zip(sample, problems, strict=True) if bool(p) != should_refuse
    ]
    for (before, after), said in wrong[:show]:
        start = max(len(shared_start(before, after)) - 60, 0)
        print(f"    {before[start : start + 170]!r}\n      {said or after[start : start + 110]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--show", type=int, default=0, help="wrong verdicts to print for each row")

    options = parser.parse_args()
    records = (line for name in FILES for line in lines(options.reference / name))
    texts = sorted({text for line in records if (text := line.get("description"))})
    for edits, should_refuse in ((DAMAGE, True), (HARMLESS, False)):
        for label, edit in edits.items():
            pairs = [(text, edited) for text in texts if (edited := edit(text)) != text]
            report(label, pairs, should_refuse, options.show)
    restated = sorted(set(restatements(options.reference / "paper_rewrites.jsonl")))
    for edit in ("professional", "casual"):
        pairs = [(before, after) for name, before, after in restated if name == edit]
        report(f"GPT-4o, {edit}", pairs, False, options.show)


if __name__ == "__main__":
    main()
