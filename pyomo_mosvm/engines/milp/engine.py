"""The engine that states a problem in Pyomo and hands it to a solver. Pyomo is loaded only once it is consulted."""

from pyomo_mosvm.engines.check import Findings
from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.errors import Unsupported
from pyomo_mosvm.problem.statement import Statement, is_fit
from pyomo_mosvm.runtime.progress import Progress
from pyomo_mosvm.settings import Settings
from pyomo_mosvm.solvers.backends import find_backend, require


class MilpEngine:
    name, title = "milp", "the MILP engine"
    searches, fits, prunes_by_objective = False, True, False

    def takes(self, statement: Statement) -> bool:
        from pyomo_mosvm.engines.milp.table import FORMULATIONS

        return any(formulation.run.takes(statement) for formulation in FORMULATIONS.values())

    def check(self, settings: Settings) -> None:
        from pyomo_mosvm.engines.milp.table import described, find_formulation

        backend = find_backend(settings.solver)
        needs = find_formulation(settings, backend.capabilities).needs
        require(backend, "LP" if settings.local else needs, described(settings) + " with --sos1" * settings.sos1)
        backend.checked(settings.solver_options)

    def solve(self, job: Job) -> Findings:
        from pyomo_mosvm.engines.milp.table import find_formulation

        capabilities = find_backend(job.settings.solver).capabilities
        try:
            return self._solve(job, capabilities)
        except Unsupported:  # a free licence may take a much larger linear model than a quadratic one
            linear = capabilities - {"MIQP"}
            if find_formulation(job.settings, linear).needs == find_formulation(job.settings, capabilities).needs:
                raise
        job.observe(Progress("The solver cannot take the quadratic formulation, so it gets a MILP.", lasting=True))
        return self._solve(job, linear)

    def _solve(self, job: Job, capabilities: frozenset[str]) -> Findings:
        from pyomo_mosvm.engines.milp.table import new_run

        run = new_run(job, capabilities)
        if job.settings.C is not None and is_fit(job.settings):
            run.fit(job.settings.C)
        else:
            run.tracer.heading(f"Trace. f₁: the error. f₂: {job.lp.problem.complexity.title}.")
            with run.with_jobs():
                run.front()
            run.tracer.heading(f"Solves: {run.tracer.solves}. Only the final check of their solutions gives a status.")
        return run.findings
