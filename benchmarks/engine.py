"""Compare the embedded engine with a plain `generate` loop, llama-server and the arithmetic limit.

The work is the whole ten-edit matrix on seeded BFCL cases. Each contender runs in a process of its
own, one after the other; loading is not timed. Use an otherwise idle machine. `plain:5` gives that
contender one row of the matrix in five, and its ratio is then an estimate. Default: engine plain.

A sample shares prefixes as the whole does, but has fewer earlier replies to draft from.

`engine-x10` shows peak memory on ten times the cases, and takes hours with the default model on
two cores. Make the GGUF files with llama.cpp's `convert_hf_to_gguf.py --outtype f16` (or `f32`,
`q8_0`).
"""

import argparse
import json
import multiprocessing
import platform
import shutil
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

from engine_contenders import Measurement, Workload, run_engine, run_plain
from engine_llama import run_llama

from tooltrust.models.names import DEFAULT_MODEL

CONTENDERS = (
    *("engine", "plain", "llama", "llama-q8"),
    *("engine-bf16", "plain-bf16", "engine-int8", "engine-x10"),
)
COMPARISONS = (
    ("engine", "plain"),
    ("engine-bf16", "plain-bf16"),
    ("plain-bf16", "plain"),
    ("engine-int8", "engine"),
    ("llama", "engine"),
    ("llama-q8", "engine"),
)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("contenders", nargs="*", metavar="CONTENDER[:N]", help=f"of {', '.join(CONTENDERS)}")
    add("--model", default=DEFAULT_MODEL.removeprefix("local/"), help="a hub id or folder")
    add("--cases", type=int, default=5, help="engine-x10 takes ten times as many")
    add("--edits", type=int, default=10, help="use only the first so many")
    add("--seed", type=int, default=0)
    add("--max-tokens", type=int, default=1024)
    add("--bfcl-data", type=Path, help="a bfcl-eval wheel or folder, in place of a download")
    add("--llama-server", default="llama-server", metavar="PROGRAM")
    add("--gguf", type=Path, action="append", help="unquantised weights; repeat to try several")
    add("--gguf-q8", type=Path, action="append", help="Q8_0 weights")
    add("--tune", type=int, default=91, metavar="N", help="trials for each llama-server setting")
    add("--tune-q8", type=int, default=91, metavar="N", help="for Q8_0; 0 keeps llama's best")
    add("--json", type=Path, help="save the measurements here as they come")
    args = parser.parse_args()
    given = (contender.partition(":") for contender in args.contenders or ["engine", "plain"])
    args.contenders = {name: int(every or 1) for name, _, every in given}
    if unknown := set(args.contenders) - set(CONTENDERS):
        parser.error(f"unknown contender: {', '.join(sorted(unknown))}")
    for name, flag, files in (
        ("llama", "--gguf", args.gguf),
        ("llama-q8", "--gguf-q8", args.gguf_q8),
    ):
        if name in args.contenders and not (files and all(file.is_file() for file in files)):
            parser.error(f"{name} needs {flag} with a file that exists")
        if name in args.contenders and not shutil.which(args.llama_server):
            parser.error(f"{args.llama_server} is not found; give its path with --llama-server")
    if args.json and not args.json.parent.is_dir():
        parser.error(f"there is no folder {args.json.parent} for --json")
    return args


def measure(name: str, args: argparse.Namespace, earlier: dict[str, Measurement]) -> Measurement:
    cases = args.cases * (10 if name == "engine-x10" else 1)
    settings = (args.edits, args.seed, args.max_tokens, args.bfcl_data, args.contenders[name])
    work = Workload(args.model, cases, *settings)
    dtype = "bfloat16" if name.endswith("bf16") else "float32"
    if name.startswith("engine"):
        return apart(run_engine, work, dtype, "int8" if name == "engine-int8" else None)
    if name.startswith("plain"):
        return apart(run_plain, work, dtype)
    files, tune = (args.gguf_q8, args.tune_q8) if name == "llama-q8" else (args.gguf, args.tune)
    start = earlier["llama"].tuned if "llama" in earlier else {}
    return apart(run_llama, work, args.llama_server, files, tune, start)


def apart(contender: Callable[..., Measurement], *inputs: object) -> Measurement:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(contender, *inputs).result()


def report(results: dict[str, Measurement]) -> None:
    print("| contender | trials | seconds | trials/s | engine is faster by | peak GB | settings |")
    print("|---|---|---|---|---|---|---|")
    for name, result in results.items():
        engine = results.get("engine-bf16" if name == "plain-bf16" else "engine")
        ratio = f"{engine.rate / result.rate:.2f}×" if engine and name != "engine-x10" else ""
        if ratio and engine and engine.replies.keys() != result.replies.keys():
            ratio = f"about {ratio}"  # the two did not run the same trials
        peak = f"{result.peak_bytes / 1e9:.2f}" if result.peak_bytes else ""
        print(
            f"| {name} | {len(result.replies)} | {result.seconds:.1f} | {result.rate:.3f} "
            f"| {ratio} | {peak} | {result.settings} |"
        )
    print()
    for a, b in COMPARISONS:
        if a in results and b in results:
            ours, theirs = results[a].replies, results[b].replies
            both = ours.keys() & theirs.keys()
            differ = sum(ours[trial] != theirs[trial] for trial in both)
            print(f"{a} and {b} differ in {differ} of {len(both)} replies.")
    for name, result in results.items():
        print(f"\n{name}:", *result.notes, sep="\n  ")


def main() -> None:
    args = arguments()
    print(f"{args.model}, {args.cases} cases, seed {args.seed}, on {platform.machine()}\n")
    results: dict[str, Measurement] = {}
    for name in args.contenders:
        try:
            results[name] = measure(name, args, results)
        except Exception:  # the others' measurements may have taken an hour
            traceback.print_exc()
            continue
        print(f"{name}: {results[name].rate:.3f} trials/s", file=sys.stderr)
        if args.json:
            args.json.write_text(json.dumps({k: asdict(v) for k, v in results.items()}, indent=1))
    report(results)
    if failed := [name for name in args.contenders if name not in results]:
        sys.exit(f"Failed, and left out: {', '.join(failed)}")


if __name__ == "__main__":
    main()
