"""The sparse SVM as a MILP: minimise C·Σξᵢ + ‖w‖₀.

    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0,    −M·zⱼ ≤ wⱼ ≤ M·zⱼ,    zⱼ ∈ {0, 1},    ‖w‖₀ = Σzⱼ

Run: pyomo solve models/l0.py instances/tp1.dat --solver=highs
The data file may set `C` (default 10) and `big_m` (default 1000).
"""

from typing import Any

import pyomo.environ as pyo

from pyomo_mosvm.formulations.l0 import l0_model

model = l0_model()
model.C = pyo.Param(domain=pyo.PositiveReals, default=10)


@model.Objective(sense=pyo.minimize)
def objective(m: Any) -> Any:
    return m.C * m.error + m.complexity


def pyomo_postprocess(options: Any, instance: Any, results: Any) -> None:
    print(f"error = {pyo.value(instance.error):.6g}, features = {pyo.value(instance.complexity):.0f}")
    for j in instance.COLUMNS:
        print(f"w[{j}] = {instance.w[j].value + 0.0:.6g}")
    print(f"b = {instance.b.value:.6g}")
