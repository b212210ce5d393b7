"""Which engine solves which model."""

from collections.abc import Callable
from importlib import import_module

from pyomo_mosvm.errors import InputError, unknown
from pyomo_mosvm.job import Job
from pyomo_mosvm.pareto.backends import find_backend
from pyomo_mosvm.polish import Findings
from pyomo_mosvm.settings import Settings, flag

_ENGINES = {"l0": {"tree": "pyomo_mosvm.subsets.engine", "milp": "pyomo_mosvm.milp.l0"}}
"""For each model, the modules that can `solve` it. They are imported on demand, since each takes a while to load."""

_MILP_OPTIONS = ("solver", "solver_options", "big_m")


def choose_engine(settings: Settings, *, saved: bool = True, resume: bool = False) -> str:
    """The engine for these settings, or the reason why they do not go together. `saved` says that there is a RUN."""
    if settings.model not in _ENGINES:
        raise unknown("model", settings.model, _ENGINES)
    needs_milp = [flag(name) for name in _MILP_OPTIONS if getattr(settings, name)]
    if "tree" not in _ENGINES[settings.model]:
        needs_milp.insert(0, f"--model {settings.model}")
    if settings.engine == "milp":
        needs_milp.insert(0, "--engine milp")
    needs_tree = {"--certify": settings.certify, "--resume": resume, "--engine tree": settings.engine == "tree"}
    for option in filter(needs_tree.get, needs_tree):
        if needs_milp:
            raise InputError(
                f"{option} is for the tree engine, and {needs_milp[0]} for the MILP engine. Leave one out."
            )
        if option != "--engine tree" and not saved:
            raise InputError(f"{option} needs a folder. Name one with --out.")
    if not needs_milp:
        return "tree"
    find_backend(settings.solver).checked(settings.solver_options)
    return "milp"


def load_engine(model: str, engine: str) -> Callable[[Job], Findings]:
    solve: Callable[[Job], Findings] = import_module(_ENGINES[model][engine]).solve
    return solve
