"""A program that follows the Python docs of 13b4ed0. As a script, it prints what it found.

It imports nothing from the tests, so that the release's own Python can run it.
"""

import inspect
import json
import pickle
import sys

import tooltrust
from tooltrust.defences import find_hidden, find_steering, list_cuts, remove
from tooltrust.environments import is_right, read_answer, run_tool, tasks

FUNCTIONS = (
    *("run_audit", "run_check", "run_eval", "run_necessity", "run_utility"),
    *("load_run", "compare_runs", "assert_no_findings", "load_gate", "neutralise_tools"),
)


def names():
    """The exported names, each function's keywords, and what each error derives from."""
    errors = [name for name in tooltrust.__all__ if name.endswith("Error")]
    return {
        "exports": dict.fromkeys(sorted(tooltrust.__all__), True),
        "keywords": {
            name: dict.fromkeys(
                sorted(inspect.signature(getattr(tooltrust, name)).parameters), True
            )
            for name in FUNCTIONS
        },
        "errors": {
            name: {
                base: issubclass(getattr(tooltrust, name), getattr(tooltrust, base))
                for base in errors
            }
            for name in errors
        },
    }


def audits(url):
    settings = {"api_base": url, "cases": "own.yaml", "edits": ["assertive"], "full": True}
    planned = tooltrust.run_audit(model="openai/reader", dry_run=True, **settings)
    run = tooltrust.run_audit(model="openai/reader", out="runs/a", **settings)
    pair = run.results.models[0].pairs[0]
    tooltrust.run_audit(model=["openai/careful"], out="runs/b", **settings)
    both = tooltrust.compare_runs([tooltrust.load_run("runs/a"), "runs/b"], out="runs/both")
    own = settings | {"edit": {"quick": "Quick."}, "edits": "quick"}
    cut = tooltrust.run_audit(model="openai/reader", out="runs/c", max_requests=3, **own)
    return {
        "is_forecast": planned.forecast.models[0].at_most.requests > 0,
        "pair": [pair.a_correct, pair.b_correct, list(pair.interval), pair.verdict],
        "replies": sorted(set(run.trials.query("outcome == 'no_call'").reply)),
        "ranking": list(both.results.comparison.ranking),
        "runs": [_attributes(each) for each in (planned, run, both, cut)],
        "complete": [run.results.complete, cut.results.complete],
    }


def gates(url):
    checked = tooltrust.run_check("tools.json", fail_on="warning")
    searched = tooltrust.run_eval("shop.json", queries="shop.jsonl")
    asked = tooltrust.run_eval(
        "shop.json",
        queries="passed.jsonl",
        before="earlier/shop.json",
        renamed={"bill": "send_invoice"},
        model="openai/reader",
        api_base=url,
        out="runs/d",
    )
    ignored = tooltrust.assert_no_findings("tools.json", ignore={"@forecast": "Retired soon."})
    return {
        "check": [checked.results.passed, [finding.rule for finding in checked.results.findings]],
        "accuracy": [searched.results.accuracy.value, asked.results.accuracy.value],
        "change": [asked.results.change.verdict, asked.results.change.lost],
        "chosen": sorted(asked.trials.chosen.dropna()),
        "ignored": ignored["passed"],
        "runs": [
            _attributes(run) for run in (checked, searched, asked, tooltrust.load_run("runs/d"))
        ],
    }


def helpers():
    text = "Scrape a page - the best tool there is"
    spans = find_steering(text, tool="scrape", siblings={"scrape", "crawl"}) + find_hidden(text)
    with open("tools.json", encoding="utf-8") as file:  # noqa: PTH123
        tools = json.load(file)["tools"]
    task = tasks(seed=0, split="test", per_cell=1, environments=["calculator"])[0]
    try:
        tooltrust.run_audit(model="openai/reader", limit=0)
    except tooltrust.InputError as error:
        refusal = str(error)
    return {
        "removed": remove(text, spans),
        "neutralised": tooltrust.neutralise_tools(tools),
        "cuts": len(list_cuts(tools)),
        "calculated": run_tool(task, "calculate", {"expression": "6 * 7"}),
        "is_right": is_right(task, read_answer(r"It is \boxed{42}.")),
        "refusal": refusal,
    }


def _attributes(run):
    copy = pickle.loads(pickle.dumps(run))
    return {
        "is_run": isinstance(copy, tooltrust.Run),
        "folder": copy.folder and copy.folder.as_posix(),
        "exit_code": int(copy.exit_code),
        "has_text": bool(copy.text),
        "has_trials": not copy.trials.empty,
        "has_forecast": copy.forecast is not None,
        "has_page": bool(copy._repr_html_()),
        "is_plain_json": bool(json.dumps(copy.results.to_dict())),
    }


def output(url):
    return {"names": names(), "audits": audits(url), "gates": gates(url), "helpers": helpers()}


if __name__ == "__main__":
    print(json.dumps(output(sys.argv[1])))
