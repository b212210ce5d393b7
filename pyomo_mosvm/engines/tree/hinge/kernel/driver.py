"""The kernel at work: answering the walk's requests, and trying the neighbours of a support."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyomo_mosvm.data.dataset import Dataset, Floats, Indices
from pyomo_mosvm.engines.tree import walk
from pyomo_mosvm.engines.tree.compiled.lanes import LANES, bits_above, load
from pyomo_mosvm.engines.tree.compiled.memory import aligned, record
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart, share_with_kernels
from pyomo_mosvm.engines.tree.compiled.source import KernelSource
from pyomo_mosvm.engines.tree.hinge.kernel.basis import copy_block, find_rates, solve_basic, used_length
from pyomo_mosvm.engines.tree.hinge.kernel.importance import find_importance
from pyomo_mosvm.engines.tree.hinge.kernel.screen import Residues, make_residues, will_pass
from pyomo_mosvm.engines.tree.hinge.kernel.simplex import DOUBTFUL, PAUSED, SOLVED, aim, optimise
from pyomo_mosvm.engines.tree.hinge.kernel.state import Basis, Data, Scratch, make_basis, make_data, make_scratch
from pyomo_mosvm.engines.tree.monotone import policy
from pyomo_mosvm.engines.tree.monotone.policy import (
    FINISHED,
    NEEDS_ALLOWED,
    NEEDS_CHOSEN,
    NODE_FIELDS,
    PAUSING,
    Rankings,
    accept,
    add_columns,
    advance,
    list_columns,
    needs_proof,
    rank,
)
from pyomo_mosvm.engines.tree.walk import BY_RANK, FREE, GAP, Features, Walk, learn, threshold, to_beat
from pyomo_mosvm.problem.problem import make_problem
from pyomo_mosvm.proof.dual import ExactLP
from pyomo_mosvm.proof.format import proof_length
from pyomo_mosvm.restricted.design import make_design
from pyomo_mosvm.settings import make_settings

share_with_kernels(walk.FOR_KERNELS)
share_with_kernels(policy.FOR_KERNELS)

_LOG_LENGTH = 64


class Log(NamedTuple):
    """Classifiers that the kernel has found, one in each line. It pauses when the log is full."""

    errors: Floats
    sizes: Indices
    members: Indices
    """The features that it stands for."""
    columns: Indices
    """Filled up with −1."""
    weights: Floats


class Machine(NamedTuple):
    """All that one thread's kernel works on."""

    at: Any
    data: Data
    rankings: Rankings
    residues: Residues
    scratch: Scratch
    allowed: Basis
    """The basis of the LP on V, the features that the node allows."""
    saved_bases: Floats
    """Saved bases of V, one for each recent level."""
    chosen: Basis
    """That of the LP on F, the features taken. Each solve starts from the last, which differs by a swap or two."""
    centre: Basis
    """That of a support whose neighbours the beam search is trying."""
    columns: Indices
    seen: Indices
    forced: Indices
    fitted: Indices
    log: Log
    proof: NDArray[np.uint8]
    members: Indices
    flips: Indices
    errors: Floats
    """The beam search asks for the errors of the support `members` with each feature of `flips` added or dropped."""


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
def _offer(m: Machine, b: Basis, w: Walk, features: Features, fitted: int) -> None:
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
    if m.rankings.serials[row] == node.ranking and m.at.loaded != node.ranking:
        copy_block(m.saved_bases[row], m.allowed.block, LANES)  # first the header, which says how long the rest is
        copy_block(m.saved_bases[row], m.allowed.block, used_length(m.allowed))
    m.at.loaded = -1


@compiled
def _answer(m: Machine, w: Walk, features: Features, need: int, most_work: int) -> int:
    keep_apart()
    b, s, work = m.allowed if need == NEEDS_ALLOWED else m.chosen, m.scratch, m.scratch.at.work
    if need == NEEDS_ALLOWED and m.at.paused != need:
        _recall_parent(m, w)
    count = list_columns(w, features, need, m.columns)
    aim(m.data, b, s, m.columns, count)
    outcome = optimise(m.data, b, s, m.columns, count, most_work)
    if need == NEEDS_ALLOWED:
        m.rankings.at.allowed_work += (s.at.work - work - m.rankings.at.allowed_work) / 16
    else:
        m.rankings.at.chosen_work += (s.at.work - work - m.rankings.at.chosen_work) / 16
    m.at.paused = need if outcome == PAUSED else 0
    if outcome == PAUSED:
        return PAUSED
    row = (w.path[w.at.depth].level + 1) % len(m.rankings.serials)
    if need == NEEDS_ALLOWED:
        copy_block(b.block, m.saved_bases[row], used_length(b))
    if outcome == DOUBTFUL:
        return DOUBTFUL
    bound, is_news = s.at.bound, needs_proof(w, need, s.at.bound)
    is_certain = not is_news or will_pass(m.data, m.residues, b, s, m.columns, count)
    for place in range(w.at.count):
        m.fitted[place] = w.chosen[place]
    _offer(m, b, w, features, w.at.count if need == NEEDS_CHOSEN else -1)
    if need == NEEDS_CHOSEN and bound < threshold(w, w.at.count):
        return DOUBTFUL
    ranked = _rank_features(m, b, w, features) if need == NEEDS_ALLOWED else 0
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


@compiled
def _search(m: Machine, w: Walk, features: Features, most_work: int) -> int:
    """Walk until the work is used up. A need is returned only if the kernel cannot meet it beyond doubt."""
    keep_apart()
    m.at.unconfirmed = -1
    while m.scratch.at.work < most_work and m.at.logged < _LOG_LENGTH:
        need = advance(w, m.rankings, features)
        if need != NEEDS_ALLOWED and need != NEEDS_CHOSEN:
            return need
        outcome = _answer(m, w, features, need, most_work + m.at.overtime)
        if outcome != SOLVED:
            return need if outcome == DOUBTFUL else PAUSING
    return PAUSING


@compiled
def _try_neighbours(m: Machine, w: Walk, features: Features, most_work: int) -> int:
    """The error of the support `m.members` with each of `m.flips` flipped in turn. The first flip is −1: none."""
    keep_apart()
    s = m.scratch
    while m.at.tried < m.at.flips:
        if m.at.logged == _LOG_LENGTH:
            return PAUSING
        flip, count, size = m.flips[m.at.tried], 1, 0
        m.columns[0] = 0
        for feature in range(len(m.members)):
            if m.members[feature] != (feature == flip):
                count = add_columns(features, feature, m.columns, count)
                m.fitted[size], size = feature, size + 1
        b = m.centre if flip < 0 else m.chosen
        if not m.at.paused:
            if flip >= 0:
                copy_block(m.centre.block, b.block, used_length(m.centre))
            aim(m.data, b, s, m.columns, count)
        outcome = optimise(m.data, b, s, m.columns, count, most_work)
        m.at.paused = outcome == PAUSED
        if outcome == PAUSED:
            return PAUSING
        if outcome == SOLVED:
            _offer(m, b, w, features, size)
        m.errors[m.at.tried] = s.at.bound if outcome == SOLVED else np.inf
        m.at.tried += 1
    return FINISHED


@compiled
def run(m: Machine, w: Walk, features: Features, most_work: int) -> int:
    return _try_neighbours(m, w, features, most_work) if m.at.flips else _search(m, w, features, most_work)


def make_machine(data: Data, w: Walk, rankings: Rankings, features: Features, exact: ExactLP | None) -> Machine:
    width, count = len(data.z), len(w.status)
    allowed, chosen, centre = (make_basis(data, width - 1) for _ in range(3))
    capacity = len(allowed.columns)
    log = Log(
        aligned(_LOG_LENGTH),
        aligned(_LOG_LENGTH, dtype=np.int64),
        aligned(_LOG_LENGTH, len(w.cutoff), dtype=np.int64),
        aligned(_LOG_LENGTH, capacity, dtype=np.int64),
        aligned(_LOG_LENGTH, capacity),
    )
    at = record(
        None,
        logged=int,
        paused=int,
        loaded=int,  # the serial number of the V whose basis `allowed` holds
        overtime=int,  # how far one LP may run past the work that was granted
        unconfirmed=int,  # unless −1: the answer only lacks an exact test of its proof, and ranked this many features
        flips=int,
        tried=int,
    )
    return Machine(
        at,
        data,
        rankings,
        make_residues(exact, data, capacity),
        make_scratch(data, capacity),
        allowed,
        aligned(len(rankings.serials), len(allowed.block)),
        chosen,
        centre,
        aligned(width, dtype=np.int64),
        aligned(count, dtype=np.int64),
        np.flatnonzero(features.is_forced).copy(),
        aligned(count, dtype=np.int64),
        log,
        aligned(proof_length(data.rows, width - 1), dtype=np.uint8),
        aligned(count, dtype=np.int64),
        aligned(count + 1, dtype=np.int64),
        aligned(count + 1),
    )


def example_arguments() -> tuple[Any, ...]:
    data = Dataset(np.eye(4)[:, :2], np.array([1.0, -1, 1, -1]), ("a", "b"), ("a", "b"), (0, 1))
    problem = make_problem(data, make_settings())
    w, features = walk.make_walk(2, 3, 1, NODE_FIELDS, 0), walk.make_features(problem, np.arange(2))
    machine = make_machine(make_data(make_design(problem)), w, policy.make_rankings(2, 2), features, None)
    return machine, w, features, 0


SOURCE = KernelSource(
    run,
    example_arguments,
    (
        "engines/tree/hinge/kernel/*.py",
        "engines/tree/monotone/policy.py",
        "restricted/design.py",
        "restricted/safe_bound.py",
    ),
)
