"""The gate's results in each format. Nothing here imports more than its format needs."""

from importlib import import_module

from tooltrust.reports.plain import inert
from tooltrust.servers.check.results import CheckResults

FILES = {
    "json": "results.json",
    "html": "report.html",
    "sarif": "results.sarif",
    "junit": "junit.xml",
    "markdown": "summary.md",
}


def formatted(results: CheckResults, name: str) -> str:
    """`name` is "text" or a key of FILES."""
    if name == "json":
        return inert(results.to_json())
    module = import_module(f"{__name__}.{'page' if name == 'html' else name}")
    return inert(module.write(results), markup=name in ("html", "junit"))
