"""What every SVM model shares.

    error = Σᵢ costᵢ·ξᵢ + Σⱼ penaltyⱼ·|wⱼ|,    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0

Costs are 1 and penalties 0 unless the data say otherwise.
"""

from typing import Any

import pyomo.environ as pyo


def hinge_model(name: str) -> Any:
    """An AbstractModel with the data, the plane (w, b) and the expression `error`, but no objective."""
    m = pyo.AbstractModel(name)
    m.SAMPLES = pyo.Set()
    m.COLUMNS = pyo.Set()
    m.x = pyo.Param(m.SAMPLES, m.COLUMNS, domain=pyo.Reals)
    m.y = pyo.Param(m.SAMPLES, domain={-1, 1})
    m.cost = pyo.Param(m.SAMPLES, domain=pyo.NonNegativeReals, default=1)
    m.penalty = pyo.Param(m.COLUMNS, domain=pyo.NonNegativeReals, default=0)
    m.PENALISED = pyo.Set(initialize=lambda m: [j for j in m.COLUMNS if m.penalty[j] > 0])

    m.w = pyo.Var(m.COLUMNS)
    m.b = pyo.Var()
    m.xi = pyo.Var(m.SAMPLES, domain=pyo.NonNegativeReals)
    m.magnitude = pyo.Var(m.PENALISED, domain=pyo.NonNegativeReals)

    @m.Constraint(m.SAMPLES)
    def margin(m: Any, i: Any) -> Any:
        return m.y[i] * (sum(m.x[i, j] * m.w[j] for j in m.COLUMNS) + m.b) + m.xi[i] >= 1

    @m.Constraint(m.PENALISED, [-1, 1])
    def magnitude_covers_weight(m: Any, j: Any, sign: int) -> Any:
        return m.magnitude[j] >= sign * m.w[j]

    @m.Expression()
    def error(m: Any) -> Any:
        return sum(m.cost[i] * m.xi[i] for i in m.SAMPLES) + sum(m.penalty[j] * m.magnitude[j] for j in m.PENALISED)

    return m
