"""Clarabel, an interior-point solver for convex quadratic programmes."""

from typing import Any

from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.runtime.lazy import clarabel


def solve_qp(
    hessian: Any, linear: Any, matrix: Any, sides: Any, budget: Budget, accuracy: float, shift: float | None = None
) -> Any:
    """Minimise ½x·Hx + linear·x subject to matrix·x ≤ sides. Returns the last iterate `x` and its multipliers `z`.

    Both matrices are in CSC form, and of H only the upper triangle is given. `shift` regularises the linear systems.
    """
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.time_limit = False, 1, budget.remaining
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = accuracy
    if shift is not None:
        settings.static_regularization_constant = shift
    cones = [clarabel.NonnegativeConeT(len(sides))]
    return clarabel.DefaultSolver(hessian, linear, matrix, sides, cones, settings).solve()
