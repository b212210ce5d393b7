"""The monotone bound in plain Python, with one restricted fit for each request of its policy."""

from itertools import takewhile

import numpy as np

from pyomo_mosvm.data.dataset import Floats, Indices
from pyomo_mosvm.engines.tree.monotone import policy
from pyomo_mosvm.engines.tree.monotone.policy import FINISHED, NEEDS_ALLOWED, PAUSING
from pyomo_mosvm.engines.tree.node_bound import FIT_WORK, SLICE, NodeBound
from pyomo_mosvm.problem.complexity import FeatureCosts, FeatureCount
from pyomo_mosvm.problem.loss import ConvexLoss
from pyomo_mosvm.problem.statement import Statement
from pyomo_mosvm.restricted.fit import Optimum


class MonotoneBound(NodeBound):
    options = frozenset({"signs", "alternatives"})
    node_fields = policy.NODE_FIELDS
    levels = 256
    """How many of the latest solves of V on the path are remembered."""

    @staticmethod
    def takes(statement: Statement) -> bool:
        loss, _, complexity, planes = statement
        return isinstance(loss, ConvexLoss) and isinstance(complexity, FeatureCount | FeatureCosts) and planes == 1

    def allocate(self) -> None:
        super().allocate()
        count, rows = len(self.features.order), len(self.problem.data.y)
        self.rankings = policy.make_rankings(min(count + 1, self.levels), min(count, rows + 16))

    def explore(self, work: int) -> bool:
        end = self.work + work
        while (need := self.advance(min(SLICE, end - self.work))) not in (FINISHED, PAUSING):
            listed = np.zeros(len(self.features.owners), np.int64)
            count = policy.list_columns(self.walk, self.features, need, listed)
            self.answer(need, np.sort(listed[1:count] - 1))
            if self.work >= end or self.budget.spent:
                break
        return need == FINISHED

    def hints(self) -> list[frozenset[int]]:
        """The root's most important features. Where no single feature helps, a greedy pass would not get to them."""
        r, room = self.rankings, self.problem.largest - len(self.problem.forced)
        ranked = list(takewhile(lambda feature: feature >= 0, r.features[1].tolist())) if r.serials[1] == 1 else []
        return [self.problem.forced.union(ranked[:room])] if room < len(ranked) else []

    def advance(self, work: int) -> int:
        """Walk on until a fit is needed. A kernel makes the fits itself, for this much work."""
        return policy.advance(self.walk, self.rankings, self.features)

    def answer(self, need: int, columns: Indices) -> None:
        self.work += FIT_WORK
        optimum, proof = self.decide(columns)
        fitted = () if need == NEEDS_ALLOWED else self.walk.chosen[: self.walk.at.count].tolist()
        self.keep(optimum.weights, optimum.intercept, optimum.error, fitted)
        if self.budget.spent:
            return  # the fit may have been cut short, so the node stays open
        ranked = 0
        if need == NEEDS_ALLOWED:
            importance = self.importance(optimum)
            for feature in np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)].tolist():
                ranked = policy.rank(self.walk, self.rankings, feature, importance[feature], ranked)
        self.accept(need, optimum.lower, ranked, proof)

    def accept(self, need: int, bound: float, ranked: int, proof: bytes) -> None:
        w = self.walk
        if policy.accept(w, self.rankings, need, bound, ranked):
            w.tape[w.at.written : w.at.written + len(proof)] = np.frombuffer(proof, np.uint8)
            w.at.written += len(proof)

    def decide(self, columns: Indices) -> tuple[Optimum, bytes]:
        """The fit on these columns, and the certificate's proof of its bound."""
        return self.fit.solve(columns, self.budget), b""

    def importance(self, optimum: Optimum) -> Floats:
        """By feature: a guess at how much the error would rise without it."""
        return np.bincount(self.problem.owners, (optimum.weights * self.problem.deviations) ** 2).astype(float)
