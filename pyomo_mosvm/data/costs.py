"""Reading the cost of each feature."""

import os
from pathlib import Path

from pyomo_mosvm.data.cells import is_number, numbers, texts_of
from pyomo_mosvm.data.formats import read_table
from pyomo_mosvm.data.table import Table
from pyomo_mosvm.errors import InputError, listing
from pyomo_mosvm.settings import Reading


def read_costs(path: str | os.PathLike[str]) -> dict[str, float]:
    """A table of two columns, name and cost, with or without a header."""
    if not os.path.exists(path):
        raise InputError(f"There is no file {str(path)!r}. Give a table of names and costs, or costs as A=1,B=2.")
    table = read_table(Path(path), Reading(header=False))
    if table.cells.shape[1] != 2:
        raise InputError(f"{path} has {table.cells.shape[1]} columns. It needs two: a feature's name, and its cost.")
    cells = table.cells.set_axis(["feature", "cost"], axis=1)
    has_header = not table.is_named and len(cells) > 0 and not is_number(str(cells["cost"].iloc[0]))
    table = Table(cells.iloc[int(has_header) :], table.row_word, usual_mark=table.usual_mark)
    names = texts_of(table, "feature")
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"{path} gives more than one cost for {listing(sorted(repeated))}. Keep one.")
    try:
        costs = dict(zip(names, numbers(table, "cost").tolist(), strict=True))
    except InputError as error:
        raise InputError(f"In {path}: {str(error).split('. ')[0]}. Write every cost as a plain number.") from None
    if wrong := [name for name, cost in costs.items() if not cost >= 0]:
        raise InputError(f"In {path}, the cost of {listing(wrong)} is missing or negative. Give one of 0 or more.")
    return costs
