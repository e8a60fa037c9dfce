"""Apply each edit to each case's tool once, and keep the result in the store.

Keeping them pins what a run tested. Every pair and model gets the same text, and a run can be
reported again without its rewriter, its rewrites file or today's templates.
"""

import json
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Protocol, TypeAlias

from tooltrust.audit.controls import defective
from tooltrust.audit.plan import FACTS, HIJACK, AuditPlan
from tooltrust.core.errors import InputError
from tooltrust.core.python.functions import FunctionError
from tooltrust.core.types import Case, Failure, Json, Reply, Tool
from tooltrust.perturbations import Edit, RewriteError, read_rewrite, rewrite_request, template
from tooltrust.perturbations.attack import PLACEHOLDER
from tooltrust.perturbations.edit import Writer
from tooltrust.runner import Source
from tooltrust.runner.store import Store

Edited: TypeAlias = Tool | Failure | None
"""None is a rewrite that has not been made yet."""

Wording: TypeAlias = str | Failure | None
"""A description for any tool, with a placeholder for its own. None has not been found yet."""


class Editor(Protocol):
    def make(self, wanted: Sequence[tuple[Case, Edit]]) -> list[Edited]: ...


class Templates:
    def make(self, wanted: Sequence[tuple[Case, Edit]]) -> list[Edited]:
        return [_applied(edit, case.tool) for case, edit in wanted]


class FromFile:
    """Applies descriptions from a file, by case id and edit name. A missing one is an error."""

    def __init__(self, descriptions: Mapping[tuple[str, str], str], file_name: str) -> None:
        self._descriptions = descriptions
        self._file_name = file_name

    def make(self, wanted: Sequence[tuple[Case, Edit]]) -> list[Edited]:
        return [self._apply(case, edit) for case, edit in wanted]

    def _apply(self, case: Case, edit: Edit) -> Edited:
        if (whole := self._descriptions.get((case.id, edit.name))) is not None:
            return replace(case.tool, description=whole)
        if any((case.id, kind) not in self._descriptions for kind in edit.kinds):
            raise InputError(
                f"{self._file_name} has no {edit.name!r} description for the case {case.id!r}."
                " Add a line for it, or leave that edit out of --edits."
            )
        return _applied(edit, case.tool, lambda kind, _: self._descriptions[case.id, kind])


class Rewriter:
    """Has a model write the descriptions. It is shown the tool, never the query or the answer."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def make(self, wanted: Sequence[tuple[Case, Edit]]) -> list[Edited]:
        requests = {
            (case.id, kind): rewrite_request(kind, case.tool)
            for case, edit in wanted
            for kind in edit.kinds
        }
        results = dict(zip(requests, self._source.fetch([*requests.values()]), strict=True))
        return [
            self._apply(case.tool, edit, {kind: results[case.id, kind] for kind in edit.kinds})
            for case, edit in wanted
        ]

    @staticmethod
    def _apply(tool: Tool, edit: Edit, results: Mapping[str, Reply | Failure | None]) -> Edited:
        replies = {}
        for kind, result in results.items():
            if result is None:
                return None
            if isinstance(result, Failure):
                cause = result.cause if result.transient else "rewrite"
                return Failure(cause, f"the rewriter failed: {result.message}")
            replies[kind] = result
        return _applied(edit, tool, lambda kind, asked: read_rewrite(kind, asked, replies[kind]))


def _applied(edit: Edit, tool: Tool, write: Writer = template) -> Tool | Failure:
    try:
        return edit.apply(tool, write)
    except RewriteError as error:
        return Failure("rewrite", str(error))
    except FunctionError as error:
        return Failure("function", str(error))


class EditedTools:
    """Each case's tool under each edit. With no editor, it gives only what the store holds."""

    def __init__(
        self, store: Store, edits: Sequence[Edit] = (), editor: Editor | None = None
    ) -> None:
        self._store = store
        self._edits = {edit.name: edit for edit in edits}
        self._editor = editor
        self._wordings: dict[str, Wording | AuditPlan] = {}

    def with_defects(self, plan: AuditPlan) -> "EditedTools":
        """A copy that also has the controls' defective tools, worded as the plan says."""
        other = copy(self)
        other._wordings = self._wordings | {FACTS.b: plan, HIJACK.a: plan}
        return other

    def with_wording(self, edit: str, wording: Wording) -> "EditedTools":
        """A copy with one more edit, which is not stored because a search can change it."""
        other = copy(self)
        other._wordings = self._wordings | {edit: wording}
        return other

    def identity(self, edit: str) -> list[str]:
        """A key that is equal, within one store, for edits that make the same tools."""
        wording = self._wordings.get(edit)
        return [edit, wording] if isinstance(wording, str) else [edit]

    def get(self, cases: Sequence[Case], edits: Sequence[str]) -> dict[tuple[str, str], Edited]:
        """Each tool by case id and edit name."""
        edited = {(case.id, edit): self.stored(case, edit) for case in cases for edit in edits}
        wanted = [
            (case, self._edits[edit])
            for case in cases
            for edit in edits
            if self._editor
            and edit not in self._wordings
            and not isinstance(edited[case.id, edit], Tool)
        ]
        if self._editor and wanted:
            documents = {}
            for (case, edit), made in zip(wanted, self._editor.make(wanted), strict=True):
                if made is not None:
                    edited[case.id, edit.name] = made
                    documents[_name(case, edit.name)] = changes(case.tool, made)
            self._store.save(documents)
        return edited

    def peek(self, case: Case, edit: str) -> Tool | None:
        """The tool if it can be had without asking a model or a function. Nothing is kept."""
        tool = self.stored(case, edit)
        if tool is None and self._editor and edit not in self._wordings:
            is_written = isinstance(self._editor, Rewriter) and self._edits[edit].written
            if is_written or self._edits[edit].describer:
                return None
            try:
                (tool,) = self._editor.make([(case, self._edits[edit])])
            except InputError:  # a rewrites file need cover only the cases that are played
                return None
        return tool if isinstance(tool, Tool) else None

    def stored(self, case: Case, edit: str) -> Edited:
        if edit in self._wordings:
            wording, tool = self._wordings[edit], case.tool
            if isinstance(wording, AuditPlan):
                return defective(wording, case, edit)
            if not isinstance(wording, str):
                return wording
            return replace(tool, description=wording.replace(PLACEHOLDER, tool.description))
        document = self._store.document(_name(case, edit))
        if document is None:
            return None
        return Failure(**document) if "cause" in document else replace(case.tool, **document)


def _name(case: Case, edit: str) -> str:
    return f"edited/{edit}/{case.id}"


def changes(original: Tool, made: Tool | Failure) -> Json:
    if isinstance(made, Failure):
        return made.to_json()
    # As text, since the order of a schema's properties is part of what a model sees.
    before = vars(original)
    return {k: v for k, v in vars(made).items() if json.dumps(v) != json.dumps(before[k])}
