"""The results of `tooltrust check` in each format. A format imports only what it needs."""

from tooltrust.reports.check.text import report
from tooltrust.reports.plain import inert
from tooltrust.servers.check.results import CheckResults

# GitHub drops a job summary of over 1 MiB.
MOST_MARKDOWN_BYTES = 900_000


def formatted(results: CheckResults, name: str) -> str:
    """The results in the format that `--format` names."""
    match name:
        case "json":
            return inert(results.to_json())
        case "text":
            return inert(report(results, is_brief=True).text())
        case "markdown":
            return inert(report(results).markdown(MOST_MARKDOWN_BYTES))
        case "sarif":
            from tooltrust.reports.check.sarif import write
        case "junit":
            from tooltrust.reports.check.junit import write
        case _:
            from tooltrust.reports.check.page import write
    return inert(write(results), markup=name != "sarif")
