"""`mosvm fit`."""

from functools import partial
from typing import Any

from pyomo_mosvm.cli import options as o
from pyomo_mosvm.cli.solving import solve_and_show


@partial(o.with_data_options, also=o.PROBLEM_OPTIONS | o.SOLVING_OPTIONS)
def fit(C: o.Tradeoff = 10.0, **shared: Any) -> None:
    """Minimise C·error + complexity. Of the optima, give one with the least 1-norm."""
    solve_and_show(**shared, C=C, task="fit")
