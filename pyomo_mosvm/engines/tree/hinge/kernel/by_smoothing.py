"""Answering the walk and the beam search from the smoothed hinge, wherever that settles the question."""

from pyomo_mosvm.engines.tree.compiled.lanes import LANES, load, store
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart
from pyomo_mosvm.engines.tree.hinge.kernel.machine import Machine
from pyomo_mosvm.engines.tree.hinge.kernel.safe_bound import mark_columns
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.guess import carry_over, error_off_boundary, guess_length
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.newton import climb, estimate
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.state import Guess
from pyomo_mosvm.engines.tree.hinge.kernel.state import Basis
from pyomo_mosvm.engines.tree.monotone.policy import NEEDS_ALLOWED, accept, next_row, rank
from pyomo_mosvm.engines.tree.walk import FREE, Features, Walk, highest_threshold, threshold, to_beat

_NEIGHBOUR = 0
"""The beam search's kind of request, beside the walk's two needs."""
_LONGEST_REST = 4.0


@compiled
def save_guess(m: Machine, w: Walk) -> None:
    """As that of the current node's V."""
    g, row = m.allowed_guess, next_row(w, m.rankings)
    for i in range(0, guess_length(m.smoother, g.at.count), LANES):
        store(m.saved_guesses, (row, i), load(g.block, i))


@compiled
def _recall_guess(m: Machine, w: Walk) -> None:
    """Start from the guess of the last V on the path, if it is still saved. Any other guess serves too."""
    node, g = w.path[w.at.depth], m.allowed_guess
    row = node.level % len(m.rankings.serials)
    if m.rankings.serials[row] == node.ranking:
        store(g.block, 0, load(m.saved_guesses, (row, 0)))  # first the header, which says how long the rest is
        for i in range(LANES, guess_length(m.smoother, g.at.count), LANES):
            store(g.block, i, load(m.saved_guesses, (row, i)))


@compiled
def adopt(m: Machine, b: Basis, g: Guess) -> None:
    """Make a guess of a solved basis, and of the inverted curvature that `find_importance` has left."""
    keep_apart()
    g.at.count, g.at.width = 0, m.scratch.at.reach
    for position in range(b.at.count if b.at.count <= m.data.smooth.most else 0):
        if b.side[position] != 0:
            to = g.at.count * m.smoother.capacity
            for other in range(b.at.count):
                if b.side[other] != 0:
                    g.inverse[to], to = m.scratch.curvature[position, other], to + 1
            g.columns[g.at.count], g.weights[g.at.count] = b.columns[position], -b.residual[position]
            g.at.count += 1


@compiled
def _is_worth_trying(m: Machine, kind: int, count: int) -> bool:
    m.rests[kind] -= 1
    return count <= m.data.smooth.most and m.rests[kind] < 0  # type: ignore[no-any-return]


@compiled
def _start(m: Machine, g: Guess, count: int) -> None:
    """On the first `count` of `m.columns`."""
    m.smoother.at.work = 0
    mark_columns(m.data, m.scratch, m.columns, count)
    carry_over(m.smoother, g, m.columns, count, m.scratch.marks)


@compiled
def _account(m: Machine, kind: int, has_worked: bool) -> bool:
    """Failures come in runs, where errors tie or columns are nearly dependent. So each earns a longer rest."""
    m.scratch.at.work += m.smoother.at.work
    m.distrust[kind] = 0.7 * m.distrust[kind] if has_worked else min(_LONGEST_REST, 2 * m.distrust[kind] + 0.3)
    m.rests[kind] = 0.0 if has_worked else m.distrust[kind]
    return has_worked


@compiled
def _rank_features(m: Machine, w: Walk, features: Features) -> int:
    """By what the quadratic model charges for a zero weight, or by the error that a separating column saves."""
    s, g, ranked = m.smoother, m.allowed_guess, 0
    for place in range(g.at.count + s.at.separating):
        j = g.columns[place] if place < g.at.count else s.separating[place - g.at.count]
        feature = features.owners[j]
        if feature >= 0 and w.status[feature] == FREE:
            if place < g.at.count:
                importance = g.weights[place] * g.weights[place] / g.inverse[place * (s.capacity + 1)]
            else:
                importance = error_off_boundary(s, j)
            ranked = rank(w, m.rankings, feature, importance, ranked)
    return ranked


@compiled
def bound_smoothly(m: Machine, w: Walk, features: Features, need: int, count: int) -> bool:
    """Meet the walk's need if that takes no LP. Columns that may beat the best of their own size take one."""
    keep_apart()
    if not _is_worth_trying(m, need, count):
        return False
    s, is_allowed, known = m.smoother, need == NEEDS_ALLOWED, w.bounds[w.at.depth, 0]
    own_size, s.at.rungs = w.at.count + is_allowed * w.at.free, 0
    for size in range(w.at.count + is_allowed, min(w.at.largest, own_size) + 1):
        s.rungs[s.at.rungs] = threshold(w, size)
        s.at.rungs += s.rungs[s.at.rungs] > known
    if is_allowed:
        _recall_guess(m, w)
    g = m.allowed_guess if is_allowed else m.chosen_guess
    _start(m, g, count)
    is_decided = climb(s, g, is_allowed)
    bound, ranked = max(known, s.at.bound), 0
    if not _account(m, need, is_decided and bound >= threshold(w, own_size)):
        return False
    if is_allowed and bound < highest_threshold(w, w.at.count + 1):
        save_guess(m, w)
        ranked = _rank_features(m, w, features)
    accept(w, m.rankings, need, bound, ranked)
    return True


@compiled
def estimate_neighbour(m: Machine, w: Walk, count: int, size: int) -> float:
    """The error of the first `size` features of `m.fitted`, roughly, if it seems too high for an incumbent; or −1."""
    keep_apart()
    s, g, best = m.smoother, m.chosen_guess, to_beat(w, m.fitted, min(size, len(w.cutoff) - 1))
    if not (best < s.data.total_cost and _is_worth_trying(m, _NEIGHBOUR, count)):
        return -1.0
    for i in range(0, guess_length(s, m.centre_guess.at.count), LANES):
        store(g.block, i, load(m.centre_guess.block, i))
    _start(m, g, count)
    error = estimate(s, g, best)
    _account(m, _NEIGHBOUR, error >= 0 or s.at.error < best)
    return error if error > best else -1.0
