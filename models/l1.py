"""The ℓ₁ SVM as an LP: minimise C·Σξᵢ + ‖w‖₁.

    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0,    w = w⁺ − w⁻,    w⁺, w⁻ ≥ 0,    ‖w‖₁ = Σ(w⁺ⱼ + w⁻ⱼ) at the optimum

Run: pyomo solve models/l1.py instances/tp1.dat --solver=highs
The data file may set `C` (default 10).
"""

from pyomo_mosvm.formulations import l1_model, print_solution, with_single_objective

model = with_single_objective(l1_model())
pyomo_postprocess = print_solution
