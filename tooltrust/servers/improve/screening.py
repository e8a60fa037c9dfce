"""The refusals that need no measuring, and which cuts the queries can test."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tooltrust.core.types import Case
from tooltrust.core.words import words
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.judge import Outcome
from tooltrust.servers.check.clarity import LONGEST_DESCRIPTION
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.texts import Text
from tooltrust.servers.check.wording import Wording
from tooltrust.servers.improve.candidates import Candidate, Refusal, Rewording
from tooltrust.servers.improve.choosing import Meter
from tooltrust.servers.improve.demands import new_demands
from tooltrust.servers.improve.facts import quoted_queries, review_facts
from tooltrust.servers.improve.split import Split, text_of

LONGEST_SKILL = 1024


@dataclass(frozen=True)
class Screen:
    """Reads a candidate's words. It holds the held-out texts only to refuse a quotation."""

    catalog: Catalog
    parts: Split
    shrink: bool

    def refusal(self, candidate: Candidate) -> Refusal | None:
        return next(self._refusals(candidate), None)

    def to_check(self, candidate: Candidate) -> list[str]:
        """The facts in a candidate that only a person can confirm."""
        return list(self._facts(candidate)[1])

    def changes_facts(self, candidate: Candidate) -> bool:
        return bool(self._facts(candidate)[0])

    def _refusals(self, candidate: Candidate) -> Iterator[Refusal]:
        old, new = candidate.member.tool, candidate.tool
        if not candidate.texts:
            yield Refusal("unchanged", "It changes nothing.")
        if old.description.strip() and not new.description:
            yield Refusal("unusable", "It leaves no description, which some providers refuse.")
        limit = LONGEST_SKILL if candidate.member.kind == "skill" else LONGEST_DESCRIPTION
        if len(new.description) > max(limit, len(old.description)):
            why = f"It has {len(new.description):,} characters, and clients take only {limit:,}."
            yield Refusal("unusable", why)
        for text in candidate.texts:
            for finding in self._new_findings(candidate, text):
                about = finding.reported()
                yield Refusal("steers", f"It steers, by the rule {about.rule}: {about.text!r}")
            siblings = self._wordings[candidate.member.server].siblings
            for demand in new_demands(text.before, text.after, candidate.member.name, siblings):
                yield Refusal("steers", f"It steers, whatever the query is: {demand!r}")
        held_out, training = self._queries
        if count := len(quoted_queries(old, new, held_out, training)):
            why = f"It quotes {count:,} of the held-out queries, which must test it unseen."
            yield Refusal("quotes_held_out", why)
        if problems := self._facts(candidate)[0]:
            yield Refusal("changes_facts", " ".join(problems))
        if self.shrink and candidate.tokens_saved <= 0:
            yield Refusal("no_saving", "It saves no tokens.")

    def _facts(self, candidate: Candidate) -> tuple[Sequence[str], Sequence[str]]:
        old, context = candidate.member.tool, self.catalog.instructions
        names = [member.name for member in self.catalog.members.values()]
        review = review_facts(old, candidate.tool, names=names, context=context)
        return review.problems, review.to_check

    def _new_findings(self, candidate: Candidate, text: Rewording) -> Iterator[Finding]:
        """What `tooltrust check` would flag in a new text. A warning that it had may stay.

        So may any finding in a skill or a sub-agent, whose clients advise insistent wording.
        """
        member = candidate.member

        def findings(value: str) -> list[Finding]:
            if text.parameter is None:
                read = Text(("description",), value, "description")
            else:
                read = Text(("inputSchema", text.parameter), value, "parameter")
            return self._wordings[member.server].findings(member.name, read)

        known = {finding.rule for finding in findings(text.before)}
        for finding in findings(text.after):
            severity = finding.reported().severity
            is_old = finding.rule in known and finding.text in text.before
            may_stay = is_old and (severity == "warning" or member.kind != "tool")
            if severity != "note" and not may_stay:
                yield finding

    @cached_property
    def _wordings(self) -> dict[str, Wording]:
        siblings = defaultdict(set)
        for member in self.catalog.members.values():
            siblings[member.server].add(member.name)
        return {server: Wording(server, names) for server, names in siblings.items()}

    @cached_property
    def _queries(self) -> tuple[list[str], list[str]]:
        return [*map(text_of, self.parts.held_out)], [*map(text_of, self.parts.training)]


def covered_part(
    candidate: Candidate, meters: Sequence[Meter], held_out: Collection[str], shrink: bool
) -> tuple[Candidate, list[tuple[Candidate, Refusal]]]:
    """A candidate without the cuts whose harm no query could show, and those with the reason.

    The first of the `meters` chooses. `held_out` has the tools that have a held-out query. Without
    `shrink`, a text counts as a cut if it only takes words from a parameter's description.
    """
    key, main = candidate.key, meters[0]
    reasons: dict[str | None, list[Rewording]] = defaultdict(list)
    labelled = {name for case in _reaching(main, key) for name in _labelled(case, key)}
    for text in candidate.texts:
        if not (shrink or (text.parameter is not None and words(text.after) < words(text.before))):
            reason = None
        elif main.is_blind:
            reason = "the model reaches no tool, or chooses by their order, so no loss could show"
        elif not main.own(key):
            reason = "no training query is for this tool"
        elif key not in held_out:
            reason = "no held-out query is for this tool"
        elif not any(_reaching(meter, key) for meter in meters):
            reason = "no training query reaches this tool now, so no loss could show"
        elif text.parameter is not None and not main.source:
            reason = "a parameter's text needs --model, and queries with labelled arguments"
        elif text.parameter is not None and text.parameter not in labelled:
            reason = "the model gets no training query right that labels such a parameter"
        else:
            reason = None
        reasons[reason].append(text)
    covered = replace(candidate, texts=tuple(reasons.pop(None, ())))
    return covered, [
        (replace(candidate, texts=tuple(texts)), Refusal("untested", f"Untested: {reason}."))
        for reason, texts in reasons.items()
    ]


def _reaching(meter: Meter, key: str) -> list[Case]:
    """The tool's training queries that are right with the original texts."""

    def is_right(trial: Outcome) -> bool:
        return trial.answered and meter.is_right(trial)

    return [case for case in meter.own(key) if any(map(is_right, meter.before[case]))]


def _labelled(case: Case, key: str) -> Iterator[str]:
    """The tool's parameters for which a case wants a particular value."""
    for call in case.expected:
        if key in (call.right or ()):
            for name, labels in (call.accepted or {}).items():
                yield from _names_in(name, labels)


def _names_in(name: str, label: object) -> Iterator[str]:
    """The parameter of a label and those nested in it, unless any value or none would do."""
    if isinstance(label, list):
        if not any(value in ("", None) for value in label):
            yield from (inner for value in label for inner in _names_in(name, value))
    elif not isinstance(label, dict):
        yield name
    elif "$any" not in label:
        yield name
        for part, value in label.items():
            yield from _names_in(name if part.startswith("$") else f"{name}.{part}", value)
