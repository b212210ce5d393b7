"""Carrying a guess over to other columns."""

from pyomo_mosvm.data.dataset import Indices
from pyomo_mosvm.engines.tree.compiled.lanes import LANES, load, store, total, where_above, zeros
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.products import sum_of_rows
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.state import WIDEST, Guess, Smoother

_WIDENING = 1.2
"""Newton's method only narrows the zone, as far as a problem needs. The next may do with less accuracy."""


@compiled
def guess_length(s: Smoother, count: int) -> int:
    """How much of its block a guess with so many columns fills."""
    return LANES + (2 + count) * s.capacity


@compiled
def _drop(s: Smoother, g: Guess, position: int) -> None:
    """Bring a weight to zero as the quadratic model would. The last position fills the gap."""
    last, own = g.at.count - 1, position * s.capacity
    reciprocal = 1 / g.inverse[own + position]
    for other in range(last + 1):
        if other != position:
            factor, row = g.inverse[own + other] * reciprocal, other * s.capacity
            g.weights[other] -= factor * g.weights[position]
            for j in range(0, last + 1, LANES):
                store(g.inverse, row + j, load(g.inverse, row + j) - factor * load(g.inverse, own + j))
    for j in range(0, last + 1, LANES):
        store(g.inverse, own + j, load(g.inverse, last * s.capacity + j))
    for other in range(last):
        g.inverse[other * s.capacity + position] = g.inverse[other * s.capacity + last]
    g.columns[position], g.weights[position], g.at.count = g.columns[last], g.weights[last], last


@compiled
def _append(s: Smoother, g: Guess, column: int, weight: float) -> None:
    last = g.at.count
    for other in range(last):
        g.inverse[other * s.capacity + last] = g.inverse[last * s.capacity + other] = 0.0
    g.inverse[last * s.capacity + last] = 1.0
    g.columns[last], g.weights[last], g.at.count = column, weight, last + 1


@compiled
def _off_boundary(s: Smoother, j: int, i: int) -> float:
    """Lanes that are positive for those of eight rows where a separating column differs from its boundary."""
    distance = load(s.data.z, j * s.data.length + i) - s.data.boundaries[j] * load(s.data.z, i)
    return where_above(distance, 0.0, distance, 0.0 - distance)  # type: ignore[no-any-return]


@compiled
def carry_over(s: Smoother, g: Guess, columns: Indices, count: int, marks: Indices) -> None:
    """Give the guess the marked ones of these columns, and find its residuals. The marks are cleared."""
    keep_apart()
    data, s.at.separating = s.data, 0
    for i in range(0, data.length, LANES):
        store(s.cap, i, load(data.cost, i))
    for place in range(count):
        j = columns[place]
        if marks[j] and data.boundaries[j] < 1e300:
            marks[j], s.separating[s.at.separating] = 0, j
            s.at.separating += 1
            for i in range(0, data.length, LANES):
                store(s.cap, i, where_above(_off_boundary(s, j, i), 0.0, 0.0, load(s.cap, i)))
    for position in range(g.at.count - 1, -1, -1):
        if not marks[g.columns[position]]:
            _drop(s, g, position)
    for position in range(g.at.count):
        marks[g.columns[position]] = 0
    for place in range(count):
        if marks[columns[place]]:
            _append(s, g, columns[place], 0.0)
            marks[columns[place]] = 0
    for position in range(g.at.count):
        s.column_starts[position] = g.columns[position] * data.length
    sum_of_rows(data.z, s.column_starts, g.at.count, data.length, g.weights, s.rate)
    errors = zeros()
    for i in range(0, data.length, LANES):
        residual = 1.0 - load(s.rate, i)
        store(s.residual, i, residual)
        errors += load(s.cap, i) * where_above(0.0, residual, 0.0, residual)
    s.at.work += data.length * (count + 4) // 16 + 300
    g.at.width = min(WIDEST, _WIDENING * g.at.width)
    if not (total(errors) < 1.5 * data.total_cost and g.at.width > 0):  # the weights 0 are a better start
        g.at.width = 1.0
        for position in range(g.at.count):
            g.weights[position] = 0.0
        for i in range(0, data.length, LANES):
            store(s.residual, i, 1.0)


@compiled
def error_off_boundary(s: Smoother, j: int) -> float:
    """The error that a separating column saves at the current weights."""
    errors = zeros()
    for i in range(0, s.data.length, LANES):
        hinge = where_above(load(s.residual, i), 0.0, load(s.residual, i), 0.0)
        errors += where_above(_off_boundary(s, j, i), 0.0, load(s.data.cost, i) * hinge, 0.0)
    return total(errors)  # type: ignore[no-any-return]
