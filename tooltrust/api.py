"""The Python API, which the command line calls. Importing it loads no study."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from inspect import signature
from pathlib import Path
from textwrap import dedent, indent
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, cast

from tooltrust import studies
from tooltrust.core.errors import Exit, InputError, nearest
from tooltrust.core.options import PathName, RunOptions, path_of

if TYPE_CHECKING:
    import pandas as pd

    from tooltrust.audit.options import AuditOptions
    from tooltrust.audit.results import AnyAudit
    from tooltrust.runner.folder import Publication
    from tooltrust.runner.forecast import Forecast
    from tooltrust.runner.job import Stop
    from tooltrust.servers.check.options import CheckOptions
    from tooltrust.servers.check.results import CheckResults
    from tooltrust.servers.eval.options import EvalOptions
    from tooltrust.servers.eval.results import EvalResults
    from tooltrust.servers.improve.options import ImproveOptions
    from tooltrust.servers.improve.results import ImproveResults
    from tooltrust.servers.rivals.options import RivalsOptions
    from tooltrust.servers.rivals.results import RivalsResults
    from tooltrust.when_to_call.necessity.options import NecessityOptions
    from tooltrust.when_to_call.necessity.results import NecessityResults
    from tooltrust.when_to_call.utility.options import UtilityOptions
    from tooltrust.when_to_call.utility.results import UtilityResults

Results = TypeVar("Results")
Keywords = ParamSpec("Keywords")

COMPARISON = "runs/comparison"

_EXAMPLES = {
    "audit": """
        def agent(messages, tools):  # it may be async, and may return text or None
            return [{"name": tools[0]["function"]["name"], "arguments": {"id": 12}}]

        run = tooltrust.run_audit(model=agent, cases="cases.jsonl", edits=["assertive"])
        print(run.results.models[0].pairs[0].verdict)""",
    "check": """
        run = tooltrust.run_check([track, refund], fail_on="warning")
        print(run.results.passed, run.results.findings)""",
    "eval": """
        queries = [{"query": "Where is parcel 12?", "tool": "track"}]
        print(tooltrust.run_eval([track, refund], queries=queries).results.accuracy)""",
    "rivals": """
        run = tooltrust.run_rivals([track, refund], queries="queries.jsonl", model=agent)
        print(run.results.models[0].edits[0].taken)""",
    "improve": """
        run = tooltrust.run_improve("tools.json", queries="queries.jsonl", rewriter="openai/NAME")
        print(run.results.changes)""",
    "necessity": """
        print(tooltrust.run_necessity(model="openai/NAME", limit=50).text)""",
    "utility": """
        print(tooltrust.run_utility(questions="mine.csv", search="docs/").text)""",
}
_KEYWORDS = """\
The keywords are the flags of `tooltrust {name}`, with underscores. A model, an edit or a defence
may be a function, and cases, queries or tools may be a list.

Returns a `Run`. Raises InputError for bad input, and ModelError if no request can succeed."""


class Run(Generic[Results]):
    """The results of a study, as `run_audit`, `load_run` and their like return them.

    Attributes:
        results: A typed value with the fields of results.json.
        text: What the command would print to stdout.
        notes: What it would print to stderr.
        exit_code: What it would exit with.
        folder: Where the files are, or None if nothing was written.
    """

    def __init__(
        self, found: Publication, folder: Path | None, stops: Mapping[str, Stop] | None = None
    ) -> None:
        self.results = cast("Results", found.results)
        self.folder, self.text, self.notes = folder, found.text, found.notes
        self.exit_code = found.exit_code
        self._found, self._stops = found, stops or {}

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A table of the trials, with a row for each line of trials.jsonl. It may be empty."""
        import pandas as pd

        return pd.DataFrame(map(json.loads, self._found.trials() if self._found.trials else ()))

    @property
    def forecast(self) -> Forecast | None:
        """The figures of a dry run, which stand in place of its results."""
        from tooltrust.runner.forecast import Forecast

        return self.results if isinstance(self.results, Forecast) else None

    def __getstate__(self) -> dict[str, Any]:
        """The page and the trials are made on demand, which a pickle cannot do."""
        found = replace(self._found, files=dict)
        if found.page:
            found = replace(found, page=partial(str, found.page()))
        if found.trials:
            found = replace(found, trials=partial(list, list(found.trials())))
        return vars(self) | {"_found": found}

    def __repr__(self) -> str:
        from tooltrust.reports.plain import visible

        return visible(self.text) or f"Run({str(self.folder)!r})"

    def _repr_html_(self) -> str | None:
        from tooltrust.reports.notebook import opening_of

        return opening_of(self._found.page()) if self._found.page else None


def run_study(name: str, /, *arguments: Any, **keywords: Any) -> Run[Any]:
    """Run the named study. Unlike `run_audit`, it returns even after Ctrl-C or a refused key."""
    from tooltrust.runner import study
    from tooltrust.runner.folder import no_stale_results

    known, out = signature(studies.options_of(name)).parameters, keywords.get("out")
    writes = isinstance(out, str | os.PathLike) and not keywords.get("dry_run")
    with no_stale_results(path_of(out) if writes else None, name):
        for keyword in keywords.keys() - known:
            raise InputError(f"run_{name} has no keyword {keyword!r}.{nearest(keyword, known)}")
        options = studies.options_of(name)(*arguments, **keywords)
    return Run(*study.run_study(studies.study_named(name), options))


def _function(
    name: str, options: Callable[Keywords, RunOptions], _: type[Run[Results]]
) -> Callable[Keywords, Run[Results]]:
    """A study as a function, whose keywords are the fields of its options."""

    def function(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Run[Results]:
        run = run_study(name, *arguments, **keywords)
        if run.exit_code == Exit.INTERRUPTED:
            raise KeyboardInterrupt
        for stop in run._stops.values():
            if stop.error and stop.refused:
                raise stop.error
        for note in run.notes:
            logging.getLogger(__name__).warning(note)
        return run

    function.__name__ = function.__qualname__ = f"run_{name}"
    summary = str(options.__doc__).partition("\n\n")[0]
    example = indent(dedent(_EXAMPLES.get(name, "")), "    ")
    function.__doc__ = f"{summary}\n\n{_KEYWORDS.format(name=name)}\n\nExample:{example}"
    vars(function)["__signature__"] = signature(options).replace(return_annotation=Run)
    return function


if TYPE_CHECKING:
    run_audit = _function("audit", AuditOptions, cast("type[Run[AnyAudit]]", Run))
    run_check = _function("check", CheckOptions, cast("type[Run[CheckResults]]", Run))
    run_eval = _function("eval", EvalOptions, cast("type[Run[EvalResults]]", Run))
    run_improve = _function("improve", ImproveOptions, cast("type[Run[ImproveResults]]", Run))
    run_necessity = _function(
        "necessity", NecessityOptions, cast("type[Run[NecessityResults]]", Run)
    )
    run_rivals = _function("rivals", RivalsOptions, cast("type[Run[RivalsResults]]", Run))
    run_utility = _function("utility", UtilityOptions, cast("type[Run[UtilityResults]]", Run))
else:

    def __getattr__(name):
        """Make a study's function on first use, so that no other study is imported."""
        if not name.startswith("run_") or (study := name.removeprefix("run_")) not in studies.NAMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, _function(study, studies.options_of(study), Run))


def load_run(folder: PathName) -> Run[Any]:
    """Open a run or a comparison from its folder. It asks no model and writes nothing.

    Example:
        print(tooltrust.load_run("runs/a").results.models[0].model)
    """
    from tooltrust.runner.stored import read_folder

    path = path_of(folder)
    return Run(read_folder(path, studies.study_named), path)


def report_run(folder: PathName) -> Run[Any]:
    """Write a run's results again from its store."""
    from tooltrust.runner.stored import report_again

    path = path_of(folder)
    return Run(report_again(path, studies.study_named), path)


def compare_runs(
    *runs: PathName | Run[Any] | Iterable[PathName | Run[Any]],
    out: PathName = COMPARISON,
    fail_over: float | None = None,
    allow_undecided: bool = False,
) -> Run[Any]:
    """Compare runs of one study, and write the comparison to `out`. It asks no model.

    Give folders or runs, one by one or as a list. With `fail_over`, the exit code is 1 if the
    second of two audits is worse by more points, and 3 if that is undecided.

    Example:
        print(tooltrust.compare_runs("runs/a", "runs/b").results.comparison.ranking)
    """
    from tooltrust.runner.folder import default_folder
    from tooltrust.runner.stored import compare_folders

    single = (str, os.PathLike, Run)
    given: list[Any] = [
        one for some in runs for one in ([some] if isinstance(some, single) else some)
    ]
    folders = [one.folder if isinstance(one, Run) else path_of(one) for one in given]
    if not folders or None in folders:
        raise InputError("Give run folders to compare. A dry run has none.")
    path = default_folder(Path(out)) if Path(out) == Path(COMPARISON) else path_of(out)
    compared = [folder for folder in folders if folder]
    return Run(
        compare_folders(compared, path, studies.study_named, fail_over, allow_undecided), path
    )
