"""The ℓ₀ front with SOS1 constraints in place of a big M."""

import numpy as np

from pyomo_mosvm.errors import listing
from pyomo_mosvm.formulations.sos1 import sos1_model
from pyomo_mosvm.milp.selection_run import SelectionRun
from pyomo_mosvm.milp.weight_bounds import TRUSTED, WeightBounds


class Run(SelectionRun):
    formulation = sos1_model

    def bounds(self, error: float) -> WeightBounds:
        free = np.full(len(self.data.columns), np.inf)
        return WeightBounds(-free, free)

    def doubt(self) -> str | None:
        """No M is assumed, but a solver's tolerances still hide the gains that only huge weights can make."""
        data, problem = self.data, self.problem
        sizes = [
            np.abs(fit.weights * problem.deviations)
            for fit in self.findings.fits
            if len(fit.support) <= problem.largest
        ]
        huge = np.max(sizes, axis=0)[data.columns] > TRUSTED
        crowded = np.array([np.median(np.diff(np.unique(x))) * len(x) < 1 / TRUSTED for x in data.x.T])
        dependent = np.isin(data.columns, [j for near in self.lp.dependences for j in near.columns])
        with np.errstate(divide="ignore"):
            unlimited = self.best(len(problem.forced)).error / data.error_unit / data.penalties > TRUSTED
        if not (suspects := data.columns[(huge | crowded | dependent) & unlimited]).size:
            return None
        return (
            f"its tolerances could hide a huge weight on {listing((problem.data.columns[j] for j in suspects), 4)} "
            "(the classes are barely separable, or columns are nearly dependent or have far outliers); use --l1 or "
            "--engine tree"
        )
