"""The ℓ₂ SVM as a QP: minimise C·Σξᵢ + ‖w‖₂².

    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0

Run: pyomo solve models/l2.py instances/tp1.dat --solver=highs
The data file may set `C` (default 10).
"""

from pyomo_mosvm.formulations import l2_model, print_solution, with_single_objective

model = with_single_objective(l2_model())
pyomo_postprocess = print_solution
