"""The twin model's front: the ℓ₀ run, with two planes to refit."""

import math
from collections.abc import Callable, Iterable
from itertools import chain, combinations
from typing import Any

from pyomo_mosvm.engines.candidates import Pool
from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.engines.milp.discrete.run import SelectionRun
from pyomo_mosvm.engines.milp.instance import NOISE
from pyomo_mosvm.engines.milp.judge import WIDEST
from pyomo_mosvm.engines.milp.twin.fit import doubts, twin_fit
from pyomo_mosvm.engines.milp.twin.instance import TwinData
from pyomo_mosvm.engines.milp.weight_bounds import WeightBounds
from pyomo_mosvm.problem.statement import Statement
from pyomo_mosvm.restricted import stepwise
from pyomo_mosvm.restricted.twin import TwinLP, TwinOptimum
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.runtime.tolerance import beats
from pyomo_mosvm.solvers.solver import Solver

_MOST_ENUMERATED = 500


class TwinRun(SelectionRun):
    options = frozenset()
    remedy = "Raise --l1."
    data: TwinData

    @classmethod
    def takes(cls, statement: Statement) -> bool:
        return statement.planes == 2 and super().takes(statement._replace(planes=1))

    def __init__(self, job: Job, model: Callable[[], Any]) -> None:
        super().__init__(job, model)
        C = job.settings.C or 1.0
        self.twin, self.data = TwinLP(job.lp, C), TwinData(self.problem, C)
        self.pool = self.findings.pool = Pool(job.lp, twin_fit(self.twin, self.twin.flat))

    def front(self) -> None:
        super().front()
        self.findings.warnings += doubts(self.findings)

    def start(self) -> None:
        """The LPs over all features and over the forced ones, and stepwise supports between."""
        problem = self.problem
        self.report("finding starting solutions")
        forced = self._kept(problem.forced, self.budget)
        everything = self._kept(range(len(problem.features)), self.budget)
        self.floor, self.findings.lower = everything.lower, dict.fromkeys(problem.sizes, everything.lower)
        self.findings.lower[len(problem.forced)] = max(forced.lower, everything.lower)
        forward = stepwise.forward(self.twin, everything.error, self.budget)
        for optimum in chain(forward, stepwise.backward(self.twin, everything, self.budget)):
            self.pool.include(twin_fit(self.twin, optimum.planes))
        for added in (1, 2):
            self._enumerate(added)

    def bounds(self, error: float) -> WeightBounds:
        self.report("deriving bounds on the weights")
        helper = Solver(self.settings.solver, budget=self.budget)
        return self.data.weight_bounds(helper, self.twin.flat_errors, error)

    def refit(self, budget: Budget) -> None:
        """Refit without M on the features that the solver chose, and on those whose weights slipped through."""
        chosen = self.problem.forced | {feature for feature, z in self.instance.z.items() if z.value > 0.5}
        slipped = {int(self.problem.owners[j]) for (_, j), w in self.instance.w.items() if abs(w.value or 0) > NOISE}
        for support in dict.fromkeys([chosen, chosen | slipped]):
            self._kept(support, budget)

    def doubt(self) -> str | None:
        costs = self.twin.costs
        is_uneven = costs.max() > WIDEST * costs[costs > 0].min()
        return "--twin-c and the rows' weights make the costs differ too widely" if is_uneven else None

    def _enumerate(self, added: int) -> None:
        """Try every way to add so many features to the forced ones, if there are few. The MILP is weakest there."""
        problem, lower = self.problem, self.findings.lower
        free, size = sorted(set(range(len(problem.features))) - problem.forced), len(problem.forced) + added
        if size > problem.largest or math.comb(len(free), added) > _MOST_ENUMERATED:
            return
        least, best = math.inf, self.pool.best(size).error
        if not beats(lower[size], best):
            return
        self.report(f"trying every support at k = {size}")
        for features in combinations(free, added):
            if self.budget.spent:
                return
            optimum = self.twin.on_features(problem.forced | set(features), self.budget)
            least = min(least, optimum.lower)
            if optimum.error < best:
                best = optimum.error
                self.pool.include(twin_fit(self.twin, optimum.planes))
        lower[size] = max(lower[size], least)
        self.closed_by[size] = "closed by trying every support"

    def _kept(self, features: Iterable[int], budget: Budget) -> TwinOptimum:
        optimum = self.twin.on_features(features, budget)
        self.pool.include(twin_fit(self.twin, optimum.planes))
        return optimum
