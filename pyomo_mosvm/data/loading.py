"""The one way from any source to a `Dataset`."""

import os
from collections import Counter
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyomo_mosvm.data.categories import category_texts, has_exact_values
from pyomo_mosvm.data.cells import numbers, text_of
from pyomo_mosvm.data.dataset import Dataset, Floats, Indices
from pyomo_mosvm.data.encoding import Column
from pyomo_mosvm.data.formats import read_table
from pyomo_mosvm.data.labels import Classes, class_key, customary_label, label_column, label_key, two_classes
from pyomo_mosvm.data.notices import column_notices, percent_notices, spelling_notices
from pyomo_mosvm.data.recognition import id_lookalikes, number_columns, recognise
from pyomo_mosvm.data.table import Table, check_size
from pyomo_mosvm.data.values import column_values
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
    if len(table) == 0:
        raise InputError("The data have no rows. Give one row for each example.")
    notices = list(table.notices)
    names = [name for name in table.names if name != table.weights]
    sample_weight = table.weights if sample_weight is None else sample_weight
    weight_column = sample_weight if isinstance(sample_weight, str) else None
    if weight_column is not None:
        if weight_column not in table.names:
            raise unknown("sample weight column", weight_column, names)
        names = [name for name in names if name != weight_column]
        notices += percent_notices(table, weight_column)
    if table.weights is not None:
        is_replaced = weight_column != table.weights
        notices.append("The sample weights replace the file's own." if is_replaced else "The file weights its rows.")
    if isinstance(y, str) and label is None:
        y, label = None, y
    if (fold_by := settings.fold_by) is not None:
        names = _without_fold_column(names, fold_by, label or table.label)
        others = {key: tuple(set(getattr(settings, key)) - {fold_by}) for key in ("exclude", "categorical")}
        settings = settings.model_copy(update=others)
    label, labels = _labels(table, names, y, label, settings)
    for name in set(settings.categorical) - set(names):
        raise unknown("categorical column", name, names)
    names = [name for name in names if name != label]

    encoding = _encoding(table, names, settings, notices)
    values = np.array([column_values(column, table) for column in encoding])  # One row for each input column.
    notices += [*column_notices(table, encoding), *labels.notices]
    kept = _usable_rows(table, _with_gaps(encoding, values), labels.missing, label, settings, notices)
    values = values[:, kept]
    with_gaps = _with_gaps(encoding, values)
    is_as_read = [column.kind == "number" and column.name not in with_gaps for column in encoding]
    encoding = [
        column.model_copy(update={"fill": median}) if as_read else column.fitted(row)
        for column, row, as_read, median in zip(
            encoding, values, is_as_read, np.median(values, axis=1).tolist(), strict=True
        )
    ]
    notices += [
        f"Column {column.name!r} looks like an ID. If it is one, leave it out with --exclude."
        for column in id_lookalikes(encoding, values)
    ]

    classes = _classes(labels, kept, table.positive if positive is None else positive, label, notices)
    weights = _weights(table, sample_weight, kept)
    if weights is not None and not all(weights[classes.signs == sign].any() for sign in (-1, 1)):
        raise InputError("The sample weights of one class are all zero. Give both classes some weight.")
    columns = [name for column in encoding for name in column.encoded]
    check_size(len(classes.signs), len(columns))
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{listing(repeated)} names both a column and a category of another. Rename the column.")
    parts = [
        row[None] if as_read else column.expand(row).T
        for column, row, as_read in zip(encoding, values, is_as_read, strict=True)
    ]
    return Dataset(
        X=np.ascontiguousarray(np.concatenate(parts).T),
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
        row_groups=None if fold_by is None else _row_groups(table, fold_by, kept),
        dropped_rows=int((~kept).sum()),
        with_gaps=with_gaps,
        notices=tuple(notices),
    )


def _without_fold_column(names: list[str], fold_by: str, label: str | None) -> list[str]:
    if fold_by not in names:
        raise unknown("column to fold by", fold_by, names)
    if fold_by == (label or customary_label(names)):
        raise InputError(
            f"--fold-by names the label column {fold_by!r}. Name the column that tells which rows belong together."
        )
    return [name for name in names if name != fold_by]


def _row_groups(table: Table, name: str, kept: Mask) -> Indices:
    """Spellings of one value, such as 7 and 7.0, are one group: to part a group would do more harm than to join two."""
    texts = category_texts(table, name, is_exact=True)
    if (gaps := np.flatnonzero(kept & np.array([text is None for text in texts]))).size:
        raise InputError(f"Column {name!r} has no value in {table.place(gaps[0])}. --fold-by needs one in every row.")
    keys = {text: label_key(text) for text in set(texts)}
    numbering: dict[object, int] = {}
    return np.array([numbering.setdefault(keys[text], len(numbering)) for text in compress(texts, kept)])


def _with_gaps(encoding: list[Column], values: Floats) -> dict[str, Floats]:
    return {encoding[place].name: values[place].copy() for place in np.flatnonzero(np.isnan(values).any(axis=1))}


class _Labels(NamedTuple):
    values: list[Any]
    missing: Mask
    is_exact: bool
    notices: list[str]


def _labels(
    table: Table, names: list[str], y: Any, label: str | None, settings: Settings
) -> tuple[str | None, _Labels]:
    """The name of the label column, if the labels come from one, and the labels."""
    if y is not None and label is not None:
        raise InputError("Both y and label are given. Give the labels, or the name of their column.")
    if y is not None:
        table, name = _one_for_each_row(y, "y", table), "y"
    elif len(names) < 2:
        raise InputError("The data have only one column. Features and a label are needed; check the --separator.")
    else:
        name = label = label_column(names, table.label if label is None else str(label))
    is_exact = label in settings.categorical or has_exact_values(table.cells[name])
    missing = np.array([text is None for text in category_texts(table, name, is_exact)])
    return label, _Labels(table.cells[name].values, missing, is_exact, spelling_notices(table, name, is_exact))


def _classes(labels: _Labels, kept: Mask, positive: Any, label: str | None, notices: list[str]) -> Classes:
    """The classes of the rows that are kept. A class that has lost all its rows is named as the cause of any error."""
    remaining = list(compress(labels.values, kept))
    present = {class_key(value, labels.is_exact) for value in set(remaining)}
    dropped = dict.fromkeys(compress(labels.values, ~kept & ~labels.missing))
    if not (lost := [text_of(value) for value in dropped if class_key(value, labels.is_exact) not in present]):
        return two_classes(remaining, positive, label, labels.is_exact)
    cause = f"Every row of the class {listing(lost)} was dropped for missing values."
    if len(present) < 2 or (positive is not None and label_key(positive) in map(label_key, lost)):
        dropping = next(notice for notice in notices if notice.startswith("Dropped"))
        raise InputError(f"{cause} {dropping} Or leave out the columns with --exclude.")
    notices.append(cause)
    return two_classes(remaining, positive, label, labels.is_exact)


def _one_for_each_row(values: Any, name: str, table: Table) -> Table:
    from pyomo_mosvm.data.frames import one_for_each_row

    return one_for_each_row(values, name, table)


def _encoding(table: Table, names: list[str], settings: Settings, notices: list[str]) -> list[Column]:
    excluded: set[str] = set()
    for name in settings.exclude:
        if name not in names and name not in settings.groups:
            raise unknown("feature to exclude", name, [*names, *settings.groups])
        excluded.update(settings.groups.get(name, [name]))
    plain, categorical = number_columns(table), set(settings.categorical)
    wanted, width = set(names) - excluded, len(table.names)
    encoding: list[Column] = []
    left_out: dict[str, list[str]] = {}
    for position, name in enumerate(table.names):
        if name not in wanted:
            continue
        layout: dict[str, Any] = {"place": (position, width), "decimal_comma": table.usual_mark == ","}
        found = table.declared.get(name)
        if found is None and name in plain and name not in categorical:
            encoding.append(Column(name=name, **layout))
            continue
        if found is None or (name in categorical and isinstance(found, str)):
            found = recognise(table, name, name in categorical)
        if isinstance(found, str):
            left_out.setdefault(found, []).append(name)
        else:
            encoding.append(found.model_copy(update=layout))
    notices += [f"Left out {listing(columns)}: {content}." for content, columns in left_out.items()]
    if not encoding:
        raise InputError(" ".join([*notices, "No feature is left. Keep at least one column of numbers or categories."]))
    if encoded := [column.name for column in encoding if column.kind == "category"]:
        notices.append(f"Encoded the categories of {listing(encoded)} as 0/1 columns.")
    return encoding


def _weights(table: Table, sample_weight: Any, kept: Mask) -> Floats | None:
    if sample_weight is None:
        return None
    if not isinstance(sample_weight, str):
        table, sample_weight = _one_for_each_row(sample_weight, "sample_weight", table), "sample_weight"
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
