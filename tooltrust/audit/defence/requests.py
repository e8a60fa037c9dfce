"""Apply a defence to each request once, and keep the result in the store.

Keeping it pins what a run tested, so a detector that is trained again changes no stored result.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tooltrust.audit.editing import EditedTools, changes
from tooltrust.audit.plan import AuditPlan, Pair
from tooltrust.audit.trials import Grade, offer
from tooltrust.audit.verdicts import MARGIN
from tooltrust.core.python.functions import Function, FunctionError
from tooltrust.core.types import Case, Failure, Json, Request, Tool, digest, with_system_text
from tooltrust.defences.named import find, version
from tooltrust.runner.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shown:
    """A request as the model gets it. `members` has the places that each tool stands for.

    A defence may have merged, reordered or dropped some of the tools in the `places`.
    """

    request: Request
    members: tuple[tuple[int, ...], ...]
    places: int

    @classmethod
    def unchanged(cls, request: Request) -> "Shown":
        return cls(request, _in_place(request), len(request.tools))

    @property
    def is_rearranged(self) -> bool:
        return self.members != tuple((at,) for at in range(self.places))

    @property
    def routes(self) -> tuple[int, ...]:
        """The place that gets each tool's calls.

        With no history, every member is as good. The draw is the case's, so it is the same place
        in every order, and each copy has its turn there.
        """
        draw = int(digest(["route", self.request.group])[:8], 16)
        return tuple(places[draw % len(places)] for places in self.members)

    def routed(self, grade: Grade) -> Grade:
        """From a grade for each tool that was shown to one for each place."""
        if not self.is_rearranged:
            return grade
        places, routes = range(self.places), self.routes

        def spread(marks: Sequence[bool]) -> tuple[bool, ...]:
            return tuple(place in routes and marks[routes.index(place)] for place in places)

        return replace(grade, chosen=spread(grade.chosen), correct=spread(grade.correct))


def _in_place(request: Request) -> tuple[tuple[int, ...], ...]:
    return tuple((at,) for at in range(len(request.tools)))


def is_identical_prompt(orders: Sequence[Shown]) -> bool:
    """Whether every order is one and the same question, so that no model could favour a copy."""
    return all(order == orders[0] for order in orders[1:]) and (
        len({order.request.key for order in orders}) == 1  # unlike ==, it minds a schema's order
    )


class Defender:
    """Applies one defence to requests. Unless it is `live`, it gives only what the store holds.

    `numbered` says that the tools are copies, whose names end in their places.
    """

    def __init__(self, store: Store, name: str, live: bool = False, numbered: bool = True) -> None:
        self.name = name
        self._store = store
        self._defence = find(name) if live else None
        self._numbered = numbered
        self._version = version(name) if live else None
        self._other_version = live and bool(set(self.versions) - {self._version})
        self._agrees: bool | None = None
        self._tried: set[str] = set()
        self.made: dict[str, str] = {}
        """A hash of what it made of each request that was shown, by which runs are compared."""

    @property
    def versions(self) -> list[str]:
        """The versions of the defence that made what the store holds."""
        return list(self._store.document(f"defence/{self.name}") or ())

    def show(self, requests: Sequence[Request]) -> list[Shown | Failure | None]:
        names = [f"defended/{self.name}/{request.key}" for request in requests]
        kept = {name: self._store.document(name) for name in names}
        if self._defence:
            self._verify([*zip(requests, map(kept.get, names), strict=True)])
            new = {}
            for name, request in dict(zip(names, requests, strict=True)).items():
                # A failure that an earlier command stored is tried again, once.
                if kept[name] is None or ("cause" in kept[name] and name not in self._tried):
                    new[name] = self._work_out(request)
                    self._tried.add(name)
            self._keep(new)
            kept |= new
        else:
            usable = {name: made for name, made in kept.items() if made and "cause" not in made}
            self.made |= {name: digest(made)[:16] for name, made in usable.items()}
        return [
            kept[name] and _outcome(request, kept[name])
            for name, request in zip(names, requests, strict=True)
        ]

    def precheck(
        self, plan: AuditPlan, cases: Sequence[Case], tools: EditedTools
    ) -> dict[Pair, frozenset[str]]:
        """Find the pairs whose orders the defence makes identical in nearly all cases.

        For each, it returns the ids of the other cases.

        It takes no model, and bounds the lead of any model by the share of those cases.
        """
        # The work grows with the cube of the copies, and a user's function may be slow or paid for.
        if plan.copies != 2 or isinstance(self.name, Function):
            return {}
        names = {
            pair: f"census/{self.name}/{digest([tools.identity(edit) for edit in pair])}"
            for pair in plan.pairs
        }
        kept = {pair: self._store.document(name) for pair, name in names.items()}
        if self._defence and (missing := [pair for pair in names if kept[pair] is None]):
            kept |= self._count(plan, cases, missing, tools)
            self._store.save({names[pair]: kept[pair] for pair in missing})
        return {
            pair: frozenset(census["uneven"])
            for pair, census in kept.items()
            if census and census["uneven"] is not None
        }

    def _count(
        self, plan: AuditPlan, cases: Sequence[Case], pairs: Sequence[Pair], tools: EditedTools
    ) -> dict[Pair, Json]:
        log.info("Finding the cases in which %s leaves the model nothing to go by.", self.name)
        uneven: dict[Pair, list[str]] = {pair: [] for pair in pairs}
        for case in cases:
            edited = {edit: tools.peek(case, edit) for edit in {e for p in uneven for e in p}}
            for pair in list(uneven):
                a, b = (edited[edit] for edit in pair)
                if a and b:
                    orders = (offer(plan, case, pair, at, a, b) for at in plan.positions(pair))
                    if is_identical_prompt(
                        [_shown(order, self._work_out(order)) for order in orders]
                    ):
                        continue
                uneven[pair].append(case.id)
                if len(uneven[pair]) > MARGIN * len(cases):  # too many to show a tie
                    del uneven[pair]
        return {pair: {"uneven": uneven.get(pair)} for pair in pairs}

    def _work_out(self, request: Request) -> Json:
        assert self._defence
        try:
            defended = self._defence.apply(request.tools)
        except FunctionError as error:
            return Failure("function", str(error)).to_json()
        if request.choice_only and defended.members != _in_place(request):
            problem = (
                f"{self.name} dropped or moved a tool, and --choice-only weighs each in place."
            )
            return Failure("function", problem).to_json()
        tools = list(defended.tools)
        if self._numbered and len(tools) == 1 < len(defended.members[0]):
            # The number that the entry took from one of its copies would tell the order.
            width = len(str(len(request.tools)))
            tools[0] = replace(tools[0], name=f"{tools[0].name[:-width]}1")
        return {
            "system": defended.system,
            "members": defended.members,
            "changes": [
                changes(request.tools[places[0]], tool)
                for tool, places in zip(tools, defended.members, strict=True)
            ],
        }

    def _verify(self, stored: Sequence[tuple[Request, Json | None]]) -> None:
        """Another version that makes the same of the run's requests counts as the same."""
        for request, kept in stored:
            if kept and self._other_version and self._agrees is not False:
                self._agrees = digest(kept) == digest(self._work_out(request))
                if not self._agrees:
                    log.warning(
                        "%s holds what another version of the %s defence made of its tools, and"
                        " keeps to that. To measure today's version alone, choose a new --out.",
                        self._store.folder,
                        self.name,
                    )

    def _keep(self, documents: Json) -> None:
        if documents:
            today = [] if self._agrees else [self._version]
            versions = list(dict.fromkeys([*self.versions, *today]))
            self._store.save(documents | {f"defence/{self.name}": versions})


def _outcome(request: Request, kept: Json) -> Shown | Failure:
    return Failure(**kept) if "cause" in kept else _shown(request, kept)


def _shown(request: Request, kept: Json) -> Shown:
    members = tuple(map(tuple, kept["members"]))
    tools: tuple[Tool, ...] = tuple(
        replace(request.tools[places[0]], **changed)
        for places, changed in zip(members, kept["changes"], strict=True)
    )
    messages = with_system_text(request.messages, after=kept["system"])
    return Shown(replace(request, messages=messages, tools=tools), members, len(request.tools))
