"""A driver's tasks, one after another in this process, or side by side in a crew's.

What a solve proves does not depend on when or where it ran. So a driver only has to choose its next limit from the
steps so far, and to say when a solve that is under way has become needless.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyomo_mosvm.multiobjective.sweeps.crew import Member
from pyomo_mosvm.multiobjective.sweeps.subproblems import Pair, Step, Subproblems
from pyomo_mosvm.multiobjective.sweeps.worker import Reply
from pyomo_mosvm.solvers.solver import Termination


class Request(NamedTuple):
    """For one solve. Its task ends there if the steps of other tasks make `is_needed` false."""

    weights: Pair
    limits: Pair
    seconds: float
    is_needed: Callable[[], bool] = lambda: True


Task = Generator[Request, Step, Any]
"""The solves for one limit on f₂. It yields each request, and is sent the step."""


@dataclass(eq=False)
class _Turn:
    task: Task
    request: Request
    member: Member | None = None
    """The worker that is solving it."""


def work_through(problems: Subproblems, tasks: Iterator[Task | None]) -> None:
    """`tasks` is asked whenever a job is free. It yields None if it has to wait for the limits that are under way."""
    _Schedule(problems).run(tasks)


class _Schedule:
    def __init__(self, problems: Subproblems) -> None:
        self.problems, self.crew, self.solver = problems, problems.crew, problems.solver
        self.budget = problems.solver.budget
        self.turns: list[_Turn] = []

    def run(self, tasks: Iterator[Task | None]) -> None:
        while True:
            while len(self.turns) < max(1, len(self.crew.ready)) and (task := next(tasks, None)) is not None:
                self._go_on(task, None)
            if not self.turns:
                return
            self.crew.start_if_due()
            for turn in list(self.turns):
                self._attend_to(turn)
            replies = self.crew.collect(wait=bool(self.turns) and self.crew.stands_in_for_the_parent)
            for turn in list(self.turns):
                if turn.member in replies:
                    self._receive(turn, replies[turn.member])

    def _attend_to(self, turn: _Turn) -> None:
        is_needed = turn.request.is_needed()
        if turn.member is not None:
            if self.budget.spent or not is_needed:
                turn.member.cancel()
        elif not is_needed:
            self._end(turn)
        elif self.budget.spent or not self.crew.stands_in_for_the_parent:
            self._solve_here(turn)
        elif (member := self.crew.idle) is not None:
            weights, limits, seconds, _ = turn.request
            self.problems.prepare(weights, limits)
            if self.crew.begin(member, self.problems.scalarisation, weights, limits, seconds):
                turn.member = member

    def _solve_here(self, turn: _Turn) -> None:
        (weights, limits, seconds, _), patience, limited = turn.request, self.crew.patience, self.solver.limited
        self.problems.prepare(weights, limits)
        outcome = self.solver.solve(self.problems.model, min(seconds, patience))
        is_cut_short = outcome.termination is Termination.STOPPED and self.solver.limited == limited
        if is_cut_short and patience < seconds and not self.budget.spent:
            self.crew.hurry()
        else:
            self._end(turn)
            self._go_on(turn.task, self.problems.record(weights, limits, outcome))

    def _receive(self, turn: _Turn, reply: Reply | None) -> None:
        """A turn whose solve was lost or cancelled stays, and is solved again if it is needed."""
        turn.member = None
        if reply is None:
            return
        self.solver.solves += reply.solves
        self.solver.nodes += reply.outcome.nodes
        self.budget.deadline = min(self.budget.deadline, reply.budget.deadline)
        if reply.budget.interrupted and not self.budget.spent:
            return
        self.solver.limited += reply.limited
        self.problems.scalarisation.load(reply.solution)
        self._end(turn)
        self._go_on(turn.task, self.problems.record(turn.request.weights, turn.request.limits, reply.outcome))

    def _go_on(self, task: Task, step: Step | None) -> None:
        with suppress(StopIteration):
            self.turns.append(_Turn(task, next(task) if step is None else task.send(step)))
            self.problems.under_way.append(self.turns[-1].request.limits[1])

    def _end(self, turn: _Turn) -> None:
        self.turns.remove(turn)
        self.problems.under_way.remove(turn.request.limits[1])
