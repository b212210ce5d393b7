"""Stratified folds in which nothing about the held-out rows reaches the training rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pyomo_mosvm.data.dataset import Dataset, Indices
from pyomo_mosvm.errors import InputError


def stratified(data: Dataset, folds: int, seed: int) -> Iterator[tuple[Dataset, Dataset]]:
    from sklearn.model_selection import StratifiedKFold

    counted = np.ones(len(data.y), dtype=bool) if data.sample_weight is None else data.sample_weight > 0
    fewest, name = min(
        (int((counted & (data.y == sign)).sum()), str(name)) for sign, name in zip((-1, 1), data.classes, strict=True)
    )
    if fewest < folds:
        remedy = f"Use --folds {fewest}." if fewest > 1 else "Add rows of that class."
        raise InputError(f"Class {name!r} has only {fewest} rows, fewer than the {folds} folds. {remedy}")
    rows = np.flatnonzero(counted)
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=seed).split(rows, data.y[rows]):
        yield split(data, rows[train], rows[test])


def split(data: Dataset, train: Indices, test: Indices) -> tuple[Dataset, Dataset]:
    """Gaps in both parts are filled anew, from the training rows. Scales and class weights belong to the `Problem`."""
    X, encoding = data.X.copy(), list(data.encoding)
    for place, column in enumerate(encoding):
        if (values := data.with_gaps.get(column.name)) is not None:
            encoding[place] = column.model_copy(update={"fill": 0.0}).fitted(values[train])
            X[:, [data.columns.index(name) for name in column.encoded]] = encoding[place].expand(values)

    def part(rows: Indices) -> Dataset:
        weights = None if data.sample_weight is None else data.sample_weight[rows]
        gaps = {name: values[rows] for name, values in data.with_gaps.items()}
        return replace(
            data, X=X[rows], y=data.y[rows], sample_weight=weights, encoding=tuple(encoding), with_gaps=gaps, notices=()
        )

    return part(train), part(test)
