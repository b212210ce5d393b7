"""The one way from any source to a `Dataset`."""

import os
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyomo_mosvm.data.cells import is_missing, numbers
from pyomo_mosvm.data.dataset import Dataset, Floats
from pyomo_mosvm.data.encoding import Column, looks_like_id, recognise
from pyomo_mosvm.data.formats import read_table
from pyomo_mosvm.data.labels import label_column, two_classes
from pyomo_mosvm.data.table import Table, check_size
from pyomo_mosvm.errors import InputError, listing, unknown
from pyomo_mosvm.settings import Settings, make_settings

LARGEST_WEIGHT = 1e15
Mask = NDArray[np.bool_]


def load_dataset(
    source: Any,
    y: Any = None,
    settings: Settings | None = None,
    *,
    label: str | None = None,
    positive: Any = None,
    sample_weight: Any = None,
) -> Dataset:
    """Read a path, a built-in name, a DataFrame, an array or a sparse matrix.

    Without `y`, the labels are a column of the source. `sample_weight` is one number a row, or a column's name.
    Columns are excluded before missing values are dealt with.
    """
    settings = settings or make_settings()
    table = read_table(source, settings)
    if len(table.cells) == 0:
        raise InputError("The data have no rows. Give one row for each example.")
    names = list(table.cells.columns)
    sample_weight = table.weights if sample_weight is None else sample_weight
    weight_column = sample_weight if isinstance(sample_weight, str) else None
    if weight_column is not None:
        if weight_column not in names:
            raise unknown("sample weight column", weight_column, names)
        names.remove(weight_column)
    if isinstance(y, str) and label is None:
        y, label = None, y
    label, labels = _labels(table, names, y, label)
    names = [name for name in names if name != label]

    notices = list(table.notices)
    encoding = _encoding(table, names, settings, notices)
    values = {column.name: column.read(table) for column in encoding}
    unlabelled = {cell for cell in set(labels) if is_missing(cell)}
    kept = _usable_rows(table, values, np.array([cell in unlabelled for cell in labels]), label, settings, notices)
    values = {name: column[kept] for name, column in values.items()}
    encoding = [column.fitted(values[column.name]) for column in encoding]
    notices += [
        f"Column {column.name!r} looks like an ID. If it is one, leave it out with --exclude."
        for column in encoding
        if column.kind == "number" and looks_like_id(column.name, values[column.name])
    ]

    positive = table.positive if positive is None else positive
    classes = two_classes([cell for cell, keep in zip(labels, kept, strict=True) if keep], positive, label)
    weights = _weights(table, sample_weight, kept)
    if weights is not None and not all(weights[classes.signs == sign].any() for sign in (-1, 1)):
        raise InputError("The sample weights of one class are all zero. Give both classes some weight.")
    columns = [name for column in encoding for name in column.encoded]
    check_size(len(classes.signs), len(columns))
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{listing(repeated)} names both a column and a category of another. Rename the column.")
    return Dataset(
        X=np.hstack([column.expand(values[column.name]) for column in encoding]),
        y=classes.signs,
        columns=tuple(columns),
        input_columns=tuple(names),
        classes=classes.names,
        encoding=tuple(encoding),
        source=os.fspath(source) if isinstance(source, str | os.PathLike) else None,
        label=label,
        one_against_rest=classes.one_against_rest,
        sample_weight=weights,
        weight_column=weight_column,
        dropped_rows=int((~kept).sum()),
        with_gaps={name: column for name, column in values.items() if np.isnan(column).any()},
        notices=tuple(notices),
    )


def _labels(table: Table, names: list[str], y: Any, label: str | None) -> tuple[str | None, list[Any]]:
    if y is not None and label is not None:
        raise InputError("Both y and label are given. Give the labels, or the name of their column.")
    if y is not None:
        return None, _one_for_each_row(y, "y", table).tolist()
    if len(names) < 2:
        raise InputError("The data have only one column. Features and a label are needed; check the --separator.")
    label = label_column(names, table.label if label is None else str(label))
    return label, table.cells[label].tolist()


def _one_for_each_row(values: Any, what: str, table: Table) -> pd.Series:
    array = np.asarray(values, dtype=object)
    if array.shape not in {(len(table.cells),), (len(table.cells), 1)}:
        raise InputError(f"{what} has shape {array.shape}, but X has {len(table.cells)} rows. Give one value a row.")
    return pd.Series(array.ravel(), index=table.cells.index).infer_objects()


def _encoding(table: Table, names: list[str], settings: Settings, notices: list[str]) -> list[Column]:
    excluded: set[str] = set()
    for name in settings.exclude:
        if name not in names and name not in settings.groups:
            raise unknown("feature to exclude", name, [*names, *settings.groups])
        excluded.update(settings.groups.get(name, [name]))
    for name in set(settings.categorical) - set(names):
        raise unknown("categorical column", name, names)
    found = {
        name: table.declared.get(name) or recognise(table, name, name in settings.categorical)
        for name in names
        if name not in excluded
    }
    for content in dict.fromkeys(kind for kind in found.values() if isinstance(kind, str)):
        notices.append(f"Left out {listing(name for name in found if found[name] == content)}: {content}.")
    layout: dict[str, Any] = {"decimal_comma": table.usual_mark == ","}
    encoding = [
        column.model_copy(update=layout | {"place": (table.cells.columns.get_loc(name), table.cells.shape[1])})
        for name, column in found.items()
        if isinstance(column, Column)
    ]
    if not encoding:
        raise InputError(" ".join([*notices, "No feature is left. Keep at least one column of numbers or categories."]))
    if categorical := [column.name for column in encoding if column.kind == "category"]:
        notices.append(f"Encoded the categories of {listing(categorical)} as 0/1 columns.")
    return encoding


def _weights(table: Table, sample_weight: Any, kept: Mask) -> Floats | None:
    if sample_weight is None:
        return None
    if not isinstance(sample_weight, str):
        given = _one_for_each_row(sample_weight, "sample_weight", table)
        table, sample_weight = Table(given.to_frame("sample_weight")), "sample_weight"
    weights = numbers(table, sample_weight)
    wrong = np.flatnonzero(kept & ~((weights >= 0) & (weights <= LARGEST_WEIGHT)))
    if wrong.size:
        raise InputError(
            f"The sample weight in {table.place(wrong[0])} is {weights[wrong[0]]:g}. "
            f"Give every row a weight from 0 to {LARGEST_WEIGHT:g}."
        )
    return weights[kept]


def _usable_rows(
    table: Table, values: dict[str, Floats], unlabelled: Mask, label: str | None, settings: Settings, notices: list[str]
) -> Mask:
    """The rows to keep. One without a label is never among them."""
    gaps = [(name, np.isnan(column)) for name, column in values.items()]
    gaps = sorted(
        (pair for pair in [*gaps, (label or "y", unlabelled)] if pair[1].any()), key=lambda pair: -pair[1].sum()
    )
    if gaps and settings.missing == "error":
        name, gap = min(gaps, key=lambda pair: pair[1].argmax())
        raise InputError(
            f"Column {name!r} has no value in {table.place(int(gap.argmax()))}. "
            "Fill it, or use --missing drop or --missing median."
        )
    if settings.missing == "median" and (
        filled := [(name, gap & ~unlabelled) for name, gap in gaps if gap is not unlabelled]
    ):
        count, where = sum(gap.sum() for _, gap in filled), listing(name for name, _ in filled)
        notices.append(f"Filled {count:,} missing values in {where} with the median, or the commonest category.")
        gaps = [pair for pair in gaps if pair[1] is unlabelled]
    kept = ~np.logical_or.reduce([unlabelled, *(gap for _, gap in gaps)])
    where = listing((name for name, _ in gaps), 20)
    if not kept.any():
        raise InputError(f"Every row lacks a value in {where}. Use --missing median, or --exclude columns.")
    if gaps:
        remedy = " --missing median keeps them." * any(gap is not unlabelled for _, gap in gaps)
        notices.append(f"Dropped {(~kept).sum():,} of {len(kept):,} rows for missing values in {where}.{remedy}")
    return np.asarray(kept)
