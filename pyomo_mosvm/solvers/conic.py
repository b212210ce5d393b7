"""A convex quadratic Pyomo model for Clarabel, which has no Pyomo interface: its matrices, extracted once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.repn import generate_standard_repn
from scipy import sparse

from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.solvers.interior_point import solve_qp

_TOLERANCE = 1e-12


class ConicModel:
    """For continuous variables, linear constraints, and two objectives that are linear or convex quadratic."""

    def __init__(self, model: Any, objectives: Sequence[Any]) -> None:
        self.variables = list(model.component_data_objects(pyo.Var))
        self.place = ComponentMap((variable, j) for j, variable in enumerate(self.variables))
        self.objectives = [self._quadratic(objective) for objective in objectives]
        constraints = list(model.component_data_objects(pyo.Constraint, active=True))
        self.row = {constraint: i for i, constraint in enumerate(constraints)}
        bodies = [generate_standard_repn(constraint.body) for constraint in constraints]
        matrix = sparse.vstack([*map(self._linear, bodies), sparse.eye_array(len(self.variables))], format="csr")
        sides = np.array([(item.lb, item.ub) for item in (*constraints, *self.variables)], dtype=float)
        sides[: len(bodies)] -= np.array([[body.constant] for body in bodies])
        # Clarabel takes rows a·x ≤ b, so each finite side becomes one. `signs` maps those rows to the model's.
        lower, upper = (np.flatnonzero(~np.isnan(side)) for side in sides.T)
        every = sparse.eye_array(len(sides), format="csr")
        self.signs = sparse.vstack([-every[lower], every[upper]], format="csr")
        self.matrix = sparse.csc_matrix(self.signs @ matrix)
        self.sides = np.r_[-sides[lower, 0], sides[upper, 1]]

    def solve(self, weights: tuple[float, float], constraints: Sequence[Any], budget: Budget) -> list[float] | None:
        """Minimise weights·f, load the last iterate, and return these constraints' multipliers. The caller checks."""
        if budget.spent:
            return None
        square, linear = (sum(w * terms[k] for w, terms in zip(weights, self.objectives, strict=True)) for k in (0, 1))
        hessian = sparse.csc_matrix(sparse.triu(square))
        solution = solve_qp(hessian, linear, self.matrix, self.sides, budget, _TOLERANCE, shift=_TOLERANCE)
        if not (np.abs(np.r_[solution.x, solution.z]) < 1e100).all():
            return None
        for variable, value in zip(self.variables, solution.x, strict=True):
            variable.set_value(value, skip_validation=True)
        duals = -(np.array(solution.z) @ self.signs)
        return [float(duals[self.row[constraint]]) for constraint in constraints]

    def _linear(self, terms: Any) -> Any:
        columns = [self.place[variable] for variable in terms.linear_vars]
        return sparse.csr_array((terms.linear_coefs, columns, [0, len(columns)]), (1, len(self.variables)), float)

    def _quadratic(self, expression: Any) -> tuple[Any, Any]:
        """P and q of ½xᵀPx + q·x."""
        terms = generate_standard_repn(expression)
        half = sparse.dok_array((len(self.variables),) * 2)
        for (one, other), coefficient in zip(terms.quadratic_vars, terms.quadratic_coefs, strict=True):
            half[self.place[one], self.place[other]] += coefficient
        return sparse.csc_array(half + half.T), self._linear(terms).toarray().ravel()
