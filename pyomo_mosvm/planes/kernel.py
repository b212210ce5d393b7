"""Kernel forms replace a row x by K(x, basis). The basis is the training rows, or a sample of them."""

from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import check_random_state

from pyomo_mosvm.data.dataset import Floats, Indices
from pyomo_mosvm.errors import InputError
from pyomo_mosvm.planes.parameters import LARGEST

KernelName = Literal["linear", "rbf", "poly"]


class Kernel(NamedTuple):
    """exp(−γ‖x − x′‖²) for "rbf", and (γ·x·x′ + 1)^degree for "poly"."""

    name: KernelName
    gamma: float
    degree: int
    basis: Floats

    def __call__(self, X: Floats) -> Floats:
        if self.name == "rbf":
            return np.exp(-self.gamma * cdist(X, self.basis, "sqeuclidean"))
        with np.errstate(over="ignore", invalid="ignore"):
            values = (self.gamma * X @ self.basis.T + 1) ** self.degree
        if not np.abs(values).max(initial=0) <= LARGEST:
            raise InputError(f"The polynomial kernel exceeds {LARGEST:g}. Standardise X, or lower gamma or degree.")
        return values


def basis_rows(X: Floats, codes: Indices, most: int, random_state: Any) -> Indices:
    """Every distinct row, or a sample of them in which each class has its share, and a row if there is room."""
    distinct = np.sort(np.unique(X, axis=0, return_index=True)[1])
    if len(distinct) <= most:
        return distinct
    shuffled = check_random_state(random_state).permutation(distinct)
    turn = np.empty(len(shuffled))
    for code in np.unique(codes):
        members = codes[shuffled] == code
        turn[members] = np.linspace(0, 1, members.sum(), endpoint=False)
    return np.sort(shuffled[np.argsort(turn, kind="stable")[:most]])
