"""BM-SVM at one limit, as a MILP: minimise Σξᵢ subject to −Σₖ‖w‖₍ₖ₎ / ‖w‖₁ ≤ ε.

    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0,    Σ_{i<j} min(|wᵢ|, |wⱼ|) ≤ (n + ε)·‖w‖₁

‖w‖₍ₖ₎ sums the k largest |wⱼ|. A binary for each sign makes |wⱼ| exact, and one for each pair picks the smaller.

Run: pyomo solve models/bm.py instances/tp1.dat --solver=highs
The data file may set `epsilon` (default −n, which allows one feature) and `big_m` (default 1000).
"""

import pyomo.environ as pyo

from pyomo_mosvm.formulations import bm_model, print_solution, within

model = bm_model()
model.epsilon = pyo.Param(domain=pyo.Reals, initialize=lambda m: -m.n.value)
model.limit = pyo.Constraint(rule=lambda m: within(m, m.epsilon))
model.objective = pyo.Objective(rule=lambda m: m.error)
pyomo_postprocess = print_solution
