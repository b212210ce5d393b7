"""Reading Pyomo's .dat: the parameters x[sample, column], y[sample] and cost[sample], as the model files take them.

Such a file has no room for most names, nor for categories. `mosvm export` keeps those in comments, its legend.
"""

import io
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from pyomo_mosvm.data.dataset import Label
from pyomo_mosvm.data.encoding import Column, Kind
from pyomo_mosvm.data.formats.grid import Layout
from pyomo_mosvm.data.formats.structured import parsing
from pyomo_mosvm.data.table import Table, check_size, table_from
from pyomo_mosvm.errors import InputError

COLUMN_NOTE, LABEL_NOTE = "# mosvm column: ", "# mosvm label: "
_TOKENS = re.compile(r"""#.*|/\*[\s\S]*?\*/|"[^"]*"|'[^']*'|;|[^#/"';]+|.""")


class ColumnNote(BaseModel):
    columns: list[str]
    """Members of COLUMNS: one; or, for categories, one for each level but the first."""
    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()


class LabelNote(BaseModel):
    name: str = "class"
    classes: tuple[Label, Label] = ("-1", "1")
    """Those of y = −1 and y = 1."""


def read_dat(text: str, layout: Layout) -> Table:
    x, y, cost = _parameters(text, layout)
    notes, labelled = _notes(text, COLUMN_NOTE, ColumnNote, layout), _notes(text, LABEL_NOTE, LabelNote, layout)
    first = {note.columns[0]: note for note in notes if note.columns}
    others = {column for note in notes for column in note.columns[1:]}
    notes = [first.get(name) or ColumnNote(columns=[name], name=name) for name in x.columns if name not in others]
    cells = pd.concat([_restored(note, x, layout).rename(note.name) for note in notes], axis=1)
    declared = {n.name: Column(name=n.name, kind=n.kind, levels=n.levels) for n in notes if n.kind != "number"}

    label = labelled[0] if labelled else LabelNote()
    classes = dict(zip((-1, 1), label.classes, strict=True))
    weights = None if cost is None else _unused("cost", cells)
    if weights is not None:
        cells = cells.assign(**{weights: cost})
    name = _unused(label.name, cells)
    cells = cells.assign(**{name: pd.Series([classes.get(sign, str(sign)) for sign in y], dtype=object)})
    return replace(
        table_from(cells),
        positive=str(label.classes[1]) if labelled else None,
        label=name,
        weights=weights,
        declared=declared,
        notices=() if weights is None else ("The parameter cost weights the rows.",),
    )


def _parameters(text: str, layout: Layout) -> tuple[pd.DataFrame, list[Any], list[Any] | None]:
    import pyomo.environ as pyo
    from pyomo.common.log import LoggingIntercept

    statements = _statements(text)
    if "x" not in statements:
        raise InputError(f"{layout.path} has no parameter x. It needs x[sample, column] and y[sample].")
    schema = pyo.AbstractModel()
    schema.SAMPLES, schema.COLUMNS = pyo.Set(), pyo.Set()
    schema.x = pyo.Param(schema.SAMPLES, schema.COLUMNS)
    schema.y, schema.cost = pyo.Param(schema.SAMPLES), pyo.Param(schema.SAMPLES)
    with (
        parsing(layout, "a Pyomo data file"),
        tempfile.TemporaryDirectory() as folder,
        LoggingIntercept(io.StringIO()),
    ):
        (copy := Path(folder) / "data.dat").write_text("".join(statements.values()))
        data = pyo.DataPortal(model=schema, filename=str(copy)).data()
        defaults = dict(re.findall(r"param\s+(\w+)\s+default\s+([^\s;:]+)", "".join(statements.values())))
        x, y, cost = data["x"], data.get("y", {}), data.get("cost", {})
        rows, columns = (list(dict.fromkeys(key[side] for key in x)) for side in (0, 1))
        check_size(len(rows), len(columns))
        cells = [[x.get((i, j), defaults.get("x")) for j in columns] for i in rows]
        weights = [cost.get(i, defaults.get("cost", 1)) for i in rows] if "cost" in statements else None
        return pd.DataFrame(cells, columns=list(map(str, columns))), [y.get(i, "") for i in rows], weights


def _statements(text: str) -> dict[str, str]:
    """Those of each parameter that is data. The others set a model's own parameters, or read other files."""
    statements: dict[str, str] = {}
    tokens: list[str] = []
    for token in [*_TOKENS.findall(text), ";"]:
        tokens.append(" " if token.startswith(("#", "/*")) else token)
        if token == ";":
            if named := re.match(r"\s*param\s+(x|y|cost)\b", statement := "".join(tokens)):
                statements[named[1]] = f"{statements.get(named[1], '')}{statement}\n"
            tokens = []
    return statements


def _notes(text: str, mark: str, kind: Any, layout: Layout) -> list[Any]:
    try:
        return [kind.model_validate_json(note) for note in re.findall(f"(?m)^{mark}(.*)", text)]
    except ValidationError:
        raise InputError(
            f"A comment {mark.strip()!r} in {layout.path} is damaged. Delete it, or export the data again."
        ) from None


def _restored(note: ColumnNote, x: pd.DataFrame, layout: Layout) -> pd.Series:
    """The input column that a note describes."""
    if note.kind != "category" and len(note.columns) == 1:
        return x[note.columns[0]]
    marks = x.reindex(columns=note.columns).apply(pd.to_numeric, errors="coerce").to_numpy()
    if len(note.levels) != len(note.columns) + 1 or not np.isin(marks, (0, 1)).all() or marks.sum(axis=1).max() > 1:
        raise InputError(
            f"The columns of {note.name!r} in {layout.path} no longer hold one category a row. Mend them, or delete "
            "their comment to read them as numbers."
        )
    return pd.Series([note.levels[int(place)] for place in marks @ np.arange(1, len(note.levels))], dtype=object)


def _unused(name: str, cells: pd.DataFrame) -> str:
    while name in cells.columns:
        name += "_"
    return name
