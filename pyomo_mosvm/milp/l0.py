"""The ℓ₀ front through Pyomo: stepwise starts, bounds on the weights, a driver, and a refit of every solution."""

import math
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from pyomo_mosvm.budget import Budget
from pyomo_mosvm.formulations.l0 import l0_model
from pyomo_mosvm.job import Job
from pyomo_mosvm.lp.support import Optimum
from pyomo_mosvm.milp import stepwise
from pyomo_mosvm.milp.claims import record_claims
from pyomo_mosvm.milp.instance import Standardised
from pyomo_mosvm.milp.judge import judge
from pyomo_mosvm.milp.selection import choose, selection_instance
from pyomo_mosvm.milp.sized_fit import fit_by_front, size_pool
from pyomo_mosvm.milp.weight_bounds import WeightBounds, weight_bounds
from pyomo_mosvm.pareto.methods import SWEEPS
from pyomo_mosvm.pareto.solver import Solver
from pyomo_mosvm.pareto.subproblems import Pair, Step, Subproblems
from pyomo_mosvm.polish import Findings, Fit, checked_fit
from pyomo_mosvm.progress import Progress
from pyomo_mosvm.results.conclusion import Conclusion
from pyomo_mosvm.tolerance import beats


def solve(job: Job) -> Findings:
    return SelectionRun(job).findings_at_the_end()


def fit(job: Job, C: float, front: Callable[[Job], Conclusion]) -> Conclusion:
    lp, pool = job.lp, size_pool(job.lp)
    everything = lp.solve(lp.problem.columns_of(range(len(lp.problem.features))), job.budget)
    for optimum in stepwise.forward(lp, everything.error, job.budget):
        size = pool.add(optimum.weights, optimum.intercept, steepen=True).complexity
        if C * everything.lower + size >= pool.cheapest(C).objective(C):
            break
    return fit_by_front(job, C, front, pool, everything.lower, l0_model())


class SelectionRun:
    """A subclass may measure another error."""

    formulation: ClassVar[Callable[[], Any]] = l0_model
    remedy = "Raise --big-m, or use --engine tree."

    def __init__(self, job: Job) -> None:
        self.job, self.lp, self.problem, self.observe = job, job.lp, job.lp.problem, job.observe
        self.settings, self.budget = job.settings, job.budget
        self.solver = job.new_solver(warm=True)
        self.data = Standardised(self.problem)
        self.findings = Findings(solver=self.solver.backend.name)
        self.solver_bounds: dict[float, float] = {}
        self.instance: Any = None
        self.separable = False

    def findings_at_the_end(self) -> Findings:
        self.start()
        sizes = list(self.problem.sizes[1:])
        if self.settings.big_m is None:  # whoever gives an M wants to see what the solver makes of it at every size
            sizes = [k for k in self.problem.sizes if beats(self.findings.lower[k], self.best(k).error)]
        if sizes and len(self.data.columns) and not self.budget.spent:
            self._sweep(sizes)
        return self.findings

    def start(self) -> None:
        """The two LPs that need no M, over all features and over the forced ones, and stepwise supports between."""
        problem, lp = self.problem, self.lp
        self.report("finding starting solutions")
        self.keep([lp.constant()])
        everything = lp.solve(self.data.columns, self.budget)
        forced = lp.solve(problem.columns_of(problem.forced), self.budget)
        self.separable = not beats(0.0, everything.error)
        self.findings.lower = dict.fromkeys(problem.sizes, everything.lower)
        self.findings.lower[len(problem.forced)] = max(forced.lower, everything.lower)
        forward = stepwise.forward(lp, everything.error, self.budget)
        self.keep(chain([everything], forward, stepwise.backward(lp, everything, self.budget)))

    def bounds(self, error: float) -> WeightBounds:
        self.report("deriving bounds on the weights")
        helper = Solver(self.settings.solver, budget=self.budget)
        return weight_bounds(self.data, helper, error, self.settings.big_m, self.separable)

    def _sweep(self, sizes: list[int]) -> None:
        bounds = self.bounds(self.best(sizes[0]).error)
        if self.budget.spent:
            return
        self.instance, size = selection_instance(self.data, type(self).formulation(), bounds)
        self.subproblems = Subproblems(self.instance, (self.instance.error, size), self.solver, self.warm, self._take)
        sweep = SWEEPS[self.settings.method or "augmecon2"](self.subproblems, sizes)
        for k in sizes:  # where the error takes whole values, the driver has rounded the bounds up to them
            if math.isfinite(sweep.lower[k]):
                self.solver_bounds[k] = max(0.0, sweep.lower[k] * self.data.error_unit)
        judge(
            self.findings,
            self.data,
            self.subproblems,
            bounds,
            self.solver_bounds,
            lambda k: self.best(k).error,
            remedy=self.remedy,
            doubt=self.doubt(),
        )
        record_claims(self.job, self.findings, self.subproblems, self.data.error_unit, {k: k for k in sizes})

    def doubt(self) -> str | None:
        """Why this formulation's numbers are too uneven to trust the solver's bounds, if they are."""
        return None

    def warm(self, limits: Pair) -> None:
        limit = round(limits[1])
        self.report(
            f"solving k ≤ {limit}" if math.isinf(limits[0]) else "finding the fewest features for the least error"
        )
        choose(self.instance, self.best(limit).support)

    def _take(self, step: Step) -> None:
        for k in self.problem.sizes:
            if math.isfinite(bound := self.subproblems.lower_bound(k)):
                self.solver_bounds[k] = max(0.0, bound * self.data.error_unit)
        if step.values is not None:
            self.refit(self.budget.with_grace())

    def refit(self, budget: Budget) -> None:
        """Refit without M on the features that the solver chose, and on those whose weights slipped through."""
        weights, _ = self.data.plane(self.instance)
        chosen = frozenset(feature for feature, z in self.instance.z.items() if z.value > 0.5)
        nonzero = self.problem.support_of(np.where(np.abs(weights) * self.problem.deviations > 1e-9, weights, 0))
        supports = [chosen] if nonzero <= chosen | self.problem.forced else [chosen, nonzero]
        self.keep(self.lp.solve(self.problem.columns_of(support), budget) for support in supports)

    def keep(self, optima: Iterable[Optimum]) -> None:
        self.findings.fits += [checked_fit(self.lp, optimum.weights, optimum.intercept) for optimum in optima]

    def best(self, limit: float) -> Fit:
        return min((fit for fit in self.findings.fits if len(fit.support) <= limit), key=lambda fit: fit.error)

    def report(self, activity: str) -> None:
        lower = self.findings.lower
        bounds = [(k, max(lower[k], self.solver_bounds.get(k, 0.0)), self.best(k).error) for k in lower]
        self.observe(Progress(activity, tuple(bounds)))
