"""The front of any model as tables."""

from collections.abc import Iterable, Sequence

from pyomo_mosvm.report.terminal import new_table, plain, print_table
from pyomo_mosvm.results.pareto import ParetoFront

_VERDICTS = {
    "optimal": "the front is complete",
    "feasible": "the front is not proven complete",
    "infeasible": "the model has no solution",
    "unbounded": "an objective has no optimum",
    "unknown": "nothing is proven",
}


def print_pareto(front: ParetoFront) -> None:
    names = [f"{objective.name} ({objective.sense[:3]})" for objective in front.objectives]
    if front.points:
        _print([*names, "status"], ([*map(_number, point.objectives), point.status] for point in front.points))
        rows = zip(front.objectives, front.payoff_table, strict=True)
        _print(["payoff table", *names], ([objective.name, *map(_number, row)] for objective, row in rows))
    if front.hypervolume is not None:
        print(f"Hypervolume: {front.hypervolume:.10g}, from the reference point {_vector(front.reference)}.")
    if front.points and front.unexplored:
        print(f"Boxes that may hold more points: {len(front.unexplored):,}. --json lists them.")
    for objective in front.objectives if front.points else ():
        if objective.tolerance:
            print(f"Values of {objective.name!r} within {objective.tolerance:.2g} count as equal.")
    print(
        f"Status: {front.status} ({_VERDICTS[front.status]}). "
        f"Points: {len(front.points):,}. Solves: {len(front.trace):,}, in {front.seconds:.2f} s."
    )


def print_trace(front: ParetoFront) -> None:
    _print(
        ["solve", "objective", "limits", "outcome", "found", "bound", "seconds"],
        (
            [
                str(n),
                s.objective or "-",
                _vector(s.limits),
                s.outcome,
                _vector(s.found),
                _number(s.bound),
                f"{s.seconds:.3f}",
            ]
            for n, s in enumerate(front.trace, 1)
        ),
    )


def _print(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = new_table()
    for heading in headings:
        table.add_column(plain(heading), justify="right", overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    print_table(table)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.16g}" if value.is_integer() else f"{value:.13g}"


def _vector(values: Sequence[float | None] | None) -> str:
    return "-" if values is None else f"({', '.join(map(_number, values))})"
