"""BM-SVM: the complexity −Σₖ‖w‖₍ₖ₎ / ‖w‖₁. Its local method fixes the signs and the order of the weights.

Σₖ‖w‖₍ₖ₎ counts the largest |wⱼ| n times, the next n − 1 times, and so on. Any other order gives less, so the LP need
not enforce the order, and its solution may change it.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.engines.candidates import TIE, Fit
from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.engines.limits import MAYBE_SIMPLER, MOST_BM_COLUMNS, RESOLUTION
from pyomo_mosvm.engines.milp.judge import WIDEST
from pyomo_mosvm.engines.milp.nonconvex.local import Piece
from pyomo_mosvm.engines.milp.nonconvex.run import NonconvexRun
from pyomo_mosvm.engines.milp.weight_bounds import WeightBounds
from pyomo_mosvm.engines.tree.engine import TreeEngine
from pyomo_mosvm.errors import InputError
from pyomo_mosvm.formulations.bm import within
from pyomo_mosvm.multiobjective.sweeps.epsilon import epsilon_constraint
from pyomo_mosvm.problem.complexity import KNormRatio
from pyomo_mosvm.restricted.choice import restricted_fit
from pyomo_mosvm.runtime.progress import ignore
from pyomo_mosvm.runtime.tolerance import beats, is_within, tolerance

_MOST_LOCAL_LIMITS, _MOST_EXACT_LIMITS = 60, 1000


class BmRun(NonconvexRun):
    complexity = KNormRatio
    methods = ("epsilon",)

    def __init__(self, job: Job, model: Callable[[], Any]) -> None:
        super().__init__(job, model)
        units = self.data.weight_units
        if len(units) > MOST_BM_COLUMNS and not job.settings.local:
            raise InputError(
                f"The MILP of bm has a binary for each pair of columns, and {len(units):,} columns are too many (at "
                f"most {MOST_BM_COLUMNS}). Use --local, or leave columns out with --exclude."
            )
        self.n = len(self.data.problem.data.columns)
        self.least, self.most = -float(self.n), -(self.n + 1) / 2
        self.single = 0.0
        """A bound on the error with one feature."""
        if len(units) and units.max() > WIDEST * units.min():
            self.doubt = "the columns' scales differ too widely for it; --scale standard avoids that"

    def piece(self, scaled: Floats, limit: float) -> Piece:
        hint = self.data.scaled(self.everything.weights)  # for the sign and rank of a weight that is 0
        ranks = np.argsort(np.lexsort((-np.abs(hint), -np.abs(scaled))))
        row = ranks.astype(np.float64) - (self.n + limit)
        signs = np.where(np.where(scaled != 0, scaled, hint) < 0, -1, 1)
        if limit <= self.least:  # the leading weight is free in sign
            return Piece(row, row, 0.0)
        return Piece(np.where(row < 0, row * signs, row), np.where(row < 0, -row * signs, row), 0.0)

    def instance(self, bounds: WeightBounds) -> Any:
        units = self.data.weight_units
        scale = self.data.by_column(units / np.exp(np.log(units).mean()))  # the complexity ignores a common factor
        return self.data.instantiate(self.model(), n={None: self.n}, scale=scale, **bounds.as_data(self.data))

    def limiter(self, instance: Any) -> Callable[[Any], Any]:
        return partial(within, instance)

    def set_binaries(self, instance: Any, scaled: Floats) -> None:
        weights = self.data.by_column(scaled)
        instance.positive.set_values({j: int(weight > 0) for j, weight in weights.items()})
        instance.first_is_larger.set_values(
            {(i, j): int(abs(weights[i]) >= abs(weights[j])) for i, j in instance.PAIRS}
        )

    def prepare(self) -> None:
        """The tightest limit allows one feature, so trying each settles it without M."""
        singles = [self.lp.solve(column, self.budget) for column in self.data.columns[:, None]]
        self.single = min(optimum.lower for optimum in singles)
        self.pool.add_optima(sorted(singles, key=lambda optimum: optimum.error)[:MOST_BM_COLUMNS])

    def floor_at(self, limit: float) -> float:
        return max(super().floor_at(limit), self.single if limit <= self.least else 0.0)

    def prove(self, limits: list[float]) -> None:
        if needed := [limit for limit in limits if self.needs_milp(limit)]:
            self.sweep(epsilon_constraint, needed, self.bounds_at(needed[0]))

    def tighten(self, fit: Fit, *, exactly: bool = False) -> None:
        """The complexity is not linear, so no reward finds the near end of a flat stretch. Bisect on the limit."""
        enough = fit.error + TIE * tolerance(fit.error)

        def edge() -> float:
            return min(e.complexity for e in self.pool.fits if e.error <= enough)

        low, high = self.least, edge()
        limit = high - RESOLUTION
        while low < limit and high - low > 1.5 * RESOLUTION and not self.budget.spent:
            self.local.descend(self.pool.best(high).weights, limit)
            low, high = (low, min(limit, edge())) if is_within(edge(), limit) else (limit, high)
            limit = (low + high) / 2
        if exactly and edge() - RESOLUTION > self.least and not beats(self.everything.error, fit.error):
            self._simplest_by_the_tree()

    def _simplest_by_the_tree(self) -> None:
        """Only the least error has a flat stretch. Towards its near end the weights can outgrow every M."""
        if self.budget.spent:
            self.findings.warnings.append(MAYBE_SIMPLER)
            return
        self.tracer.heading("Is the last point's error also reached at a lower f₂? The tree engine looks, without M")
        self.report("seeking the simplest classifier with the least error")
        settings = self.settings.model_copy(update={"epsilon": (self.most,), "points": None})
        lp, budget = restricted_fit(replace(self.problem, complexity=KNormRatio(settings))), self.budget.share(1.0)
        found = TreeEngine().solve(replace(self.job, lp=lp, settings=settings, budget=budget, observe=ignore, out=None))
        self.pool.include(found.pool.best())
        self.findings.warnings += found.warnings

    def minimise(self, C: float) -> None:
        def local_error(limit: float) -> float:
            self.search_locally(limit)
            return self.pool.best(limit).error

        self._search(C, local_error, _MOST_LOCAL_LIMITS)
        if self.settings.local:
            return
        bounds = self.bounds_for((self.pool.cheapest(C).objective(C) - self.least) / C)
        if self.budget.spent:
            return
        problems = self.subproblems(bounds, self.pool.best)

        def least_error(limit: float) -> float:
            problems.solve((1.0, 0.0), (math.inf, limit), self.budget.remaining / 3)
            return problems.lower_bound(limit) * self.data.error_unit

        with problems.attached():
            bound = self._search(C, least_error, _MOST_EXACT_LIMITS)
        self.judge(problems, bounds, {0: bound}, lambda _: self.pool.cheapest(C).objective(C))
        self.findings.solver_bound[0] = bound

    def ties_with(self, fit: Fit, C: float, instance: Any) -> list[Any]:
        return [self.as_accurate(fit, instance), within(instance, fit.complexity)]

    def _search(self, C: float, least_error: Callable[[float], float], most_limits: int) -> float:
        """Branch and bound on the limit: between a and b, the objective is at least C·least_error(b) + a."""
        errors = {self.least: math.inf, self.most: self.everything.lower}
        while True:
            spans = list(pairwise(sorted(errors))) or [(self.least, self.most)]
            bound, low, high = min((C * errors[high] + low, low, high) for low, high in spans)
            best = self.pool.cheapest(C).objective(C)
            room = best - tolerance(best) / 2 - bound  # no limit beyond low + room can gain enough to matter
            limit = low + (room * 0.999 if room < 0.75 * (high - low) else (high - low) / 2)
            if room <= tolerance(best) / 4 or len(errors) > most_limits or self.budget.spent or limit in errors:
                return bound
            errors[limit] = max(least_error(limit), errors[high])
