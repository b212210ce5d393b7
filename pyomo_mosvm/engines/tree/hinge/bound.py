"""The monotone bound for the hinge without a ridge: each fit is an LP, which a compiled kernel bounds or solves."""

import copy
from typing import TYPE_CHECKING

import numpy as np

from pyomo_mosvm.data.dataset import Floats, Indices
from pyomo_mosvm.engines.tree.compiled.source import Kernel, KernelSource
from pyomo_mosvm.engines.tree.hinge.fallback import Fallback
from pyomo_mosvm.engines.tree.monotone.bound import MonotoneBound
from pyomo_mosvm.engines.tree.monotone.policy import PAUSING
from pyomo_mosvm.engines.tree.node_bound import SLICE
from pyomo_mosvm.problem.loss import HINGE
from pyomo_mosvm.problem.statement import Statement
from pyomo_mosvm.proof.format import pack, proof_length, unpack
from pyomo_mosvm.restricted.fit import Optimum, RestrictedFit
from pyomo_mosvm.runtime.budget import Budget

if TYPE_CHECKING:
    from pyomo_mosvm.engines.tree.hinge.kernel.machine import Machine

_CONFIRMATION_WORK = 200_000
_SAVED_DOUBLES = 4_000_000
"""How much memory the saved bases may take, beyond the size of the data."""


class HingeBound(MonotoneBound):
    options = MonotoneBound.options | {"certify"}
    machine: "Machine | None" = None

    @staticmethod
    def takes(statement: Statement) -> bool:
        return MonotoneBound.takes(statement) and statement.loss == HINGE and not statement.penalty.l2

    def __init__(self, fit: RestrictedFit, budget: Budget, certify: bool) -> None:
        rows, width = fit.design.z.shape
        self.levels = max(3, (_SAVED_DOUBLES + rows * width) // (3 * rows + 2 * (min(rows, width) + 16) ** 2))
        self.longest_record = proof_length(rows, width - 1)
        self.fallback = Fallback(fit, budget, certify)
        super().__init__(fit, budget, certify)

    def allocate(self) -> None:
        super().allocate()
        self.fallback = copy.copy(self.fallback)
        self.fallback.budget = self.budget
        if self.kernel is not None:
            self.use_kernel(self.kernel)

    def kernel_source(self) -> KernelSource:
        from pyomo_mosvm.engines.tree.hinge.kernel.driver import SOURCE

        return SOURCE

    def use_kernel(self, kernel: Kernel) -> None:
        from pyomo_mosvm.engines.tree.hinge.kernel.machine import make_machine
        from pyomo_mosvm.engines.tree.hinge.kernel.state import make_data

        data = make_data(self.fit.design) if self.machine is None else self.machine.data
        self.machine = make_machine(data, self.walk, self.rankings, self.features, self.fallback.checker)
        self.kernel, self.machine.at.overtime = kernel, SLICE

    def begin_task(self) -> None:
        if self.machine is not None:
            self.machine.at.paused = 0

    def advance(self, work: int) -> int:
        if self.kernel is None or self.machine is None:
            return super().advance(work)
        self.machine.scratch.at.work = 0
        need: int = self.kernel(self.machine, self.walk, self.features, work)
        self.work += int(self.machine.scratch.at.work)
        self._keep_logged(self.machine)
        return need

    def _keep_logged(self, machine: "Machine") -> None:
        log = machine.log
        for entry in range(machine.at.logged):
            beta, used = np.zeros(len(machine.columns)), log.columns[entry] >= 0
            beta[log.columns[entry, used]] = log.weights[entry, used]
            fitted = log.members[entry, : log.sizes[entry]].tolist()
            self.keep(*self.fit.design.unscale(beta), float(log.errors[entry]), fitted)
        machine.at.logged = 0

    def answer(self, need: int, columns: Indices) -> None:
        """Meet a need that the kernel could not. Often its answer only lacks an exact test."""
        if (machine := self.machine) is not None and machine.at.unconfirmed >= 0:
            self.work += _CONFIRMATION_WORK
            proof, bound = machine.proof.tobytes(), machine.scratch.at.bound
            if self.fallback.confirms(unpack(proof, *self.problem.data.X.shape), columns, bound):
                return self.accept(need, bound, int(machine.at.unconfirmed), proof)
        super().answer(need, columns)

    def decide(self, columns: Indices) -> tuple[Optimum, bytes]:
        optimum, proof = self.fallback.decide(columns)
        return optimum, b"" if proof is None else pack(proof)

    def importance(self, optimum: Optimum) -> Floats:
        return self.fallback.importance(optimum)

    def neighbours(self, support: frozenset[int], flips: list[int]) -> list[float]:
        if (machine := self.machine) is None:
            return super().neighbours(support, flips)
        machine.members[:] = 0
        machine.members[list(support)] = 1
        machine.flips[: len(flips) + 1], machine.errors[:] = [-1, *flips], np.inf
        machine.at.flips, machine.at.tried, machine.at.paused = len(flips) + 1, 0, 0
        while self.advance(SLICE) == PAUSING and not self.budget.spent:
            pass
        machine.at.flips = machine.at.paused = 0
        errors: list[float] = machine.errors[1 : len(flips) + 1].tolist()
        return errors

    def promise(self, support: frozenset[int]) -> Floats:
        if self.machine is None:
            return super().promise(support)
        self.neighbours(support, [])
        b, s = self.machine.centre, self.machine.scratch
        alpha = b.cost * (b.side > 0)
        alpha[b.basic[: b.at.count]] = s.alpha[: b.at.count]
        return self.fit.promise(alpha[len(b.columns) :][: len(self.problem.data.y)])
