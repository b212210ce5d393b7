"""What a model file needs to run under `pyomo solve`: one objective, and a way to see the solution."""

from typing import Any

import pyomo.environ as pyo


def with_single_objective(m: Any) -> Any:
    """Minimise C·error + complexity. The data file may set `C`, which is 10 by default."""
    m.C = pyo.Param(domain=pyo.PositiveReals, default=10)
    m.objective = pyo.Objective(rule=lambda m: m.C * m.error + m.complexity)
    return m


def print_solution(options: Any, instance: Any, results: Any, complexity: str = "complexity") -> None:
    """A `pyomo_postprocess` hook. The command's own results file holds no values of variables."""
    print(f"error = {_shown(instance.error)}, {complexity} = {_shown(instance.complexity)}")
    for j in instance.COLUMNS:
        print(f"w[{j}] = {_shown(instance.w[j])}")
    print(f"b = {_shown(instance.b)}")


def print_planes(options: Any, instance: Any, results: Any) -> None:
    """The same for a model with a plane for each class."""
    print(f"error = {_shown(instance.error)}, features = {_shown(instance.complexity)}")
    for k in instance.CLASSES:
        for j in instance.COLUMNS:
            print(f"w[{k}, {j}] = {_shown(instance.w[k, j])}")
        print(f"b[{k}] = {_shown(instance.b[k])}")


def _shown(component: Any) -> str:
    return f"{round(pyo.value(component), 6) + 0.0:.6g}"
