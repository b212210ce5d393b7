"""The feature-selecting twin SVM, an LP. It is reconstructed from the description by Ye, Zhao, Zhang and Ye (2011).

    error = Σᵢ |residualᵢ| + hinge + ε·Σ_k ‖w_k‖₁

A row's residual is the value of its own class's plane.
"""

from typing import Any

import pyomo.environ as pyo

from pyomo_mosvm.formulations.plane import two_plane_model


def fetsvm_model() -> Any:
    """An AbstractModel with the expression `error`, but no objective."""
    m = two_plane_model("fetsvm")
    m.deviation = pyo.Var(m.SAMPLES, domain=pyo.NonNegativeReals)
    m.magnitude = pyo.Var(m.CLASSES, m.COLUMNS, domain=pyo.NonNegativeReals)

    @m.Constraint(m.SAMPLES, [-1, 1])
    def deviation_covers_residual(m: Any, i: Any, sign: int) -> Any:
        return m.deviation[i] >= sign * m.residual[i]

    @m.Constraint(m.CLASSES, m.COLUMNS, [-1, 1])
    def magnitude_covers_weight(m: Any, k: int, j: Any, sign: int) -> Any:
        return m.magnitude[k, j] >= sign * m.w[k, j]

    @m.Expression()
    def error(m: Any) -> Any:
        return pyo.quicksum(m.deviation.values()) + m.hinge + m.epsilon * pyo.quicksum(m.magnitude.values())

    return m
