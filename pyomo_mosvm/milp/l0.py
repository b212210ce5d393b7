"""The ℓ₀ front through Pyomo: stepwise starts, bounds on the weights, AUGMECON2, and a refit of every solution."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from pyomo_mosvm.budget import Budget
from pyomo_mosvm.formulations.l0 import l0_model
from pyomo_mosvm.job import Job
from pyomo_mosvm.lp.support import Optimum
from pyomo_mosvm.milp import stepwise
from pyomo_mosvm.milp.instance import Standardised
from pyomo_mosvm.milp.weight_bounds import WeightBounds, weight_bounds
from pyomo_mosvm.pareto.augmecon import augmecon2
from pyomo_mosvm.pareto.solver import Solver, Termination
from pyomo_mosvm.pareto.subproblems import Pair, Step, Subproblems
from pyomo_mosvm.polish import Findings, Fit, checked_fit
from pyomo_mosvm.progress import Progress
from pyomo_mosvm.tolerance import beats

_GRACE_SECONDS = 1.0
"""For refitting the solver's last solution after the budget is spent."""
_WIDEST_COSTS = 1e7


def solve(job: Job) -> Findings:
    return _Run(job).findings_at_the_end()


class _Run:
    def __init__(self, job: Job) -> None:
        self.lp, self.problem, self.observe = job.lp, job.lp.problem, job.observe
        self.settings, self.budget = job.settings, job.budget
        self.solver = Solver(job.settings.solver, job.settings.solver_options, job.budget, warm=True)
        self.data = Standardised(self.problem)
        self.findings = Findings(solver=self.solver.backend.package)
        self.solver_bounds: dict[int, float] = {}
        self.instance: Any = None
        self.separable = False

    def findings_at_the_end(self) -> Findings:
        self._start()
        sizes = list(self.problem.sizes[1:])
        if self.settings.big_m is None:  # whoever gives an M wants to see what the solver makes of it at every size
            sizes = [k for k in self.problem.sizes if beats(self.findings.lower[k], self._best(k).error)]
        if sizes and len(self.data.columns) and not self.budget.spent:
            self._sweep(sizes)
        return self.findings

    def _start(self) -> None:
        """The two LPs that need no M, over all features and over the forced ones, and stepwise supports between."""
        problem, lp = self.problem, self.lp
        self._report("finding starting solutions")
        self._keep([lp.constant()])
        everything = lp.solve(self.data.columns, self.budget)
        forced = lp.solve(problem.columns_of(problem.forced), self.budget)
        self.separable = not beats(0.0, everything.error)
        self.findings.lower = dict.fromkeys(problem.sizes, everything.lower)
        self.findings.lower[len(problem.forced)] = max(forced.lower, everything.lower)
        forward = stepwise.forward(lp, everything.error, self.budget)
        self._keep(chain([everything], forward, stepwise.backward(lp, everything, self.budget)))

    def _sweep(self, sizes: list[int]) -> None:
        self._report("deriving bounds on the weights")
        helper = Solver(self.settings.solver, budget=self.budget)
        bounds = weight_bounds(self.data, helper, self._best(sizes[0]).error, self.settings.big_m, self.separable)
        if self.budget.spent:
            return
        self.instance = self._instance(bounds)
        # A forced feature that is constant has no binary, and still counts.
        count = self.instance.complexity + len(self.problem.forced) - len(self.instance.FORCED)
        self.subproblems = Subproblems(self.instance, (self.instance.error, count), self.solver, self._warm, self._take)
        augmecon2(self.subproblems, sizes)
        self._judge(bounds)

    def _instance(self, bounds: WeightBounds) -> Any:
        owners = self.problem.owners[self.data.columns]
        return self.data.instantiate(
            l0_model(),
            feature=self.data.by_column(owners),
            FORCED={None: sorted(self.problem.forced & set(owners.tolist()))},
            lower=self.data.by_column(bounds.lower),
            upper=self.data.by_column(bounds.upper),
        )

    def _warm(self, limits: Pair) -> None:
        limit = round(limits[1])
        self._report(
            f"solving k ≤ {limit}" if math.isinf(limits[0]) else "finding the fewest features for the least error"
        )
        support = self._best(limit).support
        for feature, chosen in self.instance.z.items():
            chosen.value = int(feature in support)

    def _take(self, step: Step) -> None:
        """Refit without M on the features that the solver chose, and on those whose weights slipped through."""
        for k in self.problem.sizes:
            if math.isfinite(bound := self.subproblems.lower_bound(k)):
                self.solver_bounds[k] = max(0.0, bound * self.data.error_unit)
        if step.values is None:
            return
        weights, _ = self.data.plane(self.instance)
        chosen = frozenset(feature for feature, z in self.instance.z.items() if z.value > 0.5)
        nonzero = self.problem.support_of(np.where(np.abs(weights) * self.problem.deviations > 1e-9, weights, 0))
        budget = Budget(_GRACE_SECONDS) if self.budget.remaining < _GRACE_SECONDS else self.budget
        supports = [chosen] if nonzero <= chosen | self.problem.forced else [chosen, nonzero]
        self._keep(self.lp.solve(self.problem.columns_of(support), budget) for support in supports)

    def _judge(self, bounds: WeightBounds) -> None:
        """Decide what the solver's bounds prove."""
        findings, cost = self.findings, self.problem.cost
        beaten = [k for k, bound in self.solver_bounds.items() if beats(self._best(k).error, bound)]
        failed = [step for step in self.subproblems.steps if step.outcome.termination is Termination.FAILED]
        if failed:
            findings.warnings.append(f"The solver failed on {len(failed)} subproblems, which leaves their gaps open.")
        if self.solver.loosened:
            findings.warnings.append(
                f"The solver's bounds are not used, because {self.solver.loosened[0]} is so loose."
            )
        elif cost.max() > _WIDEST_COSTS * cost[cost > 0].min():
            findings.warnings.append("The solver's bounds are not used: the rows' weights differ too widely for it.")
        elif bounds.big_m is not None:
            findings.big_m, findings.lower_within_bound = bounds.big_m, self.solver_bounds
            findings.warnings.append(
                f"M = {bounds.big_m:g} is not proven: {bounds.why_unproven}. The solver's bounds hold only among "
                "scaled weights up to that size."
            )
            if beaten:
                findings.warnings.append(
                    f"M cuts off better solutions: a classifier with k ≤ {beaten[0]} beats the solver's bound. "
                    "Raise --big-m, or use --engine tree."
                )
        elif beaten:
            findings.warnings.append(
                f"The solver's bounds are not used: a classifier beats the one at k = {beaten[0]}."
            )
        else:
            findings.lower = {k: max(lower, self.solver_bounds.get(k, 0.0)) for k, lower in findings.lower.items()}

    def _keep(self, optima: Iterable[Optimum]) -> None:
        self.findings.fits += [checked_fit(self.lp, optimum.weights, optimum.intercept) for optimum in optima]

    def _best(self, limit: int) -> Fit:
        return min((fit for fit in self.findings.fits if len(fit.support) <= limit), key=lambda fit: fit.error)

    def _report(self, activity: str) -> None:
        lower = self.findings.lower
        bounds = [(k, max(lower[k], self.solver_bounds.get(k, 0.0)), self._best(k).error) for k in lower]
        self.observe(Progress(activity, tuple(bounds)))
