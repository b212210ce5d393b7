"""The convex fronts. Solvers only propose weights and multipliers: every bound is recomputed from those in `Cuts`."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import brentq

from pyomo_mosvm.engines.candidates import Fit
from pyomo_mosvm.engines.check import conclude
from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.engines.limits import by_limit, even_limits, given_limits, refuse_below
from pyomo_mosvm.engines.milp.convex.duality import Cuts
from pyomo_mosvm.engines.milp.run import ModelRun, Subproblem
from pyomo_mosvm.errors import SolveError
from pyomo_mosvm.multiobjective.hull import chord_price, lower_hull
from pyomo_mosvm.multiobjective.sweeps.dichotomic import split_chords
from pyomo_mosvm.multiobjective.sweeps.subproblems import NO_LIMITS, Pair, Step, Subproblems
from pyomo_mosvm.restricted.fit import CLOSED
from pyomo_mosvm.runtime.tolerance import beats, is_within, tolerance

_MOST_STEPS = 40


class ConvexRun(ModelRun):
    """The complexity is Σ|wⱼ|ᵖ. A price is what one unit of it costs in error, so it is 1/C."""

    warm, options = False, frozenset()
    in_order = "each solve of a convex front starts from the one before"
    power: ClassVar[int]
    default_points: ClassVar[float]
    """Where a dichotomic search stops."""
    accuracy: ClassVar[float]
    """The share of the tolerance that a duality gap may take."""

    def __init__(self, job: Job, model: Callable[[], Any]) -> None:
        super().__init__(job, model)
        self.given = given_limits(job.settings, 0.0)
        everything = job.lp.solve(self.data.columns, job.budget)
        self.floor = self.pool.add(everything.weights, everything.intercept, steepen=False).error
        self.cuts = Cuts(job.lp, self.data.columns, self.power, everything.lower)
        self.cuts.add(job.lp.constant().alpha)
        self.prices: dict[float, float] = {}
        """The complexity that each price has led to."""

    @abstractmethod
    def propose(self, price: float) -> None:
        """Minimise error + price·complexity by ever more careful means, until `is_solved`."""

    @abstractmethod
    def sweep(self, limits: list[float]) -> None:
        """Solve what can be solved directly at these limits. The root search closes the rest."""

    @cached_property
    def problems(self) -> Subproblems:
        instance = self.data.instantiate(self.model())
        self.margins = list(instance.margin.values())
        return Subproblems(
            instance, (instance.error, instance.complexity), self.solver, after=self._take, tracer=self.tracer
        )

    def front(self) -> None:
        settings = self.settings
        adaptive = settings.method == "dichotomic" or not (settings.method or settings.points or self.given)
        wanted = settings.points or self.default_points
        self.trace_start(self.floor, _pair(self.pool.fits[0]), [])
        if self.budget.spent or not beats(self.floor, self.pool.fits[0].error):
            limits = self.given or even_limits(settings, 0.0, self.pool.best().complexity)
        else:
            limits = self._corners(wanted) if adaptive else self._grid()
        least, where = self._report_at(limits)
        if self.given:
            return
        # A front can be unfinished though each of its points is proven. An open limit then makes its status say so.
        lacks_points = adaptive and len(limits) < wanted
        wide = lacks_points and (self.findings.gap or 0.0) > 2 * tolerance(self.cuts.at_limit(where))
        beyond = (max(limits[-1], 0.5) * 2.0**n for n in range(1, 200))
        unreached = next((at for at in beyond if beats(self.cuts.at_limit(at), least)), None)
        if extra := [limit for limit in (where if wide else None, unreached) if limit is not None]:
            self._report_at(sorted({*limits, *extra}))

    def _report_at(self, limits: list[float]) -> tuple[float, float]:
        """Enter bounds at these limits. Returns the last one's error, and where the gap between points is widest."""
        self.findings.lower = by_limit(limits, self.cuts.at_limit)
        pairs = [(point.error, point.complexity) for point in conclude(self.findings)[0]]
        self.findings.gap, where = self.cuts.widest_gap(pairs)
        return pairs[-1][0], where

    def fit(self, C: float) -> None:
        if len(self.data.columns) and not self.budget.spent:
            with self.problems.attached():
                self.propose(1 / C)
        self.findings.lower = {0: C * self.cuts.at_price(1 / C)}
        self.break_ties(C)

    def subproblem(self, limit: float) -> Subproblem:
        refuse_below(self.settings, limit, 0.0)
        m = self.problems.model
        return Subproblem(m, m.complexity, [m.complexity <= limit] if limit < math.inf else [])

    def trace_fallback(self, price: float, means: str) -> None:
        """The best classifier at this price, once other means than the solver have had their turn."""
        best, unit = self._optimum(price), self.data.error_unit
        self.tracer.solved((unit, price), NO_LIMITS, (best.error / unit, best.complexity), means)

    def break_ties(self, C: float) -> None:
        """A strictly convex complexity has none."""

    def is_solved(self, price: float) -> bool:
        best = self._optimum(price)
        gap = best.error + price * best.complexity - self.cuts.at_price(price)
        allowed = min(tolerance(best.error), price * tolerance(best.objective(1 / price)))
        return gap <= self.accuracy * allowed or self.budget.spent

    def weights_for(self, price: float) -> Pair:
        """The model's objective at this price, enlarged where solvers' absolute tolerances would swallow it."""
        value = self._optimum(price).objective(1 / price) * price / self.data.error_unit
        size = 1 / min(1.0, max(value, 1e-4))
        return size, size * price / self.data.error_unit

    @contextmanager
    def forgiving(self) -> Iterator[None]:
        """Other means close the gap that a failed solve leaves. But a solver that was asked for must take the model."""
        try:
            yield
        except SolveError:
            if self.settings.solver and not self.solver.solves:
                raise

    def by_pyomo(self, price: float, seconds: float = math.inf) -> bool:
        """Whether the chosen solver closes the gap at this price."""
        with self.forgiving():
            self.problems.solve(self.weights_for(price), seconds=seconds)
        return self.is_solved(price)

    def keep(self, duals: list[float] | None, weights: Pair) -> None:
        """Take the solution that the model holds, and the multipliers of its margins."""
        lp, model = self.job.lp, self.problems.model
        plane = self.data.plane(model, 1e-12)
        if lp.problem.l1:  # a penalty makes weights exactly 0, which an interior-point method only approaches
            sparse = self.data.plane(model, 1e-7 * float(np.abs(plane[0] * lp.problem.deviations).max()))
            plane = sparse if lp.error(*sparse) <= lp.error(*plane) + 1e-3 * tolerance(lp.error(*plane)) else plane
        self.pool.add(*plane, steepen=False)
        if duals is not None and weights[0]:
            self.cuts.add(np.array(duals) * self.data.error_unit / weights[0])

    def _take(self, step: Step) -> None:
        if step.values is not None:
            self.keep(self.solver.duals(self.margins), step.weights)
        self.report(f"subproblems solved: {len(self.problems.steps)}")

    def _optimum(self, price: float) -> Fit:
        return self.pool.cheapest(1 / price, ties=False)

    def _priced(self, price: float) -> Pair:
        self.propose(price)
        best = self._optimum(price)
        self.prices[price] = best.complexity
        return _pair(best)

    def _top(self) -> Fit:
        """The least complexity with the least error. Every price below some threshold leads to it."""
        self.tracer.heading("The far end: the price of f₂ falls until f₁ is the LP's")
        top = self.pool.best()
        price = chord_price(_pair(self.pool.fits[0]), _pair(top)) if top.complexity else 1.0
        for _ in range(_MOST_STEPS):
            if self.budget.spent or self._priced(price)[0] <= self.floor + CLOSED * tolerance(self.floor):
                break
            price /= 10
        return self.pool.best()

    def _corners(self, most: float) -> list[float]:
        with self.problems.attached():
            ends = _pair(self.pool.fits[0]), _pair(self._top())
            hull = split_chords(*ends, self._priced, self.budget, most, self.tracer)
        return [complexity for _, complexity in hull.points]

    def _grid(self) -> list[float]:
        with self.problems.attached():
            top = self._top()
        limits = self.given or even_limits(self.settings, 0.0, top.complexity)
        if inner := [limit for limit in limits if 0 < limit < top.complexity]:
            self.sweep(inner)
        self.tracer.heading("Each limit, checked by duality")
        self.tracer.by_reason((limit, "skipped, as only w = 0 meets it") for limit in limits if limit == 0)
        with self.problems.attached():
            for limit in inner:
                before = self.tracer.solves
                self._meet(limit)
                self._trace_met(limit, self.tracer.solves - before)
        beyond = [limit for limit in limits if 0 < limit >= top.complexity]
        self.tracer.by_reason((limit, "skipped, as the far end meets it") for limit in beyond)
        return limits

    def _meet(self, limit: float) -> None:
        """A root search on the price, until a blend of the two points around the limit agrees with the bound."""
        for step in range(_MOST_STEPS):
            left, right = self._blend(limit)
            error = self.pool.best(limit).error
            if right is None or self.budget.spent or error - self.cuts.at_limit(limit) <= tolerance(error) / 4:
                return
            price = chord_price(_pair(left), _pair(right))
            if self.power > 1 and step % 3 < 2:
                price = self._interpolated_price(limit) or price
            if price in self.prices:
                return
            self._priced(price)

    def _trace_met(self, limit: float, solves: int) -> None:
        error = self.pool.best(limit).error
        state = "left open" if beats(self.cuts.at_limit(limit), error) else "closed"
        means = "a root search on the price" if solves else "earlier solves"
        self.tracer.by_reason(
            [(limit, f"{state} by {means}, at f₁ = {self.tracer.shown(0, error / self.data.error_unit)}")]
        )

    def _interpolated_price(self, limit: float) -> float | None:
        """On a smooth front this converges much faster than the chord's slope."""
        known = np.array(sorted((math.sqrt(reached), -math.log(price)) for price, reached in self.prices.items()))
        price = math.exp(-np.interp(math.sqrt(limit), known[:, 0], known[:, 1]))
        return None if any(math.isclose(price, tried) for tried in self.prices) else price

    def _hull(self) -> list[Fit]:
        fits = self.pool.fits
        return [fits[i] for i in lower_hull([_pair(fit) for fit in fits])]

    def _blend(self, limit: float) -> tuple[Fit, Fit | None]:
        """Add the mix of the two points around the limit that just meets it, and return those two."""
        hull = self._hull()
        left = [fit for fit in hull if fit.complexity <= limit][-1]
        right = next((fit for fit in hull if fit.complexity > limit), None)
        if right is not None and not is_within(limit, left.complexity):
            one, other = left, right
            step = other.weights - one.weights
            if self.problem.measure(one.weights + step) > limit:
                share = brentq(
                    lambda t: self.problem.measure(one.weights + t * step) - limit, 0, 1, xtol=1e-300, disp=False
                )
                self.pool.add(
                    one.weights + share * step, one.intercept + share * (other.intercept - one.intercept), steepen=False
                )
        return left, right


def _pair(fit: Fit) -> Pair:
    return fit.error, fit.complexity
