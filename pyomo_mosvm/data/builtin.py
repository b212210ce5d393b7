"""The data sets that come with the package."""

import io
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
    """These files share one plain layout, and reading it here keeps Pyomo out of `mosvm verify`."""
    text = instance_file(f"{name}.dat").read_text(encoding="utf-8")
    x, y = (text.split(f"param {param} :")[1].split(";")[0] for param in "xy")
    cells = pd.read_csv(io.StringIO(x.replace(":=", "")), sep=r"\s+", dtype=str)
    cells["class"] = ["A" if sign == "1" else "B" for sign in y.split()[2::2]]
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
