"""Build the requests for a case: the edited copies in each order, after any defence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from tooltrust.audit.defence.requests import Defender, Shown, is_identical_prompt
from tooltrust.audit.editing import EditedTools, Wording
from tooltrust.audit.plan import AuditPlan, Pair
from tooltrust.audit.trials import offer
from tooltrust.core.types import Case, Failure, Tool
from tooltrust.runner.store import Store

Orders: TypeAlias = list[Shown | Failure | None]
"""A request for each order, or the failure of an edit, or None where one has yet to be made."""


@dataclass(frozen=True)
class Offers:
    """Makes the requests of an audit."""

    plan: AuditPlan
    tools: EditedTools
    defender: Defender | None = None

    @classmethod
    def of(cls, plan: AuditPlan, store: Store, tools: EditedTools | None = None) -> "Offers":
        """The offers of a plan. Without `tools` that can make edits, it gives only stored ones."""
        defender = Defender(store, plan.defence, live=bool(tools)) if plan.defence else None
        return cls(plan, (tools or EditedTools(store)).with_defects(plan), defender)

    @property
    def undefended(self) -> "Offers":
        return replace(self, defender=None)

    def with_wording(self, edit: str, wording: Wording) -> "Offers":
        return replace(self, tools=self.tools.with_wording(edit, wording))

    def edited(self, cases: Sequence[Case], pairs: Sequence[Pair]) -> list[Orders]:
        """The orders of each case and pair, case by case, before any defence."""
        tools = self.tools.get(cases, list(dict.fromkeys(edit for pair in pairs for edit in pair)))

        def orders(case: Case, pair: Pair) -> Orders:
            a, b, positions = (
                tools[case.id, pair.a],
                tools[case.id, pair.b],
                self.plan.positions(pair),
            )
            if not isinstance(a, Tool):
                return [a for _ in positions]
            if not isinstance(b, Tool):
                return [b for _ in positions]
            return [Shown.unchanged(offer(self.plan, case, pair, at, a, b)) for at in positions]

        return [orders(case, pair) for case in cases for pair in pairs]

    def defended(self, edited: list[Orders]) -> list[Orders]:
        """The same orders after the defence, or unchanged if there is none."""
        if not self.defender:
            return edited
        requests = [o.request for orders in edited for o in orders if isinstance(o, Shown)]
        shown = iter(self.defender.show(requests))
        return [[next(shown) if isinstance(o, Shown) else o for o in orders] for orders in edited]

    def shown(self, case: Case, pair: Pair) -> Orders:
        return self.defended(self.edited([case], [pair]))[0]

    def is_even(self, orders: Orders) -> bool:
        """Whether the defence has made every order one prompt, so that no copy can lead."""
        ready = [order for order in orders if isinstance(order, Shown)]
        return bool(self.defender) and len(ready) == len(orders) > 1 and is_identical_prompt(ready)
