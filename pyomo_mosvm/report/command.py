"""The command line that repeats a result."""

import csv
import io
import shlex
from collections.abc import Iterable

from pyomo_mosvm.results.front import Front
from pyomo_mosvm.settings import flag


def _joined(names: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def repeating_command(front: Front) -> str:
    """DATA, and COLUMN, stand for what was given from Python and has no name."""
    settings, data, selection = front.settings, front.data, front.selection
    options: list[tuple[str, object]] = [("label", data.label), ("positive", front.classes[1])]
    options.append(("sample_weight", (data.weight_column or "COLUMN") if data.weighted else None))
    for name, value in settings:
        if not settings._given(name) or (selection and name == "l1"):
            continue
        if name == "header":
            options.append(("header" if value else "no_header", True))
        elif name in ("groups", "solver_options"):
            options += [(name, f"{key}={_joined(item) if name == 'groups' else item}") for key, item in value.items()]
        elif isinstance(value, dict):
            options.append((name, _joined(f"{key}={item}" for key, item in value.items())))
        elif name == "epsilon":
            options += [(name, limit) for limit in value]
        else:
            options.append((name, _joined(value) if isinstance(value, tuple) else value))
    if selection:
        penalties = dict.fromkeys(score.l1 for score in selection.scores)
        options += [("l1", _joined(penalties) if any(penalties) else None), ("metric", selection.metric)]
        options += [("folds", selection.folds), ("seed", selection.seed)]

    words = ["mosvm", "select" if selection else "fit" if front._is_fit else "front", data.source or "DATA"]
    for name, value in options:
        if value is not None:
            words += [flag(name)] if value is True and name != "positive" else [flag(name), str(value)]
    return shlex.join([*words, "--out", "repeated"])
