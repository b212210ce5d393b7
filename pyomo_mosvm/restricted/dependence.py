"""Finding columns that are combinations of others: exactly, which is harmless, or only up to rounding, which is not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyomo_mosvm.data.dataset import Floats, Indices
from pyomo_mosvm.data.decimals import exact_column, is_short
from pyomo_mosvm.problem.problem import FAR
from pyomo_mosvm.restricted.design import Design
from pyomo_mosvm.runtime.blas import scipy_linalg
from pyomo_mosvm.runtime.lazy import flint

_NEAR = 1e-4
_DOUBLE_PRECISION = 4e-15
_MOST_REPORTED = 20


class Dependence(NamedTuple):
    columns: Indices
    """Columns of the data of which the first is a combination of the others and the intercept, or nearly so."""
    distance: float
    """What is left over, relative to the columns' size."""
    is_exact: bool


def _normalised(design: Design, columns: Indices) -> tuple[Indices, Floats, Floats]:
    """The columns of z for the intercept and these, their values at a common scale, and what they were divided by."""
    used = np.r_[0, columns + 1]
    z = design.z[:, used]
    z = z / np.abs(z).max(axis=1, keepdims=True)  # or one outlying row would make all columns look alike
    lengths = np.linalg.norm(z, axis=0)
    lengths[0] /= 2  # which makes the intercept the first pivot
    return used, z / lengths, lengths


def _factorise(design: Design, columns: Indices) -> tuple[Indices, Floats, Floats]:
    """Pivoted QR: the columns of z from the intercept to the least independent, the triangle, and their scales."""
    used, z, lengths = _normalised(design, columns)
    triangle, order = scipy_linalg().qr(z, mode="raw", pivoting=True, check_finite=False)[1:]
    return used[order], triangle, lengths[order]


def independent_basis(design: Design, columns: Indices) -> tuple[Indices, Floats]:
    """Columns of z that span the intercept and `columns` up to rounding, and a matrix that conditions them well."""
    used, triangle, lengths = _factorise(design, columns)
    rank = int((np.abs(triangle.diagonal()) > _DOUBLE_PRECISION).sum())
    return used[:rank], scipy_linalg().solve_triangular(triangle[:rank, :rank], np.eye(rank)) / lengths[:rank, None]


def find_dependences(design: Design, columns: Indices) -> list[Dependence]:
    """With more columns than rows every column is a combination of others, so then only pairs are examined."""
    candidates = _lookalikes(design, columns) if len(columns) + 2 >= len(design.z) else [columns]
    return [found for among in candidates for found in _among(design, among)]


def redundancies(design: Design, found: list[Dependence]) -> Iterator[Indices]:
    """Sets of columns in which the others can stand in for the first, whatever signs their weights have to keep."""
    for columns in (dependence.columns for dependence in found if dependence.is_exact):
        is_signed = design.is_signed[columns + 1]
        if not is_signed[1:].any():
            yield columns
        elif len(columns) == 2:
            one, other = (design.z[:, columns + 1] * design.z[:, :1]).T
            if not is_signed[0] or one[other.argmax()] > one[other.argmin()]:
                yield columns[::-1]


def without_redundant(design: Design, columns: Indices, found: list[Dependence]) -> Indices:
    """The columns, less those that the rest can stand in for."""
    for members in redundancies(design, found):
        if np.isin(members, columns).all():
            columns = columns[columns != members[0]]
    return columns


def _are_clearly_independent(design: Design, columns: Indices) -> bool:
    """Whether the least singular value is above 2·`_NEAR`. No pivot of a QR is below it, and this test is cheaper."""
    z = _normalised(design, columns)[1]
    try:
        return bool(np.isfinite(np.linalg.cholesky(z.T @ z - (2 * _NEAR) ** 2 * np.eye(z.shape[1]))).all())
    except np.linalg.LinAlgError:
        return False


def _among(design: Design, columns: Indices) -> Iterator[Dependence]:
    if _are_clearly_independent(design, columns):
        return
    used, triangle, _ = _factorise(design, columns)
    rank = int((np.abs(triangle.diagonal()) > _NEAR).sum())
    for position in range(rank, len(used)):
        coefficients = scipy_linalg().solve_triangular(triangle[:rank, :rank], triangle[:rank, position])
        distance = float(np.linalg.norm(triangle[rank:, position]))
        members = np.r_[used[position], used[1:rank][np.abs(coefficients[1:]) > max(30 * distance, 1e-10)]] - 1
        yield Dependence(members, distance, distance < 1e-9 and _is_exact(design, members))


def _is_exact(design: Design, members: Indices) -> bool:
    """Whether the columns are dependent: as exact numbers if they are short, and otherwise up to their last digit."""
    lines = design.problem.data.X[:, members].T.tolist()
    if all(map(is_short, lines)):
        matrix = flint.fmpz_mat([[1] * len(design.z), *(exact_column(line)[0] for line in lines)])
        return bool(matrix.rank() <= len(lines))
    used, triangle, _ = _factorise(design, members)
    coefficients = np.r_[scipy_linalg().solve_triangular(triangle[: len(lines), :-1], triangle[: len(lines), -1]), 1.0]
    noise = np.abs(coefficients) @ (1 + np.minimum(design.offset[used], FAR))
    return bool(np.linalg.norm(triangle[len(lines) :, -1]) <= _DOUBLE_PRECISION * noise)


def _lookalikes(design: Design, columns: Indices) -> list[Indices]:
    """Pairs of columns that standardise to nearly the same values, up to sign."""
    x = design.z[:, columns + 1] * design.z[:, :1]
    x = x - x.mean(axis=0)
    x /= np.linalg.norm(x, axis=0)
    projection = np.random.default_rng(0).standard_normal(len(x)) @ x
    order = np.argsort(np.abs(projection), kind="stable")
    aligned = (x * np.sign(projection))[:, order]
    steps = np.linalg.norm(np.diff(aligned, axis=1), axis=0)
    return [columns[order[i : i + 2]] for i in np.flatnonzero((steps > _DOUBLE_PRECISION) & (steps < _NEAR))]


def describe(found: list[Dependence], names: tuple[str, ...]) -> list[str]:
    return [
        f"Columns {', '.join(repr(names[j]) for j in sorted(near.columns))} are nearly dependent: one is a combination "
        f"of the others up to {near.distance:.0e} of its size. The least error may then fit that rounding noise with "
        "huge weights. Leave one of them out with --exclude, or penalise large weights with --l1."
        for near in found[:_MOST_REPORTED]
    ]


def describe_assumed(found: list[Dependence], names: tuple[str, ...]) -> list[str]:
    return [
        f"Columns {', '.join(repr(names[j]) for j in sorted(each.columns))} are dependent up to their last digit, and "
        "count as exactly dependent. The bounds leave out classifiers that fit that digit with huge weights."
        for each in found[:_MOST_REPORTED]
    ]
