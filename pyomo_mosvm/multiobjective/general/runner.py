"""Putting queries to an oracle, in this process or in several. Answers are taken in the order of asking."""

import pickle
import time
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any

from pyomo_mosvm.errors import SolveError
from pyomo_mosvm.multiobjective.general import worker
from pyomo_mosvm.multiobjective.general.oracle import Oracle, Query, Step
from pyomo_mosvm.multiobjective.general.program import Program
from pyomo_mosvm.runtime import workers
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.solvers.backends import find_backend

_WORTH_PROCESSES_SECONDS = 3.0


class Runner(ExitStack):
    """Without a number of jobs, processes are started only once the run has lasted longer than starting them does."""

    def __init__(
        self, program: Program, solver: str | None, options: Mapping[str, Any], budget: Budget, jobs: int | None
    ) -> None:
        super().__init__()
        self.oracle, self.budget = Oracle(program, solver, options, budget), budget
        self.jobs = (jobs or workers.available_cores()) if workers.may_start_processes() else 1
        self.warnings: list[str] = []
        self._solver = solver
        self._setup = pickle.dumps((program, solver, dict(options), budget)) if self.jobs > 1 else b""
        self._alone_until = time.monotonic() + (0 if jobs else _WORTH_PROCESSES_SECONDS)
        if jobs is None and budget.remaining < 3 * _WORTH_PROCESSES_SECONDS:
            self._alone_until = budget.deadline
        self._workers: workers.Workers | None = None
        self._pending: deque[tuple[Query, Future[list[Step]] | None]] = deque()

    @property
    def pending(self) -> list[Query]:
        return [query for query, _ in self._pending]

    def answers(self, queries: Iterator[Query | None]) -> Iterator[tuple[Query, list[Step]]]:
        """`queries` yields None when it has nothing to ask until another answer is in."""
        while True:
            while len(self._pending) < self.jobs + (self.jobs > 1) and not self.budget.spent:
                if (query := next(queries, None)) is None:
                    break
                self._pending.append((query, self._submit(query)))
            if not self._pending:
                return
            query, future = self._pending.popleft()
            yield query, self._result(query, future)

    def _submit(self, query: Query) -> "Future[list[Step]] | None":
        if self.jobs == 1 or time.monotonic() < self._alone_until:
            return None
        try:
            self._workers = self._workers or self.enter_context(workers.processes(self.jobs))
            return self._workers.submit(worker.answer, self._setup, pickle.dumps(query))
        except (RuntimeError, OSError) as error:  # the pool is broken, or the system allows no more processes
            self._go_on_alone(error)
            return None

    def _result(self, query: Query, future: "Future[list[Step]] | None") -> list[Step]:
        if future is not None:
            if not workers.next_finished([future], self.budget) and (
                self.budget.interrupted or not workers.next_finished([future], Budget(1.0, since=self.budget.deadline))
            ):
                return []
            if self.budget.interrupted and find_backend(self._solver).hears_ctrl_c:
                return []  # the worker ignored the signal, so it would believe what its solver made of it
            try:
                return workers.result_of(future)
            except (SolveError, KeyboardInterrupt) as error:
                if isinstance(error, KeyboardInterrupt) and not future.done():
                    raise
                self._go_on_alone(error)
        return [] if self.budget.spent else self.oracle.answer(query)

    def _go_on_alone(self, error: BaseException) -> None:
        if self.jobs > 1 and not self.budget.spent:
            self.warnings.append(f"A worker was lost ({type(error).__name__}), so the rest ran in one process.")
        self.jobs = 1
