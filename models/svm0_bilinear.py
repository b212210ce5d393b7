"""SVM₀ in its bilinear form: minimise C·Σξᵢ + Σ(u + v) + σ(‖w‖₁ − (u − v)·w).

    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0,    0 ≤ u, v ≤ 1

It is not convex, so HiGHS cannot take it; SCIP can.

Run: pyomo solve models/svm0_bilinear.py instances/tp1.dat --solver=scip_direct
The data file may set `C` (default 10), `sigma` (default 1) and `big_m` (default 1000).
"""

from pyomo_mosvm.formulations import print_solution, svm0_bilinear_model, with_single_objective

model = with_single_objective(svm0_bilinear_model())
pyomo_postprocess = print_solution
