"""The compiled form of `restricted.safe_bound`: it lowers a bound by as much as rounding could have raised it.

Limits on the weights that were derived for one set of columns hold for all its subsets, so most nodes inherit theirs.
"""

import math

import numpy as np

from pyomo_mosvm.data.dataset import Indices
from pyomo_mosvm.engines.tree.compiled.lanes import LANES, load, store, total, where_above, zeros
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart
from pyomo_mosvm.engines.tree.hinge.kernel.basis import eliminate, pull_on
from pyomo_mosvm.engines.tree.hinge.kernel.state import Basis, Data, Scratch
from pyomo_mosvm.restricted.design import EPSILON
from pyomo_mosvm.restricted.safe_bound import CLEARLY_SLACK, LARGEST_ALLOWANCE, SMALL_ALLOWANCE


@compiled
def mark_columns(data: Data, s: Scratch, columns: Indices, count: int) -> None:
    """Mark the columns, except those for which others among them can stand in."""
    for place in range(count):
        s.marks[columns[place]] = 1
    for line in range(len(data.redundancies)):
        is_spanned = True
        for member in range(1, data.redundancies.shape[1]):
            is_spanned &= s.marks[data.redundancies[line, member]] == 1
        if is_spanned:
            s.marks[data.redundancies[line, 0]] = 0


@compiled
def _square_multipliers(data: Data, b: Basis, s: Scratch) -> None:
    """Each row's α² into `s.weight`."""
    capacity = len(b.columns)
    for i in range(0, len(data.cost), LANES):
        store(s.weight, i, where_above(load(b.side, capacity + i), 0.0, load(data.cost, i) * load(data.cost, i), 0.0))
    for slot in range(b.at.count):
        if b.basic[slot] >= capacity:
            s.weight[b.basic[slot] - capacity] = s.boxed[slot] ** 2


@compiled
def _noise(data: Data, b: Basis, s: Scratch, j: int) -> float:
    """The most by which `s.sums[j]` differs from its exact value on the user's numbers."""
    return (data.sum_error + EPSILON * b.at.count) * s.masses[j] + EPSILON * s.at.bound * data.offset[j]


@compiled
def _derive_limits(data: Data, b: Basis, s: Scratch, columns: Indices, count: int) -> None:
    """Invert the Gram matrix of the marked columns, weighted by α. A column that seems dependent gets the limit 0."""
    keep_apart()
    _square_multipliers(data, b, s)
    size, gram = 0, s.gram
    for place in range(count):
        j = columns[place]
        if s.marks[j]:
            s.limited[size], s.places[j] = j, size
            for other in range(0, count, LANES):
                store(gram, (size, other), 0.0)
            for other in range(size + 1):
                k, even, odd = s.limited[other], zeros(), zeros()
                for i in range(0, len(data.cost), 2 * LANES):
                    even += load(s.weight, i) * load(data.z, (j, i)) * load(data.z, (k, i))
                    odd += load(s.weight, i + LANES) * load(data.z, (j, i + LANES)) * load(data.z, (k, i + LANES))
                gram[size, other] = gram[other, size] = total(even + odd)
            noise, charge = _noise(data, b, s, j), data.penalty[j]
            if -pull_on(data, s, j) > CLEARLY_SLACK * noise:
                charge -= s.sums[j] + noise
            s.row[size] = gram[size, size] = gram[size, size] + charge**2
            size += 1
    for place in range(size):
        s.limits[place] = gram[place, place] > 1e-12 * s.row[place]
        if s.limits[place]:
            eliminate(gram, size, place)
    inaccuracy, gram_error = 0.0, EPSILON * (data.rows / 16 + 3 * size + 8)
    for place in range(size):
        reach = math.sqrt(gram[place, place]) if s.limits[place] else 0.0
        inaccuracy += reach * (_noise(data, b, s, s.limited[place]) + math.sqrt(gram_error * s.row[place]))
        s.limits[place] = 3 * reach
    s.at.limited = size if inaccuracy <= 0.25 else 0


@compiled
def _is_redundant(data: Data, b: Basis, s: Scratch, place: int) -> bool:
    """Whether a column is an exact combination of marked ones without signs, on the rows with α > 0.

    The coefficients are rounded to a few bits and the terms must be small whole numbers, so the test does not round.
    """
    keep_apart()
    j, misfit = s.limited[place], zeros()
    _square_multipliers(data, b, s)
    for i in range(0, len(data.cost), LANES):
        store(s.rate, i, load(data.z, (j, i)))
    for other in range(s.at.limited):
        k, coefficient = s.limited[other], np.rint(s.gram[other, place] * 4096) / 4096
        if s.limits[other] and coefficient != 0:
            is_exact = data.is_small_whole[j] and data.is_small_whole[k] and abs(coefficient) <= 1024
            if not (s.marks[k] and is_exact) or data.signs[k]:
                return False
            for i in range(0, len(data.cost), LANES):
                store(s.rate, i, load(s.rate, i) - coefficient * load(data.z, (k, i)))
    for i in range(0, len(data.cost), LANES):
        misfit += where_above(load(s.weight, i), 0.0, load(s.rate, i) * load(s.rate, i), 0.0)
    return total(misfit) == 0 and data.penalty[j] == 0


@compiled
def _allowance(data: Data, b: Basis, s: Scratch, columns: Indices, count: int) -> float:
    """Σ residualⱼ·limitⱼ, with the limits that the penalty gives or with the derived ones, whichever is less."""
    keep_apart()
    by_penalty = derived = 0.0
    for listed in range(count):
        j = columns[listed]
        place, residual = s.places[j], max(pull_on(data, s, j) + _noise(data, b, s, j) - data.penalty[j], 0.0)
        by_penalty += residual * data.weight_limits[j]
        if s.marks[j] and derived < np.inf:
            is_known = place < s.at.limited and s.limited[place] == j
            is_known = is_known and (s.limits[place] > 0 or _is_redundant(data, b, s, place))
            derived += residual * s.limits[place] if is_known else np.inf
    return min(by_penalty, derived)


@compiled
def make_safe(data: Data, b: Basis, s: Scratch, columns: Indices, count: int) -> bool:
    """Lower `s.at.bound` to what the multipliers prove. False if floating point cannot tell."""
    keep_apart()
    if s.at.bound <= data.floor + SMALL_ALLOWANCE * max(1.0, data.floor):
        s.at.bound = min(s.at.bound, data.floor)
        return True
    mark_columns(data, s, columns, count)
    allowance = _allowance(data, b, s, columns, count)
    if not allowance <= SMALL_ALLOWANCE and count <= len(b.columns):
        _derive_limits(data, b, s, columns, count)
        allowance = _allowance(data, b, s, columns, count)
        if not allowance <= SMALL_ALLOWANCE:  # such limits may be unsound, and no subset is to inherit them
            s.at.limited = 0
    for place in range(count):
        s.marks[columns[place]] = 0
    if allowance <= LARGEST_ALLOWANCE:
        s.at.bound /= 1 + allowance + data.sum_error
    return allowance <= LARGEST_ALLOWANCE
