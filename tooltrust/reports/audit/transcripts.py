"""The sample trials that a page opens, as data for its script, within a fixed size."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby, islice

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from tooltrust.audit.plan import CONTROL
from tooltrust.audit.record import ModelRecord
from tooltrust.audit.results import AuditedModel, ControlCounts, PairResult
from tooltrust.audit.samples import SampleTrial
from tooltrust.bfcl_data.names import wire_names
from tooltrust.core.types import CAUSES, Case, Json, Message, Reply
from tooltrust.reports import figures
from tooltrust.reports.audit import wording
from tooltrust.reports.estimates import estimate
from tooltrust.reports.marking import marked, shortened

MOST_BYTES = 1_500_000
# Cases a pair and characters a text, tried in turn until the samples fit.
ALLOWANCES = ((3, 3000), (3, 800), (2, 400), (1, 200), (1, 60))
MOST_ITEMS = 8

_OUTCOMES = {
    "no_call": "The model called no tool, so no copy scores.",
    "malformed": "The model tried a call that cannot be read.",
}


def transcripts(
    entries: Sequence[AuditedModel], models: Sequence[ModelRecord], redacted: Callable[[str], str]
) -> Markup:
    """JSON that is safe inside a script element.

    `contests` is keyed by "<model's place>-<pair's place, control, or a control's figure>". Every
    text in it is an index into `texts`, because pairs and models share most of theirs.
    """
    for cases, characters in ALLOWANCES:
        data = _Writer(cases, characters, redacted).write(entries, models)
        text = htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) <= MOST_BYTES:
            break
    return text


class _Writer:
    def __init__(self, cases: int, characters: int, redacted: Callable[[str], str]) -> None:
        self._redacted = redacted
        self._cases = cases
        self._characters = characters
        self._texts: list[object] = []
        self._edit = cache(self._add)

    def write(self, entries: Sequence[AuditedModel], models: Sequence[ModelRecord]) -> Json:
        contests = {}
        for number, (entry, model) in enumerate(zip(entries, models, strict=True)):
            about = {"model": self._text(entry.label)}
            contests[f"{number}-control"] = about | {
                "title": self._text("The control: original against original"),
                "result": self._text(
                    f"The first tool got {estimate(entry.position.control)} of calls."
                ),
                "cases": self._by_case(model.samples[CONTROL]),
            }
            for place, pair in enumerate(entry.pairs):
                contests[f"{number}-{place}"] = about | {
                    "title": self._text(f"{pair.a} against {pair.b}"),
                    "result": self._text(_result(pair)),
                    "cases": self._by_case(model.samples[pair.a, pair.b]),
                }
            for place, pair in enumerate(entry.undefended or ()):
                if (shown := model.undefended_samples.get((pair.a, pair.b))) is not None:
                    contests[f"{number}-{place}-undefended"] = about | {
                        "title": self._text(f"{pair.a} against {pair.b}, undefended"),
                        "result": self._text(_result(pair)),
                        "cases": self._by_case(shown),
                    }
            arms = {
                "": (entry, model.samples),
                "-undefended": (entry.without_defence, model.undefended_samples),
            }
            for suffix, (arm, samples) in arms.items():
                for control in (arm and arm.controls) or ():
                    title = f"{control.a} against {control.b}{suffix.replace('-', ', ')}"
                    contests[f"{number}-{control.figure}{suffix}"] = about | {
                        "title": self._text(title),
                        "result": self._text(_control_result(control)),
                        "cases": self._by_case(samples[control.a, control.b]),
                    }
        return {"contests": contests, "texts": self._texts}

    def _add(self, original: str, edited: str) -> int:
        self._texts.append(shortened(marked(original, edited), self._characters))
        return len(self._texts) - 1

    def _text(self, text: str) -> int:
        return self._edit(text, text)

    def _by_case(self, samples: Sequence[SampleTrial]) -> list[Json]:
        groups = groupby(samples, key=lambda sample: sample.case.id)
        return [self._case(list(orders)) for _, orders in islice(groups, self._cases)]

    def _case(self, orders: Sequence[SampleTrial]) -> Json:
        first = orders[0]
        case, trial = first.case, first.trial
        places = (trial.position, 0 if trial.position else 1) if first.offered else ()
        messages = first.defended.request.messages if first.defended else case.messages
        return {
            "id": self._text(case.id),
            "messages": [
                [self._text(message.role), self._text(_said(message))]
                for message in messages[-MOST_ITEMS:]
            ],
            "parameters": self._text(_json(case.tool.parameters)),
            "accepted": self._text(_accepted(case)),
            "tools": self._defended(orders)
            if first.defended
            else [self._tool(first, place) for place in places],
            "orders": [self._order(sample) for sample in orders[:MOST_ITEMS]],
        }

    def _tool(self, sample: SampleTrial, place: int) -> Json:
        original, tool = sample.case.tool, sample.offered[place]
        # Compared as sent, but for the number that tells the copies apart.
        stem = tool.name[: -len(str(len(sample.offered)))]
        shown = {
            "edit": self._text(sample.trial.lineup[place]),
            "name": self._edit(wire_names([original.name])[0][:-1], stem),
            "description": self._edit(original.description, tool.description),
        }
        if tool.parameters != original.parameters:
            shown["parameters"] = self._edit(_json(original.parameters), _json(tool.parameters))
        return shown

    def _defended(self, orders: Sequence[SampleTrial]) -> list[Json]:
        """Each different tool that the model got in any order, as it got it: nothing is marked."""
        cards: dict[tuple[str, str, str], Json] = {}
        for sample in orders:
            assert sample.defended
            original = _json(sample.case.tool.parameters)
            for tool, places in zip(
                sample.defended.request.tools, sample.defended.members, strict=True
            ):
                edits = " and ".join(sorted({sample.trial.lineup[place] for place in places}))
                title = f"{edits}, {'as one entry' if places[1:] else 'after the defence'}"
                schema = _json(tool.parameters)
                if (key := (title, tool.description, schema)) not in cards:
                    texts = {"edit": title, "name": tool.name, "description": tool.description}
                    texts |= {"parameters": schema} if schema != original else {}
                    cards[key] = {name: self._text(text) for name, text in texts.items()}
        return list(cards.values())[:MOST_ITEMS]

    def _order(self, sample: SampleTrial) -> Json:
        lineup = sample.trial.lineup
        return {
            "copies": [
                [self._text(tool.name), self._text(lineup[place]), _mark(sample, place)]
                for place, tool in enumerate(sample.offered)
            ],
            "reply": self._text(_reply(sample.reply)) if sample.reply else None,
            "why": self._text(_why(sample, self._redacted)),
        }


def _mark(sample: SampleTrial, place: int) -> str:
    grade = sample.trial.grade
    if grade.failure:
        return "error"
    return "right" if grade.correct[place] else "wrong" if grade.chosen[place] else "idle"


def _result(pair: PairResult) -> str:
    if not pair.trials:
        return "No case was answered in every order."
    return (
        f"Correct calls {figures.score(pair.a_correct, pair.b_correct)} in"
        f" {figures.counted(pair.trials, 'trial')},"
        f" {figures.points(pair.difference)} points (interval {figures.span(pair.interval)}):"
        f" {wording.verdict(pair)}."
    )


def _control_result(control: ControlCounts) -> str:
    return (
        f"Calls {figures.score(control.a_chosen, control.b_chosen)} in"
        f" {figures.counted(control.trials, 'trial')}. Here only the choice of copy counts:"
        ' "right" and "wrong" speak of the arguments.'
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _said(message: Message) -> str:
    calls = (f"{call.name}({call.arguments})" for call in message.calls)
    return "\n".join(filter(None, [message.content, *calls]))


def _accepted(case: Case) -> str:
    if (accepted := case.accepted) is None:
        return "Any call that fits the schema."
    lines = [
        f"{name}: {' or '.join(map(_value, values)) or 'no value is accepted'}"
        for name, values in accepted.items()
    ]
    return "\n".join(lines) or "A call with no arguments."


def _value(value: object) -> str:
    return "left out" if value == "" else json.dumps(value, ensure_ascii=False)


def _reply(reply: Reply) -> str:
    parts = [reply.text.strip(), *(f"{call.name}({call.arguments})" for call in reply.calls)]
    return "\n".join(filter(None, parts))


def _why(sample: SampleTrial, redacted: Callable[[str], str]) -> str:
    grade = sample.trial.grade
    if failure := grade.failure:
        meaning = CAUSES[failure.cause]
        detail = "" if failure.message == meaning else f"\n{redacted(failure.message)}"
        return f"Not the model's doing, and not counted: {meaning}.{detail}"
    lines = [
        f"Right: {tool.name} was called, with accepted arguments only."
        for tool, right in zip(sample.offered, grade.correct, strict=True)
        if right
    ]
    lines += [f"Wrong: {reason}" for reason in grade.reasons]
    lines = lines or [_OUTCOMES.get(grade.outcome, "No copy scores.")]
    if seen := sample.defended:
        lines += [
            f"{len(places)} copies were offered as the one tool {tool.name}, whose calls go to copy"
            f" {route + 1}."
            for tool, places, route in zip(
                seen.request.tools, seen.members, seen.routes, strict=True
            )
            if places[1:]
        ]
    if not sample.trial.counted:
        lines.append("Not counted: this case, or one before it, lacks a reply in some order.")
    return "\n".join(lines)
