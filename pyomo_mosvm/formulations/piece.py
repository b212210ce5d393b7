"""The linear programme of the local methods: a nonconvex complexity, replaced by one linear row.

    row = Σⱼ upⱼ·w⁺ⱼ + downⱼ·w⁻ⱼ

It needs no bound on the weights.
"""

from typing import Any

import pyomo.environ as pyo

from pyomo_mosvm.formulations.hinge import add_weight_parts, hinge_model


def piece_model() -> Any:
    """An AbstractModel with the expressions `error` and `row`, whose coefficients are mutable."""
    m = hinge_model("piece")
    add_weight_parts(m)
    m.up = pyo.Param(m.COLUMNS, mutable=True, initialize=1.0)
    m.down = pyo.Param(m.COLUMNS, mutable=True, initialize=1.0)
    m.row = pyo.Expression(rule=lambda m: sum(m.up[j] * m.plus[j] + m.down[j] * m.minus[j] for j in m.COLUMNS))
    return m
