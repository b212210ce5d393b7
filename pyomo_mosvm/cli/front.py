"""`mosvm front`."""

from functools import partial
from typing import Any

from pyomo_mosvm.cli import options as o
from pyomo_mosvm.cli.solving import solve_and_show


@partial(o.with_data_options, also=o.PROBLEM_OPTIONS | o.SOLVING_OPTIONS)
def front(
    points: o.Points = None,
    epsilon: o.Epsilon = None,
    costs: o.Costs = None,
    C: o.TwinCost = None,
    method: o.Method = None,
    scheduler: o.Scheduler = None,
    certify: o.Certify = False,
    resume: o.Resume = False,
    root_bounds: o.RootBounds = False,
    trace: o.Trace = False,
    **shared: Any,
) -> None:
    """Compute the Pareto front of error against complexity: by default, the number of features."""
    options = dict(locals())
    solve_and_show(**options.pop("shared"), **options)
