"""The front of hinge error against the total cost of the features used."""

import math
from collections.abc import Callable
from itertools import chain
from typing import Any

import pyomo.environ as pyo

from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.engines.limits import refuse_below
from pyomo_mosvm.engines.milp.claims import record_claims
from pyomo_mosvm.engines.milp.discrete.instance import choose, chosen, selection_instance
from pyomo_mosvm.engines.milp.judge import judge
from pyomo_mosvm.engines.milp.run import BY_THE_LP, ModelRun, Subproblem
from pyomo_mosvm.engines.milp.weight_bounds import WeightBounds
from pyomo_mosvm.errors import InputError
from pyomo_mosvm.multiobjective.sweeps.descent import descend
from pyomo_mosvm.multiobjective.sweeps.subproblems import Pair, Step, Subproblems
from pyomo_mosvm.problem.complexity import FeatureCosts
from pyomo_mosvm.restricted import stepwise
from pyomo_mosvm.restricted.fit import Optimum
from pyomo_mosvm.runtime.tolerance import beats

_MOST_STEPS = 10**7
"""Beyond this many of its smallest unit, a solver's tolerance could confuse one total with the next."""


class CostsRun(ModelRun):
    complexity, methods = FeatureCosts, ("epsilon",)

    def __init__(self, job: Job, model: Callable[[], Any]) -> None:
        super().__init__(job, model)
        assert self.problem.feature_costs is not None
        self.costs = self.problem.feature_costs
        if sum(self.costs.units) > _MOST_STEPS:
            raise InputError(
                f"The costs add up to more than {_MOST_STEPS:,} times their common unit, {self.costs.amount(1):g}, "
                "which a MILP solver cannot keep apart. Round them to fewer digits, or use the tree engine."
            )
        self.tracer.units = self.data.error_unit, self.costs.amount(1)
        self.bottom, self.top = self.costs.bottom, self.costs.top

    def front(self) -> None:
        problem, costs = self.problem, self.costs
        everything, free = self._start()
        worst = self._error(self.bottom)
        is_open = beats(everything.lower, worst)
        self.trace_start(everything.lower, (worst, self.bottom), [] if is_open else [(self.top, BY_THE_LP)])
        self.crew.expect(self.top - self.bottom + 1 if is_open else 0)
        bounds = self.derived_bounds(worst, not beats(0.0, everything.error))
        problems = self._descend(bounds) if is_open and not self.budget.spent else None

        totals = {costs.total(self.pool.best(fit.complexity).support) for fit in self.pool.fits}
        limits = {limit: min(costs.most(limit), self.top) for limit in costs.limits(totals)}
        findings = self.findings
        findings.lower = dict.fromkeys(limits, everything.lower)
        cheapest = min((cost for f, cost in enumerate(costs.units) if cost and f not in problem.forced), default=1)
        for amount in (amount for amount, total in limits.items() if total < self.bottom + cheapest):
            findings.lower[amount] = max(free.lower, everything.lower)
        if problems is not None:
            proven = {amount: problems.lower_bound(total) * self.data.error_unit for amount, total in limits.items()}
            known = {amount: max(0.0, bound) for amount, bound in proven.items() if math.isfinite(bound)}
            judge(findings, self.data, problems, bounds, known, lambda amount: self.pool.best(amount).error)
            record_claims(self.job, findings, problems, self.data.error_unit, limits)

    def subproblem(self, limit: float) -> Subproblem:
        refuse_below(self.settings, limit, self.costs.amount(self.bottom))
        everything, _ = self._start()
        most = self.costs.most(min(limit, self.costs.last_limit))
        worst = self._error(most if math.isfinite(limit) else self.bottom)
        bounds = self.derived_bounds(worst, not beats(0.0, everything.error))
        total = self._instantiate(bounds)
        return Subproblem(self.instance, self.costs.amount(1) * total, [total <= most], bounds)

    def expected(self, limit: float) -> float:
        return self.costs.total(self.pool.best(self.costs.amount(round(limit))).support)

    def _start(self) -> tuple[Optimum, Optimum]:
        """The LPs over all features and over those that cost nothing more, with stepwise supports between."""
        lp, problem, budget = self.lp, self.problem, self.budget
        self.report("finding starting solutions")
        everything = lp.solve(self.data.columns, budget)
        free = lp.solve(
            problem.columns_of(problem.forced | {f for f, c in enumerate(self.costs.units) if c == 0}), budget
        )
        starts = [stepwise.forward(lp, everything.error, budget), stepwise.backward(lp, everything, budget)]
        self.pool.add_optima(chain([everything, free], *starts))
        return everything, free

    def _instantiate(self, bounds: WeightBounds) -> Any:
        """Returns the total cost, in units."""
        self.instance, size = selection_instance(self.data, self.model(), bounds)
        self.instance.few_enough = pyo.Constraint(expr=size <= self.problem.largest)
        constant = self.costs.total(self.problem.forced - set(self.instance.FEATURES))
        return constant + sum(self.costs.units[feature] * z for feature, z in self.instance.z.items())

    def _descend(self, bounds: WeightBounds) -> Subproblems:
        self.trace_bounds(bounds)
        total = self._instantiate(bounds)
        problems = self.new_subproblems(self.instance, total, self._warm, self._take)
        descend(problems, self.top, self.bottom)
        return problems

    def _warm(self, limits: Pair) -> None:
        amount = self.costs.amount(round(limits[1]))
        self.report(f"solving for a cost of at most {amount:g}")
        choose(self.data, self.instance, self.pool.best(amount).support)

    def _take(self, step: Step) -> None:
        if step.values is not None:
            columns = self.problem.columns_of(chosen(self.data, self.instance))
            self.pool.add_optima([self.lp.solve(columns, self.budget.with_grace())])

    def _error(self, total: int) -> float:
        return self.pool.best(self.costs.amount(total)).error
