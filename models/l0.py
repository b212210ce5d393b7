"""The sparse SVM as a MILP: minimise C·Σξᵢ + ‖w‖₀.

    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0,    −M·zⱼ ≤ wⱼ ≤ M·zⱼ,    zⱼ ∈ {0, 1},    ‖w‖₀ = Σzⱼ

Run: pyomo solve models/l0.py instances/tp1.dat --solver=highs
The data file may set `C` (default 10) and `big_m` (default 1000).
"""

from functools import partial

from pyomo_mosvm.formulations import l0_model, print_solution, with_single_objective

model = with_single_objective(l0_model())
pyomo_postprocess = partial(print_solution, complexity="features")
