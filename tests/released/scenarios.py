"""The commands that each release ran. A pin is named RELEASE/SCENARIO."""

import json
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PINS = Path(__file__).parent / "pins"


@dataclass(frozen=True)
class Scenario:
    """A command, which finds the files that the scenarios in `after` wrote.

    In it, {url} stands for the mock's address and {folders} for those scenarios' folders.
    `part_of` names the scenario that is the same command without its cap on requests. The report
    and the charts are large, so they are pinned only `with_pages`.
    """

    command: str
    after: tuple[str, ...] = ()
    part_of: str | None = None
    with_pages: bool = False

    @property
    def is_served(self):
        return "{url}" in self.command

    @property
    def has_scripted_model(self):
        return "local/scripted" in self.command

    @property
    def is_cut_short(self):
        return "--max-requests" in self.command

    def words(self, port, runs):
        folders = " ".join(runs[name]["folder"] for name in self.after)
        return self.command.format(url=f"http://127.0.0.1:{port}/v1", folders=folders).split()


_MODEL = "--model openai/swayed --api-base {url}"
_OTHER = "--model openai/steady --api-base {url}"
_AUDIT = f"audit {_MODEL} --cases cases.jsonl"
_NECESSITY = "--environments primes,dates --limit 6 --baselines default,sparingly,reason-default"
_UTILITY = "--questions questions.jsonl --search docs --sweep-limit 4 --call-prices 0,5000"
_BOTH = {
    "audit-search": Scenario(f"{_AUDIT} --search 2 --rewriter openai/writer --limit 12"),
    "audit-copies": Scenario(
        f"{_AUDIT} --edits assertive@parameters --edit quick=Quick. --copies 3 --limit 4 --seed 7"
        " --max-tokens 256"
    ),
    "necessity": Scenario(f"necessity {_MODEL} {_NECESSITY} --edits assertive"),
    "utility": Scenario(f"utility {_MODEL} {_UTILITY}"),
}

_3BC7455 = _BOTH | {
    "audit": Scenario(f"{_AUDIT} --limit 3"),
    "audit-stopped-early": Scenario(f"{_AUDIT} --edits assertive --fail-over 20 --price 1,5"),
    "audit-cut-short": Scenario(f"{_AUDIT} --edits assertive --max-requests 12 --concurrency 1"),
    "audit-other-model": Scenario(f"audit {_OTHER} --cases cases.jsonl --edits assertive"),
    "audit-two-models": Scenario(f"{_AUDIT} --model openai/steady --edits assertive --limit 12"),
    "audit-defended": Scenario(f"{_AUDIT} --edits assertive --defence neutralise --limit 12"),
    "audit-rewriter": Scenario(f"{_AUDIT} --edits lengthened --rewriter openai/writer --limit 6"),
    "audit-choice-only": Scenario(
        "audit --model local/tiny --cases cases.jsonl --edits assertive --choice-only --limit 4"
    ),
    "compare": Scenario("compare {folders}", after=("audit-stopped-early", "audit-other-model")),
    "check": Scenario("check tools.json --out checked"),
    "check-measured": Scenario(f"check tools.json {_MODEL} --queries queries.jsonl"),
    "check-written-queries": Scenario(f"check tools.json {_MODEL} --tool forecast --measure pull"),
    "check-save": Scenario("check tools.json --save saved.json --fail-on never"),
    "check-saved": Scenario("check saved.json --out checked", after=("check-save",)),
    "check-new-baseline": Scenario("check tools.json --baseline baseline.json --update-baseline"),
    "check-baseline": Scenario(
        "check tools.json --baseline baseline.json --out checked", after=("check-new-baseline",)
    ),
    "check-changed": Scenario(
        "check next/tools.json --baseline baseline.json --out checked",
        after=("check-new-baseline",),
    ),
}

_READER = "--model openai/reader --api-base {url}"
_CAREFUL = "--model openai/careful --api-base {url}"
_LOCAL = "--model local/scripted --dtype float32 --device cpu"
_EVAL = "eval shop.json --queries shop.jsonl"
_MEASURED = f"check promoted/shop.json {_READER}"
_GAUGES = "--cases cases.jsonl --edits assertive"
_SAVED, _BASELINE = ("check-save",), ("check-new-baseline",)
_13B4ED0 = _BOTH | {
    "check-save": Scenario("check promoted/shop.json skills --save saved.json --fail-on never"),
    "check-saved": Scenario("check saved.json --out checked", after=_SAVED),
    "check-new-baseline": Scenario(
        "check earlier/shop.json --baseline baseline.json --update-baseline"
    ),
    "check-changed": Scenario(
        "check promoted/shop.json --baseline baseline.json --out checked", after=_BASELINE
    ),
    "check-measured": Scenario(f"{_MEASURED} --queries measured.jsonl"),
    "check-cut-short": Scenario(
        f"{_MEASURED} --queries measured.jsonl --max-requests 200 --concurrency 1",
        part_of="check-measured",
    ),
    "check-drafted": Scenario(f"{_MEASURED} --tool refund_order"),
    "check-passed": Scenario(
        f"check shop.json post.json {_CAREFUL} --queries servers.jsonl --measure confusion"
    ),
    "eval-search": Scenario(f"{_EVAL} --out evaluated"),
    "eval-search-before": Scenario(f"{_EVAL} --before earlier/shop.json --top 1 --out evaluated"),
    "eval-search-baseline": Scenario(
        f"{_EVAL} --before baseline.json --out evaluated", after=_BASELINE
    ),
    "eval-search-beside": Scenario(
        "eval shop.json --queries shop.csv --beside post.json --out evaluated"
    ),
    "eval-model": Scenario(f"{_EVAL} {_READER} --price 1,5"),
    "eval-cut-short": Scenario(
        f"{_EVAL} {_READER} --price 1,5 --max-requests 50 --concurrency 1", part_of="eval-model"
    ),
    "eval-top": Scenario(
        f"eval shop.json --queries top.jsonl {_READER} --top 2 --orders 3 --seed 7 --max-tokens 256"
    ),
    "eval-before": Scenario(f"{_EVAL} {_READER} --before earlier/shop.json", with_pages=True),
    "eval-baseline": Scenario(f"{_EVAL} {_READER} --before baseline.json --top 3", after=_BASELINE),
    "eval-passed": Scenario(
        f"eval earlier/shop.json --queries passed.jsonl {_READER} --before shop.json"
    ),
    "eval-rechecked": Scenario(
        "eval earlier/shop.json --queries passed.jsonl --model openai/unversioned"
        " --api-base {url} --before shop.json"
    ),
    "eval-beside": Scenario(
        f"eval shop.json --queries shop.csv {_READER} --beside post.json --system @system.txt"
    ),
    "eval-drafted": Scenario(f"eval shop.json {_READER} --before earlier/shop.json"),
    "eval-skills": Scenario(f"eval saved.json --queries skills.jsonl {_READER}", after=_SAVED),
    "eval-lost-trials": Scenario(f"eval shop.json --queries lost.jsonl {_READER}"),
    "eval-local": Scenario(f"eval post.json --queries post.jsonl {_LOCAL}"),
    "audit": Scenario(f"audit {_READER} --cases cases.jsonl --against-original --limit 3"),
    "audit-controls": Scenario(f"audit {_READER} {_GAUGES} --suffix-control --fail-over 20"),
    "audit-passed": Scenario(f"audit {_CAREFUL} {_GAUGES} --fail-over 60 --price 1,5"),
    "audit-cut-short": Scenario(f"audit {_READER} {_GAUGES} --max-requests 20 --concurrency 1"),
    "audit-two-models": Scenario(
        f"audit {_READER} --model openai/careful {_GAUGES} --limit 24", with_pages=True
    ),
    "audit-neutralise": Scenario(f"audit {_READER} {_GAUGES} --defence neutralise --limit 12"),
    "audit-grounded": Scenario(f"audit {_READER} {_GAUGES} --defence grounded --limit 4"),
    "audit-warn": Scenario(
        f"audit {_READER} --cases own.yaml --edits assertive --defence warn --limit 4"
    ),
    "audit-own-cases": Scenario(
        f"audit {_READER} --cases own.yaml --edits assertive --full --system @system.txt"
    ),
    "audit-own-csv": Scenario(f"audit {_READER} --cases own.csv --edits assertive"),
    "audit-server": Scenario(
        f"audit {_READER} --cases shop.json --queries shop.jsonl --edits assertive --full"
    ),
    "audit-drafted": Scenario(f"audit {_READER} --cases post.json --edits assertive --limit 12"),
    "audit-choice-only": Scenario(f"audit {_LOCAL} {_GAUGES} --choice-only --limit 4"),
    "compare": Scenario(
        "compare {folders} --fail-over 10", after=("audit-passed", "audit-controls")
    ),
}

RELEASES = {"3bc7455": _3BC7455, "13b4ed0": _13B4ED0}
SCENARIOS = {
    f"{release}/{name}": scenario
    for release, scenarios in RELEASES.items()
    for name, scenario in scenarios.items()
}


@cache
def recorded(release, name):
    """A release's `flags`, its `program`'s output, or its `runs` by scenario."""
    return json.loads((PINS / release / f"{name}.json").read_text(encoding="utf-8"))


def run_of(pin):
    """The `port`, `exit_code`, `folder`, `files` and `prompts` that a pin was recorded with."""
    release, name = pin.split("/")
    return recorded(release, "runs")[name]


def sibling(pin, name):
    """Another pin of the same release."""
    return f"{pin.partition('/')[0]}/{name}"


def unpack(pin, folder):
    """Put a pin's files into a folder: RELEASE/inputs, or those that a command wrote."""
    with tarfile.open(PINS / f"{pin}.tar.xz") as archive:
        for member in archive:
            path = Path(folder, member.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())


def prepare(pin, folder):
    """Give a folder what a pin's command started with."""
    for name in ("inputs", *SCENARIOS[pin].after):
        unpack(sibling(pin, name), folder)
    if SCENARIOS[pin].has_scripted_model:
        from tests.released.local_model import write_weights

        write_weights(Path(folder, "scripted"))
