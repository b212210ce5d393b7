"""Worker processes that each take one solve at a time, since solves in one process have to take turns."""

import math
import os
import pickle
import signal
import time
from collections.abc import Callable
from concurrent import futures
from contextlib import ExitStack, suppress
from typing import Any

from pyomo_mosvm.multiobjective.hull import Pair
from pyomo_mosvm.multiobjective.sweeps import worker
from pyomo_mosvm.multiobjective.sweeps.scalarisation import Scalarisation
from pyomo_mosvm.runtime import workers
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.solvers.capture_lock import keep_the_lock_private
from pyomo_mosvm.solvers.solver import Solver

_ALONE_SECONDS = 2.0
"""A crew that is not eager starts once the run has lasted this long, so that a small run never pays for it."""
_PATIENCE_SECONDS = 3.0
"""Until the workers are ready, a solve in the parent that takes longer than this is given up, and left to them."""
_START_SECONDS = 3.0
"""About what it takes, on a slow machine, until a new process is solving."""
_GRACE_SECONDS = 15.0
"""What a worker has to hand in its incumbent and bound, once the budget is spent. HiGHS can be deaf for seconds."""
_POLL_SECONDS, _REPEAT_SECONDS = 0.05, 1.0


class Member:
    """It has a pool to itself, so that its death costs no other solve."""

    def __init__(self, pool: workers.Workers) -> None:
        self.pool = pool
        self.pid: int | None = None
        """Known once it is ready."""
        pool.submit(keep_the_lock_private)
        self.future: futures.Future[Any] | None = pool.submit(worker.get_ready)
        self.cancelled_at: float | None = None

    def cancel(self) -> None:
        """A solver misses a signal that comes just before it starts, so call this until the solve has ended."""
        now = time.monotonic()
        if self.pid is not None and (self.cancelled_at is None or now > self.cancelled_at + _REPEAT_SECONDS):
            self.cancelled_at = now
            with suppress(OSError):
                os.kill(self.pid, signal.SIGINT)


class Crew(ExitStack):
    """Up to `jobs` processes; none for one job. The parent waits for an `eager` crew, and else solves in the meantime.

    Whatever fails in a worker is left to the others, and in the end to the parent, where a true error is raised.
    """

    def __init__(
        self, new_solver: Callable[[], Solver] = Solver, budget: Budget | None = None, jobs: int = 1, eager: bool = True
    ) -> None:
        super().__init__()
        self.new_solver, self.budget, self.jobs, self.is_eager = new_solver, budget or Budget(), jobs, eager
        self.members: list[Member] = []
        self.warnings: list[str] = []
        self._wanted, self._due = 0, time.monotonic() + _ALONE_SECONDS
        self._abandon_at = math.inf
        self._setup: tuple[Scalarisation, worker.Setup] | None = None

    @property
    def ready(self) -> list[Member]:
        return [member for member in self.members if member.pid is not None]

    @property
    def idle(self) -> Member | None:
        return next((member for member in self.ready if member.future is None), None)

    @property
    def stands_in_for_the_parent(self) -> bool:
        return bool(self.ready or (self.members and self.is_eager))

    @property
    def patience(self) -> float:
        """The seconds that a solve in the parent may keep the workers from starting or from getting work."""
        is_coming = self.members or (self._wanted and self._has_time(_PATIENCE_SECONDS))
        return _PATIENCE_SECONDS if is_coming else math.inf

    def expect(self, limits: int) -> None:
        """Say how many limits are to be solved, as early as that is known: workers take a while to start."""
        size = min(self.jobs, limits)
        self._wanted = max(0, size - len(self.members)) if size > 1 else 0
        self.start_if_due()

    def hurry(self) -> None:
        self.is_eager = True
        self.start_if_due()

    def start_if_due(self) -> None:
        if self._wanted and (self.is_eager or time.monotonic() >= self._due):
            wanted, self._wanted = self._wanted if self._has_time() else 0, 0
            try:
                for _ in range(wanted):
                    self.members.append(Member(self.enter_context(workers.processes(1))))
            except Exception as error:  # the system's limits on processes, files or memory
                self._warn(error)

    def begin(self, member: Member, model: Scalarisation, weights: Pair, limits: Pair, seconds: float) -> bool:
        """Have it solve from the values that the model holds. Returns whether it does."""
        member.cancelled_at = None
        try:
            if self._setup is None or self._setup[0] is not model:
                self._setup = model, worker.Setup(pickle.dumps(self.new_solver), model.pickled())
            arguments = self._setup[1], model.values(), weights, limits, seconds, self.budget
            member.future = member.pool.submit(worker.solve, *arguments)
        except Exception as error:  # a model that has no pickle, or a worker that died while it was idle
            self._lose(member, error)
        return member in self.members

    def collect(self, wait: bool) -> dict[Member, worker.Reply | None]:
        """The solves that have ended, with None for one that is lost. `wait` allows them a moment."""
        busy = {member.future: member for member in self.members if member.future is not None}
        if self.budget.spent and busy:
            self._abandon_at = min(self._abandon_at, time.monotonic() + _GRACE_SECONDS)
        done = futures.wait(busy, _POLL_SECONDS * wait, futures.FIRST_COMPLETED).done
        replies: dict[Member, worker.Reply | None] = {}
        for future, member in busy.items():
            if future not in done and time.monotonic() < self._abandon_at:
                continue
            member.future = None
            if (error := future.exception() if future in done else TimeoutError()) is not None:
                self._lose(member, error)
                replies[member] = None
            elif member.pid is None:
                member.pid = future.result()
            else:
                replies[member] = future.result()
        return replies

    def _has_time(self, after: float = 0.0) -> bool:
        return self.budget.remaining > after + _START_SECONDS * (1 if self.is_eager else 2)

    def _lose(self, member: Member, error: BaseException) -> None:
        self.members.remove(member)
        if member.cancelled_at is None:  # on Windows that signal ends the process
            self._warn(error)

    def _warn(self, error: BaseException) -> None:
        self.jobs = len(self.members)
        if not self.budget.spent:
            self.warnings.append(f"A worker was lost ({type(error).__name__}), so the rest ran on fewer jobs.")
