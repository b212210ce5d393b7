"""ReGEC (Guarracino, Cifarelli, Seref and Pardalos 2007)."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.planes.base import Fit, PlaneClassifier
from pyomo_mosvm.planes.eigen import Eigenvector, Path, as_fit, fit_path, lowest
from pyomo_mosvm.planes.pair import Pair, triangle
from pyomo_mosvm.planes.parameters import positive_or

_GRID = np.logspace(-7, 1, 9)


@dataclass(kw_only=True, eq=False, repr=False)
class ReGEC(PlaneClassifier):
    """Regularised generalised eigenvalue classifier: the planes are the two extreme eigenvectors of one problem.

    With G = EᵀE and H = FᵀF for the rows of the two classes, the linear form is (G + δ₁H)z = λ(H + δ₂G)z. Its
    eigenvectors are those of Gz = λHz whatever δ₁δ₂ < 1, so it has no parameter, and no unique solution where a class
    lies in more than one plane. There, and with a kernel, the problem is (G + δ·diag H)z = λ(H + δ·diag G)z.

    Parameters:
        delta: δ. A number always selects the second form. "auto" takes the first form where it applies, and otherwise
            the value that classifies the training data best.

    The kernel's parameters and the fitted attributes are those of `PlaneClassifier`.
    """

    delta: float | str = "auto"

    def _fit_pair(self, pair: Pair) -> Fit:
        delta = positive_or("auto", "delta", self.delta)
        if delta is None and self.kernel == "linear":
            found = _extremes(pair, *(factor @ pair.span for factor in pair.factors))
            if all(plane.unique for plane in found):
                return as_fit(pair, found, {})
        return fit_path(pair, _path, "delta", delta, _GRID)


def _extremes(pair: Pair, first: Floats, second: Floats) -> list[Eigenvector]:
    """The z of least and of greatest ‖first·z‖ / ‖second·z‖, on axes where the sum of both squares is ‖z‖²."""
    whole = triangle(first, second)
    turned = linalg.solve_triangular(whole, first.T, trans="T")
    share = turned @ turned.T
    unit = np.eye(len(share))  # eigenvalues near 1, so that ties are judged against the whole range
    found = lowest(unit + share), lowest(2 * unit - share)
    return [Eigenvector(pair.span @ linalg.solve_triangular(whole, vector), unique) for vector, unique in found]


def _path(pair: Pair) -> Path:
    first, second = (factor @ pair.span for factor in pair.factors)
    on_columns = pair.on_columns(pair.span.T).T
    first_diagonal, second_diagonal = (
        triangle(np.r_[np.linalg.norm(pair.X[rows], axis=0), np.sqrt(rows.sum())][:, None] * on_columns)
        for rows in (~pair.second, pair.second)
    )
    return lambda delta: _extremes(
        pair, np.vstack([first, np.sqrt(delta) * second_diagonal]), np.vstack([second, np.sqrt(delta) * first_diagonal])
    )
