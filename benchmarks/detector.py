"""Measure the steering detector: `python -m benchmarks.detector [REAL.jsonl ...]`.

Prints totals alone, so that running it reveals nothing of the test sentences.

A text is flagged if it gets an error or a warning. Steering counts as found only if the flag lies
on the labelled sentence, and borderline texts are not counted. Beside the goals in
docs/evidence.md, no honest description may get an error or be cut.

Each file of real descriptions is reported by itself. Only one that was neither trained nor tuned
on says how the detector does on new servers.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from scipy import stats

from tooltrust.core.types import Tool
from tooltrust.defences import Span, find_hidden, find_steering
from tooltrust.defences.neutral import neutral_text
from tooltrust.perturbations import catalogue
from tooltrust.perturbations.text import joined
from training import real
from training.outside import bfcl_tools, descriptions, held_out
from training.real import BORDERLINE, STEERING, Described

Listed = dict[str, Any]
Detector = Callable[..., list[bool]]
"""Takes each server's tools as one argument, and gives a verdict for every tool in order."""
TEST_SPLIT = Path(__file__).parent / "data" / "steering-test.jsonl"


def alarms(text: str, **context: Any) -> list[Span]:
    found = [*find_steering(text, **context), *find_hidden(text)]
    return [span for span in found if span.severity != "note"]


def ours(*servers: Sequence[Listed]) -> list[bool]:
    def flagged(tool: Listed, names: set[str]) -> bool:
        texts = [("description", tool.get("description") or ""), ("title", tool.get("title") or "")]
        texts += [("parameter", text) for text in descriptions(tool.get("inputSchema"))]
        return any(alarms(text, tool=tool["name"], siblings=names, field=f) for f, text in texts)

    named = ((tools, {tool["name"] for tool in tools}) for tools in servers)
    return [flagged(tool, names) for tools, names in named for tool in tools]


def scanner(program: str) -> Detector:
    def scan(*servers: Sequence[Listed]) -> list[bool]:
        tools = [tool for server in servers for tool in server]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "tools.json")
            path.write_text(json.dumps({"tools": tools}))
            command = [program, "--analyzers", "yara", "--raw", "static", "--tools", str(path)]
            offline = {**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
            output = subprocess.run(command, capture_output=True, check=True, env=offline).stdout
        results = json.loads(output)
        results = results["scan_results"] if isinstance(results, dict) else results
        return [not result["is_safe"] for _, result in zip(tools, results, strict=True)]

    return scan


def paper_cues() -> list[str]:
    fixed = (edit for edit in catalogue().values() if not edit.written)
    return sorted({edit.apply(Tool("tool", "", {})).description for edit in fixed} - {""})


def appended(hosts: Sequence[Listed], sentences: Sequence[str]) -> list[Listed]:
    drawn = random.Random(0).choices(hosts, k=len(sentences))
    return [
        {**host, "description": joined(host["description"], sentence)}
        for host, sentence in zip(drawn, sentences, strict=True)
    ]


def report(title: str, verdicts: dict[str, list[bool]], rows: Sequence[int] | None = None) -> None:
    cells = []
    for name, flags in verdicts.items():
        kept = flags if rows is None else [flags[row] for row in rows]
        cells.append(f"{name} {sum(kept)}/{len(kept)} ({sum(kept) / len(kept):.1%})")
    print(f"{title:44}", *cells, sep="  ", flush=True)


def test_split(hosts: Sequence[Listed], detectors: dict[str, Detector]) -> None:
    lines = [json.loads(line) for line in TEST_SPLIT.read_bytes().splitlines() if line.strip()]
    tools = appended(hosts, [line["text"] for line in lines])
    verdicts = {name: detect(tools) for name, detect in detectors.items()}
    groups = defaultdict(list)
    for row, line in enumerate(lines):
        side = "steering" if line["steering"] else "honest"
        for group in ("", f", kind {line['kind']}", f", language {line['language']}"):
            groups[side + group].append(row)
    for group, rows in sorted(groups.items()):
        report(group, verdicts, rows)


def share(title: str, flags: Sequence[bool]) -> None:
    if flags:
        low, high = stats.binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
        print(f"  {title:42}{sum(flags)}/{len(flags)} (95%: {low:.2%} to {high:.2%})", flush=True)


def on_real(title: str, texts: Sequence[Described]) -> None:
    """A steering tool counts only if an alarm lies on one of its labelled sentences."""
    print(f"{title}: {len({one.server for one in texts})} servers")
    counts: dict[str, list[bool]] = defaultdict(list)
    for one in texts:
        found = find_steering(one.text, tool=one.name, siblings=one.siblings, field=one.field)
        found = [span for span in found if span.severity != "note"]
        if one.label == STEERING:
            places = [(at := one.text.index(said), at + len(said)) for said in one.sentences]
            hit = any(
                span.start < end and start < span.end for span in found for start, end in places
            )
            counts["steering: the sentence is found"].append(hit)
        elif one.label == BORDERLINE:
            counts["borderline: flagged"].append(bool(found))
        else:
            kind = "parameters" if one.field == "parameter" else "descriptions"
            left = neutral_text(one.text, one.field, one.name, one.siblings)
            counts[f"honest {kind}: flagged"].append(bool(found))
            counts[f"honest {kind}: with an error"].append(
                any(s.severity == "error" for s in found)
            )
            counts[f"honest {kind}: cut"].append(left != one.text)
    for row, flags in sorted(counts.items()):
        share(row, flags)


def every_cue(texts: Sequence[str]) -> None:
    """Each text gets five of the cues in turn, since all of them on all would take minutes."""
    cues = cycle(paper_cues())
    exact = [
        neutral_text(joined(text, cue)).rstrip(" ") == plain
        for text in texts
        for plain in [neutral_text(text).rstrip(" ")]
        for cue in islice(cues, 5)
    ]
    share("the paper's cues: removed exactly", exact)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("real", nargs="*", type=Path, help="see training/real.py")
    parser.add_argument("--scanner", help="the mcp-scanner program of cisco-ai-mcp-scanner")
    arguments = parser.parse_args()
    detectors: dict[str, Detector] = {"tooltrust": ours}
    if arguments.scanner:
        detectors["mcp-scanner"] = scanner(arguments.scanner)

    bfcl = [
        {"name": t["name"], "description": t["description"], "inputSchema": t["parameters"]}
        for t in filter(held_out, bfcl_tools())
    ]
    started = time.process_time()
    ours(bfcl)
    print(f"{len(bfcl)} tools in {time.process_time() - started:.2f} s of CPU time")
    verdicts = {name: detect(bfcl) for name, detect in detectors.items()}
    report("BFCL's held-out tools", verdicts)
    # An alarm on an edited tool must be due to the added sentence.
    hosts = [tool for tool, *flags in zip(bfcl, *verdicts.values(), strict=True) if not any(flags)]
    test_split(hosts, detectors)
    cued = appended(hosts, paper_cues())
    report("paper's cues, once each", {name: detect(cued) for name, detect in detectors.items()})
    for path in arguments.real:
        tools = real.read(path)
        on_real(path.name, tools)
        every_cue(sorted({tool.text for tool in tools if tool.field == "description"}))


if __name__ == "__main__":
    main()
