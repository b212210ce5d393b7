"""Fronts whose complexity is continuous and not convex: a local method at every limit, then an exact MILP."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.engines.candidates import Fit
from pyomo_mosvm.engines.limits import by_limit, even_limits, given_limits, refuse_below
from pyomo_mosvm.engines.milp.claims import record_claims
from pyomo_mosvm.engines.milp.instance import NOISE
from pyomo_mosvm.engines.milp.judge import judge
from pyomo_mosvm.engines.milp.least_norm import SLACK, add_least_norm, bounds_by_norm
from pyomo_mosvm.engines.milp.nonconvex.local import LocalSearch, Piece, load
from pyomo_mosvm.engines.milp.run import BY_THE_LP, OPEN, ModelRun, Subproblem
from pyomo_mosvm.engines.milp.weight_bounds import WeightBounds
from pyomo_mosvm.formulations.piece import piece_model
from pyomo_mosvm.multiobjective.sweeps.subproblems import Pair, Step, Subproblems
from pyomo_mosvm.restricted import stepwise
from pyomo_mosvm.restricted.fit import CLOSED
from pyomo_mosvm.runtime.tolerance import beats, is_within, tolerance
from pyomo_mosvm.solvers.solver import Solver, Termination

_START_SHARE = 1 / 3


class NonconvexRun(ModelRun):
    least: float
    """The complexity of w = 0."""
    most: float
    doubt: str | None = None
    """Why this model's coefficients are too uneven to trust the solver's bounds, if they are."""

    @abstractmethod
    def piece(self, scaled: Floats, limit: float) -> Piece: ...

    @abstractmethod
    def instance(self, bounds: WeightBounds) -> Any: ...

    @abstractmethod
    def set_binaries(self, instance: Any, scaled: Floats) -> None: ...

    @abstractmethod
    def prepare(self) -> None:
        """Add the model's own starting solutions to the pool."""

    @abstractmethod
    def prove(self, limits: list[float]) -> None:
        """Solve the MILP at those limits that need it, and enter its bounds into the findings."""

    @abstractmethod
    def minimise(self, C: float) -> None:
        """Lower C·error + complexity: locally, and unless `--local` is given, with bounds for the findings."""

    @abstractmethod
    def ties_with(self, fit: Fit, C: float, instance: Any) -> list[Any]:
        """Constraints that the instance's solution is as good as the fit."""

    def front(self) -> None:
        limits = given_limits(self.settings, self.least)
        with self._started():
            if not limits:
                self.tighten(self.pool.best())
                top = self.pool.best().complexity
                limits = even_limits(self.settings, self.least, self.most if is_within(top, self.least) else top)
            self.findings.lower = by_limit(limits, self.floor_at)
            for limit in limits:
                if self.is_open(limit) and not self.budget.spent:
                    self.report(f"local search at {limit:g}")
                    self.search_locally(limit)
            simplest = self.pool.best(self.least).error, self.least
            self.trace_start(self.everything.lower, simplest, ((limit, self._state(limit)) for limit in limits))
            if not self.settings.local and not self.budget.spent:
                self.prove(limits)
            for limit in limits:
                self.tighten(self.pool.best(limit), exactly=limit == limits[-1] and not self.settings.local)

    def fit(self, C: float) -> None:
        with self._started():
            self.findings.lower[0] = C * self.everything.lower + self.least
            if beats(self.findings.lower[0], self.pool.cheapest(C).objective(C)) and not self.budget.spent:
                self.minimise(C)
        if self.pool.cheapest(C).norm and not self.budget.spent:
            self._break_ties(C)

    def subproblem(self, limit: float) -> Subproblem:
        refuse_below(self.settings, limit, self.least)
        with self._started():
            bounds = self.bounds_at(limit)
        m = self.instance(bounds)
        limiter = self.limiter(m)
        within = limiter or (lambda most: m.complexity <= most)
        return Subproblem(m, None if limiter else m.complexity, [within(limit)] if limit < math.inf else [], bounds)

    def bounds_at(self, limit: float) -> WeightBounds:
        """Bounds that keep the optimum of every limit from this one up; if it is infinite, of every limit."""
        return self.bounds_for(self.pool.best(limit if math.isfinite(limit) else self.least).error)

    def limiter(self, instance: Any) -> Callable[[Any], Any] | None:
        """What makes the constraint for a limit, where the model's complexity is not linear."""
        return None

    def tighten(self, fit: Fit, *, exactly: bool = False) -> None:
        """Look for the fit's error at a lower complexity, where the model's driver does not."""

    def floor_at(self, limit: float) -> float:
        """A bound on the error that needs no MILP."""
        return self.everything.lower

    def is_open(self, limit: Any) -> bool:
        return beats(self.findings.lower[limit], self.pool.best(limit).error)

    def needs_milp(self, limit: float) -> bool:
        """Whoever gives an M wants to see what the solver makes of it at every limit."""
        return limit <= self.most and (self.settings.big_m is not None or self.is_open(limit))

    def search_locally(self, limit: float) -> None:
        """From the best classifier within the limit, and from the simplest better one beyond it."""
        inside = self.pool.best(limit)
        better = [fit for fit in self.pool.fits if beats(fit.error, inside.error)]
        for start in (inside, *sorted(better, key=lambda fit: fit.complexity)[:1]):
            self.local.descend(start.weights, limit)

    def bounds_for(self, error: float) -> WeightBounds:
        return self.derived_bounds(error, not beats(0.0, self.everything.error))

    def subproblems(self, bounds: WeightBounds, start: Callable[[float], Fit]) -> Subproblems:
        """The MILP. Each solve starts from `start(limit)`, and its solution is refitted into the pool."""
        m = self.instance(bounds)

        def warm(limits: Pair) -> None:
            self.report("solving the MILP" + f" at {limits[1]:g}" * math.isfinite(limits[1]))
            self.set_binaries(m, self.data.scaled(start(limits[1]).weights))

        def take(step: Step) -> None:
            if step.values is not None:
                found = self.pool.add(*self.data.plane(m, NOISE))
                limit = step.limits[1] if step.weights[0] and math.isfinite(step.limits[1]) else found.complexity
                settled = step.outcome.termination is Termination.OPTIMAL and bounds.big_m is None
                intact = found.error <= step.values[0] * self.data.error_unit + CLOSED * tolerance(found.error)
                if not (settled and intact and is_within(found.complexity, limit)):
                    self.local.refit(found.weights, limit)

        return self.new_subproblems(m, m.complexity, warm, take, self.limiter(m))

    def sweep(self, driver: Callable[..., object], limits: list[float], bounds: WeightBounds) -> None:
        self.tracer.heading(f"The driver takes {len(limits)} of the limits, up to {self.tracer.limit(limits[-1])}")
        self.trace_bounds(bounds)
        if self.budget.spent:
            return
        self.crew.expect(len(limits))
        problems = self.subproblems(bounds, self.pool.best)
        driver(problems, limits)
        proved = {limit: problems.lower_bound(limit) * self.data.error_unit for limit in limits}
        proved = {limit: max(0.0, bound) for limit, bound in proved.items() if math.isfinite(bound)}
        self.judge(problems, bounds, proved, lambda limit: self.pool.best(limit).error)
        record_claims(self.job, self.findings, problems, self.data.error_unit, {limit: limit for limit in limits})

    def judge(
        self, problems: Subproblems, bounds: WeightBounds, proved: dict[Any, float], upper: Callable[[Any], float]
    ) -> None:
        judge(self.findings, self.data, problems, bounds, proved, upper, doubt=self.doubt)

    @contextmanager
    def _started(self) -> Iterator[None]:
        self.report("finding starting solutions")
        self.everything = self.lp.solve(self.data.columns, self.budget)
        share = self.budget.share(_START_SHARE)
        backward = stepwise.backward(self.lp, self.everything, share)
        self.pool.add_optima(
            chain([self.everything], stepwise.forward(self.lp, self.everything.error, share), backward)
        )
        if self.budget.spent or not len(self.data.columns):
            yield
            return
        helper = Solver(self.settings.solver, self.settings.solver_options, self.budget)
        with LocalSearch(self.data, self.pool, helper, self.piece).ready() as self.local:
            self.prepare()
            yield

    def _break_ties(self, C: float) -> None:
        best = self.pool.cheapest(C)
        if self.settings.local:
            m, piece = (
                self.data.instantiate(piece_model()),
                self.piece(self.data.scaled(best.weights), best.complexity),
            )
            optimal = [m.row <= piece.room / load(self.data, m, piece), self.as_accurate(best, m)]
        else:
            m = self.instance(bounds_by_norm(self.data, best))
            self.set_binaries(m, self.data.scaled(best.weights))
            optimal = self.ties_with(best, C, m)
        self.findings.warnings += add_least_norm(self.job, self.data, self.pool, m, optimal)

    def as_accurate(self, fit: Fit, instance: Any) -> Any:
        return instance.error <= fit.error * SLACK / self.data.error_unit

    def _state(self, limit: float) -> str:
        error = self.pool.best(limit).error
        if self.is_open(limit):
            return f"{OPEN}; the local method reaches f₁ = {self.tracer.shown(0, error / self.data.error_unit)}"
        return "closed, as it allows at most one feature" if beats(self.everything.lower, error) else BY_THE_LP
