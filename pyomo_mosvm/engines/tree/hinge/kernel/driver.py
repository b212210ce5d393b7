"""The kernel at work: answering the walk's requests, and trying the neighbours of a support."""

from typing import Any

import numpy as np

from pyomo_mosvm.data.dataset import Dataset
from pyomo_mosvm.engines.tree import walk
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart, share_with_kernels
from pyomo_mosvm.engines.tree.compiled.source import KernelSource
from pyomo_mosvm.engines.tree.hinge.kernel.basis import copy_block, used_length
from pyomo_mosvm.engines.tree.hinge.kernel.by_simplex import offer, solve
from pyomo_mosvm.engines.tree.hinge.kernel.by_smoothing import adopt, bound_smoothly, estimate_neighbour
from pyomo_mosvm.engines.tree.hinge.kernel.importance import find_importance
from pyomo_mosvm.engines.tree.hinge.kernel.machine import LOG_LENGTH, Machine, make_machine
from pyomo_mosvm.engines.tree.hinge.kernel.simplex import DOUBTFUL, PAUSED, SOLVED, aim, optimise
from pyomo_mosvm.engines.tree.hinge.kernel.state import make_data
from pyomo_mosvm.engines.tree.monotone import policy
from pyomo_mosvm.engines.tree.monotone.policy import (
    FINISHED,
    NEEDS_ALLOWED,
    NEEDS_CHOSEN,
    NODE_FIELDS,
    PAUSING,
    add_columns,
    advance,
    list_columns,
)
from pyomo_mosvm.engines.tree.walk import Features, Walk
from pyomo_mosvm.problem.problem import make_problem
from pyomo_mosvm.restricted.design import make_design
from pyomo_mosvm.settings import make_settings

share_with_kernels(walk.FOR_KERNELS)
share_with_kernels(policy.FOR_KERNELS)


@compiled
def _answer(m: Machine, w: Walk, features: Features, need: int, most_work: int) -> int:
    """A certificate needs the simplex's basis. The root needs its exact bound, which an unfinished search reports."""
    keep_apart()
    before, count = m.scratch.at.work, list_columns(w, features, need, m.columns)
    if w.at.depth and not len(w.tape) and m.at.paused != need and bound_smoothly(m, w, features, need, count):
        outcome, m.at.paused = SOLVED, 0
    else:
        outcome = solve(m, w, features, need, count, most_work)
    work, means = m.scratch.at.work - before, m.rankings.at
    if need == NEEDS_ALLOWED and w.at.depth:  # the root has no warm start, so its work says nothing of the others
        means.allowed_work += (work - means.allowed_work) / 16
    elif need == NEEDS_CHOSEN:
        means.chosen_work += (work - means.chosen_work) / 16
    return outcome


@compiled
def _search(m: Machine, w: Walk, features: Features, most_work: int) -> int:
    """Walk until the work is used up. A need is returned only if the kernel cannot meet it beyond doubt."""
    keep_apart()
    m.at.unconfirmed = -1
    while m.scratch.at.work < most_work and m.at.logged < LOG_LENGTH:
        need = advance(w, m.rankings, features)
        if need != NEEDS_ALLOWED and need != NEEDS_CHOSEN:
            return need
        outcome = _answer(m, w, features, need, most_work + m.at.overtime)
        if outcome != SOLVED:
            return need if outcome == DOUBTFUL else PAUSING
    return PAUSING


@compiled
def _try_neighbours(m: Machine, w: Walk, features: Features, most_work: int) -> int:
    """The error of the support `m.members` with each of `m.flips` flipped in turn. The first flip is −1: none.

    It is exact wherever it seems to make an incumbent.
    """
    keep_apart()
    s = m.scratch
    while m.at.tried < m.at.flips:
        if m.at.logged == LOG_LENGTH:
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
                m.errors[m.at.tried] = estimate_neighbour(m, w, count, size)
                if m.errors[m.at.tried] >= 0:
                    m.at.tried += 1
                    continue
                copy_block(m.centre.block, b.block, used_length(m.centre))
            aim(m.data, b, s, m.columns, count)
        outcome = optimise(m.data, b, s, m.columns, count, most_work)
        m.at.paused = outcome == PAUSED
        if outcome == PAUSED:
            return PAUSING
        if outcome == SOLVED:
            offer(m, b, w, features, size)
            if flip < 0 and m.at.flips > 1:
                find_importance(m.data, b, s)
                adopt(m, b, m.centre_guess)
        m.errors[m.at.tried] = s.at.bound if outcome == SOLVED else np.inf
        m.at.tried += 1
    return FINISHED


@compiled
def run(m: Machine, w: Walk, features: Features, most_work: int) -> int:
    return _try_neighbours(m, w, features, most_work) if m.at.flips else _search(m, w, features, most_work)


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
        "engines/tree/hinge/kernel/**/*.py",
        "engines/tree/monotone/policy.py",
        "restricted/design.py",
        "restricted/safe_bound.py",
    ),
)
