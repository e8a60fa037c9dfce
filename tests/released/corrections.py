"""The places where today's results differ from the release's on purpose.

A key is a pattern, with * for anything, over the places that a failing test prints, such as
`audit/results.json/models/0/edits/2/interval`. Its value says why the release was wrong there.
"""

CORRECTIONS = {
    "check-*/junit.xml/children/1/children/0/children/0/text": "It did not date the replies.",
    "check-*/results.sarif/*/toolExecutionNotifications/2/message/text": "Nor did this.",
    "check-*/results.json/measured/spent/*": "It passed old replies without asking the version.",
    "audit-cut-short/results.json/models/0/finding": 'It said "1 of 1 contests are undecided".',
    "audit-rewriter/results.json/models/0/finding": "So did this.",
    "*/results.json/tooltrust": "The version of the release that wrote the file.",
    "check*/results.json/version": "The version of the release that wrote the file.",
    "*/results.sarif/runs/0/tool/driver/version": "The version of the release that wrote the file.",
    "check*/results.sarif/*/primaryLocationLineHash": "GitHub warns of any but its own.",
    "check-save/saved.json/tooltrust_catalog": "It wrote the oldest format that would do.",
    "*/results.json/comparison/ranking": "A model that reads no description came first.",
    "*/results.json/comparison/set_apart": "With no control, no model is shown to heed facts.",
}
