"""`compute_front` and `fit`: read the data, choose an engine, and return a checked `Front`."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pyomo_mosvm.api.runs import Audience, Out, deliver, running
from pyomo_mosvm.data.costs import read_costs
from pyomo_mosvm.data.loading import load_dataset
from pyomo_mosvm.engines.check import conclude, conclude_alternatives, conclude_segments
from pyomo_mosvm.engines.fit import fit_by_front
from pyomo_mosvm.engines.job import Job, Stopwatch
from pyomo_mosvm.engines.reach import reach_notices
from pyomo_mosvm.engines.registry import check_task, choose_engine
from pyomo_mosvm.problem.complexity import FeatureCosts, FeatureCount
from pyomo_mosvm.problem.problem import Problem, make_problem
from pyomo_mosvm.problem.statement import is_fit, with_defaults
from pyomo_mosvm.restricted.choice import restricted_fit
from pyomo_mosvm.restricted.dependence import describe, describe_assumed
from pyomo_mosvm.results.alternatives import agreement_among
from pyomo_mosvm.results.front import DataRecord, Front, front_class
from pyomo_mosvm.results.point import Point
from pyomo_mosvm.results.status import Status, weakest
from pyomo_mosvm.runtime.blas import one_blas_thread
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.runtime.progress import Observer, Progress, observer_for
from pyomo_mosvm.runtime.versions import versions_with
from pyomo_mosvm.settings import Settings, make_settings
from pyomo_mosvm.settings.docstrings import documenting_options
from pyomo_mosvm.settings.synonyms import with_twin_c
from pyomo_mosvm.solvers.backends import find_backend


@documenting_options("front")
def compute_front(
    X: Any,
    y: Any = None,
    *,
    label: str | None = None,
    positive: Any = None,
    sample_weight: Any = None,
    twin_c: float | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    progress: bool | Callable[[Progress], None] = False,
    **options: Any,
) -> Front:
    """The Pareto front of error against complexity, which by default is the number of features.

    At the time limit or on Ctrl-C it returns what it has found, with true bounds, and `stopped` says so.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix, path or str
        The rows, the path of a file, or a built-in name.
    y : array, optional
        The labels. Without them, they are a column of X.
    label : str, optional
        That column. By default it is one named class, label, target or y, else the last.
    positive : optional
        The positive class; by default the later of the two in sorted order.
    sample_weight : array or str, optional
        One weight for each row, or the name of a column of X.
    twin_c : float, optional
        For `model="twin"`: the cost of the other class near a plane, by default 1.
    out : path, optional
        A folder in which to save the front, checkpoints and any certificate. If a file cannot be written, the front is
        returned with a warning that names it.
    resume : bool
        Go on from the checkpoint in `out`.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then share the tree engine's search.
    progress : bool or callable
        True to print progress on standard error, or a function that is given each `Progress`. With `trace=True`, such
        a function gets the trace's lines too, which are otherwise printed there.
    **options
        Those below.

    Returns
    -------
    Front

    Raises
    ------
    InputError
        If the data or an option cannot be used.

    Examples
    --------
    >>> front = compute_front("wine", max_features=2)
    >>> front.status, front.best().support
    (<Status.OPTIMAL: 'optimal'>, ['color_intensity', 'proline'])
    """
    settings = settings_from(twin_c=twin_c, **options)
    check_task(settings, "front")
    reading = {"label": label, "positive": positive, "sample_weight": sample_weight}
    audience = Audience(observer_for(progress))
    front = run_front(X, y, settings, reading, Budget(settings.time_limit), audience, out, resume, scheduler)
    audience.warn()
    return front


@documenting_options("fit")
def fit(
    X: Any,
    y: Any = None,
    *,
    C: float = 10.0,
    label: str | None = None,
    positive: Any = None,
    sample_weight: Any = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool | Callable[[Progress], None] = False,
    **options: Any,
) -> Point:
    """The classifier with the least C·error + complexity; of several, one with the least ‖w‖₁.

    Parameters
    ----------
    X, y, label, positive, sample_weight, out, progress
        As for `compute_front`.
    C : float
        What the error is multiplied by.
    **options
        Those below.

    Returns
    -------
    Point

    Examples
    --------
    >>> fit("wine", C=0.05).support
    ['color_intensity']
    """
    settings = settings_from(C=C, **options)
    check_task(settings, "fit")
    reading = {"label": label, "positive": positive, "sample_weight": sample_weight}
    audience = Audience(observer_for(progress))
    front = run_front(X, y, settings, reading, Budget(settings.time_limit), audience, out)
    audience.warn()
    return front.points[0]


def run_front(
    X: Any,
    y: Any,
    settings: Settings,
    reading: dict[str, Any],
    budget: Budget,
    audience: Audience,
    out: Out,
    resume: bool = False,
    scheduler: str | None = None,
    select: Callable[[Problem, Settings, Budget, Observer, Path | None], Front] | None = None,
) -> Front:
    """Read, solve, show and save. `select` takes the place of the single solve."""
    # Refuse bad options before a large file is read.
    engine = choose_engine(settings, saved=out is not None, resume=resume, scheduler=scheduler)
    problem = read_problem(X, y, settings, **reading)
    with running(budget, audience, out, resume) as folder:
        audience.introduce(problem)
        writes_search_files = engine.searches and (select is None or settings.certify)
        if folder is not None and writes_search_files and not resume:
            folder.make_room_for_a_search()
        path = None if folder is None else folder.path
        if select is not None:
            front = select(problem, settings, budget, audience.observe, path if settings.certify else None)
        else:
            front = solve_front(problem, settings, budget, audience.observe, path, resume, scheduler)
        deliver(front, audience, folder, front._contents)
    return front


def settings_from(costs: Any = None, **options: Any) -> Settings:
    """`costs` may be the path of a file."""
    costs = read_costs(costs) if isinstance(costs, str | os.PathLike) else costs
    return with_defaults(make_settings(costs=costs, **with_twin_c(**options)))


def read_problem(X: Any, y: Any, settings: Settings, **reading: Any) -> Problem:
    return make_problem(load_dataset(X, y, settings, **reading), settings)


def solve_front(
    problem: Problem,
    settings: Settings,
    budget: Budget,
    observe: Observer,
    out: Path | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    starts: Iterable[Iterable[str]] = (),
) -> Front:
    """The front; or, if the settings ask for a fit, a front that holds only that. `starts` are supports to try."""
    engine = choose_engine(settings, saved=out is not None, resume=resume, scheduler=scheduler)
    C = settings.C if is_fit(settings) else None
    with one_blas_thread():
        stopwatch = Stopwatch()
        lp = restricted_fit(problem)
        dependences = [] if problem.l1 or problem.l2 else describe(lp.dependences, problem.data.columns)
        if not (problem.l1 or problem.l2 or settings.certify):
            dependences += describe_assumed(lp.assumed_dependences, problem.data.columns)
        for message in [*dependences, *reach_notices(problem, settings)]:
            observe(Progress(message, lasting=True))
        places = {name: place for place, name in enumerate(problem.features)}
        supports = tuple(dict.fromkeys(frozenset(places[name] for name in start) for start in starts))
        job = Job(lp, settings, budget, observe, stopwatch, out, resume, scheduler, supports)
        is_by_front = isinstance(problem.complexity, FeatureCount | FeatureCosts)
        found = fit_by_front(engine, job, C) if C and is_by_front else engine.solve(job)
        (points, bounds), segments = conclude(found, C), conclude_segments(found)
        alternatives = conclude_alternatives(found)
    seconds = stopwatch.seconds
    nodes = sum(solver.nodes for solver in job.solvers) + (found.nodes or 0)

    status = weakest(part.status for parts in (bounds, segments, alternatives) for part in parts)
    stopped = budget.reason if budget.interrupted or status is Status.FEASIBLE else None
    notes = [*problem.data.notices, *dependences, *found.warnings]
    if stopped is not None and status is Status.FEASIBLE:
        cause = "Interrupted" if stopped == "interrupted" else f"Stopped at the {stopped.replace('_', ' ')}"
        notes.append(f"{cause}: the points are the best found so far, and the lower bounds are true.")
    if settings.local:
        notes.append("--local proves nothing: better points may exist. Leave it out to solve the MILP.")
    elif status is Status.FEASIBLE and stopped is None and not found.warnings:
        notes.append(
            "Some limits are unproven: their lower bounds stay below the best points' errors. Columns that are nearly "
            "dependent, or huge beside their spread, can cause that; so can a gap allowed by --solver-option, or "
            "the fixed tolerances of glpk."
        )
    return front_class(settings.model)(
        model=settings.model,
        engine=engine.name,
        status=status,
        stopped=stopped,
        features=list(problem.data.input_columns),
        classes=problem.data.classes,
        points=points,
        bounds=bounds,
        segments=segments,
        alternatives=alternatives,
        agreement=agreement_among(alternatives),
        complexity_name=problem.complexity.title,
        gap=found.gap,
        big_m=found.big_m,
        formulation_file=found.formulation and found.formulation.name,
        formulation_digest=found.formulation and found.formulation.digest,
        cut_off=any(bound.cut_off for bound in bounds),
        warnings=list(dict.fromkeys(notes)),
        seconds=seconds,
        nodes=nodes,
        solves=sum(solver.solves for solver in job.solvers) if found.solver else None,
        settings=settings,
        data=data_record(problem),
        versions=versions_with("highspy", "clarabel") | (find_backend(found.solver).versions() if found.solver else {}),
    )


def data_record(problem: Problem) -> DataRecord:
    data = problem.data
    return DataRecord(
        source=data.source,
        digest=data.digest(),
        rows=len(data.y),
        dropped_rows=data.dropped_rows,
        label=data.label,
        one_against_rest=data.one_against_rest,
        weighted=data.sample_weight is not None,
        weight_column=data.weight_column,
        class_weights=problem.class_weights,
        encoding=data.encoding,
        scales=dict(zip(data.columns, problem.scales.tolist(), strict=True)),
    )
