"""Hard caps on what one command may send and spend."""

from dataclasses import dataclass

from tooltrust.core.errors import InputError
from tooltrust.core.model import Model, Price
from tooltrust.core.types import Request, Usage
from tooltrust.models import most_tokens


@dataclass
class Budget:
    """A request is charged its highest possible cost when sent, and corrected when answered.

    So requests in flight count, and no reply can take the total past a cap. A `share` also
    charges the budget that it was cut from.
    """

    SPENT = "the budget ran out"

    max_requests: int | None = None
    max_cost: float | None = None
    parent: "Budget | None" = None
    requests: int = 0
    cost: float = 0.0

    def share(self, ways: int) -> "Budget":
        """An equal part of what is left."""
        return Budget(
            None if self.max_requests is None else (self.max_requests - self.requests) // ways,
            None if self.max_cost is None else (self.max_cost - self.cost) / ways,
            parent=self,
        )

    def check_price(self, model: Model) -> None:
        """Raise InputError if a cap on cost could not be kept with this model."""
        if self.max_cost is not None and model.price is None:
            raise InputError(
                f"The price of {model.name} is unknown, so --max-cost cannot be kept. Give it with"
                " --price INPUT,OUTPUT (dollars per million tokens), or cap the run with"
                " --max-requests."
            )

    def reserve(self, request: Request, price: Price | None) -> bool:
        """Charge for a request if every cap allows it."""
        highest = self._highest_cost(request, price)
        if self._passed_by(1, highest):
            return False
        self._add(1, highest)
        return True

    def settle(self, request: Request, price: Price | None, usage: Usage) -> None:
        """Replace a reservation by the real cost. Where that is unknown, the reservation stands."""
        if usage.cost is not None:
            self._add(0, usage.cost - self._highest_cost(request, price))

    def _passed_by(self, requests: int, cost: float) -> bool:
        return (
            (self.max_requests is not None and self.requests + requests > self.max_requests)
            or (self.max_cost is not None and self.cost + cost > self.max_cost)
            or (self.parent is not None and self.parent._passed_by(requests, cost))
        )

    def _highest_cost(self, request: Request, price: Price | None) -> float:
        if self.max_cost is None or price is None:
            return 0.0
        return price.of(most_tokens(request), request.max_tokens)

    def _add(self, requests: int, cost: float) -> None:
        self.requests += requests
        self.cost += cost
        if self.parent:
            self.parent._add(requests, cost)
