"""`mosvm fit`."""

from typing import Any

from pyomo_mosvm.cli import options as o
from pyomo_mosvm.cli.solving import solve_and_show


@o.with_data_options
def fit(
    C: o.Tradeoff = 10.0,
    model: o.Model = None,
    error: o.Error = None,
    sigma: o.Sigma = None,
    max_features: o.MaxFeatures = None,
    class_weight: o.ClassWeight = None,
    l1: o.L1 = None,
    scale: o.Scale = None,
    engine: o.Engine = None,
    local: o.Local = False,
    solver: o.Solver = None,
    solver_option: o.SolverOption = None,
    big_m: o.BigM = None,
    sos1: o.Sos1 = False,
    time_limit: o.TimeLimit = None,
    jobs: o.Jobs = None,
    out: o.Out = None,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Minimise C·error + complexity. Of the optima, give one with the least 1-norm."""
    options = dict(locals())
    solve_and_show(**options.pop("reading"), **options, task="fit")
