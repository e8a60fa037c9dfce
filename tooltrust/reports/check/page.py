"""The gate's report.html."""

from tooltrust.reports.check import wording
from tooltrust.reports.rendering import render
from tooltrust.servers.check.results import CheckResults

MOST_FINDINGS = 1000


def write(results: CheckResults) -> str:
    return render("check.html", results=results, say=wording, most=MOST_FINDINGS)
