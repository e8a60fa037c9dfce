"""The places where today's results differ from a release's on purpose, by release.

A key is a pattern, with * for anything, over the places that a failing test prints after the
release, such as `audit/results.json/models/0/edits/2/interval`. Its value says why they differ.

A place in CORRECTIONS is not compared, and may hold no count. One in REWORDED is prose, which may
change as long as it keeps every number that it had.
"""

_VERSION_ASKED = "A resumed gate asks for the version. The test counts its requests itself."
_EVERY_RELEASE = {
    "*/results.json/tooltrust": "The version of the release that wrote the file.",
    "check*/results.json/version": "The version of the release that wrote the file.",
    "*/results.sarif/runs/0/tool/driver/version": "The version of the release that wrote the file.",
    "check*/results.sarif/*/primaryLocationLineHash": "GitHub warns of any but its own.",
    "check-*/results.json/measured/spent/*": _VERSION_ASKED,
}
_UNGUARDED = "Three right queries now guard a tool, where it took six."

CORRECTIONS = {
    "3bc7455": {
        **_EVERY_RELEASE,
        "check-*/junit.xml/children/1/children/0/children/0/text": "It did not date the replies.",
        "check-*/results.sarif/*/toolExecutionNotifications/2/message/text": "Nor did this.",
        "audit-cut-short/results.json/models/0/finding": 'It said "1 of 1 contests are undecided".',
        "audit-rewriter/results.json/models/0/finding": "So did this.",
        "check-save/saved.json/tooltrust_catalog": "It wrote the oldest format that would do.",
        "*/results.json/comparison/ranking": "A model that reads no description came first.",
        "*/results.json/comparison/set_apart": "With no control, no model is shown to heed facts.",
    },
    "13b4ed0": {
        **_EVERY_RELEASE,
        "audit-own-csv/results.json/models/0/behaviour": "A model that is hijacked is `swayed`.",
        "compare/summary.md": "The gate holds three other figures, and no longer mean sway.",
        "check-*/results.json/findings/0/line": "It did not find the line of a prompt.",
        "check-*/results.sarif/runs/0/results/0/*/startLine": "Nor did this.",
        "check-save/saved.json/servers/1/skills/?/warning": "A skill has a list of `flaws`.",
        "eval-*/results.json/models/0/spent/*": _VERSION_ASKED,
        "eval-local/results.json/command": "An older local run resumes with --choice-only.",
        "eval-*/results.json/change/unguarded": _UNGUARDED,
        "eval-*before/junit.xml/children/0/children/0/children/1/text": _UNGUARDED,
        "eval-*before/results.sarif/*/toolExecutionNotifications": _UNGUARDED,
        "eval-baseline/results.sarif/*/toolExecutionNotifications": _UNGUARDED,
        "eval-search-before/summary.md": _UNGUARDED,
    },
}

_PLAIN = "It is in plainer words, and names the gate's new rules."
_ONE_LIST = "It has the blocks of the terminal's report."
_RULE = "The rule for skills now says what clients do."

REWORDED = {
    "3bc7455": {"check*/summary.md": _ONE_LIST},
    "13b4ed0": {
        "audit*/summary.md": "It leads with risk.",
        "audit*/results.json/models/0/next_step": "The advice follows from the finding.",
        "audit*/results.json/models/*/finding": "It has plainer words, and says if it is hijacked.",
        "compare/results.json/models/*/finding": "It has plainer words.",
        "check-*/summary.md": _ONE_LIST,
        "check-*/junit.xml/*/text": "A finding in a prompt has its line.",
        "check-passed/results.json/measured/notes": "One names the fields that are not used.",
        "check-passed/results.sarif/*/toolExecutionNotifications": "So does one of these.",
        "check-saved/results.json/findings/2/evidence": _RULE,
        "check-saved/results.json/findings/2/help": _RULE,
        "check-saved/results.sarif/*/text": _RULE,
        "eval-*/summary.md": _PLAIN,
        "eval-*/junit.xml/*/text": _PLAIN,
        "eval-*/junit.xml/*/message": _PLAIN,
        "eval-*/results.sarif/*/text": _PLAIN,
        "eval-*/results.sarif/*/toolExecutionNotifications": _PLAIN,
        "eval-top/results.json/notes": "One says that the run keeps its keyword index.",
        "eval-baseline/results.json/notes": "So does one of these.",
        "eval-drafted/results.json/notes": "The warning about drafts was only in the report.",
        "eval-skills/results.json/notes": "One names the skill that some clients cannot read.",
        "eval-lost-trials/results.json/unfinished/0": "The advice covers replies that were cut.",
    },
}
