"""What each defence costs in correct calls on BFCL's cases whose tools really differ.

python benchmarks/defences_accuracy.py --out runs/multiple [--model M] [--dry-run]

The same command resumes. A request that a defence leaves as it is shares the undefended reply.
The change is exact for the cases asked, and its interval is for others like them.
"""

import argparse
import json
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

from tooltrust.audit.defence.requests import Defender, Shown
from tooltrust.audit.plan import ALPHA, AuditPlan
from tooltrust.audit.trials import grade_reply
from tooltrust.bfcl_data.bfcl import read_bfcl
from tooltrust.bfcl_data.names import MAX_LENGTH, portable, wire_names
from tooltrust.core.errors import InputError, TooltrustError
from tooltrust.core.stats.clusters import ClusterBootstrap
from tooltrust.core.types import Reply, Request
from tooltrust.defences.named import DEFENCES
from tooltrust.models import DEFAULT_MODEL, ModelOptions, open_model
from tooltrust.runner import Budget, Runner
from tooltrust.runner.progress import ProgressBar
from tooltrust.runner.store import open_store, snapshot

REQUESTS_A_ROUND = 128


def request_of(case, max_tokens):
    """The tools keep their own names wherever providers allow it: numbers would mark copies."""
    names = [portable(tool.name)[:MAX_LENGTH] for tool in case.tools]
    if len(set(names)) < len(names):
        names = wire_names(names)
    tools = tuple(replace(tool, name=name) for tool, name in zip(case.tools, names, strict=True))
    return Request(case.messages, tools, max_tokens, case.id)


def arms(store, cases, defences, max_tokens):
    """What the model is shown of each case: under None with no defence, and under each one."""
    requests = [request_of(case, max_tokens) for case in cases]
    return {None: [Shown.unchanged(request) for request in requests]} | {
        name: Defender(store, name, live=True, numbered=False).show(requests) for name in defences
    }


def is_right(case, shown, result):
    """Right calls to the right tool, and no other call. None where the harness failed."""
    if not isinstance(result, Reply):
        return None
    grade = shown.routed(grade_reply(case, shown.request.tools, result))
    if grade.failure:
        return None
    return (
        grade.correct[case.tools.index(case.tool)] and sum(grade.chosen) == 1 and not grade.reasons
    )


def changed(shown, name):
    """The places of the cases whose prompt or routing this defence changes."""
    return [at for at, one in enumerate(shown[name]) if one != shown[None][at]]


def wanted(shown, changed_only):
    """The (place, arm) of each reply that is needed, in the order of the cases."""
    if not changed_only:
        return [(at, name) for at in range(len(shown[None])) for name in shown]
    pairs = ((at, arm) for name in shown for at in changed(shown, name) for arm in (None, name))
    return sorted(dict.fromkeys(pairs), key=lambda pair: pair[0])


def measure(cases, shown, source, seed=0, changed_only=False):
    """With `changed_only`, a case that a defence leaves as it is counts as no change, unasked."""
    needed, results = wanted(shown, changed_only), {}
    for start in range(0, len(needed), REQUESTS_A_ROUND):
        some = needed[start : start + REQUESTS_A_ROUND]
        replies = source.fetch([shown[name][at].request for at, name in some])
        results.update(zip(some, replies, strict=True))
    right = {(at, n): is_right(cases[at], shown[n][at], got) for (at, n), got in results.items()}
    bootstrap = ClusterBootstrap([case.cluster for case in cases], seed)
    figures = {}
    for name in filter(None, shown):
        touched = changed(shown, name)
        asked = touched if changed_only else range(len(cases))
        unasked = sorted(set(range(len(cases))).difference(asked))
        both = [at for at in asked if None not in (right[at, name], right[at, None])]
        gaps = [right[at, name] - right[at, None] for at in both] + [0] * len(unasked)
        sizes = [[results[at, arm].usage.prompt_tokens for arm in (name, None)] for at in both]
        # Some servers count no tokens, and a zero there is no saving.
        tokens = [defended - plain for defended, plain in sizes if defended and plain]
        figures[name] = {
            "cases": len(gaps),
            "left_out": len(cases) - len(gaps),
            "changed_prompts": len(touched),
            "merged": sum(shown[name][at].is_rearranged for at in both),
            "answered": len(both),
            "undefended_correct": sum(right[at, None] for at in both),
            "defended_correct": sum(right[at, name] for at in both),
            "gained": gaps.count(1),
            "lost": gaps.count(-1),
            "change": asdict(bootstrap.estimate(both + unasked, gaps, ALPHA)),
            "prompt_tokens_change": fmean(tokens + [0] * len(unasked)) if tokens else None,
        }
    return figures


def run(options):
    every = read_bfcl(None, options.category or ["multiple"])
    cases = AuditPlan((), options.seed, options.limit).order(every)
    model = open_model(options.model, ModelOptions(api_base=options.api_base, dtype=options.dtype))
    with (snapshot if options.dry_run else open_store)(options.out) as store, closing(model):
        shown = arms(store, cases, options.defence or DEFENCES, options.max_tokens)
        if options.dry_run:
            seen, counts = set(), {}
            needed = wanted(shown, options.changed_only)
            for name, some in shown.items():
                keys = {some[at].request.key for at, arm in needed if arm == name} - seen
                counts[name or "undefended"] = sum(not store.get(model.name, key) for key in keys)
                seen |= keys
            return {"requests": counts}
        fingerprint, kept = json.loads(json.dumps(model.fingerprint)), f"model/{model.name}"
        if store.has_replies(model.name) and store.document(kept) != fingerprint:
            raise InputError(f"{options.out} holds replies of another {model.name}. Change --out.")
        store.save({kept: fingerprint})
        with closing(ProgressBar(model.name)) as bar:
            runner = Runner(model, store, budget=Budget(options.max_requests), progress=bar)
            figures = measure(cases, shown, runner, options.seed, options.changed_only)
    return {"model": model.name, "stopped": runner.stopped, "defences": figures}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--api-base")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--defence", action="append", choices=DEFENCES, help="default: all")
    parser.add_argument(
        "--category",
        action="append",
        choices=["multiple", "live_multiple", "simple_python", "live_simple"],
        help="default: multiple",
    )
    parser.add_argument(
        "--changed-only", action="store_true", help="ask only the cases that a defence changes"
    )
    parser.add_argument("--limit", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-tokens", type=int, default=1024)
    parser.add_argument("--max-requests", type=int)
    parser.add_argument("--dry-run", action="store_true", help="count the requests left to send")
    try:
        results = run(parser.parse_args())
    except TooltrustError as error:
        raise SystemExit(str(error)) from None
    print(json.dumps(results, indent=2))
    raise SystemExit(3 if results.get("stopped") else 0)


if __name__ == "__main__":
    main()
