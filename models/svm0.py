"""SVM₀ as a MILP: minimise C·Σξᵢ + Σ min(1, σ|wⱼ|).

    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0
    |wⱼ| ≤ M·zⱼ + tⱼ/σ,    0 ≤ tⱼ ≤ 1 − zⱼ,    zⱼ ∈ {0, 1},    min(1, σ|wⱼ|) = zⱼ + tⱼ at the optimum

Run: pyomo solve models/svm0.py instances/tp1.dat --solver=highs
The data file may set `C` (default 10), `sigma` (default 1) and `big_m` (default 1000).
"""

from pyomo_mosvm.formulations import print_solution, svm0_model, with_single_objective

model = with_single_objective(svm0_model())
pyomo_postprocess = print_solution
