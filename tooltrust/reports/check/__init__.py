"""The gate's results in each format. Nothing here imports more than its format needs."""

from importlib import import_module

from tooltrust.core.plain_results import Results
from tooltrust.reports.plain import inert

FILES = {
    "json": "results.json",
    "html": "report.html",
    "sarif": "results.sarif",
    "junit": "junit.xml",
    "markdown": "summary.md",
}


def formatted(results: Results, name: str, package: str = __name__) -> str:
    """`name` is "text" or a key of FILES. `package` has a module for each format."""
    if name == "json":
        return inert(results.to_json())
    module = import_module(f"{package}.{'page' if name == 'html' else name}")
    return inert(module.write(results), markup=name in ("html", "junit"))
