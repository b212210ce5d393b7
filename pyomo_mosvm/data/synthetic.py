"""Seeded data in which a few planted features decide the class."""

import math

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pyomo_mosvm.data.table import check_size, default_names

_DECIMALS = 4


class Recipe(BaseModel):
    """Features are standard normal. The half of the rows with the higher noisy score is class 1, the rest class 0."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    rows: int = Field(ge=2)
    features: int = Field(ge=1)
    support: int = Field(ge=1)
    """How many features enter the score, each with a weight of 1 or −1."""
    correlation: float = Field(default=0.0, gt=-1, lt=1)
    """Features i and j have this correlation to the power |i − j|."""
    noise: float = Field(default=0.5, ge=0, le=1e6)
    """The deviation of the noise in the score, as a multiple of the score's own."""
    seed: int = Field(default=0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _fits(self) -> "Recipe":
        check_size(self.rows, self.features)
        if self.support > self.features:
            raise ValueError(f"A support of {self.support} needs as many features, not {self.features}. Lower it.")
        return self


def generate(recipe: Recipe) -> tuple[pd.DataFrame, dict[str, int]]:
    """The table, with its label in the column `class`; and the planted weights.

    NumPy keeps the stream of `RandomState` the same in every version, which it does not promise for `Generator`.
    Rounding hides the last digits in which machines differ, and no sum goes through BLAS.
    """
    random, rho = np.random.RandomState(recipe.seed), recipe.correlation
    planted = sorted(random.permutation(recipe.features)[: recipe.support].tolist())
    weights = {j: 1 if random.random_sample() < 0.5 else -1 for j in planted}
    X = random.standard_normal((recipe.rows, recipe.features))
    for j in range(1, recipe.features):
        X[:, j] = rho * X[:, j - 1] + math.sqrt(1 - rho**2) * X[:, j]
    X = X.round(_DECIMALS) + 0.0

    signal, variance, carried, previous = np.zeros(recipe.rows), 0.0, 0.0, 0
    for j, weight in weights.items():
        signal += weight * X[:, j]
        carried *= rho ** (j - previous)  # the covariance of feature j with the score so far
        variance += 1 + 2 * weight * carried
        carried, previous = carried + weight, j
    score = signal + recipe.noise * math.sqrt(max(variance, 0.0)) * random.standard_normal(recipe.rows)
    labels = np.zeros(recipe.rows, dtype=int)
    labels[np.argsort(score, kind="stable")[recipe.rows // 2 :]] = 1
    names = default_names(recipe.features)
    return pd.DataFrame(X, columns=names).assign(**{"class": labels}), {names[j]: w for j, w in weights.items()}
