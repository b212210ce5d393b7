"""What every run of a formulation has: the data in the solver's units, the solver, and the findings so far."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pyomo_mosvm.engines.candidates import Pool
from pyomo_mosvm.engines.check import Findings
from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.engines.milp.instance import Standardised
from pyomo_mosvm.engines.milp.jobs import new_crew
from pyomo_mosvm.engines.milp.weight_bounds import WeightBounds, weight_bounds
from pyomo_mosvm.errors import InputError
from pyomo_mosvm.multiobjective.sweeps.crew import Crew
from pyomo_mosvm.multiobjective.sweeps.subproblems import Pair, Step, Subproblems
from pyomo_mosvm.multiobjective.sweeps.tracer import Tracer
from pyomo_mosvm.problem.complexity import Complexity
from pyomo_mosvm.problem.loss import HINGE
from pyomo_mosvm.problem.statement import Statement
from pyomo_mosvm.runtime.progress import Progress
from pyomo_mosvm.solvers.solver import Solver

BY_THE_LP = "closed by the LP over all features"
OPEN = "open"


class Subproblem(NamedTuple):
    """An instance whose `error`, times `error_unit`, is the front's error."""

    instance: Any
    complexity: Any
    """None if it cannot be part of an objective."""
    constraints: list[Any]
    """Those that impose the limit."""
    bounds: WeightBounds | None = None


class ModelRun(ABC):
    complexity: ClassVar[type[Complexity]]
    methods: ClassVar[tuple[str, ...]] = ("augmecon2", "epsilon")
    options: ClassVar[frozenset[str]] = frozenset({"big_m"})
    """Those that it takes, of the options that some formulation does not."""
    warm: ClassVar[bool] = True
    """Whether the solver is given good starting solutions."""
    in_order: ClassVar[str | None] = None
    """Why its limits cannot be solved side by side, if they cannot."""

    @classmethod
    def takes(cls, statement: Statement) -> bool:
        loss, penalty, complexity, planes = statement
        return isinstance(complexity, cls.complexity) and loss == HINGE and not penalty.l2 and planes == 1

    def __init__(self, job: Job, model: Callable[[], Any]) -> None:
        self.job, self.lp, self.problem, self.model = job, job.lp, job.lp.problem, model
        self.settings, self.budget = job.settings, job.budget
        self.data = Standardised(self.problem)
        self.solver = job.new_solver(warm=self.warm, quadratic=self.problem.l2 > 0)
        self.pool = Pool(job.lp)
        self.findings = Findings(self.pool, is_heuristic=self.settings.local, solver=self.solver.backend.name)
        self.tracer = Tracer(self._say if job.settings.trace else None, (self.data.error_unit, 1.0))
        self.crew = Crew()

    @contextmanager
    def with_jobs(self) -> Iterator[None]:
        """Let the drivers use worker processes, which end with the block."""
        with new_crew(self.job, self.in_order, warm=self.warm, quadratic=self.problem.l2 > 0) as self.crew:
            yield
        self.findings.warnings += self.crew.warnings

    @abstractmethod
    def front(self) -> None:
        """Fill the findings."""

    def fit(self, C: float) -> None:
        """Fill the findings for the least C·error + complexity."""
        raise InputError(f"--model {self.settings.model} has no fit. Compute its front.")

    @abstractmethod
    def subproblem(self, limit: float) -> Subproblem:
        """For export. With an infinite limit, its bounds hold for the optimum at every limit."""

    def report(self, activity: str) -> None:
        self.job.observe(Progress(activity))

    def new_subproblems(
        self,
        instance: Any,
        complexity: Any,
        before: Callable[[Pair], None],
        after: Callable[[Step], None],
        within: Callable[[Any], Any] | None = None,
    ) -> Subproblems:
        """The instance's error against this complexity, with the run's solver, trace and workers."""
        objectives = instance.error, complexity
        return Subproblems(
            instance, objectives, self.solver, before, after, within, self.tracer, self.crew, self.expected
        )

    def expected(self, limit: float) -> float:
        """The complexity of the best classifier known within a limit. Both are in the model's units."""
        return self.pool.best(limit).complexity

    def derived_bounds(self, error: float, separable: bool) -> WeightBounds:
        """Bounds on the weights of all classifiers with at most this error, or an assumed M."""
        self.report("deriving bounds on the weights")
        helper = Solver(self.settings.solver, budget=self.budget)
        return weight_bounds(self.data, helper, error, self.settings.big_m, separable)

    def trace_start(
        self, floor: float | None, simplest: tuple[float, float], states: Iterable[tuple[float, str]]
    ) -> None:
        """What is known without the driver: the LP's bound, the error at the least complexity, each limit's state."""
        tracer, unit = self.tracer, self.data.error_unit
        tracer.heading("Before the driver")
        if floor is not None:
            program = "QP" if self.problem.l2 else "LP"
            tracer.note(f"The {program} over all features proves f₁ ≥ {tracer.shown(0, floor / unit)} at every limit.")
        row = f"f₁ = {tracer.shown(0, simplest[0] / unit)} at the least f₂, {tracer.shown(1, simplest[1])}"
        tracer.note(f"The starts give {row}.")
        tracer.other_row = f"Its other row needs no solve: {row}."
        tracer.by_reason(states)
        if self.budget.spent:
            tracer.note(f"{'Interrupted' if self.budget.interrupted else 'Out of time'}: open limits stay open.")

    def trace_bounds(self, bounds: WeightBounds) -> None:
        largest = float((np.maximum(-bounds.lower, bounds.upper) * self.data.weight_units).max())
        if bounds.big_m is not None:
            self.tracer.note(f'M = {bounds.big_m:g} is assumed, so the solver\'s "optimal" holds only within it.')
        elif np.isfinite(largest):
            self.tracer.note(f"The bounds on the scaled weights, up to {largest:.4g}, are proven.")
        if self.budget.spent:
            self.tracer.note("No time is left for the driver: open limits stay open.")

    def _say(self, line: str) -> None:
        self.job.observe(Progress(line, lasting=True, traced=True))
