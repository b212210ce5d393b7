"""The kernel's memory: the data, a simplex basis, and scratch space. Compiled code allocates nothing.

The LP is: minimise Σ costᵢ·max(0, targetᵢ − zᵢ·β) + Σ penaltyⱼ·|βⱼ| over the columns that are allowed.

Those in the basis have *positions*. Since λ|β| = 2λ·max(0, −β) + λβ, each position also has a *unit row*, with target 0
and cost 2λ; while that row is basic it holds the weight at zero. Arrays over rows begin with `capacity` unit rows, and
the data's rows follow. A vertex has as many *slots* as positions, each with one basic row, whose residual is zero.

A weight that has to be at least 0 adds a *barrier* to the cost of its unit row. That is more than any multipliers can
make a negative weight worth, so the LP has the same optimum as one with the constraint.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyomo_mosvm.data.dataset import Floats, Indices
from pyomo_mosvm.engines.tree.compiled.lanes import LANES, padded
from pyomo_mosvm.engines.tree.compiled.memory import aligned, record
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.state import Columns, make_columns
from pyomo_mosvm.restricted.dependence import find_dependences, redundancies
from pyomo_mosvm.restricted.design import Design

ROW_BLOCK = 4 * LANES
_PERTURBATION = 1e-8
_WIDEST_METRIC = 256
_RIDGE = 1e-7
"""Along dependent columns an edge has no length, and rounding noise over nothing would look steepest of all."""


class Data(NamedTuple):
    z: Floats
    """Columns × rows."""
    cost: Floats
    target: Floats
    """1, plus a little noise that breaks ties. It changes which vertex is found, and not what that vertex proves."""
    penalty: Floats
    offset: Floats
    weight_limits: Floats
    sum_error: float
    floor: float
    """These four are the `Design`'s."""
    barrier: Floats
    signs: Indices
    """By column: the sign that the user gave it, or 0. A column with −1 is held negated."""
    run: int
    """Sums over the rows are made in runs of this length, which keeps their error within `sum_error`."""
    is_small_whole: NDArray[np.bool_]
    """By column: whether its values are whole numbers of ten bits at most."""
    redundancies: Indices
    """In each line, filled with 0, the other columns can stand in for the first."""
    metric: Floats
    """zᵀz, in which edges are measured; empty where it would outgrow the data."""
    rows: int
    smooth: Columns


class Basis(NamedTuple):
    """Views into one block of memory, so that a basis is saved by copying the block."""

    block: Floats
    at: Any
    columns: Indices
    """By position: its column of z."""
    gradient: Floats
    """By position: the gradient of the objective, without the terms of the basic rows."""
    basic: Indices
    """By slot: the basic row that it holds."""
    lengths: Floats
    """By slot: the squared length of its edge."""
    residual: Floats
    side: Floats
    """By row: +1 where the residual counts as positive, −1 as negative, 0 for a basic row or none."""
    cost: Floats
    inverse: Floats
    """Positions × slots. A slot's column is the edge along which its row alone leaves the margin."""


class Scratch(NamedTuple):
    at: Any
    edge: Floats
    """By position: the direction of a step."""
    pulled: Floats
    """By position: the metric times the edge, from which the steepest-edge lengths are updated."""
    row: Floats
    alpha: Floats
    """By slot: the basic rows' multipliers."""
    boxed: Floats
    """By slot: those multipliers moved into their box."""
    ratios: Floats
    """By slot: the entering row in terms of the basic ones."""
    overlaps: Floats
    wanted: Indices
    rate: Floats
    """By row: how fast its margin grows along the edge."""
    nearness: Floats
    """By row: 1 / the step at which its residual changes sign."""
    weight: Floats
    """By row: how much the slope rises there."""
    candidates: Indices
    by_column: Floats
    sums: Floats
    """By column: Σαᵢzᵢⱼ."""
    masses: Floats
    """By column: Σαᵢ|zᵢⱼ|, the scale of that sum's rounding error."""
    marks: Indices
    """By column; all zero between uses."""
    curvature: Floats
    limited: Indices
    """By place: the `at.limited` columns for which limits on the weights were last derived."""
    places: Indices
    """By column: its place, if it has one."""
    limits: Floats
    """By place: the most that |βⱼ| / error can be."""
    gram: Floats
    """Places × places: the inverted Gram matrix that gave the limits."""


def make_data(design: Design) -> Data:
    rows, width = design.z.shape
    length = -(-rows // ROW_BLOCK) * ROW_BLOCK
    z, cost, target = aligned(width, length), aligned(length), aligned(length)
    z[:, :rows], cost[:rows] = design.z.T, design.cost
    target[:rows] = 1 + _PERTURBATION * np.random.default_rng(0).random(rows)
    metric = aligned(*((width, padded(width)) if width <= min(rows, _WIDEST_METRIC) else (0, 0)))
    if metric.size:
        metric[:, :width] = z @ z.T / rows + _RIDGE * np.eye(width)
    X, run = design.problem.data.X, padded(4 * int(rows**0.5) + 64)
    is_small_whole = np.r_[True, (np.clip(np.rint(X), -1024, 1024) == X).all(axis=0)]
    found = [] if design.penalty.any() else find_dependences(design, np.flatnonzero(design.problem.deviations))
    sets = [columns + 1 for columns in redundancies(design, found)]
    redundant = np.zeros((len(sets), max(map(len, sets), default=0)), dtype=np.int64)
    for line, members in zip(redundant, sets, strict=True):
        line[: len(members)] = members
    shared = design.penalty, design.offset, design.weight_limits, design.sum_error, design.floor
    barrier, signs = np.zeros(width), np.r_[0, design.problem.signs]
    barrier[design.is_signed] = 2 * np.abs(z[design.is_signed]) @ cost
    return Data(
        z,
        cost,
        target,
        *shared,
        barrier,
        signs,
        run,
        is_small_whole,
        redundant,
        metric,
        rows,
        make_columns(design, z, cost),
    )


def make_basis(data: Data, most_columns: int) -> Basis:
    capacity = padded(min(most_columns, data.rows + LANES) + 1)
    length = capacity + len(data.cost)
    sizes = [LANES, *[capacity] * 4, *[length] * 3, capacity**2]
    block = aligned(sum(sizes))
    at, columns, gradient, basic, lengths, residual, side, cost, inverse = np.split(block, np.cumsum(sizes[:-1]))
    return Basis(
        block,
        record(at, count=int, updates=int, pivots=int, nearness=float),
        columns.view(np.int64),
        gradient,
        basic.view(np.int64),
        lengths,
        residual,
        side,
        cost,
        inverse.reshape(capacity, capacity),
    )


def make_scratch(data: Data, capacity: int) -> Scratch:
    length, width = capacity + len(data.cost), padded(len(data.z))
    at = record(None, work=int, bound=float, reach=float, limited=int)
    at.reach = 1.0
    sizes = (
        dict.fromkeys(("edge", "row", "pulled", "ratios", "overlaps", "alpha", "boxed", "limits"), capacity)
        | dict.fromkeys(("rate", "nearness", "weight"), length)
        | dict.fromkeys(("by_column", "sums", "masses"), width)
    )
    arrays: dict[str, Any] = {name: aligned(size) for name, size in sizes.items()}
    lists = {"wanted": capacity, "limited": capacity, "candidates": length, "marks": width, "places": width}
    arrays |= {name: aligned(size, dtype=np.int64) for name, size in lists.items()}
    return Scratch(at, curvature=aligned(capacity, capacity), gram=aligned(capacity, capacity), **arrays)
