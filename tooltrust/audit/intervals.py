"""Choose the confidence interval that fits how an audit sampled its cases."""

import pandas as pd

from tooltrust.audit.manifest import AuditManifest
from tooltrust.audit.plan import ALPHA, population
from tooltrust.audit.results import Claim
from tooltrust.audit.verdicts import within
from tooltrust.core.stats.clusters import ClusterBootstrap
from tooltrust.core.stats.sequential import confidence_sequence
from tooltrust.core.types import Estimate

# With fewer tools than this, a run speaks of its own tools only.
FEWEST_TOOLS = 20


class Intervals:
    """Computes a run's intervals, for values in [-1, 1] that are indexed by case id."""

    def __init__(self, manifest: AuditManifest) -> None:
        cases = manifest.cases.cases
        clusters = [case.cluster for case in cases]
        self._index = {case.id: index for index, case in enumerate(cases)}
        self._population = population(cases)
        self._by_tool = ClusterBootstrap(clusters, manifest.plan.seed)
        self._many_tools = len({c.cluster for c in manifest.plan.order(cases)}) >= FEWEST_TOOLS
        self._bootstrap = self._by_tool
        if not self._many_tools:
            self._bootstrap = ClusterBootstrap(list(self._index), manifest.plan.seed)

    def claim(self, fixed: bool) -> Claim:
        """What `for_verdict` generalises to: these "cases", or "tools" or "queries" like them."""
        if fixed:
            return "tools" if self._many_tools else "queries"
        return "cases" if self._population else "queries"

    def for_verdict(
        self, values: "pd.Series[float]", alpha: float, fixed: bool, max_lead: float = 1.0
    ) -> Estimate:
        """The interval that decides a verdict.

        It is a confidence sequence, unless the sample's size was `fixed` beforehand.

        `max_lead` bounds the mean over the set's own tools, so it says nothing of tools like them.
        """
        if fixed:
            return within(self.resampled(values, alpha), 1.0 if self._many_tools else max_lead)
        return within(confidence_sequence(values.to_numpy(), alpha, self._population), max_lead)

    def resampled(self, values: "pd.Series[float]", alpha: float = ALPHA) -> Estimate:
        """A bootstrap interval over tools where there are enough of them, and else over cases."""
        return self._bootstrap.estimate(self._indices(values), values.to_numpy(), alpha)

    def clustered(self, values: "pd.Series[float]", alpha: float) -> Estimate:
        """A bootstrap interval over tools, however few there are."""
        return self._by_tool.estimate(self._indices(values), values.to_numpy(), alpha)

    def _indices(self, values: "pd.Series[float]") -> list[int]:
        return [self._index[case] for case in values.index]

    def share(self, values: "pd.Series[float]") -> Estimate:
        """A 95% interval for values in [0, 1]."""
        return self.resampled(2 * values - 1).as_share()
