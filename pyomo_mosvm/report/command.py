"""The command line that repeats a result."""

import csv
import io
import shlex
from collections.abc import Iterable

from pyomo_mosvm.errors import flag
from pyomo_mosvm.results.front import Front
from pyomo_mosvm.settings import OPTIONS
from pyomo_mosvm.settings.option import Form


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
        if not settings._given(name) or (selection and name in ("l1", "l2")):
            continue
        form = OPTIONS[name].form
        if name == "C" and not front._is_fit:
            options.append(("twin_c", value))
        elif form is Form.YES_OR_NO:
            options.append((name if value else f"no_{name}", True))
        elif form in (Form.GROUPS, Form.PAIRS):
            options += [
                (name, f"{key}={_joined(item) if form is Form.GROUPS else item}") for key, item in value.items()
            ]
        elif isinstance(value, dict):
            options.append((name, _joined(f"{key}={item}" for key, item in value.items())))
        elif form is Form.NUMBERS:
            options += [(name, number) for number in value]
        else:
            options.append((name, _joined(value) if isinstance(value, tuple) else value))
    if selection:
        for name in ("l1", "l2"):
            penalties = dict.fromkeys(getattr(score, name) for score in selection.scores)
            options.append((f"{name}_grid", _joined(penalties) if any(penalties) else None))
        options += [("metric", selection.metric), ("folds", selection.folds), ("seed", selection.seed)]
        options.append(("nested", True if selection.nested else None))

    words = ["mosvm", "select" if selection else "fit" if front._is_fit else "front", data.source or "DATA"]
    for name, value in options:
        if value is not None:
            words += [flag(name)] if value is True and name != "positive" else [flag(name), str(value)]
    return shlex.join([*words, "--out", "repeated"])
