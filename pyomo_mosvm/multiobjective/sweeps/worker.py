"""What a worker process runs. It is sent a model and the values to start from, and knows nothing else of the sweep."""

import os
import pickle
import signal
from functools import lru_cache
from typing import Any, NamedTuple

from pyomo_mosvm.multiobjective.hull import Pair
from pyomo_mosvm.multiobjective.sweeps.scalarisation import Scalarisation, Values
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.solvers.solver import Outcome, Solver


class Setup(NamedTuple):
    """What all the solves of one model share, as pickles."""

    new_solver: bytes
    scalarisation: bytes


class Reply(NamedTuple):
    outcome: Outcome
    solution: Values
    solves: int
    limited: int
    """What the solve adds to these two counts of a `Solver`."""
    budget: Budget
    """As the solve left it."""


def get_ready() -> int:
    """Returns the process's id, to which SIGINT can be sent to stop a solve."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # standard output may hold JSON, and SCIP answers a signal there
    return os.getpid()


def solve(setup: Setup, start: Values, weights: Pair, limits: Pair, seconds: float, budget: Budget) -> Reply:
    def interrupt(*_: Any) -> None:
        budget.interrupted = True

    # Ctrl-C and a batch system's SIGTERM reach the whole group of processes. The parent then wants what was found.
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    solver, scalarisation = _loaded(setup)
    solver.budget, solver.solves, solver.limited = budget, 0, 0
    scalarisation.pose(weights, limits)
    scalarisation.load(start)
    outcome = solver.solve(scalarisation.model, seconds)
    if budget.spent:  # once it has been cancelled, HiGHS gives up every later solve of the model
        _loaded.cache_clear()
    return Reply(outcome, scalarisation.values(), solver.solves, solver.limited, budget)


@lru_cache(maxsize=1)
def _loaded(setup: Setup) -> tuple[Solver, Scalarisation]:
    """The solver keeps the model from one solve to the next."""
    return pickle.loads(setup.new_solver)(), pickle.loads(setup.scalarisation)
