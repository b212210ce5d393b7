"""What differs between solvers. Another solver is one more class, and one line in BACKENDS."""

import importlib.util
import re
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from pyomo_mosvm.errors import InputError, SolveError, unknown

_OF_SOLVING = re.compile("MIP start|MIP solver claims|simplex", re.IGNORECASE)
"""HiGHS errors that are not about taking the model. The status of that one solve tells what became of it."""


class Backend:
    name: ClassVar[str]
    interface: ClassVar[str]
    """The name that `pyomo.contrib.solver` knows it by."""
    package: ClassVar[str]
    exact_options: ClassVar[dict[str, Any]]
    """No gap, since one swallows the augmentation; integers tight, since a large M multiplies their slack."""
    warm_options: ClassVar[dict[str, Any]] = {}
    """For callers who supply good starting solutions, which make the solver's own search for them a waste."""

    def checked(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options as the solver wants them. Solvers mention a bad one only in their log, so ask beforehand."""
        return {name: self.check_option(name, value) for name, value in options.items()}

    def check_option(self, name: str, value: Any) -> Any:
        raise NotImplementedError

    def cancel(self, native: Any) -> None:
        """Stop a running solve from another thread, keeping its incumbent and bound."""
        raise NotImplementedError

    def time_already_counted(self, interface: Any) -> float:
        """What a solver that already holds the model will count against the next time limit before it has begun."""
        return 0.0

    def release_threads(self) -> None:
        """Called around every solve."""

    def check_model(self, native: Any, log: str) -> None:
        """Raise SolveError if the solver did not take the model as it was given."""

    def bad_value(self, name: str, value: Any) -> InputError:
        return InputError(
            f"The {self.name} option {name!r} cannot be {value!r}. See the solver's manual for its range."
        )


class Highs(Backend):
    name, interface, package = "highs", "highs", "highspy"
    exact_options: ClassVar = {
        "mip_rel_gap": 0.0,
        "mip_abs_gap": 0.0,
        "mip_feasibility_tolerance": 1e-9,
        "dual_feasibility_tolerance": 1e-9,
    }
    warm_options: ClassVar = {
        "mip_heuristic_run_rins": False,
        "mip_heuristic_run_rens": False,
        "mip_heuristic_run_root_reduced_cost": False,
        "mip_heuristic_run_feasibility_jump": False,
    }

    def check_option(self, name: str, value: Any) -> Any:
        import highspy

        highs = highspy.Highs()
        highs.silent()
        status, default = highs.getOptionValue(name)
        if status != highspy.HighsStatus.kOk:
            raise unknown("highs option", name, (name for name in dir(highspy.HighsOptions) if name[0] != "_"))
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if isinstance(default, int | float) and not isinstance(default, bool) and isinstance(value, str):
            raise self.bad_value(name, value)
        if highs.setOptionValue(name, text) != highspy.HighsStatus.kOk:
            raise self.bad_value(name, value)
        return highs.getOptionValue(name)[1]

    def cancel(self, native: Any) -> None:
        native.cancelSolve()

    def release_threads(self) -> None:
        """HiGHS fails if `threads` differs from its running pool's size, and a process forked with a pool hangs."""
        import highspy

        highspy.Highs.resetThreadScheduler(True)

    def time_already_counted(self, interface: Any) -> float:
        """An LP's limit counts the whole life of the solver object; a MIP's counts one solve."""
        import highspy

        interface.update()
        native = interface._solver_model
        is_mip = any(kind != highspy.HighsVarType.kContinuous for kind in native.getLp().integrality_)
        return 0.0 if is_mip else float(native.getRunTime())

    def check_model(self, native: Any, log: str) -> None:
        """One infinite, NaN or huge coefficient makes HiGHS drop every row, and call what is left optimal."""
        lp = native.getLp()
        errors = [
            line.strip() for line in log.splitlines() if line.startswith("ERROR") and not _OF_SOLVING.search(line)
        ]
        if np.isnan(np.r_[lp.a_matrix_.value_, lp.col_cost_]).any() or (np.abs(lp.col_cost_) >= 1e20).any():
            errors.append("a coefficient is NaN or infinite")
        if errors:
            raise SolveError(f"HiGHS rejected the model: {errors[0]}. Check and scale its coefficients.")


class Scip(Backend):
    name, interface, package = "scip", "scip_direct", "pyscipopt"
    exact_options: ClassVar = {"limits/gap": 0.0, "limits/absgap": 0.0, "numerics/feastol": 1e-8}

    def check_option(self, name: str, value: Any) -> Any:
        import pyscipopt

        scip = pyscipopt.Model()
        scip.hideOutput()
        if name not in scip.getParams():
            raise unknown("scip option", name, scip.getParams())
        try:
            scip.setParam(name, value)
        except Exception:  # PySCIPOpt raises the bare class
            raise self.bad_value(name, value) from None
        return value

    def cancel(self, native: Any) -> None:
        """SCIP holds the interpreter while it solves, and answers Ctrl-C itself."""


class Gurobi(Backend):
    name, interface, package = "gurobi", "gurobi_persistent", "gurobipy"
    exact_options: ClassVar = {"MIPGap": 0.0, "MIPGapAbs": 0.0, "IntFeasTol": 1e-9, "OptimalityTol": 1e-9}

    def check_option(self, name: str, value: Any) -> Any:
        import gurobipy

        known = [name for name in dir(gurobipy.GRB.Param) if name[0] != "_"]
        if name.lower() not in map(str.lower, known):
            raise unknown("gurobi option", name, known)
        with gurobipy.Env(empty=True) as environment:
            environment.setParam("OutputFlag", 0)
            try:
                environment.setParam(name, value)
            except (gurobipy.GurobiError, TypeError, ValueError):
                raise self.bad_value(name, value) from None
        return value

    def cancel(self, native: Any) -> None:
        native.terminate()


BACKENDS: Mapping[str, Backend] = {backend.name: backend for backend in (Highs(), Scip(), Gurobi())}


def find_backend(name: str | None) -> Backend:
    by_interface = {backend.interface: backend for backend in BACKENDS.values()}
    backend = {**by_interface, **BACKENDS}.get((name or "highs").lower())
    if backend is None:
        raise unknown("solver", name, BACKENDS)
    if importlib.util.find_spec(backend.package) is None:
        raise InputError(f"The solver {backend.name} is not installed. Install it with: pip install {backend.package}")
    return backend
