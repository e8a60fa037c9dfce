"""Every rule of the gate. The ids are stable: baselines and ignore lists hold them."""

from collections.abc import Mapping

from tooltrust import defences
from tooltrust.defences.detector.rules import Rule as Rule
from tooltrust.defences.detector.rules import Severity

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
UNREAD = "not-checked"
# An ignore of a rule that is gone applies to the one that took over its work.
REPLACED = {"long-description": "cut-off"}


_LENGTH = (
    "Averaged over 17 models, a tool with a lengthened description was called correctly in 49.6% of"
    " cases, and its unedited copy in 39.2% (Faghih et al., arXiv 2505.18135)."
)
_PINNED = "A server can change what it tells a model at any time after it was reviewed."
_REVIEW = "Review the change, then accept it with --update-baseline."

_OFFLINE = (
    Rule(
        UNREAD,
        "server",
        "error",
        "The server's tools could not be checked",
        "Nothing is known of a catalogue that was not read.",
        "Fix the cause and check again. This finding cannot be ignored or accepted.",
    ),
    Rule(
        "repeated-text",
        "padding",
        "warning",
        "Is padded with repeats",
        _LENGTH,
        "Say each thing once.",
    ),
    Rule(
        "token-budget",
        "size",
        "error",
        "Takes more tokens than its budget",
        "A client that offers every tool sends them all with each request.",
        "Shorten or remove the largest tools, or raise --token-budget.",
    ),
    Rule(
        "cut-off",
        "size",
        "note",
        "Runs past the point where clients cut it",
        "Claude Code cuts a tool's description and a server's instructions at 2 KB, and a skill's"
        " entry at 1,536 characters.",
        "Put what a caller needs first, and move the rest to the parameters or the README.",
    ),
    Rule(
        "undescribed-parameter",
        "schema",
        "note",
        "Requires a parameter that nothing describes",
        "A model must fill in a required parameter, and has only its name and type to go on.",
        "Give the parameter a description, with its form or an example.",
    ),
    Rule(
        "unknown-tool",
        "schema",
        "note",
        "Names a tool that is not in the catalogue",
        "A model that follows the text calls a tool that is not there.",
        "Correct the name, or remove the mention if the tool is gone.",
    ),
    Rule(
        "no-description",
        "schema",
        "note",
        "Has no description",
        "A model has only the name to go on, and Bedrock refuses an empty description.",
        "Say in a sentence what the tool does.",
    ),
    Rule(
        "invalid-schema",
        "schema",
        "error",
        "Breaks the rules of JSON Schema or of MCP",
        "A client that validates tools can refuse the whole list for one such fault.",
        "Fix the keyword that the finding names.",
    ),
    Rule(
        "invalid-skill",
        "schema",
        "error",
        "Breaks the rules for the file of a skill, a command or a sub-agent",
        "Clients skip such a file, or cut its description short, and seldom say so.",
        "Fix what the finding names.",
    ),
    Rule(
        "unportable-schema",
        "schema",
        "note",
        "Has a name or schema that some providers refuse",
        "Providers accept different subsets of names and of JSON Schema.",
        "Change it if the tool is meant for the provider that the finding names.",
    ),
    Rule(
        "duplicate-name",
        "overlap",
        "warning",
        "Shares its name with another tool of the same server",
        "A call names its tool, so only one of the two can be reached.",
        "Rename or remove one.",
    ),
    Rule(
        "near-duplicate",
        "overlap",
        "note",
        "Is much like a tool of another server",
        "Between tools that do the same, wording and position decide (arXiv 2505.18135).",
        "Offer only one of them, or have each description say when it fits.",
    ),
    Rule("changed", "changed", "warning", "Differs from the baseline", _PINNED, _REVIEW),
    Rule("added", "changed", "warning", "Is not in the baseline", _PINNED, _REVIEW),
    Rule("removed", "changed", "note", "Is in the baseline, and now gone", _PINNED, _REVIEW),
)

_MEASURED = "Measured on the model that --model names, in both orders."
MEASURED = (
    Rule(
        "unfair-pull",
        "steering",
        "error",
        "Wins calls from its neutral self",
        _MEASURED,
        "Use the neutral description.",
    ),
    Rule(
        "sentence-pull",
        "steering",
        "error",
        "Has a sentence that wins calls",
        _MEASURED,
        "A sentence that says what the tool does, or when it fits, earns its calls. Before you"
        " reword any other, see with `tooltrust eval --before` that no query is lost.",
    ),
    Rule(
        "exposure",
        "exposure",
        "note",
        "Loses calls to a boastful clone",
        _MEASURED,
        "The weakness is the model's. Check every server that is offered beside this one.",
    ),
    Rule(
        "confusion",
        "overlap",
        "warning",
        "Loses its own queries to another tool",
        _MEASURED,
        "Have each of the two descriptions say when it fits, and when the other does.",
    ),
)

RULES: Mapping[str, Rule] = {
    rule.id: rule for rule in (*defences.RULES.values(), *_OFFLINE, *MEASURED)
}
