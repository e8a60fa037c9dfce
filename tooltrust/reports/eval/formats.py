"""The results of `tooltrust eval` in each format. A format imports only what it needs."""

from tooltrust.reports.eval.text import markdown, terminal
from tooltrust.reports.plain import inert
from tooltrust.servers.eval.results import EvalResults

# A comment on a pull request holds 65,536 characters.
MOST_MARKDOWN_BYTES = 60_000


def formatted(results: EvalResults, name: str) -> str:
    """The results in the format that `--format` names."""
    match name:
        case "json":
            return inert(results.to_json())
        case "text":
            return inert(terminal(results))
        case "markdown":
            return inert(markdown(results, MOST_MARKDOWN_BYTES))
        case "sarif":
            from tooltrust.reports.eval.sarif import write
        case "junit":
            from tooltrust.reports.eval.junit import write
        case _:
            from tooltrust.reports.eval.page import write
    return inert(write(results), markup=name != "sarif")
