"""The one way from any source to a `Dataset`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyomo_mosvm.data.builtin import BUILT_IN
from pyomo_mosvm.data.cells import numbers
from pyomo_mosvm.data.dataset import Dataset, Floats
from pyomo_mosvm.data.delimited import read_delimited
from pyomo_mosvm.data.labels import label_column, lacks_label, two_classes
from pyomo_mosvm.data.table import Table, table_from
from pyomo_mosvm.errors import InputError, listing, unknown

LARGEST_WEIGHT = 1e15


def load_dataset(
    source: Any,
    y: Any = None,
    *,
    label: str | None = None,
    positive: Any = None,
    sample_weight: Any = None,
    exclude: Sequence[str] = (),
    groups: Mapping[str, Sequence[str]] | None = None,
) -> Dataset:
    """Read a path, a built-in name, a DataFrame or an array.

    Without `y`, the labels are a column of the source. `sample_weight` is one number a row, or a column's name.
    `exclude` names columns or groups; it applies before rows with missing values are dropped.
    """
    table = _table(source)
    if len(table.cells) == 0 or table.cells.shape[1] == 0:
        raise InputError("The data have no rows, or no columns. Give one row for each example.")
    names = list(table.cells.columns)
    weight_column = sample_weight if isinstance(sample_weight, str) else None
    if weight_column is not None:
        if weight_column not in names:
            raise unknown("sample weight column", weight_column, names)
        names.remove(weight_column)
    if isinstance(y, str) and label is None:
        y, label = None, y
    if y is None:
        label = label_column(names, None if label is None else str(label))
        names.remove(label)
        labels = table.cells[label].tolist()
    elif label is not None:
        raise InputError("Both y and label are given. Give the labels, or the name of their column.")
    else:
        labels = _one_for_each_row(y, "y", table).tolist()

    columns = _without(exclude, names, groups or {})
    values = {name: numbers(table, name) for name in columns}
    weights = _weights(table, sample_weight)
    gaps = {name: np.isnan(column) for name, column in values.items()}
    unlabelled = {cell for cell in set(labels) if lacks_label(cell)}
    gaps[label or "y"] = np.array([cell in unlabelled for cell in labels]) | gaps.get(label or "y", False)
    kept, notices = _complete_rows(gaps)

    classes = two_classes(
        [cell for cell, keep in zip(labels, kept, strict=True) if keep],
        table.positive if positive is None else positive,
        label,
    )
    if weights is not None and not all(weights[kept][classes.signs == sign].any() for sign in (-1, 1)):
        raise InputError("The sample weights of one class are all zero. Give both classes some weight.")
    return Dataset(
        X=np.column_stack(list(values.values()))[kept],
        y=classes.signs,
        columns=tuple(columns),
        input_columns=tuple(names),
        classes=classes.names,
        label=label,
        one_against_rest=classes.one_against_rest,
        sample_weight=None if weights is None else weights[kept],
        weight_column=weight_column,
        dropped_rows=int((~kept).sum()),
        notices=notices,
    )


def _table(source: Any) -> Table:
    if not isinstance(source, str | os.PathLike):
        return table_from(source)
    path = Path(source)
    if source in BUILT_IN and not os.path.isfile(path):
        return BUILT_IN[str(source)]()
    if not os.path.exists(path):
        raise InputError(f"There is no file {str(path)!r}. Give a CSV file, or a built-in name: {listing(BUILT_IN)}.")
    return read_delimited(path)


def _one_for_each_row(values: Any, what: str, table: Table) -> pd.Series:
    array = np.asarray(values, dtype=object)
    if array.shape not in {(len(table.cells),), (len(table.cells), 1)}:
        raise InputError(f"{what} has shape {array.shape}, but X has {len(table.cells)} rows. Give one value a row.")
    return pd.Series(array.ravel(), index=table.cells.index).infer_objects()


def _without(exclude: Sequence[str], names: list[str], groups: Mapping[str, Sequence[str]]) -> list[str]:
    excluded: set[str] = set()
    for name in exclude:
        if name not in names and name not in groups:
            raise unknown("feature to exclude", name, [*names, *groups])
        excluded.update(groups.get(name, [name]))
    columns = [name for name in names if name not in excluded]
    if not columns:
        raise InputError("No feature is left beside the labels. Keep at least one column of numbers.")
    return columns


def _weights(table: Table, sample_weight: Any) -> Floats | None:
    if sample_weight is None:
        return None
    if not isinstance(sample_weight, str):
        given = _one_for_each_row(sample_weight, "sample_weight", table)
        table, sample_weight = Table(given.to_frame("sample_weight")), "sample_weight"
    weights = numbers(table, sample_weight)
    wrong = np.flatnonzero(~((weights >= 0) & (weights <= LARGEST_WEIGHT)))
    if wrong.size:
        raise InputError(
            f"The sample weight in {table.place(wrong[0])} is {weights[wrong[0]]:g}. "
            f"Give every row a weight from 0 to {LARGEST_WEIGHT:g}."
        )
    return weights


def _complete_rows(gaps: dict[str, Any]) -> tuple[Any, tuple[str, ...]]:
    """Which rows lack no value, and a notice about the others."""
    kept = ~np.logical_or.reduce(list(gaps.values()))
    if kept.all():
        return kept, ()
    where = listing(sorted((name for name in gaps if gaps[name].any()), key=lambda name: -gaps[name].sum()))
    if not kept.any():
        raise InputError(f"Every row lacks a value in {where}. Fill the cells, or leave columns out with --exclude.")
    return kept, (f"Dropped {(~kept).sum():,} of {len(kept):,} rows for missing values in {where}.",)
