"""Fronts of a model with a binary for each feature: starts, bounds on the weights, a driver, and refits."""

import math
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.engines.limits import refuse_below
from pyomo_mosvm.engines.milp.claims import record_claims
from pyomo_mosvm.engines.milp.discrete.instance import choose, chosen, selection_instance
from pyomo_mosvm.engines.milp.judge import judge
from pyomo_mosvm.engines.milp.run import BY_THE_LP, OPEN, ModelRun, Subproblem
from pyomo_mosvm.engines.milp.weight_bounds import WeightBounds, ridge_bounds
from pyomo_mosvm.multiobjective.sweeps.methods import SWEEPS
from pyomo_mosvm.multiobjective.sweeps.subproblems import Pair, Step
from pyomo_mosvm.problem.complexity import FeatureCount
from pyomo_mosvm.restricted import stepwise
from pyomo_mosvm.restricted.fit import Optimum
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.runtime.progress import Progress
from pyomo_mosvm.runtime.tolerance import beats


class SelectionRun(ModelRun):
    """Its model has `w`, `b`, a binary `z` for each feature, `error` and `complexity`."""

    complexity = FeatureCount
    remedy = "Raise --big-m, or use --engine tree."

    def __init__(self, job: Job, model: Callable[[], Any]) -> None:
        super().__init__(job, model)
        self.solver_bounds: dict[float, float] = {}
        self.instance: Any = None
        self.separable = False
        self.floor: float | None = None
        """The bound of the LP over all features."""
        self.closed_by: dict[float, str] = {len(self.problem.forced): "closed, as it leaves no choice of features"}
        """For the trace: the sizes that have a bound of their own."""

    def front(self) -> None:
        self.start()
        sizes = [k for k in self.problem.sizes if beats(self.findings.lower[k], self.pool.best(k).error)]
        states = {k: OPEN if k in sizes else self._closed_by(k) for k in self.problem.sizes}
        tried, what = self.sizes_to_try()
        states |= {k: f"closed, but solved again to try {what}" for k in tried if k not in sizes}
        sizes = list(tried) or sizes
        least = self.problem.sizes[0]
        self.trace_start(self.floor, (self.pool.best(least).error, least), states.items())
        if sizes and len(self.data.columns) and not self.budget.spent:
            self.sweep(sizes)

    def subproblem(self, limit: float) -> Subproblem:
        largest = self.largest_within(limit)
        self.start()
        bounds = self.bounds(self.pool.best(largest if math.isfinite(limit) else self.problem.sizes[0]).error)
        instance, size = self.instantiate(bounds)
        return Subproblem(instance, size, [size <= largest], bounds)

    def largest_within(self, limit: float) -> int:
        refuse_below(self.settings, limit, self.problem.sizes[0])
        return math.floor(min(limit, self.problem.largest))

    def sizes_to_try(self) -> tuple[range, str]:
        """Those that go to the solver even if they are closed, since the user wants something tried; and what."""
        return self.problem.sizes[1:] if self.settings.big_m is not None else range(0), "--big-m"

    def instantiate(self, bounds: WeightBounds) -> tuple[Any, Any]:
        """The instance, and its number of features."""
        return selection_instance(self.data, self.model(), bounds)

    def _closed_by(self, k: int) -> str:
        if beats(self.floor or 0.0, self.pool.best(k).error):
            return self.closed_by.get(k, "closed, as no feature varies")
        if self.problem.l2:
            return "closed by the QP over all features"
        return BY_THE_LP if self.floor is not None else "closed, as a start has no error"

    def start(self) -> None:
        """The two fits that need no M, over all features and over the forced ones, and stepwise supports between."""
        problem, lp = self.problem, self.lp
        self.report("finding starting solutions")
        everything = lp.solve(self.data.columns, self.budget)
        forced = lp.solve(problem.columns_of(problem.forced), self.budget)
        self.floor, self.separable = everything.lower, not beats(0.0, everything.error)
        self.findings.lower = dict.fromkeys(problem.sizes, everything.lower)
        self.findings.lower[len(problem.forced)] = max(forced.lower, everything.lower)
        forward = stepwise.forward(lp, everything.error, self.budget)
        self.keep(chain([everything], forward))
        if problem.l2 and len(problem.features) > 2 * problem.largest:  # under a ridge, that fit uses every feature
            sizes = np.bincount(problem.owners, (everything.weights * problem.deviations) ** 2)
            everything = lp.on_features({*np.argsort(-sizes)[: 2 * problem.largest], *problem.forced}, self.budget)
        self.keep(stepwise.backward(lp, everything, self.budget))

    def bounds(self, error: float) -> WeightBounds:
        if self.problem.l2:
            return ridge_bounds(self.data, error, self.settings.big_m)
        return self.derived_bounds(error, self.separable)

    def sweep(self, sizes: list[int]) -> None:
        """Hand these limits to the solver, and enter what it proves."""
        self.crew.expect(len(sizes))
        bounds = self.bounds(self.pool.best(sizes[0]).error)
        self.trace_bounds(bounds)
        if self.budget.spent:
            return
        self.instance, size = self.instantiate(bounds)
        self.subproblems = self.new_subproblems(self.instance, size, self.set_start, self._take)
        # Under a ridge nearly every further feature lowers the error, so there is no slack for AUGMECON2 to reward.
        sweep = SWEEPS[self.settings.method or ("epsilon" if self.problem.l2 else "augmecon2")](self.subproblems, sizes)
        for k in sizes:  # where the error takes whole values, the driver has rounded the bounds up to them
            if math.isfinite(sweep.lower[k]):
                self.solver_bounds[k] = max(0.0, sweep.lower[k] * self.data.error_unit)
        judge(
            self.findings,
            self.data,
            self.subproblems,
            bounds,
            self.confirmed(self.solver_bounds, bounds),
            lambda k: self.pool.best(k).error,
            remedy=self.remedy,
            doubt=self.doubt(),
        )
        record_claims(self.job, self.findings, self.subproblems, self.data.error_unit, {k: k for k in sizes})

    def confirmed(self, claims: dict[float, float], bounds: WeightBounds) -> dict[float, float]:
        """What stands of the solver's bounds: all of them, where the weights are bounded."""
        return claims

    def doubt(self) -> str | None:
        """Why this formulation's numbers are too uneven to trust the solver's bounds, if they are."""
        return None

    def set_start(self, limits: Pair) -> None:
        if math.isinf(limits[0]):
            self._report_solving()
        else:
            self.report("finding the fewest features for the least error")
        choose(self.data, self.instance, self.pool.best(round(limits[1])).support)

    def _report_solving(self) -> None:
        self.report("solving " + ", ".join(f"k ≤ {limit}" for limit in sorted(self.subproblems.under_way)))

    def _take(self, step: Step) -> None:
        for k in self.problem.sizes:
            if math.isfinite(bound := self.subproblems.lower_bound(k)):
                self.solver_bounds[k] = max(0.0, bound * self.data.error_unit)
        if step.values is not None:
            self.refit(self.budget.with_grace())
        if self.subproblems.under_way:
            self._report_solving()

    def refit(self, budget: Budget) -> None:
        """Refit without M on the features that the solver chose, and on those whose weights slipped through."""
        weights, _ = self.data.plane(self.instance)
        paid = chosen(self.data, self.instance)
        nonzero = self.problem.support_of(np.where(np.abs(weights) * self.problem.deviations > 1e-9, weights, 0))
        supports = [paid] if nonzero <= paid | self.problem.forced else [paid, nonzero]
        self.keep(self.lp.solve(self.problem.columns_of(support), budget) for support in supports)

    def keep(self, optima: Iterable[Optimum]) -> None:
        self.pool.add_optima(optima)

    def report(self, activity: str) -> None:
        bounds = [(k, self.shown_bound(k), self.pool.best(k).error) for k in self.findings.lower]
        self.job.observe(Progress(activity, tuple(bounds)))

    def shown_bound(self, k: float) -> float:
        """The lower bound that the progress shows."""
        return max(self.findings.lower[k], self.solver_bounds.get(k, 0.0))
