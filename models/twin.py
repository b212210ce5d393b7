"""The sparse twin SVM at one limit, as a MILP: a plane for each class k, with few features between them.

    minimise Σₖ (Σ_{yᵢ = k} |wₖ·xᵢ + bₖ| + Cₖ·Σ_{yᵢ ≠ k} max(0, 1 + wₖ·xᵢ + bₖ) + ε‖wₖ‖₁)
    subject to −Mₖ·zⱼ ≤ wₖⱼ ≤ Mₖ·zⱼ,    zⱼ ∈ {0, 1},    Σzⱼ ≤ max_features

Run: pyomo solve models/twin.py instances/tp1.dat --solver=highs
The data file may set `max_features`, `epsilon` and, for each class, `C`. All are 1 by default. M follows from them.
"""

import pyomo.environ as pyo

from pyomo_mosvm.formulations import print_planes, twin_model

model = twin_model()
model.max_features = pyo.Param(domain=pyo.NonNegativeIntegers, default=1)
model.limit = pyo.Constraint(rule=lambda m: m.complexity <= m.max_features)
model.objective = pyo.Objective(rule=lambda m: m.error)
pyomo_postprocess = print_planes
