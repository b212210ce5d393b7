"""`mosvm export`."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pyomo_mosvm.cli import options as o
from pyomo_mosvm.errors import InputError, flag, unknown

if TYPE_CHECKING:
    from pyomo_mosvm.settings import Settings

_FORMATS = ("dat", "lp", "mps")
_OF_THE_DATA = ("class_weight", "scale", "l2")

Limit = Annotated[list[float] | None, o.option("Problem", "--epsilon", "LIMIT", "The limit on the complexity.")]
Tradeoff = Annotated[
    float | None, o.option("Problem", "-C", "C", "Minimise C·error + complexity. With twin, another name for --twin-c.")
]
File = Annotated[
    Path | None, o.option("Output", "--out-file", "FILE", "A .dat, .lp or .mps file. Default: standard output.")
]
Format = Annotated[str | None, o.option("Output", "--format", "NAME", "dat, lp or mps. Default: by FILE, else dat.")]


def export(
    data: o.Data,
    label: o.Label = None,
    positive: o.Positive = None,
    sample_weight: o.SampleWeight = None,
    epsilon: Limit = None,
    C: Tradeoff = None,
    twin_c: o.TwinC = None,
    out_file: File = None,
    out: o.OutAsFile = None,
    format: Format = None,
    **options: Any,
) -> None:
    """Write the data as .dat, or one subproblem as .lp or .mps."""
    from pyomo_mosvm.api.fronts import read_problem, settings_from
    from pyomo_mosvm.data.builtin import instance_file
    from pyomo_mosvm.engines.job import Job
    from pyomo_mosvm.problem.dat_writer import dat_text
    from pyomo_mosvm.report.live import LiveProgress
    from pyomo_mosvm.report.terminal import describe_data
    from pyomo_mosvm.restricted.choice import restricted_fit
    from pyomo_mosvm.runtime.budget import Budget
    from pyomo_mosvm.runtime.files import replacing, writable_folder
    from pyomo_mosvm.settings.synonyms import either

    out = either("out_file", out_file, "out", out)
    kind, reading = _format(out, format), {"label": label, "positive": positive, "sample_weight": sample_weight}
    settings = settings_from(epsilon=epsilon, C=C, twin_c=twin_c, **options)
    limit, C = _refuse_all_but_data(settings) if kind == "dat" else _aim(settings)
    problem, live = read_problem(data, None, settings, **reading), LiveProgress()
    if out is not None:
        if out.is_dir() or (out.exists() and Path(data).exists() and out.samefile(data)):
            raise InputError(f"{out} is {'a folder' if out.is_dir() else 'DATA itself'}. Give --out-file another file.")
        if out.exists() and not out.is_file():
            raise InputError(f"{out} is a device or a pipe. Leave out --out-file to write to standard output.")
        writable_folder(out.parent)
    for message in (describe_data(problem), *problem.data.notices):
        live.say(message)

    if kind == "dat":
        text = dat_text(problem)
    else:
        from pyomo_mosvm.engines.milp.export import subproblem_text
        from pyomo_mosvm.engines.milp.table import new_run

        job = Job(restricted_fit(problem), settings, Budget(), live)
        with job.budget.catching_interrupts():
            text, notices = subproblem_text(new_run(job), kind, limit, C)
        live.clear()
        if job.budget.interrupted:
            raise KeyboardInterrupt
        for message in notices:
            live.say(message)
    if out is None:
        sys.stdout.write(text)
        return
    with replacing(out.resolve() if out.is_symlink() else out) as file:
        file.write(text.encode())
    live.say(f"Saved {out}.")
    if kind == "dat":
        live.say(f"The model files that read it are in {instance_file('').with_name('models')}.")


def _format(out: Path | None, given: str | None) -> str:
    suffix = out.suffix.lower().removeprefix(".") if out else None
    if given is not None and given not in _FORMATS:
        raise unknown("format", given, _FORMATS)
    if given is None and suffix not in (None, *_FORMATS):
        raise InputError(f"The suffix of {out} names no format. End it in .dat, .lp or .mps, or give --format.")
    if given is not None and suffix in _FORMATS and suffix != given:
        raise InputError(f"--format {given} contradicts the suffix of {out}. Leave it out, or rename the file.")
    return given or suffix or "dat"


def _refuse_all_but_data(settings: "Settings") -> tuple[float, None]:
    from pyomo_mosvm.engines.registry import check_problem
    from pyomo_mosvm.settings import options_with
    from pyomo_mosvm.settings.option import Role

    if settings.error == "squared":  # the ridge's model files read their loss from the data
        check_problem(settings)
        settings = settings.model_copy(update={"error": "hinge"})
    of_a_subproblem = (*options_with(Role.MODEL, Role.PROBLEM, Role.RANGE, Role.METHOD), "groups")
    for name in filter(settings._given, (name for name in of_a_subproblem if name not in _OF_THE_DATA)):
        raise InputError(
            f"A .dat file holds only the data, and {flag(name)} belongs to a subproblem. Leave it out, or write an "
            ".lp or .mps file."
        )
    return math.inf, None


def _aim(settings: "Settings") -> tuple[float, float | None]:
    """The limit on the complexity, or an infinite one and the C of the single objective."""
    from pyomo_mosvm.engines.registry import check_problem
    from pyomo_mosvm.problem.statement import PARAMETERS, is_fit

    statement = check_problem(settings.model_copy(update={"epsilon": ()}))
    if len(settings.epsilon) > 1 or (settings.epsilon and is_fit(settings)):
        raise InputError("A file holds one subproblem. Give one --epsilon, or -C.")
    if is_fit(settings):
        return math.inf, settings.C
    limits = [*settings.epsilon]
    if settings.max_features is not None and settings.costs is None:
        limits.append(settings.max_features)
    if not limits:
        by_size = "max_features" in statement.complexity.options and settings.costs is None
        single = "" if settings.model in PARAMETERS else ", or -C for the single objective"
        raise InputError(
            f"A subproblem needs a limit. Give {'--max-features K' if by_size else '--epsilon=V'}{single}."
        )
    return min(limits), None
