"""The smoothed error at the current weights: its multipliers, its gradient and the inverse of its Hessian."""

from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.engines.tree.compiled.lanes import (
    LANES,
    bits_above,
    clipped,
    lanes_of,
    load,
    lowest_bit,
    square_root,
    store,
    total,
    where_above,
    zeros,
)
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.products import row_products
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.state import Guess, Smoother

_EDGE = 0.97
"""Rows this near the edge of the zone have too little room in their box to be of use."""
_INSIDE = 1 - 1e-9
"""Keeps the rounded limits of a shift inside the exact ones."""
_CURVATURE = 0.9
"""A row's curvature is taken as this times (1 − depth²)² / width. On average that is the true one, but at the edges it
vanishes as fast as the multiplier's room does, so that a short step leaves every multiplier in its box."""


@compiled
def share(depth: float) -> float:
    """The multiplier of a row of cost 1 whose residual is `depth` widths. It rises smoothly from 0 to 1."""
    depth = clipped(depth, -1.0, 1.0)
    return 0.5 + depth * (0.75 - 0.25 * depth * depth)


@compiled
def find_multipliers(s: Smoother, width: float) -> None:
    """And the zone, the error, Σα and the gap."""
    keep_apart()
    errors = alphas = charged = zeros()
    count, steepness = 0, 1 / width
    for i in range(0, s.data.length, LANES):
        residual, cap = load(s.residual, i), load(s.cap, i)
        depth = residual * steepness
        alpha = cap * clipped(share(depth), 0.0, 1.0)
        store(s.alpha, i, alpha)
        alphas += alpha
        charged += alpha * residual
        errors += where_above(residual, 0.0, cap * residual, 0.0)
        near = bits_above(cap * (_EDGE * _EDGE - depth * depth), 0.0)
        while near:
            s.zone[count] = i + lowest_bit(near)
            count, near = count + 1, near & (near - 1)
    s.at.zone, s.at.error, s.at.total, s.at.gap = count, total(errors), total(alphas), total(errors - charged)
    s.at.work += s.data.length // 2 + 2 * count + 50


@compiled
def _picked(values: Floats, start: int, rows: tuple[int, ...]) -> float:
    a, b, c, d, e, f, g, h = rows
    return lanes_of(  # type: ignore[no-any-return]
        values[start + a], values[start + b], values[start + c], values[start + d],
        values[start + e], values[start + f], values[start + g], values[start + h],
    )  # fmt: skip


@compiled
def _make_lines(s: Smoother, g: Guess) -> None:
    """Places beyond the zone, in its last vector, get the root 0 and allow any shift."""
    keep_apart()
    steepness, zone, count, z, lines = 1 / g.at.width, s.zone, g.at.count, s.data.z, s.lines
    for i in range(0, s.at.zone, LANES):
        rows = zone[i], zone[i + 1], zone[i + 2], zone[i + 3], zone[i + 4], zone[i + 5], zone[i + 6], zone[i + 7]
        depth, cap = _picked(s.residual, 0, rows) * steepness, _picked(s.cap, 0, rows)
        alpha, left = _picked(s.alpha, 0, rows), float(s.at.zone - i)
        root = (1.0 - depth * depth) * square_root(cap * (_CURVATURE * steepness))
        lane, reach = lanes_of(0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0), _INSIDE / root
        root = where_above(left, lane, root, 0.0)
        store(s.roots, i, root)
        store(s.lowest, i, where_above(left, lane, 0.0 - alpha * reach, -1e100))
        store(s.highest, i, where_above(left, lane, (cap - alpha) * reach, 1e100))
        for position in range(count):
            store(lines, s.line_starts[position] + i, root * _picked(z, s.column_starts[position], rows))


@compiled
def _invert(s: Smoother, g: Guess) -> bool:
    """By Gauss–Jordan in place. False if a pivot vanished, and had to be made up so that there is still a step."""
    keep_apart()
    count, matrix, is_regular = g.at.count, g.inverse, True
    for pivot in range(count):
        own, hole = pivot * s.capacity, s.capacity - pivot
        entry = matrix[own + pivot]
        if not entry > 1e-10 * s.diagonal[pivot]:
            entry, is_regular = 1e-2 * (s.diagonal[pivot] + s.diagonal[0]) + 1e-100, False
        reciprocal = 1 / entry
        for j in range(0, count, LANES):
            store(matrix, own + j, where_above(load(s.hole, hole + j), 0.0, load(matrix, own + j), 1.0) * reciprocal)
        for line in range(count):
            s.remedy[line] = matrix[line * s.capacity + pivot]
        for j in range(0, count, LANES):
            kept, entries = load(s.hole, hole + j), load(matrix, own + j)
            for line in range(count):
                at = line * s.capacity + j
                store(matrix, at, kept * load(matrix, at) - s.remedy[line] * entries)
            store(matrix, own + j, entries)
    return is_regular


@compiled
def make_model(s: Smoother, g: Guess) -> bool:
    """False if the Hessian is singular."""
    keep_apart()
    count, zone = g.at.count, s.at.zone
    row_products(s.data.z, s.column_starts, count, s.data.length, s.alpha, 0, s.pulls, 0)
    _make_lines(s, g)
    for position in range(count):
        own = position * s.capacity
        row_products(s.lines, s.line_starts, position + 1, zone, s.lines, s.line_starts[position], g.inverse, own)
    for position in range(count):
        own = position * s.capacity
        s.diagonal[position] = g.inverse[own + position]
        for other in range((position | LANES - 1) + 1, count):
            g.inverse[own + other] = g.inverse[other * s.capacity + position]
    s.at.work += s.data.length * (count + 4) // 16 + zone * count * (count + 16) // 50 + count**3 // 16 + 100
    return _invert(s, g)
