"""How many processes solve a front's limits side by side."""

from functools import partial

from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.multiobjective.sweeps.crew import Crew
from pyomo_mosvm.runtime.journal import open_journal
from pyomo_mosvm.runtime.progress import Progress
from pyomo_mosvm.runtime.workers import available_cores, may_start_processes
from pyomo_mosvm.solvers.backends import find_backend
from pyomo_mosvm.solvers.solver import Solver

_MOST_BY_DEFAULT = 8
"""Each process holds a copy of the model and a search tree, and the hardest limit soon decides the time."""


def new_crew(job: Job, objection: str | None, *, warm: bool, quadratic: bool) -> Crew:
    """`objection` is the run's own reason to stay in one process. The keywords are those of its solver."""
    settings, backend = job.settings, find_backend(job.settings.solver)
    if open_journal() is not None:  # a study times, logs and counts one process, and gives its threads to the solver
        return Crew()
    if objection := objection or _objection(job):
        if settings.jobs not in (None, 1):
            job.observe(Progress(f"The MILP engine uses one job here, because {objection}.", lasting=True))
        return Crew()
    options = backend.checked(settings.solver_options)
    if settings.jobs is None and (backend.uses_all_cores or backend.thread_name in options):
        return Crew()
    jobs = settings.jobs or min(available_cores(), _MOST_BY_DEFAULT)
    if backend.uses_all_cores:
        options = backend.thread_option(1) | options
    new_solver = partial(Solver, backend.name, options, warm=warm, quadratic=quadratic)
    return Crew(new_solver, job.budget, jobs, eager=settings.jobs is not None)


def _objection(job: Job) -> str | None:
    if job.settings.trace:
        return "--trace shows one solve after another"
    if job.settings.local:
        return "--local solves no MILP"
    for name in job.settings.solver_options:
        if "file" in name.lower():
            return f"several would write to the same files, given the solver option {name!r}"
    if not may_start_processes():
        return "it runs in a daemonic process, which cannot start others"
    return None
