"""AUGMECON2 (Mavrotas and Florios 2013) for two objectives, with an augmentation that loses no point.

It solves the limits that it is given. That is the whole front if they are all the values that the second objective can
take, as with a count.

The usual reward of 1e-3 for slack in the limit outweighs small real gains in the first objective. Here the reward over
the whole range is less than the least difference that counts: one step of the first objective's lattice if it has one,
else a quarter of the tolerance. The solver may overlook so small a reward; the next limit then finds the better point.
"""

from collections.abc import Generator, Sequence

from pyomo_mosvm.multiobjective.sweeps.schedule import Request
from pyomo_mosvm.multiobjective.sweeps.subproblems import Pair, Step, Subproblems
from pyomo_mosvm.multiobjective.sweeps.sweep import Sweep, Sweeper
from pyomo_mosvm.runtime.tolerance import RELATIVE

_SLACK = 1e-9


def augmecon2(problems: Subproblems, limits: Sequence[float]) -> Sweep:
    return _Augmecon(problems).sweep(limits)


class _Augmecon(Sweeper):
    def _least_first(self, top: float, seconds: float) -> Generator[Request, Step, Pair | None]:
        """The least f₁, then the least f₂ that keeps it."""
        corner = yield from super()._least_first(top, seconds)
        if corner is None:
            return None
        slack = self.first.step / 2 if self.first else _SLACK * max(1.0, abs(corner[0]))

        def is_needed() -> bool:
            """Another job may show that f₁ is higher at the next value of f₂."""
            if self.second is None or len(self.problems.steps) == 1:
                return True
            below = self.second.floor(corner[1] + self.second.step / 2) - self.second.step
            return not self._improves(corner[0], self._lower(below))

        return (yield Request((0.0, 1.0), (corner[0] + slack, top), seconds, is_needed)).values or corner

    def _can_go_ahead(self) -> bool:
        """Only the reward finds the least of a continuous f₂, and it is sized by the first solve's bound."""
        return self.second is not None or bool(self.problems.steps)

    def _reward(self, limit: float, span: float) -> float:
        if self.first is not None:
            harmless = self.first.step / 2
        else:
            harmless = RELATIVE / 4 * max(0.0, self._lower(limit), -self._upper(limit))
        return harmless / span if span else 0.0
