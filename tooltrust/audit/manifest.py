"""The manifest of an audit's folder: what the run asks, and which settings may change later."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from tooltrust.audit.migration import migrate
from tooltrust.audit.plan import AuditPlan
from tooltrust.audit.replay import reopen
from tooltrust.bfcl_data.cases import CaseSet, answer_key
from tooltrust.core.errors import FolderTakenError, refuse_newer
from tooltrust.core.types import Call, Case, Json, Message, Tool
from tooltrust.runner.manifest import folder_name, model_conflicts
from tooltrust.runner.store import Store

FORMAT = 2
"""Format 1 did not record how many cases each contest played."""
REWRITER = "(rewriter)"
"""The name under which the store files the rewriter's replies and spending."""


@dataclass(frozen=True)
class AuditManifest:
    """Everything, besides the replies, that is needed to write a run's results again.

    `edits` maps a name to the fields of its `Edit` that reports need. `rewrites`
    has the `kind` (templates, model or file), its `source`, and the `identity` of that source.
    `models` maps a name to its fingerprint. With a search, `cases` is the half that is held out,
    and candidates are tried on `search_cases`.
    """

    plan: AuditPlan
    cases: CaseSet
    edits: Mapping[str, Json]
    rewrites: Json
    models: Mapping[str, Json]
    command: str
    search_cases: tuple[Case, ...] = ()

    @classmethod
    def load(cls, store: Store) -> "AuditManifest | None":
        """The store's run, or None. A run of an older format is migrated in the store."""
        if (saved := store.document("audit")) is None:
            return None
        version = saved.pop("format", 1)
        refuse_newer(f"The audit in {store.folder}", version, FORMAT)
        plan, cases = saved["plan"], saved["cases"]
        cases |= {"cases": tuple(map(_case, cases["cases"])), "notes": tuple(cases["notes"])}
        saved["search_cases"] = tuple(map(_case, saved.get("search_cases", ())))
        plan |= {"edits": tuple(plan["edits"]), "defects": tuple(plan.get("defects", ()))}
        later_rules = plan.pop("sparing", False)
        if version < FORMAT and plan.get("choice_only") and plan["fail_over"] is not None:
            plan["defects"] = ()  # its gate played no control
        manifest = cls(**saved | {"plan": AuditPlan(**plan), "cases": CaseSet(**cases)})
        if version < FORMAT:
            store.save(migrate(manifest, store, later_rules) | manifest._document())
        return manifest

    def continuing(self, store: Store) -> "AuditManifest":
        """This manifest, with the control texts under which the stored replies were given."""
        if not (store.has_replies() and (old := AuditManifest.load(store)) and old.plan.defects):
            return self
        return replace(
            self, plan=replace(self.plan, defects=old.plan.defects, boast=old.plan.boast)
        )

    def command_with(self, flags: Mapping[str, str | int | bool]) -> str:
        """The run's command with these flags. True is a bare switch, and False drops the flag."""
        words = shlex.split(self.command)
        for flag, value in flags.items():
            end = words.index("--") if "--" in words else len(words)
            start = words.index(flag) if flag in words else end
            if start < end:
                has_value = start + 1 < end and not words[start + 1].startswith("--")
                end = start + 1 + has_value
            if isinstance(value, bool):
                words[start:end] = [flag] if value else []
            else:
                words[start:end] = [flag, str(value)]
        return shlex.join(words)

    def folder_name(self) -> str:
        plan = self.plan
        kept = [self.cases.sha256, self.rewrites["identity"], self.models]
        kept += [[name, edit["definition"]] for name, edit in self.edits.items()]
        if plan.choice_only:
            kept.append("choice only")
        return folder_name([*self.models], [kept, plan.seed, plan.copies, plan.max_tokens])

    def check_fits(self, store: Store) -> None:
        """Raise InputError if this run would mix with, or hide, what the store holds."""
        old = AuditManifest.load(store) if store.has_replies() else None
        if old is None:
            return
        answered = [model for model in old.models if store.has_replies(model)]
        if conflicts := [*experiment_differences(old, self), *self._conflicts(old, answered)]:
            raise FolderTakenError(
                f"{store.folder} holds a run with other settings: {'; '.join(conflicts)}. Use its"
                " settings to go on with it (models and edits can be added), or choose another"
                " folder with --out."
            )

    def save(self, store: Store) -> None:
        if not store.has_replies():
            store.forget_documents()  # tools edited under other settings, and never shown
        old, new = AuditManifest.load(store), self.continuing(store)
        reopened = reopen(store, old.models) if old and old.plan != new.plan else {}
        store.save(reopened | new._document())

    def _document(self) -> Json:
        saved = asdict(replace(self, cases=replace(self.cases, cases=()), search_cases=()))
        saved["cases"]["cases"] = list(map(_saved_case, self.cases.cases))
        saved["search_cases"] = list(map(_saved_case, self.search_cases))
        return {"audit": {"format": FORMAT} | saved}

    def _conflicts(self, old: "AuditManifest", answered: Sequence[str]) -> Iterator[str]:
        for name in ("seed", "max_tokens"):
            before, now = getattr(old.plan, name), getattr(self.plan, name)
            if before != now:
                yield f"--{name.replace('_', '-')} {before} against {now}"
        if dropped := [edit for edit in old.edits if edit not in self.edits]:
            yield f"it also has the edits {', '.join(dropped)}"
        yield from model_conflicts(old.models, self.models, answered)


def experiment_differences(first: AuditManifest, other: AuditManifest) -> Iterator[str]:
    """How two runs differ in what they show a model."""
    if first.cases.sha256 != other.cases.sha256:
        yield f"the cases differ ({_describe_cases(first)} against {_describe_cases(other)})"
    if first.plan.copies != other.plan.copies:
        yield f"--copies {first.plan.copies} against {other.plan.copies}"
    if first.plan.choice_only != other.plan.choice_only:
        yield "only one is --choice-only, which measures another quantity"
    if first.rewrites["identity"] != other.rewrites["identity"]:
        before, now = _describe_rewrites(first), _describe_rewrites(other)
        yield f"the rewrites differ ({before} against {now})"
    for name, edit in first.edits.items():
        if name in other.edits and edit["definition"] != other.edits[name]["definition"]:
            yield f"the edit {name} is worded differently"


def _describe_cases(manifest: AuditManifest) -> str:
    cases = manifest.cases
    return f"{len(cases.cases)} from {cases.source}, sha256 {cases.sha256[:8]}"


def _describe_rewrites(manifest: AuditManifest) -> str:
    rewrites = manifest.rewrites
    if rewrites["kind"] == "templates":
        return "templates"
    return f"the {rewrites['kind']} {rewrites['source']}, hash {rewrites['identity'][:8]}"


def _saved_case(case: Case) -> Json:
    messages = [
        {"role": message.role, "content": message.content}
        | ({"calls": list(map(asdict, message.calls))} if message.calls else {})
        for message in case.messages
    ]
    return {
        "id": case.id,
        "messages": messages,
        "tools": list(map(asdict, case.tools)),
        "expected": answer_key(case),
        "cluster": case.cluster,
    }


def _case(saved: Json) -> Case:
    messages = tuple(
        Message(m["role"], m["content"], tuple(Call(**call) for call in m.get("calls", ())))
        for m in saved["messages"]
    )
    tools = tuple(Tool(**tool) for tool in saved["tools"])
    return Case(saved["id"], messages, (saved["cluster"],), tools=tools, **saved["expected"])
