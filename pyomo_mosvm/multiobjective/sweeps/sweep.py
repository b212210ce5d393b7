"""What the ε-constraint methods share: a range of limits, the order and time for each, and what is settled."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import NamedTuple

from pyomo_mosvm.multiobjective.sweeps.schedule import Request, Task, work_through
from pyomo_mosvm.multiobjective.sweeps.subproblems import Pair, Step, Subproblems, lattice_of
from pyomo_mosvm.runtime.tolerance import beats
from pyomo_mosvm.solvers.solver import Termination


class Sweep(NamedTuple):
    points: list[Pair]
    """The nondominated pairs of objectives among all that were found, by rising second objective."""
    lower: dict[float, float]
    """For each limit, a proven bound on the first objective; infinite where the limit is infeasible."""
    complete: bool
    """Whether every limit is settled."""


class Sweeper:
    """Plain ε-constraint problems. A subclass may make the payoff table lexicographic, and reward slack."""

    def __init__(self, problems: Subproblems) -> None:
        self.problems, self.budget, self.tracer = problems, problems.solver.budget, problems.tracer
        self.first, self.second = map(lattice_of, problems.objectives)

    def sweep(self, limits: Sequence[float]) -> Sweep:
        limits = sorted(limits)
        with self.problems.attached():
            work_through(self.problems, self._tasks(limits))
        settled = all(map(self._settled, limits))
        return Sweep(self._nondominated(), {limit: self._lower(limit) for limit in limits}, settled)

    def _tasks(self, limits: list[float]) -> Iterator[Task | None]:
        top, span = limits[-1], limits[-1] - limits[0]
        self.tracer.heading("Payoff table")
        yield self._least_first(top, self._share(len(limits)))
        while self.problems.under_way and not self._can_go_ahead():
            yield None
        self.tracer.note(self.tracer.other_row)

        # The limits go from loose to tight, because a solution whose f₂ is below its limit also settles the limits in
        # between. Under a time limit each solve gets only a share of the time. The limits that stay open are then
        # solved again from the tight end, where the subproblems are easier.
        self.tracer.heading("Limits, from loose to tight")
        skipped: list[tuple[float, str]] = []
        for limit in self._as_they_come_free(reversed(limits)):
            if limit is None:
                yield None
            elif not self._settled(limit) and not self.budget.spent and limit != top:
                self.tracer.by_reason(skipped)
                skipped.clear()
                yield self._solve(limit, span, self._share(limits.index(limit) + 1))
            elif self.tracer.say is not None:
                skipped.append((limit, self._why_skipped(limit, top)))
        self.tracer.by_reason(skipped)
        for limit in self._as_they_come_free(limits):
            if limit is None:
                yield None
            elif not self._settled(limit) and not self.budget.spent and self._was_stopped(limit):
                self.tracer.note(f"{self.tracer.limit(limit)} is still open, and gets the time that is left:")
                yield self._solve(limit, span, math.inf)

    def _as_they_come_free(self, limits: Iterable[float]) -> Iterator[float | None]:
        """In this order, but those that a solve under way is likely to settle wait for it. None if all have to."""
        problems, left = self.problems, list(limits)
        while left:
            taken = [(problems.expected(limit), limit) for limit in problems.under_way]
            free = (limit for limit in left if not any(min(low, high) <= limit <= high for low, high in taken))
            if (limit := next(free, None)) is not None:
                left.remove(limit)
            yield limit

    def _can_go_ahead(self) -> bool:
        """Whether other jobs can begin with the limits, while one is still at the payoff table."""
        return True

    def _share(self, solves_left: int) -> float:
        """The seconds for the next solve. That is more than an even share, since many limits will be skipped."""
        jobs = max(1, len(self.problems.crew.members))
        return self.budget.remaining / math.sqrt(max(1, solves_left / jobs))

    def _least_first(self, top: float, seconds: float) -> Generator[Request, Step, Pair | None]:
        """Minimise f₁ with f₂ at most `top`. That gives the first row of the payoff table."""
        step = yield Request((1.0, 0.0), (math.inf, top), seconds)
        return step.values if step.outcome.termination is Termination.OPTIMAL else None

    def _solve(self, limit: float, span: float, seconds: float) -> Task:
        reward = self._reward(limit, span)
        request = Request((1.0, reward), (math.inf, limit), seconds, lambda: not self._settled(limit))
        step = yield request
        if reward and step.outcome.termination is Termination.OPTIMAL and not self._settled(limit):
            # The solution lies below the range of limits that the reward was sized for.
            self.tracer.note("The reward for slack may have cost some f₁, so once more without it:")
            yield request._replace(weights=(1.0, 0.0))

    def _reward(self, limit: float, span: float) -> float:
        """The weight of f₂ in the objective, which rewards slack in its limit. `span` is the range of the limits."""
        return 0.0

    def _found(self) -> list[Pair]:
        return [step.values for step in self.problems.steps if step.values is not None]

    def _upper(self, limit: float) -> float:
        return min((first for first, second in self._found() if second <= self._reach(limit)), default=math.inf)

    def _reach(self, limit: float) -> float:
        """The largest f₂ that counts as within the limit."""
        reach = limit + 1e-7 * max(1.0, abs(limit))
        if self.second and math.isfinite(limit):
            reach = self.second.floor(limit) + self.second.step / 2
        return reach

    def _why_skipped(self, limit: float, top: float) -> str:
        steps = self.problems.steps
        if limit == top and not (self.budget.spent and steps[0].outcome.seconds == 0):
            return "that was the payoff table's problem" + ", which left it open" * (not self._settled(limit))
        if not self._settled(limit):
            return f"skipped, {'interrupted' if self.budget.interrupted else 'out of time'}"
        if math.isinf(self._lower(limit)):
            return "skipped, infeasible as a looser limit was"
        bounding = max(steps, key=lambda step: step.lower_bound(limit))
        within = [(step, step.values) for step in steps if step.values and step.values[1] <= self._reach(limit)]
        best, values = min(
            within, key=lambda pair: (self._improves(self._lower(limit), pair[1][0]), pair[0] is not bounding)
        )
        if best is bounding:
            return f"skipped, bypassed by slack: #{best.number} needs only f₂ = {self.tracer.shown(1, values[1])}"
        return f"skipped, settled: the bound of #{bounding.number} meets the solution of #{best.number}"

    def _lower(self, limit: float) -> float:
        for step in self.problems.steps:
            if step.outcome.termination is Termination.INFEASIBLE and step.limits >= (math.inf, limit):
                return math.inf
        lower = self.problems.lower_bound(limit)
        return self.first.ceil(lower) if self.first and math.isfinite(lower) else lower

    def _improves(self, value: float, other: float) -> bool:
        if self.first or not math.isfinite(value):
            return value < other - (self.first.step / 2 if self.first else 0)
        return beats(value, other)

    def _settled(self, limit: float) -> bool:
        return not self._improves(self._lower(limit), self._upper(limit))

    def _was_stopped(self, limit: float) -> bool:
        tries = [step for step in self.problems.steps if step.limits == (math.inf, limit)]
        return math.isfinite(self.budget.deadline) and all(
            step.outcome.termination is Termination.STOPPED for step in tries
        )

    def _nondominated(self) -> list[Pair]:
        points: list[Pair] = []
        for first, second in sorted(self._found(), key=lambda pair: (round(pair[1], 6), pair[0])):
            if not points or self._improves(first, points[-1][0]):
                points.append((first, second))
        return points
