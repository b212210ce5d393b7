"""The data sets that come with the package."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from pyomo_mosvm.data.table import Table


def instance_file(name: str) -> Path:
    """A file of instances/, which lies inside an installed package and beside a checked-out one."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "instances"
    return (installed if installed.is_dir() else package.parent / "instances") / name


def _test_problem(name: str) -> Table:
    import pyomo.environ as pyo

    schema = pyo.AbstractModel()
    schema.SAMPLES, schema.COLUMNS = pyo.Set(), pyo.Set()
    schema.x, schema.y = pyo.Param(schema.SAMPLES, schema.COLUMNS), pyo.Param(schema.SAMPLES)
    data = pyo.DataPortal(model=schema, filename=str(instance_file(f"{name}.dat")))
    rows, columns = data["SAMPLES"], data["COLUMNS"]
    cells = pd.DataFrame([[data["x"][i, j] for j in columns] for i in rows], index=rows, columns=columns)
    cells["class"] = ["A" if data["y"][i] > 0 else "B" for i in rows]
    return Table(cells, positive="A")


def _from_scikit_learn(loader: str, positive: str) -> Table:
    from sklearn import datasets

    bunch = getattr(datasets, loader)()
    cells = pd.DataFrame(bunch.data, columns=[name.replace(" ", "_") for name in bunch.feature_names])
    cells["class"] = bunch.target_names[bunch.target]
    return Table(cells.set_axis(range(1, len(cells) + 1)), positive=positive)


BUILT_IN: dict[str, Callable[[], Table]] = {
    "tp1": partial(_test_problem, "tp1"),
    "tp2": partial(_test_problem, "tp2"),
    "tp3": partial(_test_problem, "tp3"),
    "wine": partial(_from_scikit_learn, "load_wine", "class_1"),
    "wdbc": partial(_from_scikit_learn, "load_breast_cancer", "malignant"),
}
