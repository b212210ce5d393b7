"""A study's summary, for the terminal and as one HTML page."""

import json
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pyomo_mosvm.errors import plural
from pyomo_mosvm.report.templates import image_address, render
from pyomo_mosvm.report.terminal import new_table, plain, print_table

Row = dict[str, Any]
_MOST_LINES = 5


class Section(NamedTuple):
    """Configurations that were asked for the same fronts."""

    name: str
    cases: int
    common_cases: int
    rows: list[Row]


class Profile(NamedTuple):
    file_name: str
    solved: str
    """What counts as solved in it."""
    png: bytes


class StudyReport(NamedTuple):
    title: str
    rules: str
    caveats: list[str]
    sections: list[Section]
    runs: list[Row]
    definition: dict[str, Any]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def _count(value: float) -> str:
    return f"{value:,.0f}"


_Columns = dict[str, tuple[str, Callable[[Any], str]]]
_NAMES: _Columns = {"formulation": ("formulation", str), "solver": ("solver", str)}
_FAULTS = ("within_bound", "flagged", "unproven", "failed", "not_run")
_SUMMARY: _Columns = {
    **_NAMES,
    **{name: (name.replace("_", " "), str) for name in ("proven", *_FAULTS, "wins")},
    "mean_seconds": ("seconds", _figure),
    "times_best": ("× best", _figure),
    "mean_seconds_within_bound": ("seconds within bound", _figure),
    "mean_gap": ("gap", "{:.1%}".format),
    "mean_nodes": ("nodes", _count),
    "mean_root_gap": ("root gap", "{:.1%}".format),
    "peak_memory_mb": ("peak MB", _count),
}
_RUNS: _Columns = {
    "instance": ("instance", str),
    **_NAMES,
    "seed": ("seed", str),
    "status": ("status", str),
    "seconds": ("seconds", _figure),
    "nodes": ("nodes", _count),
    "gap": ("gap", "{:.1%}".format),
    "root_gap": ("root gap", "{:.1%}".format),
    "peak_memory_mb": ("peak MB", _count),
}


def _cells(rows: Sequence[Row], columns: _Columns) -> tuple[list[tuple[str, bool]], list[list[str]]]:
    """Headings, each with whether it is over text; and the cells. Columns that say nothing are left out."""
    idle = {name for name in columns if all(row[name] is None or (name in _FAULTS and not row[name]) for row in rows)}
    idle |= {"mean_seconds_within_bound"} if "within_bound" in idle else set()
    idle |= {"mean_gap"} if "unproven" in idle else set()
    shown = {name: column for name, column in columns.items() if name not in idle}
    headings = [(heading, name in ("instance", "status", *_NAMES)) for name, (heading, _) in shown.items()]
    return headings, [["" if row[name] is None else shown[name][1](row[name]) for name in shown] for row in rows]


def _name(run: Row, *parts: str) -> str:
    return ", ".join(f"seed {run[part]}" if part == "seed" else run[part] for part in parts if run[part] is not None)


def _flags(runs: Sequence[Row]) -> list[tuple[str, str]]:
    return [(_name(run, "instance", "formulation", "solver", "seed"), run["flag"]) for run in runs if run["flag"]]


def _failures(runs: Sequence[Row]) -> list[str]:
    """A line for each configuration and cause."""
    failed = (run for run in runs if run["seconds"] is None and run["status"] != "pending")
    causes = Counter((_name(run, "formulation", "solver"), run["status"], run["message"]) for run in failed)
    return [f"{name}: {plural(n, 'run')} {status}. {message}" for (name, status, message), n in causes.items()]


def _verdict(runs: Sequence[Row]) -> str:
    checked, flagged = sum(run["seconds"] is not None for run in runs), len(_flags(runs))
    if not checked:
        return "No run has a front to cross-check."
    found = f"{flagged:,} flagged, for a bound that a classifier beats" if flagged else "no classifier beats any bound"
    return f"Cross-check of {plural(checked, 'run')} with a front: {found}."


def _seconds_by_instance(runs: Sequence[Row], section: Section) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """For each configuration and instance, what each seed came to."""
    cells: dict[tuple[str, str | None, str], list[str]] = {}
    for run in runs:
        times = {"optimal": "{}", "optimal_within_bound": "({})"}.get(run["status"])
        word = times.format(_figure(run["seconds"])) if times else run["stopped"] or run["status"]
        word = "flagged" if run["flag"] else word.replace("_", " ")
        cells.setdefault((run["formulation"], run["solver"], run["instance"]), []).append(word)
    instances = list(dict.fromkeys(run["instance"] for run in runs))
    return instances, [
        (_name(row, *_NAMES), [_joined(cells[row["formulation"], row["solver"], name]) for name in instances])
        for row in section.rows
    ]


def _joined(words: list[str]) -> str:
    return words[0] if len(set(words)) == 1 else " · ".join(words)


def print_study(report: StudyReport) -> None:
    print(plain(f"{report.title}: {plural(len(report.runs), 'run')}."), end="\n\n")
    for section in report.sections:
        if section.cases:
            print(plain(f"Model {section.name}: {plural(section.cases, 'case')} (instance and seed)"))
            _print_cells(section.rows, _SUMMARY)
    print(textwrap.fill(report.rules, 110), end="\n\n")
    _print_some(_failures(report.runs))
    print(_verdict(report.runs))
    _print_some([f"{name}: {flag}" for name, flag in _flags(report.runs)])
    for caveat in report.caveats:
        print(plain(caveat))


def print_plan(runs: Sequence[Row]) -> None:
    _print_cells(runs, {name: _RUNS[name] for name in ("instance", *_NAMES, "seed", "status")})


def _print_cells(rows: Sequence[Row], columns: _Columns) -> None:
    table, (headings, cells) = new_table(), _cells(rows, columns)
    for heading, is_text in headings:
        table.add_column(heading, justify="left" if is_text else "right")
    for row in cells:
        table.add_row(*map(plain, row))
    print_table(table, wrap=False)


def _print_some(lines: list[str]) -> None:
    for line in lines[:_MOST_LINES]:
        print(plain(line))
    if len(lines) > _MOST_LINES:
        print(f"… and {len(lines) - _MOST_LINES:,} more, which the table of runs has.")
    if lines:
        print()


def study_page(report: StudyReport, profiles: list[list[Profile]]) -> str:
    """`profiles` has those of each section."""
    made = [run for run in report.runs if run["host"] is not None]
    machines = ("{cpu}, {cores} cores, {memory_gb:g} GB, {system}".format(**run) for run in made)
    versions = (
        f"{run['backend'] if column == 'solver_version' else column.removesuffix('_version')} {version}"
        for run in made
        for column, version in run.items()
        if column.endswith("_version") and version
    )
    return render(
        "study.html",
        report=report,
        sections=[
            (section, _cells(section.rows, _SUMMARY), _seconds_by_instance(report.runs, section), own)
            for section, own in zip(report.sections, profiles, strict=True)
        ],
        verdict=_verdict(report.runs),
        flags=_flags(report.runs),
        failures=_failures(report.runs),
        runs=_cells([run | {"status": run["status"] + ", flagged" * bool(run["flag"])} for run in report.runs], _RUNS),
        machines=Counter(machines),
        versions=sorted(set(versions)),
        options=lambda table: ", ".join(
            f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in table.items() if v != {}
        ),
        image_address=image_address,
        plural=plural,
    )
