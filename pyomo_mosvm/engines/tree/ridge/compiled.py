"""Running the kernel for one thread's node bound."""

from typing import Any

import numpy as np

from pyomo_mosvm.data.dataset import Dataset, Floats
from pyomo_mosvm.engines.tree import walk
from pyomo_mosvm.engines.tree.archives.base import Solution
from pyomo_mosvm.engines.tree.compiled.source import Kernel, KernelSource
from pyomo_mosvm.engines.tree.node_bound import SLICE, NodeBound
from pyomo_mosvm.engines.tree.ridge.fallback import cut_by_fit
from pyomo_mosvm.engines.tree.ridge.kernel import NODE_FIELDS
from pyomo_mosvm.engines.tree.ridge.kernel.driver import BETWEEN_NODES, FINISHED, NEEDS_FIT, SWEPT, run
from pyomo_mosvm.engines.tree.ridge.kernel.state import Data, Machine, make_data, make_machine
from pyomo_mosvm.engines.tree.walk import BY_RANK, BY_SIZE, TAPE_BYTES
from pyomo_mosvm.problem.problem import make_problem
from pyomo_mosvm.restricted.ridge import RidgeFit
from pyomo_mosvm.settings import make_settings


class CompiledRidge:
    """One machine walks the tree. Another fits single supports, so that neither disturbs the other's warm starts."""

    def __init__(self, bound: NodeBound, fit: RidgeFit, kernel: Kernel, data: Data | None) -> None:
        self.bound, self.fit, self.kernel, self.walk = bound, fit, kernel, bound.walk
        self.data = data or make_data(fit, bound.features)
        constant = fit.constant()
        self.walker, self.fitter = (make_machine(self.data, constant.alpha, constant.intercept) for _ in range(2))
        self.fitter.cut.live[: len(self.walk.status)] = np.arange(len(self.walk.status))
        self.centre: frozenset[int] | None = None
        """The support whose fit the next ones start from."""
        self.begin_task()

    def begin_task(self) -> None:
        """List all free features as live. Those that the path's cuts dropped are forgotten, and soon dropped again."""
        w, m = self.walk, self.walker
        path = w.path.view(np.ndarray)[: w.at.depth + 1]
        branched, forced = path["feature"][:-1][::-1], np.flatnonzero(self.bound.features.is_forced)
        order = np.r_[np.setdiff1d(np.arange(len(w.status)), np.r_[branched, forced]), branched, forced]
        m.cut.live[: len(order)], m.cut.positions[order] = order, np.arange(len(order))
        path["live"] = len(order) - len(forced) - np.minimum(np.arange(1, len(path) + 1), w.at.depth)
        path["is_solved"], m.at.target, m.at.swept = 0, -1, 0

    def explore(self, work: int) -> bool:
        w, m, bound = self.walk, self.walker, self.bound
        end = bound.work + work
        while (result := self._run(m, end - bound.work)) not in (FINISHED, BETWEEN_NODES):
            if bound.budget.spent or w.at.written >= TAPE_BYTES:
                break
            if result == SWEPT:
                self._round()
            elif result == NEEDS_FIT:
                cut_by_fit(bound, self.fit, [], m.cut.live[: w.path[w.at.depth].live].tolist())
                is_sweeping, m.at.target = w.at.depth == 0 and m.at.swept == m.at.target, -1
                m.at.swept += is_sweeping
                if not is_sweeping and not bound.budget.spent:
                    return not walk.close(w)
        return result == FINISHED

    def neighbours(self, support: frozenset[int], flips: list[int]) -> list[float]:
        m, flips = self.fitter, flips if support == self.centre else [-1, *flips]
        m.members[: len(support)], m.flips[: len(flips)], m.errors[: len(flips)] = sorted(support), flips, np.inf
        m.at.members, m.at.flips, m.at.tried, m.at.target = len(support), len(flips), 0, -1
        while flips and self._run(m, 0) != FINISHED and not self.bound.budget.spent:
            pass
        errors: list[float] = m.errors[support != self.centre : len(flips)].tolist()
        self.centre = support
        return errors

    def gains(self, support: frozenset[int]) -> Floats:
        """Those of all features, under the multipliers of this support's fit."""
        self.centre = None
        self.neighbours(support, [])
        return np.array(self.fitter.cut.gains[: len(self.walk.status)])

    def _round(self) -> None:
        """Fit the features that have the largest weights in the relaxation that was just solved."""
        working = self.walker.working
        taken, slots = working.at.taken, working.at.slots
        heaviest = taken + np.argsort(-working.sizes[taken:slots], kind="stable")[: self.walker.at.room]
        self.neighbours(frozenset(working.features[np.r_[:taken, heaviest]].tolist()), [])

    def _run(self, m: Machine, work: int) -> int:
        m.at.work, m.at.began, m.at.limit, m.at.overtime = 0, m.at.began - m.at.work, max(0, work), SLICE
        result: int = self.kernel(m, self.walk)
        self.bound.work += int(m.at.work)
        if m.at.logged:
            self._read_log(m)
        return result

    def _read_log(self, m: Machine) -> None:
        """Hand on the latest classifier of each size or set, which is the best, in the data's own units."""
        fit, goal, latest, start = self.fit, self.walk.at.goal, {}, 0
        while start < m.at.logged:
            end = start + 3 + 2 * int(m.log[start + 2])
            members = m.log[end : end + int(m.log[start])].astype(int).tolist()
            key = len(members) if goal == BY_SIZE else frozenset(members)
            latest[key], start = (m.log[start:end], members), end + len(members)
        for entry, members in latest.values():
            pairs = entry[5:].reshape(-1, 2)
            used = pairs[pairs[:, 1] != 0]
            own = used[:, 0].astype(np.int64)
            columns = self.bound.features.columns[own - 1] - 1
            weights = used[:, 1] * self.data.factors[own] / fit.deviations[columns]
            intercept = float(entry[4] - weights @ fit.means[columns])
            idle = tuple(set(members).difference(fit.problem.owners[columns].tolist())) if goal == BY_RANK else ()
            self.bound.found.append(
                Solution(len(members), float(entry[1]), columns.tolist(), weights.tolist(), intercept, idle=idle)
            )
        m.at.logged = 0


def example_arguments() -> tuple[Any, ...]:
    data = Dataset(np.eye(4)[:, :2], np.array([1.0, -1, 1, -1]), ("a", "b"), ("a", "b"), (0, 1))
    fit = RidgeFit(make_problem(data, make_settings(l2=1.0)))
    machine = make_machine(make_data(fit, walk.make_features(fit.problem, np.arange(2))), np.zeros(4), 0.0)
    return machine, walk.make_walk(2, 3, 3, NODE_FIELDS, 0)


SOURCE = KernelSource(run, example_arguments, ("engines/tree/ridge/kernel/*.py",))
