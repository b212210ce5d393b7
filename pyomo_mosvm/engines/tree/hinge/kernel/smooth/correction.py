"""From the smoothed multipliers to a proof: shifting those of the zone, within their box, until every column balances.

Let the shifts leave the pulls ρ. Then further shifts of length η = √(ρᵀH⁻¹ρ) ≤ Σ |ρⱼ|·√(H⁻¹)ⱼⱼ balance every column
exactly. If each shift is at least η from its limits, those multipliers are feasible, and their sum is a bound. So the
proof rests on one evaluation of ρ and on the diagonal of H⁻¹, and not on how the shifts were found.
"""

import math

from pyomo_mosvm.engines.tree.compiled.lanes import LANES, bits_above, load, store, total, where_above, zeros
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.products import row_products, sum_of_rows
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.state import Guess, Smoother
from pyomo_mosvm.restricted.design import EPSILON

_ROUNDS = 3
_ROOM_KEPT = 0.4
_SAFETY = 2.0
"""A factor on η that covers the rounding of H⁻¹, given that `_proven` has found it to be well conditioned."""


@compiled
def _proven(s: Smoother, g: Guess) -> float:
    """What the current shifts prove; or −1."""
    keep_apart()
    data, count, zone = s.data, g.at.count, s.at.zone
    row_products(s.lines, s.line_starts, count, zone, s.shift, 0, s.imbalance, 0)
    gained = roots = zeros()
    for place in range(0, zone, LANES):
        gained += load(s.roots, place) * load(s.shift, place)
        roots += load(s.roots, place)
    all_roots, rounding = total(roots), math.sqrt(EPSILON * (zone / 8 + 3 * count + 16))
    distance = inaccuracy = 0.0
    for position in range(count):
        j, reach = g.columns[position], math.sqrt(g.inverse[position * s.capacity + position])
        distance += reach * (abs(s.pulls[position] + s.imbalance[position]) + data.noise[j])
        inaccuracy += reach * (rounding * math.sqrt(s.diagonal[position]) + EPSILON * data.offset[j] * all_roots)
    distance *= _SAFETY
    for place in range(0, zone, LANES):
        shift = load(s.shift, place)
        has_room = bits_above(shift - load(s.lowest, place), distance)
        if has_room & bits_above(load(s.highest, place) - shift, distance) != (1 << LANES) - 1:
            return -1.0
    if not inaccuracy < 0.1:
        return -1.0
    bound: float = s.at.total + total(gained) - distance * all_roots - 2 * data.sum_error * data.total_cost
    return bound


@compiled
def correct(s: Smoother, g: Guess) -> float:
    """The bound that the multipliers give once they are balanced; or −1. The first shifts are those of `s.step`.

    A multiplier that would leave its box stops short of the end, and the next round shares out what that leaves over.
    """
    keep_apart()
    count, zone = g.at.count, s.at.zone
    for place in range(0, zone, LANES):
        store(s.shift, place, 0.0)
    for attempt in range(_ROUNDS):
        sum_of_rows(s.lines, s.line_starts, count, zone, s.remedy if attempt else s.step, s.rate)
        stopped = 0
        for place in range(0, zone, LANES):
            before, lowest, highest = load(s.shift, place), load(s.lowest, place), load(s.highest, place)
            shift = before - load(s.rate, place)
            stopped |= bits_above(shift, highest) | bits_above(lowest, shift)
            shift = where_above(shift, highest, highest + _ROOM_KEPT * (before - highest), shift)
            store(s.shift, place, where_above(lowest, shift, lowest + _ROOM_KEPT * (before - lowest), shift))
        s.at.work += zone * (count + 6) // 8 + 10 * count + 50
        if not stopped:
            return _proven(s, g)
        row_products(s.lines, s.line_starts, count, zone, s.shift, 0, s.imbalance, 0)
        for position in range(0, count, LANES):
            store(s.imbalance, position, load(s.imbalance, position) + load(s.pulls, position))
        sum_of_rows(g.inverse, s.inverse_starts, count, count, s.imbalance, s.remedy)
    return -1.0
