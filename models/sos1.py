"""The sparse SVM without a big M: minimise C·Σξᵢ + ‖w‖₀.

    ξᵢ ≥ 1 − yᵢ(w·xᵢ + b),    ξᵢ ≥ 0,    SOS1(wⱼ, 1 − zⱼ),    zⱼ ∈ {0, 1},    ‖w‖₀ = Σzⱼ

At most one member of an SOS1 is not 0. HiGHS has no such constraint; SCIP and Gurobi (gurobi_persistent) have.

Run: pyomo solve models/sos1.py instances/tp1.dat --solver=scip_direct
The data file may set `C` (default 10).
"""

from functools import partial

from pyomo_mosvm.formulations import print_solution, sos1_model, with_single_objective

model = with_single_objective(sos1_model())
pyomo_postprocess = partial(print_solution, complexity="features")
