"""`mosvm front`."""

import time

import typer

from pyomo_mosvm.budget import Budget
from pyomo_mosvm.cli import options as o


def front(
    data: o.Data,
    label: o.Label = None,
    positive: o.Positive = None,
    sample_weight: o.SampleWeight = None,
    include: o.Include = None,
    exclude: o.Exclude = None,
    group: o.Group = None,
    model: o.Model = None,
    max_features: o.MaxFeatures = None,
    class_weight: o.ClassWeight = None,
    l1: o.L1 = None,
    scale: o.Scale = None,
    engine: o.Engine = None,
    solver: o.Solver = None,
    solver_option: o.SolverOption = None,
    big_m: o.BigM = None,
    time_limit: o.TimeLimit = None,
    jobs: o.Jobs = None,
    out: o.Out = None,
    certify: o.Certify = False,
    resume: o.Resume = False,
    json: o.Json = False,
) -> None:
    """Compute the Pareto front of error against number of features."""
    start = time.monotonic()
    from pyomo_mosvm.api import read_problem, solve_front
    from pyomo_mosvm.engines import choose_engine
    from pyomo_mosvm.files import writable_folder
    from pyomo_mosvm.report.live import LiveProgress
    from pyomo_mosvm.report.terminal import describe_data, print_front
    from pyomo_mosvm.settings import make_settings

    settings = make_settings(
        model=model,
        engine=engine,
        max_features=max_features,
        include=o.names(include),
        exclude=o.names(exclude),
        groups=o.groups(group),
        class_weight=o.class_weight(class_weight),
        l1=l1,
        scale=scale,
        solver=solver,
        solver_options=o.solver_options(solver_option),
        big_m=big_m,
        time_limit=time_limit,
        jobs=jobs,
        certify=certify,
    )
    budget = Budget(settings.time_limit, since=start)
    choose_engine(settings, saved=out is not None, resume=resume)
    problem = read_problem(data, None, settings, label=label, positive=positive, sample_weight=sample_weight)
    if out is not None:
        writable_folder(out)
    live = LiveProgress()
    with budget.catching_interrupts():
        for message in (describe_data(problem), *problem.data.notices):
            live.say(message)
        try:
            result = solve_front(problem, settings, budget, live, out, resume)
        finally:
            live.clear()
        for message in result.warnings:
            live.say(message)
        try:
            if json:
                print(result.to_json(), flush=True)
            else:
                print_front(result)
        finally:
            if out is not None:
                result.save(out)
                live.say(f"Saved front.json, front.csv and front.png in {out}.")
    if budget.interrupted:
        raise typer.Exit(130)
