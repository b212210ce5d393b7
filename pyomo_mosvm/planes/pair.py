"""The rows of two classes, in the forms that the methods work on. A plane is z = (w, b), with the intercept last."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from pyomo_mosvm.data.dataset import Floats, Indices

_ROUNDING = 1e-13
_DEPENDENT = 1e-7


def varying_columns(X: Floats) -> Indices:
    """The columns that differ by more than rounding. The others can do nothing that the intercept cannot."""
    low, high = X.min(axis=0), X.max(axis=0)
    return np.flatnonzero(high - low > _ROUNDING * np.maximum(np.abs(low), np.abs(high)))


def triangle(*blocks: Floats) -> Floats:
    """R with RᵀR = MᵀM, where M stacks the blocks. Forming MᵀM itself would lose half the digits."""
    return np.linalg.qr(np.vstack(blocks), mode="r")


def ridge(matrix: Floats, target: Floats, penalty: float) -> Floats:
    """The z of least ‖matrix·z − target‖² + penalty·‖z‖²."""
    width = matrix.shape[1]
    factor = triangle(np.c_[matrix, target], np.sqrt(penalty) * np.eye(width, width + 1))
    return linalg.solve_triangular(factor[:width, :width], factor[:width, width])


class Pair:
    """Two classes, on the columns that vary.

    With more columns than rows, coordinates are taken in the span of the rows. That keeps distances and ‖z‖, so it
    changes no plane that has a Euclidean penalty.
    """

    def __init__(self, X: Floats, second: NDArray[np.bool_], codes: tuple[int, int] = (0, 1)) -> None:
        self.width = X.shape[1]
        self.columns = varying_columns(X)
        self.X = X if len(self.columns) == self.width else X[:, self.columns]
        self.second = second
        """Which rows belong to the second class."""
        self.codes = codes
        """The places of the two classes among all."""
        self.sizes = (int((~second).sum()), int(second.sum()))

    @cached_property
    def axes(self) -> Floats | None:
        """Columns × coordinates; None where the columns themselves are the coordinates."""
        return np.linalg.qr(self.X.T)[0] if self.X.shape[1] > self.X.shape[0] else None

    @cached_property
    def coordinates(self) -> Floats:
        return self.X if self.axes is None else self.X @ self.axes

    @cached_property
    def rows(self) -> tuple[Floats, Floats]:
        """E = [A 1] and F = [B 1], in coordinates."""
        augmented = np.c_[self.coordinates, np.ones(len(self.X))]
        return augmented[~self.second], augmented[self.second]

    @cached_property
    def factors(self) -> tuple[Floats, Floats]:
        """Stand-ins for E and F with the same ‖Ez‖ and ‖Fz‖, and no more rows than columns."""
        return triangle(self.rows[0]), triangle(self.rows[1])

    @cached_property
    def variance(self) -> float:
        """The median variance of a column: the unit of the penalties that are chosen from the data."""
        return float(np.median(self.X.var(axis=0)))

    @cached_property
    def span(self) -> Floats:
        """An orthonormal basis of the z whose w lies in the span of the centred rows.

        Any other w has a part that is constant on all rows, and so fits either class perfectly without telling them
        apart. Dependence is judged on columns of equal length, so that it does not rest on their units.
        """
        centred = self.X - self.X.mean(axis=0)
        lengths = np.linalg.norm(centred, axis=0)
        _, strengths, directions = linalg.svd(triangle(centred / lengths), full_matrices=False, lapack_driver="gesvd")
        kept = directions[strengths > _DEPENDENT * strengths[0]]
        if len(kept) == self.X.shape[1]:
            return np.eye(len(kept) + 1)
        basis = np.linalg.qr((kept * lengths).T)[0]
        return linalg.block_diag(basis if self.axes is None else self.axes.T @ basis, 1.0)

    def on_columns(self, planes: Floats) -> Floats:
        """Planes in coordinates, one a row, as planes on the varying columns."""
        return planes if self.axes is None else np.c_[planes[:, :-1] @ self.axes.T, planes[:, -1]]

    def widened(self, planes: Floats) -> Floats:
        """Planes on the varying columns, as planes on all."""
        wide = np.zeros((len(planes), self.width + 1))
        wide[:, np.r_[self.columns, self.width]] = planes
        return wide
