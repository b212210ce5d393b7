"""What every SVM model shares.

    error = Σᵢ costᵢ·ξᵢ + Σⱼ penaltyⱼ·|wⱼ|,    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0

A complexity is measured on scaleⱼ·wⱼ. Costs and scales are 1 and penalties 0 unless the data say otherwise.
The models that count features count the columns with the same `feature` as one.
"""

from typing import Any

import pyomo.environ as pyo

DEFAULT_BIG_M = 1000.0


def hinge_model(name: str) -> Any:
    """An AbstractModel with the data, the plane (w, b) and the expression `error`, but no objective."""
    m = pyo.AbstractModel(name)
    m.SAMPLES = pyo.Set()
    m.COLUMNS = pyo.Set()
    m.x = pyo.Param(m.SAMPLES, m.COLUMNS, domain=pyo.Reals)
    m.y = pyo.Param(m.SAMPLES, domain={-1, 1})
    m.cost = pyo.Param(m.SAMPLES, domain=pyo.NonNegativeReals, default=1)
    m.penalty = pyo.Param(m.COLUMNS, domain=pyo.NonNegativeReals, default=0)
    m.scale = pyo.Param(m.COLUMNS, domain=pyo.PositiveReals, default=1)
    m.feature = pyo.Param(m.COLUMNS, domain=pyo.Any, default=lambda m, j: j)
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


def add_weight_bounds(m: Any) -> None:
    """The parameters `lower` and `upper` for each weight: ±`big_m` unless the data give others."""
    m.big_m = pyo.Param(domain=pyo.PositiveReals, default=DEFAULT_BIG_M)
    m.lower = pyo.Param(m.COLUMNS, domain=pyo.NonPositiveReals, default=lambda m, j: -m.big_m.value)
    m.upper = pyo.Param(m.COLUMNS, domain=pyo.NonNegativeReals, default=lambda m, j: m.big_m.value)


def add_weight_parts(m: Any) -> None:
    """w = plus − minus with both at least 0, and `size`, which is scale·|w| if one of the two is 0, and else more."""
    m.plus = pyo.Var(m.COLUMNS, domain=pyo.NonNegativeReals)
    m.minus = pyo.Var(m.COLUMNS, domain=pyo.NonNegativeReals)
    m.parts_make_weight = pyo.Constraint(m.COLUMNS, rule=lambda m, j: m.w[j] == m.plus[j] - m.minus[j])
    m.size = pyo.Expression(m.COLUMNS, rule=lambda m, j: m.scale[j] * (m.plus[j] + m.minus[j]))
