"""`mosvm fit`."""

from typing import Annotated, Any

from pyomo_mosvm.cli import options as o
from pyomo_mosvm.cli.solving import solve_and_show

Tradeoff = Annotated[float, o.option("Problem", "-C", "C", "What the error is multiplied by. Default: 10.")]


def fit(
    data: o.Data,
    label: o.Label = None,
    positive: o.Positive = None,
    sample_weight: o.SampleWeight = None,
    C: Tradeoff = 10.0,
    out: o.Out = None,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Minimise C·error + complexity. Of the optima, give one with the least 1-norm."""
    solve_and_show(data, label, positive, sample_weight, out, json, task="fit", C=C, **options)
