"""Newton's method on the smoothed error, for just as long as it takes to tell which rungs the least error reaches."""

from pyomo_mosvm.engines.tree.compiled.lanes import LANES, load, store, total, zeros
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.correction import correct
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.model import find_multipliers, make_model, share
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.products import row_products, sum_of_rows
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.state import WIDEST, Guess, Smoother

# These numbers, and those in the functions below, were tuned on counted work. They bear on speed alone.
_MOST_STEPS = 14
_MOST_EXTRA_STEPS, _CELLS_AN_EXTRA_STEP = 26, 6000
"""A failure leaves the problem to the simplex. That is dear on large problems, so they get more steps."""
_ROWS_AT_LAST, _ROWS_AT_FIRST, _ROWS_IF_WIDE = 1.3, 3.5, 12.0
"""Rows in the zone for each column."""


@compiled
def _rung_below(s: Smoother, value: float) -> float:
    """The highest; or 0."""
    highest = 0.0
    for place in range(s.at.rungs):
        if highest < s.rungs[place] <= value:
            highest = s.rungs[place]
    return highest


@compiled
def _rungs_between(s: Smoother, low: float, high: float) -> int:
    count = 0
    for place in range(s.at.rungs):
        count += low < s.rungs[place] <= high
    return count


@compiled
def _descent_at(s: Smoother, length: float, steepness: float) -> float:
    descents = zeros()
    for i in range(0, s.data.length, LANES):
        rate = load(s.rate, i)
        descents += load(s.cap, i) * rate * share((load(s.residual, i) - length * rate) * steepness)
    s.at.work += s.data.length // 4 + 20
    return total(descents)  # type: ignore[no-any-return]


@compiled
def _move(s: Smoother, g: Guess, descent: float) -> None:
    """Along the step, until the descent is nearly used up. The search is by secants, kept off the bracket's ends."""
    keep_apart()
    sum_of_rows(s.data.z, s.column_starts, g.at.count, s.data.length, s.step, s.rate)
    length, short, long, at_short, at_long = 1.0, 0.0, 0.0, descent, 0.0
    for _ in range(12):
        left = _descent_at(s, length, 1 / g.at.width)
        if abs(left) <= 0.25 * descent + 1e-3 * s.at.gap:
            break
        if left > 0:
            short, at_short = length, left
        else:
            long, at_long = length, left
        if long > 0:
            length = short + (long - short) * max(0.1, min(0.9, at_short / (at_short - at_long)))
        else:
            length *= descent / max(descent / 3, descent - left)
    for position in range(g.at.count):
        g.weights[position] += length * s.step[position]
    for i in range(0, s.data.length, LANES):
        store(s.residual, i, load(s.residual, i) - length * load(s.rate, i))
    s.at.work += s.data.length * (g.at.count + 2) // 16


@compiled
def _find_step(s: Smoother, g: Guess) -> tuple[float, float]:
    """Newton's step. Returns the descent along it, and the Σα that it would leave if no multiplier had a box."""
    count, descent, expected = g.at.count, 0.0, s.at.total
    sum_of_rows(g.inverse, s.inverse_starts, count, count, s.pulls, s.step)
    row_products(s.lines, s.line_starts, count, s.at.zone, s.roots, 0, s.imbalance, 0)
    for position in range(count):
        descent += s.step[position] * s.pulls[position]
        expected -= s.step[position] * s.imbalance[position]
    return descent, expected


@compiled
def estimate(s: Smoother, g: Guess, wanted: float) -> float:
    """The least error, roughly, with more care the nearer it is to `wanted`; or −1 if surely below, or unknown."""
    keep_apart()
    for _ in range(_MOST_STEPS):
        find_multipliers(s, g.at.width)
        if s.at.zone > s.longest_zone or s.at.error < wanted:
            break
        make_model(s, g)
        descent, expected = _find_step(s, g)
        if not descent >= 0:
            break
        if descent < 0.1 * s.at.gap + 0.5 * max(0.0, expected - wanted):
            return expected + s.at.gap / 2  # type: ignore[no-any-return]
        _move(s, g, descent)
    return -1.0


@compiled
def climb(s: Smoother, g: Guess, may_miss: bool) -> bool:
    """Prove the highest rung that the least error seems to reach, into `s.at.bound`. False if the call is too close.

    The least error lies between the expected Σα and that plus the gap, which shrinks with the square of the width. So
    the zone narrows while a rung is in doubt. With `may_miss`, one rung may stay so once the zone is narrow.
    """
    keep_apart()
    count, narrowed_from, s.at.bound = g.at.count, 2 * s.data.length, 0.0
    fewest = _ROWS_AT_FIRST * count + 4
    for _ in range(_MOST_STEPS + min(_MOST_EXTRA_STEPS, count * s.data.length // _CELLS_AN_EXTRA_STEP)):
        find_multipliers(s, g.at.width)
        zone, gap = s.at.zone, s.at.gap
        if may_miss and s.at.rungs == 1 and s.at.error < s.rungs[0]:
            return True  # only the branching order could gain, and for the last place the inherited one will do
        if zone > s.longest_zone or (zone < fewest and g.at.width < WIDEST):
            g.at.width *= 0.5 if zone > s.longest_zone else 1.5
            continue
        fewest, is_wide = count + 2.0, zone > _ROWS_IF_WIDE * count
        is_regular = make_model(s, g)
        descent, expected = _find_step(s, g)
        if not descent >= 0:
            return False
        hope = min(s.at.error, expected + (0.55 if may_miss and not is_wide else 0.9) * gap)
        rung = _rung_below(s, hope)
        narrows, narrowing = descent < 0.8 * gap and expected < rung, 0.45 if is_wide else 0.7
        # A zone that keeps its rows as it narrows has them on the margin, as when all weights are 0.
        if narrows and (zone * narrowing < _ROWS_AT_LAST * count + 3 or zone > 0.9 * narrowed_from):
            if _rungs_between(s, expected, hope) > may_miss:
                return False
            rung, narrows = _rung_below(s, expected), False
        if rung == 0:
            is_decided = descent <= gap or _rung_below(s, s.at.error) == 0
        elif is_regular and expected >= rung and descent < 0.3 * gap + 0.6 * (expected - rung):
            s.at.bound = correct(s, g)
            is_decided = s.at.bound >= rung
        else:
            is_decided = False
        if is_decided:
            for position in range(count if descent < 2 * gap else 0):
                g.weights[position] += s.step[position]
            return True
        if descent < 1e-6 * gap and not narrows:
            return False
        _move(s, g, descent)
        if narrows:
            g.at.width, narrowed_from = g.at.width * narrowing, zone
    return False
