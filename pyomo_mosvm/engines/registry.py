"""The engines, and which of them solves a problem."""

from typing import Literal, Protocol

from pyomo_mosvm.engines.check import Findings
from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.engines.milp.engine import MilpEngine
from pyomo_mosvm.engines.tree.engine import TreeEngine
from pyomo_mosvm.errors import InputError, flag
from pyomo_mosvm.problem.complexity import FeatureCosts, FeatureCount
from pyomo_mosvm.problem.loss import HINGE, ConvexLoss
from pyomo_mosvm.problem.statement import COMPLEXITIES, PARAMETERS, Statement, is_fit, make_statement, spelt
from pyomo_mosvm.settings import OPTIONS, Settings


class Engine(Protocol):
    name: str
    """As `--engine` spells it."""
    title: str
    searches: bool
    """Whether it can resume from a checkpoint, and spread its work over a cluster."""
    fits: bool
    """Whether it also minimises C·error + complexity. For a count of features none has to: the front gives that."""
    prunes_by_objective: bool
    """Whether it leaves out the sizes that cannot win a fit, given the problem's `tradeoff`."""

    def takes(self, statement: Statement) -> bool: ...

    def check(self, settings: Settings) -> None:
        """Refuse options that it cannot follow on this problem, which it takes."""

    def solve(self, job: Job) -> Findings: ...


ENGINES: list[Engine] = [TreeEngine(), MilpEngine()]
"""`auto` chooses the first that takes the problem."""

_CLASHES = {
    ("points", "epsilon"): "both choose the limits",
    ("sos1", "formulation"): "both choose the formulation",
    ("sos1", "big_m"): "SOS1 constraints need no M",
    ("sos1", "costs"): "the front of costs has only the big-M formulation",
    ("alternatives", "costs"): "the alternatives are listed by their number of features",
    ("local", "method"): "a local method has no driver",
    ("local", "big_m"): "a local method assumes no M",
}
_FIT_CLASHES = {
    ("C", name): "a fit is one point, not a front"
    for name in ("points", "epsilon", "method", "certify", "alternatives", "trace", "root_bounds")
}
_OF_A_STATEMENT = ("error", "costs", "l1", "l2")


def check_task(settings: Settings, task: Literal["front", "fit"]) -> None:
    """Refuse settings that would compute something other than what the caller is for."""
    if task == "front" and is_fit(settings):
        raise InputError("A front has no C, except with --model twin, as --twin-c. Leave it out, or use fit.")
    if task == "fit" and settings.C is None:
        raise InputError("A fit needs a C. Give a positive number.")
    if task == "fit" and not is_fit(settings):
        raise InputError(f"--model {settings.model} has no fit, as its C is part of its error. Compute its front.")


def check_problem(settings: Settings) -> Statement:
    """The problem that these settings state, or the reason why they state none that can be solved."""
    statement = make_statement(settings)
    for (one, other), reason in (_CLASHES | _FIT_CLASHES if is_fit(settings) else _CLASHES).items():
        if settings._given(one) and settings._given(other):
            raise InputError(f"{flag(one)} and {flag(other)} do not go together: {reason}. Leave one out.")
    if isinstance(statement.loss, ConvexLoss) and statement.loss != HINGE and not settings.l2:
        raise InputError(f"--error {settings.error} needs a ridge penalty. Give --l2 a number above 0.")
    if settings.budget is not None and settings.costs is None:
        raise InputError(
            "--budget needs --costs to say what each feature costs. To limit their number, use --max-features."
        )
    of_some = FeatureCosts.options.union(*(kind.options for kind in COMPLEXITIES.values()))
    for name in filter(settings._given, sorted(of_some - statement.complexity.options)):
        raise _misfit(settings, name, settings)
    if not _is_solvable(settings):  # put the options back one by one, to find the one that spoils it
        rest = settings.model_copy(update={name: Settings.model_fields[name].default for name in _OF_A_STATEMENT})
        for name in _OF_A_STATEMENT:
            if not _is_solvable(more := rest.model_copy(update={name: getattr(settings, name)})):
                raise _misfit(settings, name, rest)
            rest = more
    for name in PARAMETERS.get(settings.model, ()):
        if not getattr(settings, name):
            raise InputError(
                f"{spelt(settings)} needs {flag(name)} above 0: without it, nothing bounds the weights. "
                "Give a positive number."
            )
    return statement


def _is_solvable(settings: Settings) -> bool:
    return any(engine.takes(make_statement(settings)) for engine in ENGINES)


def _misfit(settings: Settings, name: str, rest: Settings) -> InputError:
    def is_taker(model: str) -> bool:
        alone = Settings.model_validate({"model": model, name: getattr(settings, name)})
        is_known = name in make_statement(alone).complexity.options or name in set(_OF_A_STATEMENT) - {"costs"}
        return is_known and _is_solvable(alone)

    takers = list(filter(is_taker, COMPLEXITIES))
    remedy = "" if settings.model in takers else f"It is for --model {' or '.join(takers)}. "
    option = f"--error {settings.error}" if name == "error" else flag(name)
    return InputError(f"{option} does not apply to {spelt(rest)}. {remedy}Leave it out.")


def choose_engine(
    settings: Settings, *, saved: bool = True, resume: bool = False, scheduler: str | None = None
) -> Engine:
    """The engine for these settings, or the reason why they do not go together. `saved` says that there is a RUN."""
    statement = check_problem(settings)
    of_a_search = ["--resume"] * resume + ["--scheduler"] * (scheduler is not None)
    needs_own_fit = is_fit(settings) and not isinstance(statement.complexity, FeatureCount | FeatureCosts)

    def takes(engine: Engine) -> bool:
        return engine.takes(statement) and (engine.fits or not needs_own_fit)

    reasons: dict[Engine, str] = {}
    for engine in ENGINES:
        asking = [f"--engine {engine.name}"] * (settings.engine == engine.name)
        asking += [flag(name) for name, it in OPTIONS.items() if it.engine == engine.name and settings._given(name)]
        if asking := asking + of_a_search * engine.searches:
            reasons[engine] = asking[0]
    if not any(map(takes, reasons)):
        reasons[next(filter(takes, ENGINES))] = spelt(settings) + " and -C" * needs_own_fit
    engine, *others = reasons
    if others:
        first, second = sorted((engine, others[0]), key=lambda each: each.name == settings.engine)
        clash = f"so it does not go with {reasons[second]}"
        clash = clash if second.name == settings.engine else f"and {reasons[second]} for {second.title}"
        raise InputError(f"{reasons[first]} is for {first.title}, {clash}. Leave one out.")
    if not saved and (settings.certify or resume):
        raise InputError(f"{'--resume' if resume else '--certify'} needs a folder. Name one with --out.")
    engine.check(settings)
    return engine
