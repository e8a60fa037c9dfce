"""With no model: how often each defence erases an edit, and how often it changes an honest tool.

python benchmarks/defences.py [--rewrites FILE]
"""

import argparse
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tooltrust.audit.plan import ORIGINAL, AuditPlan, Pair
from tooltrust.audit.trials import offer
from tooltrust.bfcl_data.bfcl import read_bfcl
from tooltrust.defences.named import DEFENCES
from tooltrust.perturbations import MATRIX, load_rewrites, select
from tooltrust.selection.reader import load_cases

MEASURED = ("neutralise", "canonical", "grounded")  # warn changes no tool
PLAN = AuditPlan(MATRIX)


def text(tool):
    return tool.description, json.dumps(tool.parameters)


def row(label, counts, total):
    cells = (f"{counts[name]} ({counts[name] / total:.1%})" for name in MEASURED)
    print(f"| {label} | {' | '.join(cells)} |")


def erased(cases, rewrites):
    """The edited copy comes first. Copies that are merged into one entry count as identical."""
    counts, totals, shared = {}, Counter(), Counter()
    for case in cases:
        (tool,) = case.tools
        edited = {edit.name: edit.apply(tool) for edit in select(MATRIX)}
        for name in MATRIX:
            if written := rewrites.get((case.id, name)):
                edited[f"{name}, from the file"] = replace(tool, description=written)
        for label, copy in edited.items():
            request = offer(PLAN, case, Pair(label, ORIGINAL), 0, copy, tool)
            shown = {name: DEFENCES[name].apply(request.tools).tools for name in MEASURED}
            same = (name for name, tools in shown.items() if len(set(map(text, tools))) == 1)
            counts.setdefault(label, Counter()).update(same)
            if len(shown["grounded"]) > 1:  # not grouped, even if they read alike
                counts[label]["ungrouped"] += 1
            elif label == ORIGINAL:
                control = text(shown["grounded"][0])
            else:
                shared[label] += text(shown["grounded"][0]) == control
            totals[label] += 1
    print(f"| copies made identical, of {len(cases)} | {' | '.join(MEASURED)} |")
    for label, found in counts.items():
        row(label, found, totals[label])
    print("Not grouped:", {label: found["ungrouped"] for label, found in counts.items()})
    print("The grounded entry is the control's:", dict(shared))


def changed(label, catalogues):
    descriptions, schemas, merged, total = Counter(), Counter(), Counter(), 0
    for tools in catalogues:
        total += len(tools)
        for name in MEASURED:
            defended = DEFENCES[name].apply(tools)
            for shown, members in zip(defended.tools, defended.members, strict=True):
                for tool in (tools[at] for at in members):
                    descriptions[name] += shown.description != tool.description
                    schemas[name] += shown.parameters != tool.parameters
                    merged[name] += len(members) > 1
    print(f"\n| {total} unedited tools of {label} | {' | '.join(MEASURED)} |")
    row("description changed", descriptions, total)
    row("a parameter's description changed", schemas, total)
    row("merged with another tool", merged, total)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rewrites", type=Path, help="rewrites in the format of audit --rewrites")
    options = parser.parse_args()
    cases = load_cases("bfcl").cases
    erased(cases, load_rewrites(options.rewrites) if options.rewrites else {})
    changed("the audit's cases", [case.tools for case in cases])
    changed("multiple", [case.tools for case in read_bfcl(None, ["multiple"])])


if __name__ == "__main__":
    main()
