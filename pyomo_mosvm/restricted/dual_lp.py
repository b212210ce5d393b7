"""The dual of the hinge LP, which has a constraint for each column instead of each row.

    maximise Σ_other αᵢ    subject to    |αᵢ| ≤ costᵢ on own rows,    0 ≤ αᵢ ≤ costᵢ on others,    |rowsᵀα| ≤ penalties

Own rows are those that a plane of a twin SVM should pass near; an ordinary SVM has none. The plane is the
multipliers of a vertex, so the weights that it does not need are exactly zero. A weight that has to be at least 0 loses
the upper limit of its constraint.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyomo_mosvm.data.dataset import Floats, Indices
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.runtime.lazy import highspy


def dual_lp(
    rows: Floats, own: NDArray[np.bool_], costs: Floats, penalties: Floats, is_signed: Any = False, **options: Any
) -> Any:
    """HiGHS, ready to run. It minimises −Σα; α are its `col_value`, and the plane its `row_dual`."""
    count, width = rows.shape
    highs = highspy.Highs()
    highs.silent()
    fixed = {"presolve": "off", "solver": "simplex", "simplex_iteration_limit": 1000 + 50 * (count + width)}
    for option, value in (fixed | options).items():
        highs.setOptionValue(option, value)
    highs.passModel(
        count,
        width,
        rows.size,
        highspy.MatrixFormat.kColwise,
        highspy.ObjSense.kMinimize,
        0.0,
        np.where(own, 0.0, -1.0),
        np.where(own, -costs, 0.0),
        costs,
        -penalties,
        np.where(is_signed, np.inf, penalties),
        np.arange(0, rows.size, width, dtype=np.int32),
        np.tile(np.arange(width, dtype=np.int32), count),
        rows.ravel(),
        np.zeros(count, dtype=np.int32),
    )
    return highs


def solve_dual(
    rows: Floats, own: NDArray[np.bool_], costs: Floats, penalties: Floats, budget: Budget, is_signed: Any = False
) -> tuple[Floats, Floats, Indices] | None:
    """The multipliers, the plane and the basic rows. None if HiGHS fails or the budget runs out."""
    if budget.spent:
        return None
    unit = float(np.median(costs[costs > 0]))
    tolerances = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}
    highs = dual_lp(rows, own, costs / unit, penalties / unit, is_signed, time_limit=budget.remaining, **tolerances)
    if rows.size > 100_000:
        highs.cbSimplexInterrupt += lambda event: event.interrupt(budget.interrupted)
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    solution, variables = highs.getSolution(), np.asarray(highs.getBasicVariables()[1], dtype=np.int64)
    return np.array(solution.col_value) * unit, np.array(solution.row_dual), variables[variables >= 0]
