"""The results of `tooltrust utility` as a page and as terminal text."""

from tooltrust.reports.study.folder import Publication
from tooltrust.reports.study.page import study_page
from tooltrust.reports.utility import drawings, terminal, words
from tooltrust.reports.utility.examples import examples
from tooltrust.when_to_call.utility.record import UtilityRecord
from tooltrust.when_to_call.utility.results import UtilityComparison, UtilityResults
from tooltrust.when_to_call.utility.trials import trials


def of_run(record: UtilityRecord, results: UtilityResults) -> Publication:
    context = {"record": record, "examples": examples, "draw": drawings, "words": words}
    page = study_page("utility/run.html", results, **context)
    return Publication(results.to_dict(), page, terminal.of_run(results), trials(record))


def of_comparison(results: UtilityComparison) -> Publication:
    page = study_page("utility/comparison.html", results, draw=drawings, words=words)
    return Publication(results.to_dict(), page, terminal.of_comparison(results))
