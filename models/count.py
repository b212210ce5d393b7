"""Misclassified rows against features as a MILP: minimise C·Σwrongᵢ + ‖w‖₀.

    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    0 ≤ ξᵢ ≤ Rᵢ·wrongᵢ,    −M·zⱼ ≤ wⱼ ≤ M·zⱼ,    wrongᵢ, zⱼ ∈ {0, 1},    ‖w‖₀ = Σzⱼ

Rᵢ is the largest ξᵢ that weights within M can cause.

Run: pyomo solve models/count.py instances/tp1.dat --solver=highs
The data file may set `C` (default 10) and `big_m` (default 1000).
"""

from pyomo_mosvm.formulations import count_model, print_solution, with_single_objective

model = with_single_objective(count_model())
pyomo_postprocess = print_solution
