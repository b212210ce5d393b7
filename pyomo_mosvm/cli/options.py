"""Arguments and options, each declared once so that all commands agree, and the parsing of their text."""

import contextlib
import csv
from pathlib import Path
from typing import Annotated, Any

import typer

from pyomo_mosvm.errors import InputError


def option(panel: str, flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


Data = Annotated[str, typer.Argument(metavar="DATA", help="A CSV file, or tp1, tp2, tp3, wine or wdbc.")]
Label = Annotated[
    str | None,
    option("Data", "--label", "COLUMN", "The label column. Default: class, label, target or y, else the last."),
]
Positive = Annotated[
    str | None,
    option("Data", "--positive", "CLASS", "The positive class, against the rest. Default: the later in sorted order."),
]
SampleWeight = Annotated[str | None, option("Data", "--sample-weight", "COLUMN", "A column that weights each row.")]
Include = Annotated[list[str] | None, option("Data", "--include", "A,B", "Forced features. They always count in k.")]
Exclude = Annotated[list[str] | None, option("Data", "--exclude", "A,B", "Columns or groups to leave out.")]
Group = Annotated[
    list[str] | None, option("Data", "--group", "NAME=A,B", "Columns that count as one feature. Repeatable.")
]

Model = Annotated[
    str | None, option("Problem", "--model", "NAME", "The complexity: l0 (default, counts features), l1, l2, svm0, bm.")
]
Error = Annotated[str | None, option("Problem", "--error", "NAME", "hinge (default), or count: misclassified rows.")]
Sigma = Annotated[float | None, option("Problem", "--sigma", "S", "svm0 counts min(1, S·|w|) a weight. Default: 1.")]
Tradeoff = Annotated[float, option("Problem", "-C", "C", "What the error is multiplied by. Default: 10.")]
Points = Annotated[int | None, option("Problem", "--points", "N", "An even grid of N limits on the complexity.")]
Epsilon = Annotated[
    list[float] | None, option("Problem", "--epsilon", "LIMIT", "Solve just this limit on the complexity. Repeatable.")
]
MaxFeatures = Annotated[int | None, option("Problem", "--max-features", "K", "Stop the front at K features.")]
ClassWeight = Annotated[
    str | None, option("Problem", "--class-weight", "WEIGHTS", "'balanced', or CLASS=WEIGHT,CLASS=WEIGHT.")
]
L1 = Annotated[float | None, option("Problem", "--l1", "LAMBDA", "Add LAMBDA times the scaled weights' 1-norm.")]
Scale = Annotated[
    str | None, option("Problem", "--scale", "NAME", "How weights are measured: standard (default) or none.")
]

Engine = Annotated[
    str | None, option("Solving", "--engine", "NAME", "auto (default), tree (subset search) or milp (Pyomo).")
]
Method = Annotated[
    str | None, option("Solving", "--method", "NAME", "augmecon2, epsilon or dichotomic. Default: by the model.")
]
Local = Annotated[bool, option("Solving", "--local", None, "For svm0 and bm: only the local method, without proof.")]
Solver = Annotated[str | None, option("Solving", "--solver", "NAME", "MILP solver: highs (default), scip or gurobi.")]
SolverOption = Annotated[
    list[str] | None, option("Solving", "--solver-option", "NAME=VALUE", "Passed to the MILP solver. Repeatable.")
]
BigM = Annotated[float | None, option("Solving", "--big-m", "M", "Bound the scaled weights by M. Default: derived.")]
TimeLimit = Annotated[
    float | None, option("Solving", "--time-limit", "SECONDS", "Stop then, with what was found and true bounds.")
]
Jobs = Annotated[int | None, option("Solving", "--jobs", "N", "Cores to use. Default: all that are available.")]

Out = Annotated[Path | None, option("Output", "--out", "RUN", "Save front.json, front.csv and front.png in RUN.")]
Certify = Annotated[bool, option("Output", "--certify", None, "Write a certificate into RUN, for `mosvm verify`.")]
Resume = Annotated[bool, option("Output", "--resume", None, "Go on from the checkpoint in RUN.")]
Json = Annotated[bool, option("Output", "--json", None, "Print the result as JSON, and nothing else.")]


def parsed(options: dict[str, Any]) -> dict[str, Any]:
    """A command's options as keywords for `make_settings`."""
    settings = dict(options)
    settings["groups"] = groups(settings.pop("group"))
    settings["solver_options"] = solver_options(settings.pop("solver_option"))
    settings["class_weight"] = class_weight(settings["class_weight"])
    return settings | {name: names(settings[name]) for name in ("include", "exclude")}


def names(lists: list[str] | None) -> list[str]:
    """Comma-separated names. One that holds a comma goes in double quotes, as in a CSV file."""
    rows = csv.reader((text.replace("\n", " ") for text in lists or []), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def groups(texts: list[str] | None) -> dict[str, list[str]]:
    return {name: names([members]) for name, members in _pairs(texts or [], "--group", "NAME=A,B").items()}


def solver_options(texts: list[str] | None) -> dict[str, Any]:
    return {name: _typed(value) for name, value in _pairs(texts or [], "--solver-option", "NAME=VALUE").items()}


def class_weight(text: str | None) -> Any:
    if text is None or "=" not in text:
        return text
    return {name.strip(): weight for name, _, weight in (item.rpartition("=") for item in names([text]))}


def _pairs(texts: list[str], flag: str, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not name or not equals:
            raise InputError(f"{flag} takes {form}, not {text!r}.")
        if name in pairs:
            raise InputError(f"{flag} names {name!r} twice. Give it once.")
        pairs[name] = value
    return pairs


def _typed(text: str) -> Any:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)
