"""`mosvm front`."""

from typing import Any

from pyomo_mosvm.cli import options as o
from pyomo_mosvm.cli.solving import solve_and_show


@o.with_data_options
def front(
    model: o.Model = None,
    error: o.Error = None,
    sigma: o.Sigma = None,
    points: o.Points = None,
    epsilon: o.Epsilon = None,
    max_features: o.MaxFeatures = None,
    costs: o.Costs = None,
    class_weight: o.ClassWeight = None,
    C: o.TwinCost = None,
    l1: o.L1 = None,
    scale: o.Scale = None,
    engine: o.Engine = None,
    method: o.Method = None,
    local: o.Local = False,
    solver: o.Solver = None,
    solver_option: o.SolverOption = None,
    big_m: o.BigM = None,
    sos1: o.Sos1 = False,
    time_limit: o.TimeLimit = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    out: o.Out = None,
    certify: o.Certify = False,
    resume: o.Resume = False,
    root_bounds: o.RootBounds = False,
    trace: o.Trace = False,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Compute the Pareto front of error against complexity: by default, the number of features."""
    options = dict(locals())
    solve_and_show(**options.pop("reading"), **options)
