"""Answering the walk by solving its LP. This finds the classifiers, and the proofs that a certificate holds."""

from pyomo_mosvm.engines.tree.compiled.lanes import LANES, bits_above, load
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart
from pyomo_mosvm.engines.tree.hinge.kernel.basis import copy_block, find_rates, solve_basic, used_length
from pyomo_mosvm.engines.tree.hinge.kernel.by_smoothing import adopt, save_guess
from pyomo_mosvm.engines.tree.hinge.kernel.importance import find_importance
from pyomo_mosvm.engines.tree.hinge.kernel.machine import Machine
from pyomo_mosvm.engines.tree.hinge.kernel.screen import will_pass
from pyomo_mosvm.engines.tree.hinge.kernel.simplex import DOUBTFUL, PAUSED, SOLVED, aim, optimise
from pyomo_mosvm.engines.tree.hinge.kernel.state import Basis
from pyomo_mosvm.engines.tree.monotone.policy import NEEDS_ALLOWED, NEEDS_CHOSEN, accept, needs_proof, next_row, rank
from pyomo_mosvm.engines.tree.walk import (
    BY_RANK,
    FREE,
    GAP,
    Features,
    Walk,
    highest_threshold,
    learn,
    threshold,
    to_beat,
)


@compiled
def _list_support(m: Machine, b: Basis, features: Features) -> int:
    """Write the forced features and those with a weight into `m.fitted`. Returns their number."""
    size = len(m.forced)
    for place in range(size):
        m.fitted[place] = m.forced[place]
    for position in range(b.at.count):
        feature = features.owners[b.columns[position]]
        if feature >= 0 and b.side[position] != 0 and not features.is_forced[feature] and not m.seen[feature]:
            m.seen[feature], m.fitted[size], size = 1, feature, size + 1
    for place in range(size):
        m.seen[m.fitted[place]] = 0
    return size


@compiled
def offer(m: Machine, b: Basis, w: Walk, features: Features, fitted: int) -> None:
    """Log the basis's solution if it is of interest. Its error is recomputed from its weights.

    Where sets are ranked, it stands for the first `fitted` features of `m.fitted`, unless that number is −1.
    """
    keep_apart()
    s, data, capacity, log = m.scratch, m.data, len(b.columns), m.log
    size = fitted if fitted >= 0 and w.at.goal == BY_RANK else _list_support(m, b, features)
    best = to_beat(w, m.fitted, size)
    if s.at.bound >= best - GAP / 2 * max(1.0, best):
        return
    solve_basic(data, b, s, False)
    for position in range(b.at.count):
        if data.signs[b.columns[position]] and s.edge[position] < 0:
            s.edge[position] = 0.0
            find_rates(data, b, s)
    error = 0.0
    for i in range(data.rows):
        shortfall = 1 - s.rate[capacity + i]
        error += 0.0 if shortfall <= 1e-13 else data.cost[i] * shortfall
    for position in range(b.at.count):
        error += data.penalty[b.columns[position]] * abs(s.edge[position])
    if error < best:
        learn(w, m.fitted, size, error)
        entry, m.at.logged = m.at.logged, m.at.logged + 1
        log.errors[entry], log.sizes[entry] = error, size
        for place in range(size):
            log.members[entry, place] = m.fitted[place]
        for position in range(capacity):
            log.columns[entry, position] = b.columns[position] if position < b.at.count else -1
            log.weights[entry, position] = s.edge[position] if position < b.at.count else 0.0


@compiled
def _rank_features(m: Machine, b: Basis, w: Walk, features: Features) -> int:
    find_importance(m.data, b, m.scratch)
    ranked = 0
    for position in range(b.at.count):
        feature = features.owners[b.columns[position]]
        if feature >= 0 and w.status[feature] == FREE and b.side[position] != 0:
            ranked = rank(w, m.rankings, feature, m.scratch.pulled[position], ranked)
    return ranked


@compiled
def _write_proof(m: Machine, b: Basis) -> None:
    capacity, row_bytes = len(b.columns), (m.data.rows + 7) // 8
    column_bytes = len(m.proof) // 2 - row_bytes
    for byte in range(len(m.proof)):
        m.proof[byte] = bits_above(load(b.side, capacity + LANES * byte), 0.0) if byte < row_bytes else 0
    for slot in range(b.at.count):
        i, j = b.basic[slot] - capacity, b.columns[slot]
        if i >= 0:
            m.proof[row_bytes + i // 8] |= 1 << i % 8
        if b.side[slot] != 0:
            m.proof[2 * row_bytes + j // 8] |= 1 << j % 8
        if b.side[slot] * (-1 if m.data.signs[j] < 0 else 1) > 0 and m.data.penalty[j] > 0:
            m.proof[2 * row_bytes + column_bytes + j // 8] |= 1 << j % 8


@compiled
def _recall_parent(m: Machine, w: Walk) -> None:
    """Start from the basis of the last V on the path, if it is still saved. Any other basis serves too."""
    node = w.path[w.at.depth]
    row = node.level % len(m.rankings.serials)
    if m.basis_serials[row] == node.ranking and m.at.loaded != node.ranking:
        copy_block(m.saved_bases[row], m.allowed.block, LANES)  # first the header, which says how long the rest is
        copy_block(m.saved_bases[row], m.allowed.block, used_length(m.allowed))
    m.at.loaded = -1


@compiled
def solve(m: Machine, w: Walk, features: Features, need: int, count: int, most_work: int) -> int:
    """On the first `count` of `m.columns`."""
    keep_apart()
    b, s = m.allowed if need == NEEDS_ALLOWED else m.chosen, m.scratch
    if need == NEEDS_ALLOWED and m.at.paused != need:
        _recall_parent(m, w)
    aim(m.data, b, s, m.columns, count)
    outcome = optimise(m.data, b, s, m.columns, count, most_work)
    m.at.paused = need if outcome == PAUSED else 0
    if outcome == PAUSED:
        return PAUSED
    branches = need == NEEDS_ALLOWED and (outcome == DOUBTFUL or s.at.bound < highest_threshold(w, w.at.count + 1))
    if branches:
        copy_block(b.block, m.saved_bases[next_row(w, m.rankings)], used_length(b))
        m.basis_serials[next_row(w, m.rankings)] = m.rankings.at.serial + 1
    if outcome == DOUBTFUL:
        return DOUBTFUL
    bound, is_news = s.at.bound, needs_proof(w, need, s.at.bound)
    is_certain = not is_news or will_pass(m.data, m.residues, b, s, m.columns, count)
    for place in range(w.at.count):
        m.fitted[place] = w.chosen[place]
    offer(m, b, w, features, w.at.count if need == NEEDS_CHOSEN else -1)
    if need == NEEDS_CHOSEN and bound < threshold(w, w.at.count):
        return DOUBTFUL
    ranked = _rank_features(m, b, w, features) if branches else 0
    if branches and not len(w.tape):
        adopt(m, b, m.allowed_guess)
        save_guess(m, w)
    if is_news:
        _write_proof(m, b)
    if not is_certain:
        m.at.unconfirmed = ranked
        return DOUBTFUL
    if accept(w, m.rankings, need, bound, ranked):
        for byte in range(len(m.proof)):
            w.tape[w.at.written + byte] = m.proof[byte]
        w.at.written += len(m.proof)
    if need == NEEDS_ALLOWED:
        m.at.loaded = m.rankings.at.serial
    return SOLVED
