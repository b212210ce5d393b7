"""Good supports of every size, by a beam search that adds and drops one feature at a time.

Adding and then dropping is a swap, so the beam also finds what no stepwise method does.
"""

from bisect import insort
from collections.abc import Iterator
from dataclasses import replace
from heapq import heappop, heappush

import numpy as np

from pyomo_mosvm.engines.tree.archives.base import Solution
from pyomo_mosvm.engines.tree.node_bound import NodeBound
from pyomo_mosvm.engines.tree.tasks import Tree
from pyomo_mosvm.engines.tree.walk import GAP, closes, to_beat
from pyomo_mosvm.problem.problem import Problem
from pyomo_mosvm.restricted.choice import restricted_fit

WIDEST = 64
_OVERSHOOT = 2
_MOST_ROWS = 20_000


def _sampled(problem: Problem) -> Problem:
    """Up to half of the sample from each class, weighted to stand for all of it."""
    data, rng = problem.data, np.random.default_rng(0)
    weights = np.ones(len(data.y)) if data.sample_weight is None else data.sample_weight
    classes = [np.flatnonzero((data.y == sign) & (weights > 0)) for sign in (-1, 1)]
    parts = [rng.permutation(rows)[: _MOST_ROWS // 2] for rows in classes]
    scaled = np.concatenate([weights[part] * len(rows) / len(part) for rows, part in zip(classes, parts, strict=True)])
    rows = np.concatenate(parts)
    return replace(problem, data=replace(data, X=data.X[rows], y=data.y[rows], sample_weight=scaled))


class Beam:
    """With very many rows it works on a sample of them, and its best solutions are evaluated on all."""

    def __init__(self, bound: NodeBound) -> None:
        self.on_all_rows, self.bound, self.problem = bound, bound, bound.problem
        if len(self.problem.data.y) > _MOST_ROWS and bound.sizes_to_improve(None):
            self.bound = type(bound)(restricted_fit(_sampled(self.problem)), bound.budget, certify=False)
            self.bound.walk.cutoff[:] = np.inf
        self.largest = self.problem.largest + _OVERSHOOT
        """The largest supports whose neighbours are worth trying."""
        self.width, self.work, self.sizes = 1, 0, bound.sizes_to_improve(None)
        self.beams: dict[int, list[tuple[float, tuple[int, ...]]]] = {}
        self.seen: set[tuple[int, ...]] = set()
        self.expanded: set[tuple[int, ...]] = set()
        self.by_cost: list[tuple[int, float, tuple[int, ...]]] = []
        """For a front of costs: a heap of its incumbents. They are seldom among the best of their size."""
        self.add(self.problem.forced, np.inf)

    def start_again(self) -> None:
        """From the best supports so far. With a kernel, far more of their neighbours can be tried."""
        if self.expanded:
            self.width, self.work, self.expanded = 1, 0, set()

    def follow(self, tree: Tree) -> None:
        """Keep to the sizes that help the tree that is being searched."""
        if tree.work and (sizes := self.bound.sizes_to_improve(tree)) != self.sizes:
            self.sizes, self.width = sizes, min(self.width, 2)

    def add_incumbent(self, solution: Solution) -> None:
        support = self.problem.forced.union(self.problem.owners[solution.columns].tolist())
        self.add(support, solution.error)
        if (costs := self.problem.feature_costs) is not None:
            heappush(self.by_cost, (costs.total(support), solution.error, tuple(sorted(support))))
        if solution.error <= GAP:
            self.largest = min(self.largest, solution.size)

    def add(self, support: frozenset[int], error: float) -> None:
        key, beam = tuple(sorted(support)), self.beams.setdefault(len(support), [])
        if key not in self.seen and (len(beam) < WIDEST or error < beam[-1][0]):
            self.seen.add(key)
            insort(beam, (error, key))
            del beam[WIDEST:]

    def run(self, work: int, widest: int = WIDEST) -> int:
        """Go on for about this much work, doubling the beam's width whenever it is used up. Returns the work done."""
        before = self.work
        while self.work - before < work and self.width <= widest and not self.bound.budget.spent:
            if not self.step():
                self.width *= 2
        if self.bound is not self.on_all_rows:
            for solution in self.bound.take_solutions():
                weights = solution.all_weights(len(self.problem.data.columns))
                self.on_all_rows.keep(
                    weights, solution.intercept, self.on_all_rows.fit.error(weights, solution.intercept)
                )
        return self.work - before

    def step(self) -> bool:
        """Try the neighbours of the smallest promising support. False if the beam at this width is used up."""
        key = next((key for key in self._promising() if key not in self.expanded), None)
        if key is not None:
            self.expanded.add(key)
            self._expand(frozenset(key))
        return key is not None

    def _promising(self) -> Iterator[tuple[int, ...]]:
        while self.by_cost and self.width > 1:
            _, error, key = heappop(self.by_cost)
            if closes(to_beat(self.on_all_rows.walk, np.array(key, dtype=np.int64), len(key)), error):
                yield key  # no other incumbent has beaten it since
        for size in sorted(self.beams):
            if size <= self.largest and size in self.sizes:
                yield from (key for _, key in self.beams[size][: self.width])

    def _expand(self, support: frozenset[int]) -> None:
        before, bound = self.bound.work, self.bound
        flips = [f for f in bound.flips(support, self.width) if tuple(sorted(support ^ {f})) not in self.seen]
        for feature, error in zip(flips, bound.neighbours(support, flips), strict=True):
            self.add(support ^ {feature}, error)
            if error <= GAP and bound is self.on_all_rows:
                self.largest = min(self.largest, len(support ^ {feature}))
        self.work += bound.work - before + 3_000 * len(flips) + 50_000
